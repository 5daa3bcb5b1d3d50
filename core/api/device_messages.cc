#include "core/api/device_messages.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/api/attribute_messages.h"
#include "core/api/diagnostics.h"
#include "core/api/reply.h"
#include "core/base/diagnostic.h"
#include "core/base/pace.h"
#include "core/base/status_macros.h"
#include "core/formats/attribute_names.h"
#include "core/formats/export/collectives.h"
#include "core/formats/export/locations.h"
#include "core/formats/export/stablehlo.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/table.h"
#include "core/ops/user_collectives.h"

namespace shardc::api {
namespace {

// Of text that is copied, or of device ids that are listed.
constexpr int64_t kItemsPerUnit = 16;

// What v1::Peers says in their place.
constexpr auto kPeerAttributes =
    std::to_array<std::string_view>({attr::kReplicaGroups, attr::kReplicaGroupSize,
                                     attr::kSourceTargetPairs, attr::kUseGlobalDeviceIds});

// An exchange that shardc does not know may name no devices that it can read.
bool HasPeers(const OpView& op) {
  const std::optional<TransferKind> kind = UserTransferKind(op);
  if (kind == TransferKind::kUnknown || kind == TransferKind::kSendReceive) {
    return !ListedIdsOf(op).ids.empty();
  }
  return kind.has_value();
}

// Shardings and rules speak of whole tensors, and shardc's own marks mean nothing to others.
bool IsForDevices(const OpView& op, const Attribute& attribute) {
  const std::string_view name = attribute.name;
  if (name.starts_with("sdy.") || name.starts_with("shardc.") || name == "mhlo.sharding" ||
      name == attr::kOpName) {
    return false;
  }
  if (Has(op, Trait::kOpaque) || name == kOnlyDevice) return true;
  if (std::ranges::count(kPeerAttributes, name) > 0) return false;
  // On a collective, a channel only says what its ids stand for.
  if (Has(op, Trait::kCommunicates) && (name == attr::kChannelId || name == attr::kChannelType)) {
    return false;
  }
  return attribute.kind == AttributeKind::kRaw ||
         std::ranges::count(TypedAttributesOf(op.kind()), name, &TypedAttribute::name) > 0;
}

void WritePeers(const ReplicaGroups& rows, bool pairs, v1::Peers& out) {
  for (int64_t row = 0; row < rows.count; ++row) {
    const DimSpan ids = DimSpan(rows.ids).subspan(row * rows.size, rows.size);
    if (pairs) {
      out.add_sources(ids[0]);
      out.add_targets(ids[1]);
    } else {
      out.add_groups()->mutable_devices()->Assign(ids.begin(), std::ranges::find(ids, -1));
    }
  }
}

absl::Status RefuseDynamicShapes(const Program& program) {
  for (const ValueId id : program.value_ids()) {
    if (program.type(id).IsStatic()) continue;
    const OpId op = program.value(id).op;
    return At(
        op.valid() ? program.op(op).place() : Place(),
        Unsupported("NOT_EXPORTABLE",
                    absl::StrCat("the per-device program cannot have dynamic shapes, such as ",
                                 FormatType(program.type(id))),
                    "give every dimension a size, as overrides.sizes does"));
  }
  return absl::OkStatus();
}

class DeviceWriter {
 public:
  DeviceWriter(const Program& program, const Schedule& schedule, Context& context,
               v1::CompileResponse& response)
      : context_(context),
        pace_(context),
        response_(response),
        out_(*response.mutable_device_program()),
        local_{program, IdVector<ValueId, int32_t>(program.value_ids().size())},
        expander_(program.shared_tables(), {}),
        expansions_{expander_.program(), {}} {
    for (int32_t i = 0; i < std::ssize(schedule.transfers); ++i) {
      transfers_[schedule.transfers[i].op].push_back(i);
    }
  }

