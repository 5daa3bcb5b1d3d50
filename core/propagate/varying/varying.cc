#include "core/propagate/varying/varying.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/table.h"
#include "core/ops/user_collectives.h"
#include "core/propagate/varying/device_numbers.h"
#include "core/propagate/varying/group_shape.h"

namespace shardc {
namespace {

constexpr AxisBits kEveryAxis = ~AxisBits{0};

// The axes of which the list holds any part.
AxisBits Touched(AxisSpan axes) {
  AxisBits bits = 0;
  for (const AxisRef axis : axes) bits |= AxisBits{axis.size > 1 ? 1U : 0U} << axis.axis;
  return bits;
}

// The axes along which an in or an out sharding lets tiles differ.
AxisBits Declared(const Program& program, ValueId value) {
  const Annotation& annotation = program.tables()[program.value(value).annotation];
  AxisBits bits = Touched(annotation.unreduced);
  for (const DimAnnotation& dim : annotation.dims) bits |= Touched(dim.axes);
  return bits;
}

AxisList ListOf(MeshSpan meshes, int mesh, AxisBits bits) {
  AxisList axes;
  for (int axis = 0; bits != 0; ++axis, bits >>= 1) {
    if ((bits & 1) != 0) Append(axes, WholeAxis(meshes, mesh, axis));
  }
  return axes;
}

int MeshOf(const OpView& manual) { return static_cast<int>(manual.attributes().Int(attr::kMesh)); }

// What varies in one value also varies in another.
struct Flow {
  ValueId from;
  ValueId to;
  AxisBits kept = kEveryAxis;
  AxisBits crossed = 0;  // Varying over one of these axes makes it vary over all of `mixed`.
  AxisBits mixed = 0;
};

// A value that decides whether, or how often, a region runs.
struct Guard {
  ValueId predicate;
  int32_t outer = -1;  // The guard around this one.
};

// Where an op stands.
struct Scope {
  int mesh = -1;  // Negative outside manual regions.
  AxisBits manual = 0;
  int32_t guard = -1;
};

struct GuardedCollective {
  OpId op;
  AxisBits axes = 0;
  Scope scope;
};

class Analysis {
 public:
  Analysis(const Program& program, Context& context)
      : program_(program),
        context_(context),
        numbers_(program),
        senders_(MatchSends(program)),
        values_(program.value_ids().size()) {}

  absl::StatusOr<Variance> Run() && {
    RETURN_IF_ERROR(AddRegion(program_.main(), {}));
    RETURN_IF_ERROR(Solve());
    WarnOfDeadlocks();
    for (const OpId manual : manual_regions_) WarnOfVaryingResults(program_.op(manual));
    for (const auto& [value, axes] : doubts_) values_[value] |= axes;
    if (!doubts_.empty()) RETURN_IF_ERROR(Solve());
    return Variance{std::move(values_)};
  }

 private:
  // Recurses as deep as regions nest, which readers bound.
  absl::Status AddRegion(const Region& region, const Scope& scope) {
    for (const OpId id : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      RETURN_IF_ERROR(AddOp(program_.op(id), scope));
    }
    return absl::OkStatus();
  }

  absl::Status AddRegions(const OpView& op, const Scope& scope) {
    for (const RegionId id : op.regions()) RETURN_IF_ERROR(AddRegion(program_.region(id), scope));
    return absl::OkStatus();
  }

  absl::Status AddOp(const OpView& op, Scope scope) {
    if (op.kind() == OpKind::kManualComputation) return AddManual(op, scope);
    if (scope.mesh < 0) return AddRegions(op, scope);
    if (op.kind() == OpKind::kWhile) {
      scope.guard = AddGuard(op.region(0).results[0], scope);
      AddWhile(op);
    } else if (op.kind() == OpKind::kCase) {
      scope.guard = AddGuard(op.operand(0), scope);
      AddCase(op);
    } else if (op.kind() == OpKind::kOptimizationBarrier) {
      for (int i = 0; i < op.result_count(); ++i) flows_.push_back({op.operand(i), op.result(i)});
    } else if (const std::optional<TransferKind> kind = UserTransferKind(op)) {
      RETURN_IF_ERROR(AddExchange(op, *kind, scope));
    } else if (const std::optional<AxisBits> axes = numbers_.Evaluate(op, scope.mesh)) {
      values_[op.result()] = *axes & scope.manual;
    } else if (op.result_count() > 0) {
      AddLocalOp(op, scope);
    }
    return AddRegions(op, scope);
  }

  int32_t AddGuard(ValueId predicate, const Scope& scope) {
    guards_.push_back({predicate, scope.guard});
    return static_cast<int32_t>(guards_.size() - 1);
  }

