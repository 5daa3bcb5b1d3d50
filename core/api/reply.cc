#include "core/api/reply.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/api/sharding_messages.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/ir/origins.h"
#include "core/ir/replica_groups.h"
#include "core/ops/table.h"

namespace shardc::api {
namespace {

v1::Reason ReasonMessage(Reason reason) {
  switch (reason) {
    case Reason::kFinishReduction:
      return v1::REASON_FINISH_REDUCTION;
    case Reason::kOperandLayout:
      return v1::REASON_OPERAND_LAYOUT;
    case Reason::kConstraint:
      return v1::REASON_CONSTRAINT;
    case Reason::kResultLayout:
      return v1::REASON_RESULT_LAYOUT;
    case Reason::kLoopCarry:
      return v1::REASON_LOOP_CARRY;
    case Reason::kBranchResult:
      return v1::REASON_BRANCH_RESULT;
    case Reason::kManualBoundary:
      return v1::REASON_MANUAL_BOUNDARY;
    case Reason::kOwnExchange:
      return v1::REASON_OWN_EXCHANGE;
    case Reason::kWrittenByUser:
      return v1::REASON_WRITTEN_BY_USER;
    case Reason::kNoLocalForm:
      return v1::REASON_NO_LOCAL_FORM;
    case Reason::kRequested:
      break;
  }
  return v1::REASON_REQUESTED;
}

v1::Verdict VerdictMessage(Outcome outcome) {
  switch (outcome) {
    case Outcome::kPassed:
      return v1::VERDICT_PASSED;
    case Outcome::kMismatch:
      return v1::VERDICT_FAILED;
    case Outcome::kInconclusive:
      break;
  }
  return v1::VERDICT_INCONCLUSIVE;
}

// Formats each type and each sharding once, however many collectives or values have it.
class Texts {
 public:
  explicit Texts(const Tables& tables) : tables_(tables) {}

  const std::string& Of(TypeId id) {
    std::string& text = Slot(types_, id.index());
    if (text.empty()) text = ValidUtf8(FormatType(tables_[id]));
    return text;
  }
  const std::string& Of(ShardingId id) {
    std::string& text = Slot(specs_, id.index());
    if (text.empty()) text = ValidUtf8(FormatSpec(tables_.meshes(), tables_[id]));
    return text;
  }

 private:
  static std::string& Slot(std::vector<std::string>& texts, int32_t index) {
    if (index >= std::ssize(texts)) texts.resize(index + 1);
    return texts[index];
  }

  const Tables& tables_;
  std::vector<std::string> types_;
  std::vector<std::string> specs_;
};

void WriteTransfer(MeshSpan meshes, const Transfer& transfer, Texts& texts, v1::Collective& out) {
  out.set_kind(KindMessage(transfer.kind));
  WriteAxes(meshes, transfer.axes, *out.mutable_axes());
  out.set_received_bytes(transfer.received_bytes.value);
  out.set_bytes_unknown(!transfer.received_bytes.exact);
  if (!transfer.received_bytes.exact && transfer.received_bytes.bound != kSaturated) {
    out.set_max_received_bytes(transfer.received_bytes.bound);
  }
  out.set_count(transfer.count.value);
  out.set_count_unknown(!transfer.count.exact);
  out.set_uncounted(!transfer.counted);
  if (transfer.combiner.has_value()) out.set_combiner(CombinerMessage(*transfer.combiner));
  out.set_operand_type(texts.Of(transfer.operand));
  out.set_result_type(texts.Of(transfer.result));
  out.set_replica_groups(transfer.groups);
  if (transfer.loop >= 0) out.set_loop(transfer.loop);
  out.mutable_waits_for()->Assign(transfer.waits_for.begin(), transfer.waits_for.end());
  out.set_waits_for_more(transfer.waits_for_more);
  out.set_reason(ReasonMessage(transfer.reason));
  if (transfer.index >= 0) out.set_index(transfer.index);
  if (transfer.before.valid()) out.set_spec_before(texts.Of(transfer.before));
  if (transfer.after.valid()) out.set_spec_after(texts.Of(transfer.after));
}

// What a transfer serves, in the user's own program.
void WritePurpose(const DeviceProgram& plan, const Transfer& transfer, v1::Collective& out) {
  const Program& source = *plan.source;
  Location location = plan.program.op(transfer.op).location();
  if (transfer.source.valid()) {
    out.set_op(ValidUtf8(OpName(source.op(transfer.source))));
    location = source.op(transfer.source).location();
  } else if (transfer.reason == Reason::kResultLayout && transfer.index >= 0) {
    location = source.interface().results[transfer.index].location;
    // A result has no line in the user's code, but the op that gives it has.
    const OpId maker = transfer.value.valid() ? source.value(transfer.value).op : OpId();
    if (maker.valid() && source.op(maker).location().origin.valid()) {
      location.origin = source.op(maker).location().origin;
    }
  }
  if (transfer.value.valid()) out.set_value(ValidUtf8(source.value(transfer.value).name));
  WriteLocation(source.tables(), location, *out.mutable_location());
}

class ValueWriter {
 public:
  ValueWriter(const Program& program, const Propagation& propagation, const Variance& variance,
              Context& context, List<v1::ValueSharding>& out)
      : program_(program),
        propagation_(propagation),
        variance_(variance),
        context_(context),
        texts_(program.tables()),
        out_(out) {}