  absl::Status Write() {
    const ProcessGrid grid = local_.program.tables().grid();
    v1::Program& program = *out_.mutable_program();
    program.set_replica_count(grid.replicas);
    program.set_partition_count(grid.partitions);
    RETURN_IF_ERROR(WriteFunction("main", local_, local_.program.main()));
    v1::Function& entry = *program.mutable_functions(0);
    for (int i = 0; i < entry.arguments_size(); ++i) {
      entry.mutable_arguments(i)->set_label(response_.arguments(i).name());
    }
    for (int i = 0; i < entry.results_size(); ++i) {
      entry.mutable_results(i)->set_label(response_.results(i).name());
    }
    return absl::OkStatus();
  }

 private:
  // A program that ops are taken from, and the number in the name of each of its values.
  struct Source {
    const Program& program;
    IdVector<ValueId, int32_t> numbers;
  };

  static std::string NameOf(const Source& source, ValueId value) {
    return absl::StrCat("%", source.numbers[value]);
  }

  void Define(Source& source, ValueId value, v1::Value& out) {
    source.numbers[value] = value_count_++;
    out.set_name(NameOf(source, value));
    out.set_type(ValidUtf8(FormatType(source.program.type(value))));
  }

  v1::Function& function(int index) { return *out_.mutable_program()->mutable_functions(index); }

  absl::Status WriteFunction(const std::string& name, Source& source, const Region& region) {
    const int index = out_.program().functions_size();
    v1::Function& out = *out_.mutable_program()->add_functions();
    out.set_name(name);
    for (const ValueId argument : region.arguments) Define(source, argument, *out.add_arguments());
    for (const OpId id : region.ops) {
      const OpView op = source.program.op(id);
      RETURN_IF_ERROR(&source == &local_ ? At(op.place(), WriteLocalOp(op, index))
                                         : WriteOp(source, op, out));
    }
    for (const ValueId value : region.results) out.add_results()->set_value(NameOf(source, value));
    return absl::OkStatus();
  }

  absl::Status WriteLocalOp(const OpView& op, int function_index) {
    v1::Function& out = function(function_index);
    ASSIGN_OR_RETURN(const int32_t location, LocationOf(op));
    const int32_t outer = std::exchange(location_, location);
    int exchange = out.ops_size();
    if (op.kind() == OpKind::kCollective) {
      RETURN_IF_ERROR(WriteStep(op, out));
      // A permute in which no device sends is only zeros, and their last op stands for it.
      while (exchange + 1 < out.ops_size() && !out.ops(exchange).has_peers()) ++exchange;
    } else {
      RETURN_IF_ERROR(WriteOp(local_, op, out));
    }
    location_ = outer;
    const auto found = transfers_.find(op.id());
    if (found == transfers_.end()) return absl::OkStatus();
    if (exchange == out.ops_size()) return Bug("a collective of the schedule has no op");
    for (const int32_t transfer : found->second) {
      out.mutable_ops(exchange)->add_collectives(transfer);
      v1::OpPosition& position =
          *response_.mutable_schedule()->mutable_collectives(transfer)->mutable_device_op();
      position.set_function(function_index);
      position.set_op(exchange);
    }
    return absl::OkStatus();
  }

  absl::Status WriteStep(const OpView& op, v1::Function& out) {
    const ValueId typed = op.operand_count() > 0 ? op.operand(0) : op.result();
    const auto [entry, is_new] =
        expanded_.try_emplace({op.attributes_id(), op.program().value(typed).type});
    if (is_new) {
      ASSIGN_OR_RETURN(entry->second, expander_.Expand(op));
      expansions_.numbers.resize(expansions_.program.value_ids().size());
      RETURN_IF_ERROR(context_.Poll(op.program().tables().grid().size()));
    }
    const Region& region = expansions_.program.region(entry->second);
    if (!region.arguments.empty()) {
      expansions_.numbers[region.arguments[0]] = local_.numbers[op.operand(0)];
    }
    for (const OpId id : region.ops) {
      RETURN_IF_ERROR(WriteOp(expansions_, expansions_.program.op(id), out));
    }
    local_.numbers[op.result()] = expansions_.numbers[region.results[0]];
    return absl::OkStatus();
  }

