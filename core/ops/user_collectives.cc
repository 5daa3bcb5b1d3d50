#include "core/ops/user_collectives.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/ir/attribute_keys.h"

namespace shardc {
namespace {

struct KindRow {
  OpKind op;
  TransferKind transfer;
};
constexpr auto kKinds = std::to_array<KindRow>({
    {OpKind::kAllGather, TransferKind::kAllGather},
    {OpKind::kAllReduce, TransferKind::kAllReduce},
    {OpKind::kAllToAll, TransferKind::kAllToAll},
    {OpKind::kCollectiveBroadcast, TransferKind::kBroadcast},
    {OpKind::kCollectivePermute, TransferKind::kPermute},
    {OpKind::kCollectiveReduce, TransferKind::kReduce},
    {OpKind::kRaggedAllToAll, TransferKind::kRaggedAllToAll},
    {OpKind::kReduceScatter, TransferKind::kReduceScatter},
});

IdScope WrittenScope(TransferKind kind, const Attributes& attributes) {
  if (kind == TransferKind::kUnknown || attributes.Flag(attr::kUseGlobalDeviceIds)) {
    return IdScope::kDevices;
  }
  if (attributes.Int(attr::kChannelId) <= 0) return IdScope::kReplicas;
  const bool names_replicas = kind == TransferKind::kAllGather ||
                              kind == TransferKind::kAllReduce ||
                              kind == TransferKind::kReduceScatter;
  return names_replicas ? IdScope::kReplicasOfPartitions : IdScope::kPartitions;
}

// The rows of the first copy of the meshes, if every other copy has the same and no row joins two.
std::optional<std::vector<int64_t>> RowsOfEachCopy(const ReplicaGroups& rows, int64_t copy_size,
                                                   int64_t copies) {
  if (copies == 1) return rows.ids;
  std::vector<std::vector<int64_t>> by_copy(copies);
  for (size_t i = 0; i < rows.ids.size(); ++i) {
    const int64_t id = rows.ids[i];
    const int64_t copy = rows.ids[i - i % rows.size] / copy_size;
    if (id >= 0 && id / copy_size != copy) return std::nullopt;
    by_copy[copy].push_back(id < 0 ? id : id % copy_size);
  }
  if (std::ranges::count(by_copy, by_copy[0]) != copies) return std::nullopt;
  return std::move(by_copy[0]);
}

UserGroups AllDevices(const Tables& tables) {
  const MeshSpan meshes = tables.meshes();
  const int64_t count = tables.grid().size();
  UserGroups all = {.groups = {.size = count, .shape = {count}, .order = {0}}};
  if (tables.mesh_copies() > 1) return all;
  const auto* mesh = std::ranges::find_if(meshes, [](const Mesh& m) { return !m.axes.empty(); });
  all.axes =
      mesh == meshes.end() ? AxisList() : AllAxes(meshes, static_cast<int>(mesh - meshes.begin()));
  return all;
}

// Whether the two carry tensors of the same types.
bool SamePayload(const OpView& send, const OpView& receive) {
  if (send.operand_count() != receive.result_count()) return false;
  for (int i = 0; i < send.operand_count(); ++i) {
    if (send.operand_type(i) != receive.result_type(i)) return false;
  }
  return true;
}

}  // namespace

std::optional<TransferKind> UserTransferKind(const OpView& op) {
  const OpKind kind = op.kind();
  if (kind == OpKind::kSend || kind == OpKind::kRecv) {
    if (op.attributes().Flag(attr::kIsHostTransfer)) return std::nullopt;
    return TransferKind::kSendReceive;
  }
  if (kind == OpKind::kCustomCall || kind == OpKind::kUnknown) {
    if (!op.attributes().Flag(kOpaqueExchange)) return std::nullopt;
    return TransferKind::kUnknown;
  }
  const auto* row = std::ranges::find(kKinds, kind, &KindRow::op);
  return row == kKinds.end() ? std::nullopt : std::optional(row->transfer);
}

ListedIds::ListedIds(TransferKind kind, const Attributes& attributes)
    : scope(WrittenScope(kind, attributes)) {
  const bool opaque = kind == TransferKind::kUnknown;
  // A send that names no pairs may go to any device.
  pairs = kind == TransferKind::kPermute ||
          (kind == TransferKind::kSendReceive && attributes.Has(attr::kSourceTargetPairs)) ||
          (opaque && attributes.Has(kOpaquePairs));
  if (pairs) {
    ids = attributes.Ints(opaque ? kOpaquePairs : attr::kSourceTargetPairs);
    row_size = 2;
  } else if (kind != TransferKind::kSendReceive) {
    ids = attributes.Ints(opaque ? kOpaqueGroups : attr::kReplicaGroups);
    row_size = attributes.Int(opaque ? kOpaqueGroupSize : attr::kReplicaGroupSize);
  }
}

IdScope ListedIds::ScopeIn(ProcessGrid grid) const {
  if (grid.replicas > 1 || scope == IdScope::kDevices) return scope;
  const bool only_first = !ids.empty() && std::ranges::max(ids) == 0;
  return only_first ? scope : IdScope::kPartitions;
}

int64_t ListedIds::IdCount(ProcessGrid grid) const {
  const IdScope actual = ScopeIn(grid);
  if (actual == IdScope::kDevices) return grid.size();
  return actual == IdScope::kPartitions ? grid.partitions : grid.replicas;
}

int64_t ListedIds::GroupSize(ProcessGrid grid) const {
  const int64_t listed = ids.empty() && !pairs ? IdCount(grid) : row_size;
  return ScopeIn(grid) == IdScope::kReplicasOfPartitions ? listed * grid.partitions : listed;
}

ListedIds ListedIdsOf(const OpView& op) {
  return {UserTransferKind(op).value_or(TransferKind::kUnknown), op.attributes()};
}

ReplicaGroups DeviceRows(const OpView& op) {
  const ProcessGrid grid = op.program().tables().grid();
  const ListedIds listed = ListedIdsOf(op);
  std::vector<int64_t> ids(listed.ids.begin(), listed.ids.end());
  int64_t row_size = listed.row_size;
  if (ids.empty() && !listed.pairs) {
    ids.resize(row_size = listed.IdCount(grid));
    std::iota(ids.begin(), ids.end(), 0);
  }
  // An id stands for the device id * scale + k * step, for each k below `repeats`.
  const IdScope scope = listed.ScopeIn(grid);
  const bool of_replicas = scope == IdScope::kReplicas || scope == IdScope::kReplicasOfPartitions;
  const int64_t scale = of_replicas ? grid.partitions : 1;
  const int64_t step = of_replicas ? 1 : grid.partitions;
  const int64_t repeats = grid.size() / listed.IdCount(grid);

  ReplicaGroups rows = {.size = listed.GroupSize(grid)};
  for (size_t first = 0; first < ids.size(); first += row_size) {
    for (int64_t k = 0; k < repeats; ++k) {
      for (const int64_t id : DimSpan(ids).subspan(first, row_size)) {
        if (id >= 0) rows.ids.push_back(id * scale + k * step);
      }
      const bool ends_row = scope != IdScope::kReplicasOfPartitions || k + 1 == repeats;
      while (ends_row && std::ssize(rows.ids) % rows.size != 0) rows.ids.push_back(-1);
    }
  }
  rows.count = std::ssize(rows.ids) / rows.size;
  return rows;
}

UserGroups GroupsOf(const OpView& op) {
  const Tables& tables = op.program().tables();
  const MeshSpan meshes = tables.meshes();
  const ListedIds listed = ListedIdsOf(op);
  if (!listed.pairs && listed.ids.empty() &&
      listed.GroupSize(tables.grid()) == tables.grid().size()) {
    return AllDevices(tables);
  }
  ReplicaGroups rows = DeviceRows(op);
  const int64_t copies = tables.mesh_copies();
  const std::optional<std::vector<int64_t>> ids = RowsOfEachCopy(rows, DeviceCount(meshes), copies);
  std::optional<AxisList> axes;
  if (ids.has_value()) {
    axes = listed.pairs ? AxesOfPairs(meshes, *ids) : AxesOfGroups(meshes, *ids, rows.size);
  }
  if (axes.has_value()) return {InEachCopy(GroupsOver(meshes, *axes), copies), std::move(axes)};
  if (listed.pairs) return AllDevices(tables);
  if (ids.has_value()) axes = AxesOfUnorderedGroups(meshes, *ids, rows.size);
  return {std::move(rows), std::move(axes)};
}

int PayloadCount(const OpView& op) {
  if (op.kind() == OpKind::kSend) return op.operand_count() - 1;
  return op.result_count() - (op.kind() == OpKind::kRecv ? 1 : 0);
}

IdVector<OpId, OpId> MatchSends(const Program& program) {
  struct Channel {
    std::vector<OpId> sends;
    std::vector<OpId> receives;
  };
  absl::flat_hash_map<std::pair<int64_t, DimSpan>, Channel> channels;
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    if (UserTransferKind(op) != TransferKind::kSendReceive) continue;
    Channel& channel = channels[{op.attributes().Int(attr::kChannelId),
                                 op.attributes().Ints(attr::kSourceTargetPairs)}];
    (op.kind() == OpKind::kSend ? channel.sends : channel.receives).push_back(id);
  }
  IdVector<OpId, OpId> senders(channels.empty() ? 0 : program.op_ids().size());
  for (const auto& [key, channel] : channels) {
    if (channel.sends.size() != channel.receives.size()) continue;
    for (size_t i = 0; i < channel.sends.size(); ++i) {
      if (!SamePayload(program.op(channel.sends[i]), program.op(channel.receives[i]))) continue;
      senders[channel.receives[i]] = channel.sends[i];
    }
  }
  return senders;
}

}  // namespace shardc
