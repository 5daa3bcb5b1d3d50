#include "core/formats/export/collectives.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/exact_identity.h"
#include "core/ir/literal.h"
#include "core/ir/replica_groups.h"

namespace shardc {
namespace {

AxisList Concatenated(absl::Span<const AxisList> lists) {
  AxisList axes;
  for (const AxisList& list : lists) Append(axes, list);
  return axes;
}

// The dimension that has axes, if there is exactly one.
std::optional<int64_t> OnlyDimension(absl::Span<const AxisList> lists) {
  const auto used = [](const AxisList& axes) { return !axes.empty(); };
  if (std::ranges::count_if(lists, used) != 1) return std::nullopt;
  return std::ranges::find_if(lists, used) - lists.begin();
}

Dims Prepended(int64_t size, DimSpan shape) {
  Dims result = {size};
  result.insert(result.end(), shape.begin(), shape.end());
  return result;
}

// On booleans, XLA knows these reductions only by their logical names.
Combiner Spelled(Combiner combiner, ElementType element) {
  if (element != ElementType::kI1 || combiner == Combiner::kXor) return combiner;
  const bool any =
      combiner == Combiner::kSum || combiner == Combiner::kMax || combiner == Combiner::kOr;
  return any ? Combiner::kOr : Combiner::kAnd;
}

// Whether XLA's back ends run an all-reduce of this kind.
bool XlaReduces(Combiner combiner, ElementType element) {
  if (element == ElementType::kI1) return combiner != Combiner::kXor;
  if (combiner == Combiner::kMax || combiner == Combiner::kMin) {
    return ClassOf(element) != ElementClass::kComplex;
  }
  return combiner == Combiner::kSum || combiner == Combiner::kProduct;
}

// Any positive id asks for a collective over partitions. The writer makes ids unique.
Attributes OnChannel() {
  return Attributes().SetInt(attr::kChannelId, 1).SetInt(attr::kChannelType, 1);
}

}  // namespace

CollectiveExpander::CollectiveExpander(std::shared_ptr<Tables> tables, XlaDetours detours)
    : program_(std::move(tables)), builder_(program_, ElementType::kI32), detours_(detours) {}

absl::StatusOr<RegionId> CollectiveExpander::Expand(const OpView& op) {
  const Collective& collective = op.collective();
  for (size_t d = 0; d < std::min(collective.joins.size(), collective.splits.size()); ++d) {
    if (!collective.joins[d].empty() && !collective.splits[d].empty()) {
      return Bug("an all-to-all joins and splits the same dimension");
    }
  }
  const RegionId region = program_.AddRegion();
  builder_.set_region(region);
  const ValueId result =
      collective.kind == CollectiveKind::kIndex
          ? builder_.Convert(Index(collective.axes), op.result_type().element)
          : Run(collective, program_.AddArgument(region, op.program().value(op.operand(0)).type));
  if (type(result) != op.result_type()) return Bug("a collective has the wrong result type");
  program_.region(region).results = {result};
  return region;
}

ValueId CollectiveExpander::Run(const Collective& collective, ValueId x) {
  if (collective.axes.empty() && collective.sources.empty()) return x;
  switch (collective.kind) {
    case CollectiveKind::kSlice:
      return Slice(collective, x);
    case CollectiveKind::kUnreduce:
      return Unreduce(collective, x);
    case CollectiveKind::kAllGather:
      return AllGather(collective, x);
    case CollectiveKind::kAllToAll:
      return AllToAll(collective, x);
    case CollectiveKind::kPermute:
      return Permute(collective, x);
    case CollectiveKind::kReduceScatter:
      return ReduceScatter(collective, x);
    default:
      return AllReduce(collective, x);
  }
}

ValueId CollectiveExpander::Position(const Mesh& mesh) {
  const ValueId id =
      builder_.Convert(builder_.Add(OpKind::kPartitionId, {}, Type{.element = ElementType::kU32}),
                       ElementType::kI32);
  if (mesh.device_ids.empty()) return id;
  Dims positions(mesh.device_ids.size());
  for (int64_t p = 0; p < std::ssize(positions); ++p) positions[mesh.device_ids[p]] = p;
  return builder_.Reshape(builder_.DynamicSlice(Table(positions), 0, id, 1), {});
}

ValueId CollectiveExpander::Index(AxisSpan axes) {
  const MeshSpan meshes = program_.meshes();
  const auto apply = [&](OpKind kind, ValueId x, int64_t n) {
    return builder_.Binary(kind, x, builder_.Index(n));
  };
  ValueId index;
  for (const AxisRef axis : axes) {
    ValueId digit = Position(meshes[axis.mesh]);
    const int64_t stride = Stride(meshes, axis);
    if (stride > 1) digit = apply(OpKind::kDivide, digit, stride);
    if (stride * axis.size < DeviceCount(meshes))
      digit = apply(OpKind::kRemainder, digit, axis.size);
    index = index.valid()
                ? builder_.Binary(OpKind::kAdd, apply(OpKind::kMultiply, index, axis.size), digit)
                : digit;
  }
  return index.valid() ? index : builder_.Index(0);
}

ValueId CollectiveExpander::Slice(const Collective& collective, ValueId x) {
  const Type piece = collective.ResultType(type(x));
  Values operands = {x};
  for (int d = 0; d < piece.rank(); ++d) {
    const AxisList& axes = collective.splits[d];
    operands.push_back(axes.empty()
                           ? builder_.Zero(ElementType::kI64)
                           : builder_.Binary(OpKind::kMultiply,
                                             builder_.Convert(Index(axes), ElementType::kI64),
                                             builder_.Integer(piece.dims[d], ElementType::kI64)));
  }
  return builder_.Add(OpKind::kDynamicSlice, operands, piece,
                      Attributes().SetInts(attr::kSliceSizes, piece.dims));
}

ValueId CollectiveExpander::Unreduce(const Collective& collective, ValueId x) {
  const ValueId first = builder_.Compare("EQ", Index(collective.axes), builder_.Index(0));
  const ElementType element = type(x).element;
  const Scalar identity = ExactIdentity(collective.combiner, element);
  return builder_.Select(first, x,
                         builder_.Constant({.element = element}, ScalarLiteral(identity, element)));
}

ValueId CollectiveExpander::AllGather(const Collective& collective, ValueId x) {
  const AxisList axes = Concatenated(collective.joins);
  const std::optional<int64_t> dim = OnlyDimension(collective.joins);
  if (dim.has_value() && (dim == 0 || !detours_.gather_first_only))
    return GatherAlong(x, *dim, axes);
  const ValueId piece = builder_.Reshape(x, Prepended(1, type(x).dims));
  return Unstack(GatherAlong(piece, 0, axes), collective.joins);
}

ValueId CollectiveExpander::AllToAll(const Collective& collective, ValueId x) {
  const AxisList split_axes = Concatenated(collective.splits);
  const AxisList join_axes = Concatenated(collective.joins);
  const std::optional<int64_t> split_dim = OnlyDimension(collective.splits);
  const std::optional<int64_t> join_dim = OnlyDimension(collective.joins);
  if (split_dim.has_value() && join_dim.has_value() && split_axes == join_axes) {
    return Exchange(x, *split_dim, *join_dim, split_axes);
  }
  const ValueId received = Exchange(Stack(x, collective.splits), 0, 0, split_axes);
  return Unstack(Reorder(received, split_axes, join_axes), collective.joins);
}

ValueId CollectiveExpander::Permute(const Collective& collective, ValueId x) {
  const Dims targets = Devices(collective.axes);
  const Dims senders = collective.source_axes.empty() ? targets : Devices(collective.source_axes);
  const int64_t group_size = GroupSize(collective.axes);
  Dims pairs;
  for (int64_t at = 0; at < std::ssize(targets); ++at) {
    const int64_t index = at % group_size;
    const int64_t source = collective.sources.empty() ? index : collective.sources[index];
    if (source >= 0) pairs.insert(pairs.end(), {senders[at - index + source], targets[at]});
  }
  if (pairs.empty()) return builder_.Broadcast(builder_.Zero(type(x).element), type(x).dims);
  return builder_.Add(OpKind::kCollectivePermute, {x}, type(x),
                      OnChannel().SetInts(attr::kSourceTargetPairs, pairs));
}

ValueId CollectiveExpander::ReduceScatter(const Collective& collective, ValueId x) {
  const AxisList axes = Concatenated(collective.splits);
  const Combiner combiner = Spelled(collective.combiner, type(x).element);
  if (detours_.reduce_by_hand && !XlaReduces(combiner, type(x).element)) {
    return ReduceByHand(axes, combiner, Stack(x, collective.splits));
  }
  if (const std::optional<int64_t> dim = OnlyDimension(collective.splits)) {
    return ScatterAlong(x, *dim, axes, combiner);
  }
  return builder_.Reshape(ScatterAlong(Stack(x, collective.splits), 0, axes, combiner),
                          collective.ResultType(type(x)).dims);
}

ValueId CollectiveExpander::AllReduce(const Collective& collective, ValueId x) {
  const Combiner combiner = Spelled(collective.combiner, type(x).element);
  if (!detours_.reduce_by_hand || XlaReduces(combiner, type(x).element)) {
    return builder_.Add(OpKind::kAllReduce, {x}, type(x), GlobalGroupAttributes(collective.axes),
                        combiner);
  }
  const int64_t count = type(x).ElementCount();
  const int64_t n = GroupSize(collective.axes);
  const int64_t piece = CeilDivide(count, n);
  const ValueId padded = builder_.Resize(builder_.Reshape(x, {count}), {n * piece});
  const ValueId own = ReduceByHand(collective.axes, combiner, builder_.Reshape(padded, {n, piece}));
  const ValueId all = builder_.Resize(GatherAlong(own, 0, collective.axes), {count});
  return builder_.Reshape(all, type(x).dims);
}

// An all-to-all and a local reduction receive as many bytes as a reduce-scatter. An all-reduce
// adds a gather, and is rounded up to a whole number of elements for each device.
ValueId CollectiveExpander::ReduceByHand(AxisSpan axes, Combiner combiner, ValueId pieces) {
  return builder_.Reduce(Exchange(pieces, 0, 0, axes), combiner, {0});
}

// [a0 * s0, a1 * s1] -> [a0, s0, a1, s1] -> [a0, a1, s0, s1] -> [a0 * a1, s0, s1]
ValueId CollectiveExpander::Stack(ValueId x, absl::Span<const AxisList> splits) {
  Dims cut;
  Dims piece;
  Dims outer;
  Dims inner;
  for (size_t d = 0; d < splits.size(); ++d) {
    if (!splits[d].empty()) {
      outer.push_back(std::ssize(cut));
      cut.push_back(GroupSize(splits[d]));
    }
    piece.push_back(type(x).dims[d] / GroupSize(splits[d]));
    inner.push_back(std::ssize(cut));
    cut.push_back(piece.back());
  }
  outer.insert(outer.end(), inner.begin(), inner.end());
  return builder_.Reshape(builder_.Transpose(builder_.Reshape(x, cut), outer),
                          Prepended(GroupSize(Concatenated(splits)), piece));
}

ValueId CollectiveExpander::Unstack(ValueId pieces, absl::Span<const AxisList> joins) {
  const DimSpan piece = DimSpan(type(pieces).dims).subspan(1);
  Dims cut;
  for (const AxisList& axes : joins) {
    if (!axes.empty()) cut.push_back(GroupSize(axes));
  }
  Dims order;
  Dims whole;
  int64_t next_outer = 0;
  for (size_t d = 0; d < joins.size(); ++d) {
    if (!joins[d].empty()) order.push_back(next_outer++);
    order.push_back(std::ssize(cut));
    cut.push_back(piece[d]);
    whole.push_back(piece[d] * GroupSize(joins[d]));
  }
  return builder_.Reshape(builder_.Transpose(builder_.Reshape(pieces, cut), order), whole);
}

// The pieces come from the devices of a group in order of their index over `from`, and are put in
// order of their index over `to`. A table does so even where the two lists cut an axis differently.
ValueId CollectiveExpander::Reorder(ValueId pieces, AxisSpan from, AxisSpan to) {
  if (from == to) return pieces;
  const int64_t n = GroupSize(from);
  const Dims given = Devices(from);
  Dims place_of(given.size());
  for (int64_t i = 0; i < n; ++i) place_of[given[i]] = i;
  Dims picks = Devices(to);
  picks.resize(n);
  for (int64_t& pick : picks) pick = place_of[pick];

  Dims sizes = type(pieces).dims;
  sizes[0] = 1;
  Dims offsets(sizes.size() - 1);
  std::iota(offsets.begin(), offsets.end(), 1);
  return builder_.Add(OpKind::kGather, {pieces, Table(picks)}, type(pieces),
                      Attributes()
                          .SetInts(attr::kOffsetDims, offsets)
                          .SetInt(attr::kCollapsedSliceDims, 0)
                          .SetInt(attr::kStartIndexMap, 0)
                          .SetInt(attr::kIndexVectorDim, 1)
                          .SetInts(attr::kSliceSizes, sizes));
}

ValueId CollectiveExpander::GatherAlong(ValueId x, int64_t dim, AxisSpan axes) {
  Type result = type(x);
  result.dims[dim] *= GroupSize(axes);
  return builder_.Add(OpKind::kAllGather, {x}, result,
                      GlobalGroupAttributes(axes).SetInt(attr::kAllGatherDim, dim));
}

ValueId CollectiveExpander::Exchange(ValueId x, int64_t split_dim, int64_t join_dim,
                                     AxisSpan axes) {
  Type result = type(x);
  result.dims[split_dim] /= GroupSize(axes);
  result.dims[join_dim] *= GroupSize(axes);
  return builder_.Add(OpKind::kAllToAll, {x}, result,
                      GroupAttributes(axes)
                          .SetInt(attr::kSplitDimension, split_dim)
                          .SetInt(attr::kConcatDimension, join_dim)
                          .SetInt(attr::kSplitCount, GroupSize(axes)));
}

ValueId CollectiveExpander::ScatterAlong(ValueId x, int64_t dim, AxisSpan axes, Combiner combiner) {
  Type result = type(x);
  result.dims[dim] /= GroupSize(axes);
  return builder_.Add(OpKind::kReduceScatter, {x}, result,
                      GlobalGroupAttributes(axes).SetInt(attr::kScatterDimension, dim), combiner);
}

ValueId CollectiveExpander::Table(DimSpan values) {
  return builder_.Constant({.element = ElementType::kI32, .dims = {std::ssize(values)}},
                           absl::StrCat("[", absl::StrJoin(values, ", "), "]"));
}

// Lists that span the same devices give the same groups in the same order.
Dims CollectiveExpander::Devices(AxisSpan axes) const {
  const std::vector<int64_t> ids = ListDevices(GroupsOver(program_.meshes(), axes));
  return {ids.begin(), ids.end()};
}

// The ops that take these would otherwise read their ids as those of replicas.
Attributes CollectiveExpander::GlobalGroupAttributes(AxisSpan axes) const {
  const ReplicaGroups groups =
      InEachCopy(GroupsOver(program_.meshes(), axes), program_.tables().mesh_copies());
  return OnChannel()
      .SetInts(attr::kReplicaGroups, ListDevices(groups))
      .SetInt(attr::kReplicaGroupSize, groups.size)
      .SetInt(attr::kUseGlobalDeviceIds, 1);
}

Attributes CollectiveExpander::GroupAttributes(AxisSpan axes) const {
  return OnChannel()
      .SetInts(attr::kReplicaGroups, Devices(axes))
      .SetInt(attr::kReplicaGroupSize, GroupSize(axes));
}

}  // namespace shardc