  absl::Status AddManual(const OpView& op, Scope scope) {
    const AxisBits own = Touched(ManualAxes(op));
    const Region& body = op.region();
    for (int i = 0; i < op.operand_count(); ++i) {
      values_[body.arguments[i]] = Declared(program_, body.arguments[i]) & own;
      flows_.push_back({op.operand(i), body.arguments[i]});
    }
    for (int i = 0; i < op.result_count(); ++i) {
      flows_.push_back({body.results[i], op.result(i), scope.manual});
    }
    manual_regions_.push_back(op.id());
    return AddRegion(body, {MeshOf(op), scope.manual | own, scope.guard});
  }

  // Devices that disagree on the predicate leave the loop with carries of different rounds.
  void AddWhile(const OpView& op) {
    const Region& condition = op.region(0);
    const Region& body = op.region(1);
    for (int i = 0; i < op.result_count(); ++i) {
      const ValueId carry = op.result(i);
      flows_.insert(flows_.end(), {{op.operand(i), carry},
                                   {body.results[i], carry},
                                   {condition.results[0], carry},
                                   {carry, condition.arguments[i]},
                                   {carry, body.arguments[i]}});
    }
  }

  void AddCase(const OpView& op) {
    for (int i = 0; i < op.result_count(); ++i) {
      flows_.push_back({op.operand(0), op.result(i)});
      for (const RegionId branch : op.regions()) {
        flows_.push_back({program_.region(branch).results[i], op.result(i)});
      }
    }
  }

  // Everything that the op reads flows into its first result, and from there to all that it makes.
  void AddLocalOp(const OpView& op, const Scope& scope) {
    const ValueId first = op.result();
    const OpKind kind = op.kind();
    if (kind == OpKind::kPartitionId || kind == OpKind::kRng || kind == OpKind::kInfeed ||
        kind == OpKind::kRecv) {
      values_[first] = scope.manual;
    }
    for (const ValueId operand : op.operands()) flows_.push_back({operand, first});
    for (int i = 1; i < op.result_count(); ++i) flows_.push_back({first, op.result(i)});
    for (const RegionId id : op.regions()) {
      for (const ValueId argument : program_.region(id).arguments)
        flows_.push_back({first, argument});
      for (const ValueId result : program_.region(id).results) flows_.push_back({result, first});
    }
  }

  absl::Status AddExchange(const OpView& op, TransferKind kind, const Scope& scope) {
    const auto [entry, is_new] = shapes_.try_emplace({op.kind(), scope.mesh, op.attributes_id()});
    if (is_new) {
      RETURN_IF_ERROR(context_.Poll(program_.tables().grid().size()));
      entry->second = ShapeOfGroups(op, scope.mesh);
    }
    const GroupShape shape = entry->second;
    if (kind == TransferKind::kUnknown) {
      AddUnknownExchange(op, shape.crossed & scope.manual);
    } else if (kind == TransferKind::kSendReceive) {
      AddSendOrReceive(op, shape, scope);
    } else {
      AddCollective(op, kind, shape, scope);
    }
    return absl::OkStatus();
  }

  void AddCollective(const OpView& op, TransferKind kind, GroupShape shape, const Scope& scope) {
    using enum TransferKind;
    // Whether some devices of a group get other data than the rest, even from equal operands.
    const bool apart = shape.leaves_out || kind == kAllToAll || kind == kRaggedAllToAll ||
                       kind == kReduceScatter || kind == kReduce;
    const AxisBits mixed = (shape.crossed | shape.uneven) & scope.manual;
    const AxisBits kept = apart ? kEveryAxis : ~shape.covered;
    for (int i = 0; i < op.result_count(); ++i) {
      if (apart) values_[op.result(i)] = mixed;
      flows_.push_back({op.operand(i), op.result(i), kept, shape.crossed, mixed & kept});
      // A root, or the buffer, offsets and sizes of a ragged exchange.
      for (const ValueId other : op.operands().subspan(op.result_count())) {
        flows_.push_back({other, op.result(i), kept, shape.crossed, mixed & kept});
      }
    }
    if (scope.guard >= 0) guarded_.push_back({op.id(), shape.crossed & scope.manual, scope});
  }

  // The two are a permute between them. A token holds no data, so it varies over nothing.
  void AddSendOrReceive(const OpView& op, GroupShape shape, const Scope& scope) {
    if (op.kind() == OpKind::kSend) return;
    const AxisBits mixed = (shape.crossed | shape.uneven) & scope.manual;
    const OpId send = senders_[op.id()];
    const bool matched = send.valid() && ListedIdsOf(op).pairs && MeshAround(send) == scope.mesh;
    for (int i = 0; i < PayloadCount(op); ++i) {
      values_[op.result(i)] = !matched ? scope.manual : (shape.leaves_out ? mixed : 0);
      if (!matched) continue;
      flows_.push_back(
          {program_.op(send).operand(i), op.result(i), scope.manual, shape.crossed, mixed});
    }
  }