  absl::Status WriteProgram() {
    const Region& main = program_.main();
    for (int i = 0; i < std::ssize(main.arguments); ++i) {
      Write(main.arguments[i], "", program_.interface().arguments[i].location);
    }
    return WriteOps(main);
  }

 private:
  absl::Status WriteOps(const Region& region) {
    for (const OpId id : region.ops) {
      const OpView op = program_.op(id);
      RETURN_IF_ERROR(context_.Poll(1 + op.result_count()));
      for (const RegionId inner : op.regions()) {
        for (const ValueId argument : program_.region(inner).arguments) {
          Write(argument, OpName(op), op.location());
        }
        RETURN_IF_ERROR(WriteOps(program_.region(inner)));
      }
      for (const ValueId result : op.results()) Write(result, OpName(op), op.location());
    }
    return absl::OkStatus();
  }

  void Write(ValueId id, std::string_view op, const Location& location) {
    const Tables& tables = program_.tables();
    v1::ValueSharding& out = *out_.Add();
    out.set_name(ValidUtf8(program_.value(id).name));
    out.set_op(ValidUtf8(op));
    out.set_type(texts_.Of(program_.value(id).type));
    WriteSharding(tables.meshes(), tables[propagation_.values[id]], *out.mutable_sharding());
    WriteAxes(tables.meshes(), variance_.AxesOf(program_, id), *out.mutable_varying_axes());
    WriteLocation(tables, location, *out.mutable_location());
  }

