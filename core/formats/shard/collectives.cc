// The ops of the mesh and shard dialects that act on each device's own values.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/formats/shard/written_op.h"
#include "core/ir/literal.h"

namespace shardc::shard {
namespace {

using enum CollectiveKind;

// The axes along which the devices of a group differ, as written.
AxisList GroupAxes(const WrittenOp& op) {
  return AxesNumbered(op, MeshOf(op), op.Ints(op.Has("mesh_axes") ? "mesh_axes" : "grid_axes"));
}

ValueId Add(WrittenOp& op, const Collective& collective, ValueSpan operands, const Type& result) {
  const TypeId type = op.tables().Intern(result);
  return op.b.AddOp({.kind = OpKind::kCollective,
                     .operands = operands,
                     .result_types = {&type, 1},
                     .attributes = op.tables().CollectiveAttributes(collective)})[0];
}

// Over a group of one, a collective does nothing.
ValueId Run(WrittenOp& op, const Collective& collective, ValueId operand) {
  if (!op.ok() || collective.axes.empty()) return operand;
  return Add(op, collective, {operand}, collective.ResultType(op.b.type(operand)));
}

ValueId DeviceIndex(WrittenOp& op, AxisSpan axes) {
  const Type type = {.element = ElementType::kI32};
  if (GroupSize(axes) == 1) return op.b.Constant(type, "0");
  return Add(op, {.kind = kIndex, .axes = Joined(axes)}, {}, type);
}

// The group's axes on one dimension of `operand`.
std::vector<AxisList> OnDimension(const WrittenOp& op, ValueId operand, int64_t dim) {
  std::vector<AxisList> lists(op.b.type(operand).rank());
  if (op.HasDimension(op.b.type(operand), dim)) lists[dim] = Joined(GroupAxes(op));
  return lists;
}

ValueList Declared(const WrittenOp& op, ValueId result) {
  if (op.ok() && op.b.type(result) != op.result()) {
    op.Refuse(
        absl::StrCat("gives ", FormatType(op.b.type(result)), ", not ", FormatType(op.result())),
        "correct its result type");
  }
  return {result};
}

// Where only a root gets the result, what the others get is undefined, so they may get it too.
ValueList ReadGather(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  const ValueId operand = op.operands[0];
  return Declared(op, Run(op,
                          {.kind = kAllGather,
                           .axes = AsSet(GroupAxes(op)),
                           .joins = OnDimension(op, operand, op.Int("gather_axis"))},
                          operand));
}

ValueId Slice(WrittenOp& op, ValueId operand, int64_t dim) {
  return Run(
      op, {.kind = kSlice, .axes = AsSet(GroupAxes(op)), .splits = OnDimension(op, operand, dim)},
      operand);
}

ValueList ReadSlice(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return Declared(op, Slice(op, op.operands[0], op.Int("slice_axis")));
}

ValueList ReadReduce(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  const std::string_view reduction = op.Has("reduction") ? op.Text("reduction") : "sum";
  const bool average = reduction == "average" || reduction == "<average>";
  const ValueId operand = op.b.Convert(op.operands[0], op.result().element);
  Collective collective = {.kind = kAllReduce,
                           .axes = AsSet(GroupAxes(op)),
                           .combiner = average ? Combiner::kSum : CombinerWritten(op, reduction)};
  if (op.name.ends_with("reduce_scatter")) {
    collective.kind = kReduceScatter;
    collective.splits = OnDimension(op, operand, op.Int("scatter_axis"));
  }
  const ValueId total = Run(op, collective, operand);
  if (!average) return Declared(op, total);
  const ValueId count =
      op.b.Constant({.element = ElementType::kI32}, absl::StrCat(GroupSize(collective.axes)));
  const ValueId divisor = Stretch(op.b, op.b.Convert(count, op.result().element), total);
  return Declared(op, op.b.Add(OpKind::kDivide, {total, divisor}, op.b.type(total)));
}

ValueList ReadAllToAll(WrittenOp& op) {
  const int64_t split = op.Int("split_axis");
  const int64_t concat = op.Int("concat_axis");
  if (!op.Takes(1) || !op.HasDimension(op.type(0), split)) return {};
  Dims shape = op.type(0).dims;
  // Our all-to-all gathers and slices, which on one dimension would undo each other.
  if (split == concat) shape.insert(shape.begin() + split, 1);
  const ValueId operand = op.b.Reshape(op.operands[0], shape);
  const ValueId result =
      Run(op,
          {.kind = kAllToAll,
           .axes = AsSet(GroupAxes(op)),
           .joins = OnDimension(op, operand, concat),
           .splits = OnDimension(op, operand, split == concat ? split + 1 : split)},
          operand);
  return Declared(op, split == concat ? op.b.Reshape(result, op.type(0).dims) : result);
}

ValueList ReadShift(WrittenOp& op) {
  const int64_t offset = op.Int("offset");
  const AxisList axis = AxesNumbered(op, MeshOf(op), {op.Int("shift_axis")});
  if (!op.Takes(1)) return {};
  const int64_t size = GroupSize(axis);
  Collective permute = {.kind = kPermute, .axes = Joined(axis)};
  for (int64_t i = 0; i < size; ++i) {
    const int64_t source =
        op.Has("rotate") ? (i - offset % size + size) % size : i - std::clamp(offset, -size, size);
    permute.sources.push_back(static_cast<int32_t>(source >= 0 && source < size ? source : -1));
  }
  return Declared(op, Run(op, permute, op.operands[0]));
}

// The root's value on all devices, as a sum to which the others add zero.
ValueId FromRoot(WrittenOp& op) {
  const AxisList axes = GroupAxes(op);
  const Dims root = op.Ints("root");
  int64_t index = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (root.size() != axes.size() || root[i] < 0 || root[i] >= axes[i].size) {
      op.Refuse("has a root that is not in its group", "give one coordinate for each of its axes");
      return op.operands[0];
    }
    index = index * axes[i].size + root[i];
  }
  const Type& type = op.type(0);
  const ValueId is_root =
      op.b.Compare("EQ", DeviceIndex(op, axes),
                   op.b.Constant({.element = ElementType::kI32}, absl::StrCat(index)));
  const ValueId zeros =
      Stretch(op.b, op.b.Constant(type.WithDims({}), ZeroLiteral(type.element)), op.operands[0]);
  return Run(op, {.kind = kAllReduce, .axes = AsSet(axes)},
             op.b.Add(OpKind::kSelect, {is_root, op.operands[0], zeros}, type));
}

ValueList ReadBroadcast(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return Declared(op, FromRoot(op));
}

ValueList ReadScatter(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return Declared(op, Slice(op, FromRoot(op), op.Int("scatter_axis")));
}

// Those that the op lists, or else all.
AxisList AskedAxes(const WrittenOp& op) {
  const int mesh = MeshOf(op);
  if (!op.Takes(0)) return {};
  const Dims listed = op.Ints("axes");
  return AxesNumbered(
      op, mesh, listed.empty() ? DimRange(0, std::ssize(op.tables().meshes()[mesh].axes)) : listed);
}

ValueList ReadLinearIndex(WrittenOp& op) {
  return {op.b.Convert(DeviceIndex(op, AskedAxes(op)), ElementType::kIndex)};
}

ValueList ReadMultiIndex(WrittenOp& op) {
  ValueList indices;
  for (const AxisRef axis : AskedAxes(op))
    indices.push_back(op.b.Convert(DeviceIndex(op, {axis}), ElementType::kIndex));
  return indices;
}

ValueList ReadMeshShape(WrittenOp& op) {
  ValueList sizes;
  for (const AxisRef axis : AskedAxes(op))
    sizes.push_back(op.b.Constant({.element = ElementType::kIndex}, absl::StrCat(axis.size)));
  return sizes;
}

constexpr auto kOps = std::to_array<NamedTranslator>({
    {"all_gather", ReadGather},
    {"all_reduce", ReadReduce},
    {"all_slice", ReadSlice},
    {"all_to_all", ReadAllToAll},
    {"broadcast", ReadBroadcast},
    {"gather", ReadGather},
    {"grid_shape", ReadMeshShape},
    {"mesh_shape", ReadMeshShape},
    {"process_linear_index", ReadLinearIndex},
    {"process_multi_index", ReadMultiIndex},
    {"reduce", ReadReduce},
    {"reduce_scatter", ReadReduce},
    {"scatter", ReadScatter},
    {"shift", ReadShift},
});

}  // namespace

Translator FindCollectiveOp(std::string_view name) { return FindIn(kOps, name); }

}  // namespace shardc::shard