  absl::Status WriteOp(Source& source, const OpView& op, v1::Function& function) {
    RETURN_IF_ERROR(context_.Poll(1 + op.operand_count() + op.result_count()));
    v1::Op& out = *function.add_ops();
    out.set_kind(ValidUtf8(OpName(op)));
    out.set_location(location_);
    for (const ValueId operand : op.operands()) out.add_operands(NameOf(source, operand));
    for (const Attribute& attribute : op.attributes()) {
      RETURN_IF_ERROR(
          context_.Poll((std::ssize(attribute.text) + std::ssize(attribute.ints)) / kItemsPerUnit));
      if (!IsForDevices(op, attribute)) continue;
      RETURN_IF_ERROR(WriteDecodedAttribute(op, attribute, pace_, *out.add_attributes()));
    }
    if (HasPeers(op)) {
      ASSIGN_OR_RETURN(const int32_t peers, PeersOf(op));
      out.set_peers(peers);
    }
    for (const RegionId region : op.regions()) {
      const std::string name = absl::StrCat("region", out_.program().functions_size());
      out.add_regions(name);
      RETURN_IF_ERROR(WriteFunction(name, source, source.program.region(region)));
    }
    for (const ValueId result : op.results()) Define(source, result, *out.add_results());
    return absl::OkStatus();
  }

  absl::StatusOr<int32_t> LocationOf(const OpView& op) {
    const Location& location = op.location();
    const auto [entry, is_new] = locations_.try_emplace(
        {location.line, location.column, location.origin}, out_.locations_size());
    if (is_new) {
      v1::Location& added = *out_.add_locations();
      WriteLocation(op.program().tables(), location, added);
      RETURN_IF_ERROR(context_.Poll(static_cast<int64_t>(added.ByteSizeLong()) / kItemsPerUnit));
    }
    return entry->second;
  }

  absl::StatusOr<int32_t> PeersOf(const OpView& op) {
    const auto [known, is_new] = peers_by_op_.try_emplace({op.kind(), op.attributes_id()});
    if (!is_new) return known->second;
    const ReplicaGroups rows = DeviceRows(op);
    const bool pairs = ListedIdsOf(op).pairs;
    const auto [entry, is_first] =
        peers_by_rows_.try_emplace({pairs, rows.size, rows.ids}, out_.peers_size());
    if (is_first) WritePeers(rows, pairs, *out_.add_peers());
    known->second = entry->second;
    RETURN_IF_ERROR(context_.Poll(std::ssize(rows.ids) / kItemsPerUnit));
    return entry->second;
  }

  Context& context_;
  Pace pace_;
  v1::CompileResponse& response_;
  v1::DeviceProgram& out_;
  Source local_;
  CollectiveExpander expander_;
  Source expansions_;
  int32_t value_count_ = 0;
  int32_t location_ = 0;  // Of the local op that is being written, or expanded.
  absl::flat_hash_map<OpId, std::vector<int32_t>> transfers_;
  absl::flat_hash_map<std::pair<AttributesId, TypeId>, RegionId> expanded_;
  absl::flat_hash_map<std::tuple<int32_t, int32_t, OriginId>, int32_t> locations_;
  absl::flat_hash_map<std::pair<OpKind, AttributesId>, int32_t> peers_by_op_;
  absl::flat_hash_map<std::tuple<bool, int64_t, std::vector<int64_t>>, int32_t> peers_by_rows_;
};

}  // namespace

absl::Status WriteDeviceProgram(DeviceProgram plan, const Schedule& schedule, Context& context,
                                v1::CompileResponse& response) {
  RETURN_IF_ERROR(RefuseDynamicShapes(plan.program));
  RETURN_IF_ERROR(RefuseSplitScales(plan));
  LocateReshards(plan);
  return DeviceWriter(plan.program, schedule, context, response).Write();
}

}  // namespace shardc::api