  const Program& program_;
  const Propagation& propagation_;
  const Variance& variance_;
  Context& context_;
  Texts texts_;
  List<v1::ValueSharding>& out_;
};

}  // namespace

v1::CollectiveKind KindMessage(TransferKind kind) {
  switch (kind) {
    case TransferKind::kAllGather:
      return v1::COLLECTIVE_KIND_ALL_GATHER;
    case TransferKind::kAllToAll:
      return v1::COLLECTIVE_KIND_ALL_TO_ALL;
    case TransferKind::kPermute:
      return v1::COLLECTIVE_KIND_COLLECTIVE_PERMUTE;
    case TransferKind::kReduceScatter:
      return v1::COLLECTIVE_KIND_REDUCE_SCATTER;
    case TransferKind::kAllReduce:
      return v1::COLLECTIVE_KIND_ALL_REDUCE;
    case TransferKind::kReduce:
      return v1::COLLECTIVE_KIND_COLLECTIVE_REDUCE;
    case TransferKind::kRaggedAllToAll:
      return v1::COLLECTIVE_KIND_RAGGED_ALL_TO_ALL;
    case TransferKind::kSendReceive:
      return v1::COLLECTIVE_KIND_SEND_RECEIVE;
    case TransferKind::kUnknown:
      return v1::COLLECTIVE_KIND_UNKNOWN_EXCHANGE;
    case TransferKind::kBroadcast:
      break;
  }
  return v1::COLLECTIVE_KIND_COLLECTIVE_BROADCAST;
}

void WriteOrigin(const Tables& tables, OriginId id, v1::Origin& out) {
  const Origin& origin = tables.origins()[id];
  out.set_file(ValidUtf8(origin.file));
  out.set_line(origin.line);
  out.set_column(origin.column);
  out.set_scope(ValidUtf8(NameScopeOf(tables, id)));
  const Scope scope = ScopeOf(tables, id);
  out.set_short_scope(ValidUtf8(scope.path));
  static_assert(static_cast<v1::Phase>(Phase::kRecomputed) == v1::PHASE_RECOMPUTED);
  out.set_phase(static_cast<v1::Phase>(scope.phase));
  for (const Frame& frame : CallStackOf(tables, id)) {
    v1::Frame& added = *out.add_stack();
    added.set_file(ValidUtf8(frame.file));
    added.set_line(frame.line);
    added.set_function(ValidUtf8(frame.function));
  }
}

void WriteLocation(const Tables& tables, const Location& location, v1::Location& out) {
  const Place place = PlaceOf(location);
  out.set_line(place.line);
  out.set_column(place.column);
  if (!place.field.empty()) out.set_field(place.field);
  if (location.origin.valid()) WriteOrigin(tables, location.origin, *out.mutable_origin());
}

std::string_view ArgumentName(const Program& program, int index) {
  const std::string_view name = program.interface().arguments[index].name;
  return name.empty() ? program.value(program.main().arguments[index]).name : name;
}

void WriteTensor(const Tables& tables, TypeId type_id, ShardingId sharding_id, v1::Tensor& out) {
  const Type& type = tables[type_id];
  const Sharding& sharding = tables[sharding_id];
  Type tile = type.Tile(sharding);
  out.set_type(ValidUtf8(FormatType(type)));
  out.set_local_type(ValidUtf8(FormatType(tile)));
  WriteSharding(tables.meshes(), sharding, *out.mutable_sharding());
  if (sharding.Divides(type.dims)) return;
  for (int d = 0; d < tile.rank(); ++d) {
    int64_t& size = tile.dims[d];
    if (size != kDynamic) size = SaturatingMultiply(size, GroupSize(sharding.dim(d)));
  }
  out.set_padded_type(ValidUtf8(FormatType(tile)));
}

void WriteBoundary(const Program& program, const DeviceProgram& plan, v1::CompileResponse& out) {
  // The layers of a model have few kinds of tensor, and to copy one is quicker than to format it.
  absl::flat_hash_map<std::pair<TypeId, ShardingId>, const v1::Tensor*> first;
  const auto write = [&](std::string_view name, ValueId value, TileId tile, v1::Tensor& tensor) {
    const TypeId type = program.value(value).type;
    const ShardingId sharding = plan.tiles[tile].sharding;
    if (const auto [entry, is_new] = first.try_emplace({type, sharding}, &tensor); is_new) {
      WriteTensor(program.tables(), type, sharding, tensor);
    } else {
      tensor.MergeFrom(*entry->second);
    }
    tensor.set_name(ValidUtf8(name));
  };
  const Region& main = program.main();
  for (int i = 0; i < std::ssize(main.arguments); ++i) {
    write(ArgumentName(program, i), main.arguments[i], plan.arguments[i], *out.add_arguments());
  }
  for (int i = 0; i < std::ssize(main.results); ++i) {
    write(program.interface().results[i].name, main.results[i], plan.results[i],
          *out.add_results());
  }
}

absl::Status WriteValues(const Program& program, const Propagation& propagation,
                         const Variance& variance, Context& context, List<v1::ValueSharding>& out) {
  return ValueWriter(program, propagation, variance, context, out).WriteProgram();
}

void WriteSchedule(const Tables& tables, const Schedule& schedule, const DeviceProgram* plan,
                   v1::Schedule& out) {
  Texts texts(tables);
  for (const Transfer& transfer : schedule.transfers) {
    v1::Collective& collective = *out.add_collectives();
    WriteTransfer(tables.meshes(), transfer, texts, collective);
    if (plan != nullptr) WritePurpose(*plan, transfer, collective);
  }
  for (const ReplicaGroups& groups : schedule.groups) {
    v1::ReplicaGroups& added = *out.add_replica_groups();
    added.set_count(groups.count);
    added.set_size(groups.size);
    added.set_text(FormatReplicaGroups(groups));
  }
  if (plan == nullptr) return;
  for (const Loop& loop : schedule.loops) {
    v1::Loop& added = *out.add_loops();
    if (loop.trip_count.has_value()) added.set_trip_count(*loop.trip_count);
    if (loop.max_trip_count.has_value()) added.set_max_trip_count(*loop.max_trip_count);
    if (loop.parent >= 0) added.set_parent(loop.parent);
    WriteLocation(tables, plan->program.op(loop.op).location(), *added.mutable_location());
  }
}

void WriteSummary(const Tables& tables, const Schedule& schedule, v1::Summary& out) {
  const Totals& totals = schedule.totals;
  out.set_bytes_per_device(totals.bytes.value);
  out.set_flops_per_device(totals.flops.value);
  out.set_exact(totals.exact());
  if (!totals.bytes.exact) {
    out.set_bytes_unknown(true);
    if (totals.bytes.bound != kSaturated) out.set_max_bytes_per_device(totals.bytes.bound);
  }
  if (!totals.flops.exact) {
    out.set_flops_unknown(true);
    if (totals.flops.bound != kSaturated) out.set_max_flops_per_device(totals.flops.bound);
  }
  out.set_elements_per_device(totals.elements.value);
  out.set_peak_memory_bytes(totals.peak_memory_bytes.value);
  out.set_collective_count(std::ssize(schedule.transfers));
  out.set_device_count(tables.grid().size());
  out.set_planner(v1::PLANNER_SHARDC);
}

void WriteVerdict(const Verdict& verdict, v1::VerifyResponse& out) {
  out.set_verdict(VerdictMessage(verdict.outcome));
  if (verdict.outcome != Outcome::kPassed) {
    const bool wrong = verdict.outcome == Outcome::kMismatch;
    WriteDiagnostic(verdict.reason, wrong ? v1::SEVERITY_ERROR : v1::SEVERITY_WARNING,
                    *out.mutable_reason());
  }
  out.set_device_count(verdict.devices);
  out.set_elements_compared(verdict.elements_compared);
  out.set_largest_error(verdict.largest_error);
  out.set_tolerance(verdict.tolerance);
  if (!verdict.difference.has_value()) return;
  const Difference& difference = *verdict.difference;
  v1::Difference& message = *out.mutable_difference();
  message.set_result(difference.result);
  message.set_op(ValidUtf8(difference.op));
  message.set_value(ValidUtf8(difference.value));
  message.set_device(difference.device);
  message.mutable_index()->Assign(difference.index.begin(), difference.index.end());
  message.set_expected(difference.expected);
  message.set_actual(difference.actual);
}

}  // namespace shardc::api
