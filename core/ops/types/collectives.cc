// Shapes of the user's collectives, of sends and receives, and of our own steps over mesh axes.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/types/shapes.h"
#include "core/ops/user_collectives.h"

namespace shardc {
namespace {

// Every `step`th id from `first` is a different one of those that there are.
bool AreDevices(ShapeCheck& op, const ListedIds& listed, DimSpan entries, size_t first = 0,
                size_t step = 1) {
  const IntsKey name = listed.pairs ? attr::kSourceTargetPairs : attr::kReplicaGroups;
  const ProcessGrid grid = op.tables().grid();
  const int64_t count = listed.IdCount(grid);
  std::vector<int64_t> ids;
  for (size_t i = first; i < entries.size(); i += step) {
    const int64_t id = entries[i];
    ids.push_back(id);
    if (id >= 0 && id < count) continue;
    if (op.tables().mesh_copies() == 1 && !op.tables().meshes().empty()) {
      return op.Refuse({"has device ", id, " in `", name, "`, but the mesh has ", count},
                       "use a mesh of the size that the program was lowered for");
    }
    return op.Refuse(
        {"has id ", id, " in `", name, "`, but there are only ", count, " to choose from, with ",
         grid.replicas, " replicas of ", grid.partitions, " partitions"},
        "correct the id, mhlo.num_replicas or mhlo.num_partitions");
  }
  std::ranges::sort(ids);
  const auto repeated = std::ranges::adjacent_find(ids);
  return repeated == ids.end() ||
         op.Refuse({"lists device ", *repeated, " twice in `", name, "`"}, "list it once");
}

// Only a reduction that keeps its shape may have groups of several sizes, which -1 fills.
bool HasGroups(ShapeCheck& op, TransferKind kind) {
  const ListedIds listed(kind, op.attributes());
  const int64_t count = std::ssize(listed.ids);
  if (count > 0 && (listed.row_size < 1 || count % listed.row_size != 0)) {
    return op.Refuse(
        {"cannot cut the ", count, " devices of `replica_groups` into rows of ", listed.row_size},
        "set `replica_group_size` to the length of a group");
  }
  const bool may_fill = kind == TransferKind::kAllReduce || kind == TransferKind::kReduce;
  Dims members;
  for (int64_t i = 0; i < count; ++i) {
    const bool fills = may_fill && listed.ids[i] == -1 && i % listed.row_size > 0;
    if (!fills) members.push_back(listed.ids[i]);
  }
  if (std::ssize(members) < count) {
    bool some_full = false;
    for (int64_t end = listed.row_size; end <= count; end += listed.row_size) {
      some_full = some_full ||
                  std::ranges::min(listed.ids.subspan(end - listed.row_size, listed.row_size)) >= 0;
    }
    // Every row is repeated for the replicas or partitions that the ids do not tell apart.
    constexpr int64_t kMostPerId = 16;
    const int64_t ids = listed.IdCount(op.tables().grid());
    if (!some_full || (ids < op.tables().grid().size() && count > kMostPerId * ids)) {
      return op.Refuse({"fills too much of `replica_groups` with -1"},
                       "make the rows as long as the largest group");
    }
  }
  return AreDevices(op, listed, members);
}

bool HasPairs(ShapeCheck& op, TransferKind kind) {
  const ListedIds listed(kind, op.attributes());
  return op.HasEntries(attr::kSourceTargetPairs, CeilDivide(std::ssize(listed.ids), 2) * 2) &&
         AreDevices(op, listed, listed.ids, 0, 2) && AreDevices(op, listed, listed.ids, 1, 2);
}

int64_t UserGroupSize(const ShapeCheck& op, TransferKind kind) {
  return ListedIds(kind, op.attributes()).GroupSize(op.tables().grid());
}

bool Join(ShapeCheck& op, IntsKey dim_name, int64_t pieces, Type& type) {
  if (!op.Dimension(dim_name, type.rank())) return false;
  int64_t& size = type.dims[op.Int(dim_name)];
  if (size != kDynamic) size = SaturatingMultiply(size, pieces);
  return true;
}

bool CanSplit(ShapeCheck& op, const Type& type, int64_t dim, int64_t pieces) {
  return type.dims[dim] == kDynamic || type.dims[dim] % pieces == 0 ||
         op.Refuse({"cannot cut dimension ", dim, " of ", type, " into ", pieces, " equal pieces"},
                   "pad the dimension");
}

bool Split(ShapeCheck& op, IntsKey dim_name, int64_t pieces, Type& type) {
  if (!op.Dimension(dim_name, type.rank()) || !CanSplit(op, type, op.Int(dim_name), pieces)) {
    return false;
  }
  int64_t& size = type.dims[op.Int(dim_name)];
  if (size != kDynamic) size /= pieces;
  return true;
}

// Each is reduced by the op's one region, which may widen its elements.
bool GivesReduced(ShapeCheck& op, absl::Span<const Type> operands) {
  return absl::c_all_of(operands, [&](const Type& type) {
    return op.RegionCombines(0, {type}) && op.Gives(op.regions()[0].results[0].WithDims(type.dims));
  });
}

// With a dynamic root, the last operand names the root for each of the others.
bool TakesRooted(ShapeCheck& op, int64_t regions, absl::Span<const Type>& data) {
  const bool dynamic = op.attributes().Flag(attr::kHasDynamicRoot);
  if (!op.TakesAtLeast(dynamic ? 2 : 1, regions)) return false;
  data = op.operands().first(op.operand_count() - (dynamic ? 1 : 0));
  return !dynamic || op.SameType(op.operands().back(),
                                 {.element = ElementType::kI32, .dims = {std::ssize(data)}});
}

bool HasPairsUnlessToHost(ShapeCheck& op) {
  return op.attributes().Flag(attr::kIsHostTransfer) || HasPairs(op, TransferKind::kSendReceive);
}

bool ListsFit(ShapeCheck& op, const std::vector<AxisList>& lists) {
  return lists.empty() || op.HasRank(op.operand(), std::ssize(lists));
}

}  // namespace

bool AllGatherShape(ShapeCheck& op) {
  constexpr TransferKind kKind = TransferKind::kAllGather;
  return op.TakesAtLeast(1) && HasGroups(op, kKind) &&
         absl::c_all_of(op.operands(), [&](Type type) {
           return Join(op, attr::kAllGatherDim, UserGroupSize(op, kKind), type) && op.Gives(type);
         });
}

bool AllReduceShape(ShapeCheck& op) {
  return op.TakesAtLeast(1, 1) && HasGroups(op, TransferKind::kAllReduce) &&
         GivesReduced(op, op.operands());
}

bool AllToAllShape(ShapeCheck& op) {
  if (!op.TakesAtLeast(1) || !HasGroups(op, TransferKind::kAllToAll)) return false;
  const int64_t size = UserGroupSize(op, TransferKind::kAllToAll);
  if (op.Int(attr::kSplitCount, size) != size) {
    return op.Refuse(
        {"has a `split_count` of ", op.Int(attr::kSplitCount), " but groups of ", size},
        "make them equal");
  }
  return absl::c_all_of(op.operands(), [&](Type type) {
    return Split(op, attr::kSplitDimension, size, type) &&
           Join(op, attr::kConcatDimension, size, type) && op.Gives(type);
  });
}

bool CollectiveBroadcastShape(ShapeCheck& op) {
  absl::Span<const Type> data;
  return TakesRooted(op, 0, data) && HasGroups(op, TransferKind::kBroadcast) && op.GivesAll(data);
}

bool CollectivePermuteShape(ShapeCheck& op) {
  return op.Takes(1) && HasPairs(op, TransferKind::kPermute) && op.Gives(op.operand());
}

bool CollectiveReduceShape(ShapeCheck& op) {
  absl::Span<const Type> data;
  return TakesRooted(op, 1, data) && HasGroups(op, TransferKind::kReduce) && GivesReduced(op, data);
}

// Its operands are the rows to send, the buffer for those that arrive, and four lists with equally
// many entries for each device of the group: input offsets, send sizes, output offsets and
// receive sizes.
bool RaggedAllToAllShape(ShapeCheck& op) {
  constexpr TransferKind kKind = TransferKind::kRaggedAllToAll;
  if (!op.Takes(6) || !HasGroups(op, kKind) || !op.HasRankAtLeast(op.operand(), 1) ||
      !op.HasRank(op.operand(1), op.rank()) || !op.SameElement(op.operand(), op.operand(1))) {
    return false;
  }
  for (int64_t d = 1; d < op.rank(); ++d) {
    if (!op.SameSize(op.operand(), d, op.operand(1), d)) return false;
  }
  Dims entries;
  return absl::c_all_of(op.operands().subspan(2),
                        [&](const Type& list) {
                          return op.Is(list, Elements::kInteger) && op.HasRank(list, 1) &&
                                 CanSplit(op, list, 0, UserGroupSize(op, kKind));
                        }) &&
         op.CommonShape(2, 4, entries) && op.Gives(op.operand(1));
}

bool ReduceScatterShape(ShapeCheck& op) {
  constexpr TransferKind kKind = TransferKind::kReduceScatter;
  if (!op.Takes(1, 1) || !HasGroups(op, kKind) || !op.RegionCombines(0, op.operands()))
    return false;
  Type result = op.regions()[0].results[0].WithDims(op.operand().dims);
  return Split(op, attr::kScatterDimension, UserGroupSize(op, kKind), result) && op.Gives(result);
}

bool SendShape(ShapeCheck& op) { return OutfeedShape(op) && HasPairsUnlessToHost(op); }

bool RecvShape(ShapeCheck& op) { return InfeedShape(op) && HasPairsUnlessToHost(op); }

bool DeviceIdShape(ShapeCheck& op) {
  return op.Takes(0) && op.Gives({.element = ElementType::kU32});
}

// Only shardc writes these, so its id and its axes are trusted.
bool CollectiveShape(ShapeCheck& op) {
  if (!op.HasEntries(attr::kCollective, 1)) return false;
  const Collective& collective = op.tables()[CollectiveId(op.Int(attr::kCollective))];
  if (collective.kind == CollectiveKind::kIndex)
    return op.Takes(0) && op.Gives({.element = ElementType::kI32});
  if (!op.Takes(1) || !ListsFit(op, collective.joins) || !ListsFit(op, collective.splits)) {
    return false;
  }
  const Type joined = Collective{.joins = collective.joins}.ResultType(op.operand());
  for (int64_t d = 0; d < std::ssize(collective.splits); ++d) {
    if (!CanSplit(op, joined, d, GroupSize(collective.splits[d]))) return false;
  }
  const int64_t size = GroupSize(collective.axes);
  const auto in_group = [&](int64_t source) { return source >= -1 && source < size; };
  if (!collective.sources.empty() &&
      (std::ssize(collective.sources) != size || !absl::c_all_of(collective.sources, in_group))) {
    return op.Refuse({"has sources that do not fit its group of ", size}, "give one per device");
  }
  return op.Gives(collective.ResultType(op.operand()));
}

}  // namespace shardc
