#include "core/formats/hlo/collectives.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/user_collectives.h"

namespace shardc::hlo {
namespace {

struct Row {
  std::string_view opcode;
  OpKind kind;
  TransferKind transfer;
};
constexpr auto kCollectives = std::to_array<Row>({
    {"all-gather", OpKind::kAllGather, TransferKind::kAllGather},
    {"all-reduce", OpKind::kAllReduce, TransferKind::kAllReduce},
    {"all-to-all", OpKind::kAllToAll, TransferKind::kAllToAll},
    {"collective-broadcast", OpKind::kCollectiveBroadcast, TransferKind::kBroadcast},
    {"collective-permute", OpKind::kCollectivePermute, TransferKind::kPermute},
    {"collective-reduce", OpKind::kCollectiveReduce, TransferKind::kReduce},
    {"ragged-all-to-all", OpKind::kRaggedAllToAll, TransferKind::kRaggedAllToAll},
    {"reduce-scatter", OpKind::kReduceScatter, TransferKind::kReduceScatter},
});

constexpr size_t kRaggedOperands = 6;

Attributes AttributesOf(const DeviceList& list) {
  Attributes attributes;
  attributes.SetInts(list.pairs ? attr::kSourceTargetPairs : attr::kReplicaGroups, list.ids);
  if (!list.pairs) attributes.SetInt(attr::kReplicaGroupSize, list.row_size);
  return attributes;
}

absl::Status CheckDevices(const DeviceList& list, TransferKind kind, int64_t id_count) {
  if (list.id_count > id_count) {
    return Damaged(absl::StrCat("device ", list.id_count - 1,
                                " is listed, but the module has only ", id_count,
                                " to choose from"));
  }
  if (list.pairs || list.ids.empty()) return absl::OkStatus();
  if (list.members < id_count && kind != TransferKind::kBroadcast) {
    return Damaged(absl::StrCat("the groups hold ", list.members, " of ", id_count, " devices"));
  }
  const bool uneven = list.members < std::ssize(list.ids);
  return uneven && kind != TransferKind::kAllReduce ? Damaged("the groups differ in size")
                                                    : absl::OkStatus();
}

absl::Status CheckResult(OpKind kind, const Type& operand, const Type& result, int64_t group_size) {
  const auto scaled = [&](const Type& type, OpKind scaling) {
    return SaturatingMultiply(type.ElementCount(), kind == scaling ? group_size : 1);
  };
  if (!operand.IsStatic() || !result.IsStatic() ||
      scaled(operand, OpKind::kAllGather) == scaled(result, OpKind::kReduceScatter)) {
    return absl::OkStatus();
  }
  return Damaged(absl::StrCat("in groups of ", group_size, ", the collective cannot make ",
                              FormatType(result), " of ", FormatType(operand)));
}

}  // namespace

std::optional<OpKind> CollectiveNamed(std::string_view opcode) {
  const auto* row = std::ranges::find(kCollectives, opcode, &Row::opcode);
  return row == kCollectives.end() ? std::nullopt : std::optional(row->kind);
}

absl::StatusOr<CollectiveEmitter::Groups> CollectiveEmitter::GroupsOf(
    OpKind kind, const Instruction& instruction) {
  ASSIGN_OR_RETURN(const DeviceList* list, lists_.Of(instruction));
  const bool permutes = kind == OpKind::kCollectivePermute;
  if (list == nullptr || list->pairs != permutes) {
    return Damaged(absl::StrCat("the collective has no `",
                                permutes ? "source_target_pairs" : "replica_groups", "`"));
  }
  const bool has_channel = !instruction["channel_id"].empty();
  const bool global_ids = instruction["use_global_device_ids"] == "true";
  Groups& groups = known_[{kind, list, has_channel, global_ids}];
  if (groups.attributes.valid()) return groups;

  // Each collective has a channel of its own. Here only whether it has one matters.
  Attributes attributes = AttributesOf(*list);
  if (has_channel) attributes.SetInt(attr::kChannelId, 1);
  if (global_ids) attributes.SetInt(attr::kUseGlobalDeviceIds, 1);
  Tables& tables = out_.program.tables();
  const TransferKind transfer = std::ranges::find(kCollectives, kind, &Row::kind)->transfer;
  const ListedIds listed(transfer, attributes);
  const ProcessGrid grid = tables.grid();
  RETURN_IF_ERROR(CheckDevices(*list, transfer, listed.IdCount(grid)));
  const int64_t copies = grid.size() / listed.IdCount(grid);
  RETURN_IF_ERROR(lists_.Charge(std::max(grid.size(), copies * std::ssize(list->ids))));
  groups = {tables.Intern(attributes), listed.GroupSize(grid)};
  return groups;
}

absl::StatusOr<int64_t> CollectiveEmitter::GroupSizeOf(OpKind kind,
                                                       const Instruction& instruction) {
  ASSIGN_OR_RETURN(const Groups groups, GroupsOf(kind, instruction));
  return groups.size;
}

// An all-to-all without a dimension has an operand for each device. They are one tensor here.
absl::StatusOr<Values> CollectiveEmitter::StartInPieces(const Call& call, const Groups& groups) {
  const Type& piece = out_.program.type(call.operands[0]);
  const auto is_piece = [&](ValueId value) { return out_.program.type(value) == piece; };
  if (std::ssize(call.operands) != groups.size || !std::ranges::all_of(call.operands, is_piece)) {
    return Damaged("the all-to-all has no dimension, and not one equal piece for each device");
  }
  Type whole = piece;
  whole.dims.insert(whole.dims.begin(), groups.size);
  RETURN_IF_ERROR(CheckSizes(whole));
  const Array array = {out_.program.tables().Intern(whole), whole.Bytes()};
  const ValueId sent = out_.View(out_.Await(call.operands)[0], array);
  const ValueId received = out_.Add(OpKind::kAllToAll, {sent}, {array}, groups.attributes)[0];
  Values pieces;
  for (const Array& result : call.results) pieces.push_back(out_.View(received, result));
  return pieces;
}

absl::StatusOr<Values> CollectiveEmitter::Start(OpKind kind, const Call& call, Reducer reducer) {
  ASSIGN_OR_RETURN(const Groups groups, GroupsOf(kind, call.instruction));
  if (!call.instruction["slice_sizes"].empty()) {
    return Unsupported("UNSUPPORTED_HLO", "the collective moves slices in place",
                       "compile without the flag that makes such permutes");
  }
  const size_t count = call.results.size();
  const bool ragged = kind == OpKind::kRaggedAllToAll;
  // These two may name their roots in one more operand.
  const bool rooted = kind == OpKind::kCollectiveBroadcast || kind == OpKind::kCollectiveReduce;
  const bool fits =
      ragged ? count == 1 && call.operands.size() == kRaggedOperands
             : call.operands.size() == count || (rooted && call.operands.size() == count + 1);
  if (count == 0 || !fits) return Damaged("the collective's operands do not match its results");
  if (ragged) return out_.Add(kind, call.operands, call.results, groups.attributes);
  for (size_t i = 0; i < count; ++i) {
    RETURN_IF_ERROR(CheckResult(kind, out_.program.type(call.operands[i]),
                                out_.program.tables()[call.results[i].type], groups.size));
  }
  if (kind == OpKind::kAllToAll && call.instruction["dimensions"].empty()) {
    return StartInPieces(call, groups);
  }
  Values results;
  for (size_t i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(const RegionId region, reducer());
    results.push_back(out_.Add(kind, {call.operands[i]}, {call.results[i]}, groups.attributes,
                               {&region, region.valid() ? 1U : 0U})[0]);
    out_.compilation.combined[out_.program.value(results.back()).op] = i > 0 ? 1 : 0;
  }
  return results;
}

absl::StatusOr<Values> CollectiveEmitter::StartSendOrReceive(const Call& call) {
  const Instruction& instruction = call.instruction;
  Tables& tables = out_.program.tables();
  ASSIGN_OR_RETURN(const DeviceList* list, lists_.Of(instruction));
  if (call.operands.empty() || (list != nullptr && !list->pairs)) {
    return Damaged(absl::StrCat(Quoted(call.opcode), " has no token, or has groups"));
  }
  Attributes attributes = list == nullptr ? Attributes() : AttributesOf(*list);
  if (int64_t channel = 0; absl::SimpleAtoi(instruction["channel_id"], &channel)) {
    attributes.SetInt(attr::kChannelId, channel);
  }
  OpKind kind = call.opcode == "send" ? OpKind::kSend : OpKind::kRecv;
  if (instruction["is_host_transfer"] != "true") {
    const ListedIds listed(TransferKind::kSendReceive, attributes);
    if (list != nullptr) {
      RETURN_IF_ERROR(
          CheckDevices(*list, TransferKind::kSendReceive, listed.IdCount(tables.grid())));
    }
    RETURN_IF_ERROR(lists_.Charge(tables.grid().size()));
  } else if (kind == OpKind::kRecv &&
             absl::StrContains(instruction["frontend_attributes"], "megascale")) {
    // Between slices of TPUs, the hosts run a collective that the module does not describe.
    kind = OpKind::kUnknown;
    attributes.clear();
    attributes.SetText(attr::kOpName, AttributeKind::kString, "recv").SetInt(kOpaqueExchange, 1);
  } else {
    attributes.SetInt(attr::kIsHostTransfer, 1);
  }
  return out_.Add(kind, call.operands, call.results, tables.Intern(attributes));
}

}  // namespace shardc::hlo