  // The mesh of the innermost manual region around the op, or -1.
  int MeshAround(OpId op) const {
    for (; op.valid(); op = program_.region(program_.op(op).parent()).parent) {
      if (program_.op(op).kind() == OpKind::kManualComputation) return MeshOf(program_.op(op));
    }
    return -1;
  }

  // An unknown exchange may make its results equal or different along the axes that it crosses.
  // Warnings assume equal, so that none is false. The reported varying axes then assume different.
  void AddUnknownExchange(const OpView& op, AxisBits crossed) {
    if (op.result_count() == 0) return;
    for (const ValueId operand : op.operands()) flows_.push_back({operand, op.result(), ~crossed});
    for (int i = 1; i < op.result_count(); ++i) flows_.push_back({op.result(), op.result(i)});
    doubts_.emplace_back(op.result(), crossed);
  }

  // A value is queued only when it gains an axis, which it can do 64 times.
  absl::Status Solve() {
    std::ranges::stable_sort(flows_, {}, &Flow::from);
    std::vector<ValueId> pending;
    for (const ValueId value : program_.value_ids()) {
      if (values_[value] != 0) pending.push_back(value);
    }
    while (!pending.empty()) {
      const ValueId value = pending.back();
      pending.pop_back();
      const AxisBits axes = values_[value];
      for (auto flow = std::ranges::lower_bound(flows_, value, {}, &Flow::from);
           flow != flows_.end() && flow->from == value; ++flow) {
        const AxisBits gained =
            (axes & flow->kept) | ((axes & flow->crossed) != 0 ? flow->mixed : 0);
        if ((gained & ~values_[flow->to]) == 0) continue;
        values_[flow->to] |= gained;
        pending.push_back(flow->to);
      }
      RETURN_IF_ERROR(context_.Poll());
    }
    return absl::OkStatus();
  }

  std::string Names(int mesh, AxisBits axes) const {
    return AxisNames(program_.meshes(), ListOf(program_.meshes(), mesh, axes));
  }

  void WarnOfDeadlocks() {
    for (const auto& [id, axes, scope] : guarded_) {
      AxisBits divergent = 0;
      for (int32_t guard = scope.guard; guard >= 0; guard = guards_[guard].outer) {
        divergent |= values_[guards_[guard].predicate] & axes;
      }
      if (divergent == 0) continue;
      const std::string names = Names(scope.mesh, divergent);
      context_.Warn(
          {.code = "COLLECTIVE_MAY_DEADLOCK",
           .cause = absl::StrCat(OpName(program_.op(id)), " runs over `", names,
                                 "` under a predicate that may vary over `", names,
                                 "`, so some devices may wait for others that never reach it"),
           .fix = "make the devices agree on the predicate first, as with pmax, or move the "
                  "collective out of the loop or branch",
           .place = program_.op(id).place()});
    }
  }

  void WarnOfVaryingResults(const OpView& op) {
    for (int i = 0; i < op.result_count(); ++i) {
      const AxisBits undeclared = values_[op.region().results[i]] & Touched(ManualAxes(op)) &
                                  ~Declared(program_, op.result(i));
      if (undeclared == 0 || op.result_type(i).IsToken()) continue;
      context_.Warn({.code = "RESULT_MAY_VARY",
                     .cause = absl::StrCat("result ", i,
                                           " of this manual region is declared replicated over `",
                                           Names(MeshOf(op), undeclared), "`, but may vary"),
                     .fix = "reduce it, as with psum or pmean, or name the axis in its out_specs",
                     .place = op.place()});
    }
  }

  const Program& program_;
  Context& context_;
  DeviceNumbers numbers_;
  const IdVector<OpId, OpId> senders_;
  IdVector<ValueId, AxisBits> values_;
  std::vector<Flow> flows_;
  std::vector<Guard> guards_;
  std::vector<GuardedCollective> guarded_;
  std::vector<OpId> manual_regions_;
  absl::flat_hash_map<std::tuple<OpKind, int, AttributesId>, GroupShape> shapes_;
  std::vector<std::pair<ValueId, AxisBits>> doubts_;  // See AddUnknownExchange().
};

}  // namespace

AxisList Variance::AxesOf(const Program& program, ValueId value) const {
  if (values.size() == 0 || values[value] == 0) return {};
  OpId around = program.region(program.value(value).region).parent;
  while (program.op(around).kind() != OpKind::kManualComputation) {
    around = program.region(program.op(around).parent()).parent;
  }
  const int mesh = MeshOf(program.op(around));
  return ListOf(program.meshes(), mesh, values[value]);
}

absl::StatusOr<Variance> FindVariance(const Program& program, Context& context) {
  const auto is_manual = [&](RegionId region) {
    const OpId parent = program.region(region).parent;
    return parent.valid() && program.op(parent).kind() == OpKind::kManualComputation;
  };
  if (std::ranges::none_of(program.region_ids(), is_manual)) return Variance();
  return Analysis(program, context).Run();
}

}  // namespace shardc
