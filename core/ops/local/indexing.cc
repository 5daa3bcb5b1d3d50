// Local forms of ops that read or write at run-time positions of a split dimension.
//
// Positions are clamped against the whole dimension, and then made relative to the tile. A read
// gives zeros where another device holds the element, which leaves a partial sum. A write skips
// such elements.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/local/local_form.h"
#include "core/ops/rules/rules.h"
#include "core/ops/slicing.h"

namespace shardc {
namespace {

// Clamps in the indices' own type, so that no value wraps around, and gives the index type.
ValueId Clamped(Builder& b, ValueId indices, int64_t low, int64_t high) {
  const ElementType element = b.type(indices).element;
  const bool is_signed = ClassOf(element) == ElementClass::kSigned;
  const int bits = BitWidth(element) - (is_signed ? 1 : 0);
  if (bits >= 63 || high < (int64_t{1} << bits)) {
    indices = b.Binary(OpKind::kMinimum, indices, b.Integer(high, element));
  }
  if (is_signed) indices = b.Binary(OpKind::kMaximum, indices, b.Integer(low, element));
  return b.Convert(indices, b.index_type());
}

const SplitDim* FindSplit(const LocalOp& local, int64_t dim) {
  const auto found =
      absl::c_find_if(local.windows, [&](const SplitDim& s) { return s.dim == dim; });
  return found == local.windows.end() ? nullptr : &*found;
}

Values EmitDynamicSlice(Builder& b, const LocalOp& local) {
  Values operands = local.operands;
  Dims sizes = local.result_type().dims;
  for (const SplitDim& split : local.windows) {
    sizes[split.dim] = b.type(operands[0]).dims[split.dim];
  }
  ValueId x = operands[0];
  if (sizes != b.type(x).dims) {
    x = b.Add(OpKind::kDynamicSlice, operands, b.type(x).WithDims(sizes),
              Attributes().SetInts(attr::kSliceSizes, sizes));
  }
  for (const SplitDim& split : local.windows) {
    const int64_t size = local.op.operand_type(0).dims[split.dim];
    const int64_t width = local.result_type().dims[split.dim];
    x = OwnPart(b, split, {x, size}, Clamped(b, operands[1 + split.dim], 0, size - width), width);
  }
  return {x};
}

// Reads the part of the tile that the update can touch, changes what it does touch, and writes
// that back.
Values EmitDynamicUpdateSlice(Builder& b, const LocalOp& local) {
  if (local.windows.empty()) return kPlainForm.emit(b, local);
  const Type& whole = local.op.operand_type(0);
  const ValueId tile = local.operands[0];
  ValueId update = local.operands[1];
  Values starts;
  struct Touched {
    int64_t dim;
    ValueId from, to;
  };
  std::vector<Touched> touched;
  for (int64_t d = 0; d < whole.rank(); ++d) {
    const int64_t width = local.op.operand_type(1).dims[d];
    starts.push_back(Clamped(b, local.operands[2 + d], 0, whole.dims[d] - width));
    const SplitDim* split = FindSplit(local, d);
    if (split == nullptr) continue;
    const int64_t tile_size = b.type(tile).dims[d];
    const int64_t kept = std::min(width, tile_size);
    const ValueId offset = b.Binary(OpKind::kSubtract, starts[d], TileStart(b, *split, tile_size));
    starts[d] = Clamped(b, offset, 0, tile_size - kept);
    update = LocalWindow(b, d, update, b.Binary(OpKind::kSubtract, starts[d], offset), kept);
    const ValueId from = b.Binary(OpKind::kSubtract, offset, starts[d]);
    touched.push_back({d, from, b.Binary(OpKind::kAdd, from, b.Index(width))});
  }
  const Type& part = b.type(update);
  Values operands = starts;
  operands.insert(operands.begin(), tile);
  const ValueId old = b.Add(OpKind::kDynamicSlice, operands, part,
                            Attributes().SetInts(attr::kSliceSizes, part.dims));
  for (const auto& [dim, from, to] : touched) {
    update = b.Select(b.InRange(part.dims, dim, from, to), update, old);
  }
  operands.insert(operands.begin() + 1, update);
  return local.Emit(b, operands, local.op.attributes());
}

// Each slice must lie on one device.
bool SlicesAreThin(const OpView& op, int64_t dim, int64_t /*count*/) {
  const Slicing slicing = Slicing::Of(op);
  if (!Lists(slicing.indexed, dim)) return false;
  const bool gather = op.kind() == OpKind::kGather;
  const Type& slices = gather ? op.result_type() : op.operand_type(op.operand_count() - 1);
  for (int64_t d = 0; d < slices.rank(); ++d) {
    if (slicing.slice_dims[d].table_dim == dim) return slices.dims[d] == 1;
  }
  return !gather || op.attributes().Ints(attr::kSliceSizes)[dim] == 1;
}

struct LocalIndices {
  ValueId indices;
  ValueId own;  // Whether each index falls in the tile. Its index vector dimension has size 1.
};

// Indices are clamped to `margin` past each end: a gather's stay inside, and a scatter's that are
// outside stay outside.
LocalIndices RelativeToTile(Builder& b, const LocalOp& local, const Slicing& slicing,
                            int64_t margin) {
  const ValueId indices = local.operands[slicing.indices_operand];
  const bool scalars = slicing.index_vector_dim == b.type(indices).rank();
  Values components;
  ValueId own;
  for (int64_t i = 0; i < std::ssize(slicing.indexed); ++i) {
    const int64_t dim = slicing.indexed[i];
    ValueId index = scalars ? indices : b.Slice(indices, slicing.index_vector_dim, i, i + 1);
    index = Clamped(b, index, -margin, local.op.operand_type(0).dims[dim] - 1 + margin);
    if (const SplitDim* split = FindSplit(local, dim)) {
      const int64_t tile_size = b.type(local.operands[0]).dims[dim];
      index = b.Binary(OpKind::kSubtract, index, TileStart(b, *split, tile_size));
      if (margin == 0) {
        const ValueId inside = b.Compare("EQ", index, Clamped(b, index, 0, tile_size - 1));
        own = own.valid() ? b.Binary(OpKind::kAnd, own, inside) : inside;
      }
    }
    components.push_back(index);
  }
  return {b.Concatenate(components, slicing.index_vector_dim), own};
}

// Padding and shifted positions break what these promise.
Attributes WithoutPromises(const OpView& op) {
  return Attributes(op.attributes()).Remove(attr::kIndicesAreSorted).Remove(attr::kUniqueIndices);
}

Values EmitGather(Builder& b, const LocalOp& local) {
  if (local.layout.SplitAxes().empty()) return kPlainForm.emit(b, local);
  const Slicing slicing = Slicing::Of(local.op);
  const Type& slices = local.result_type();
  const DimSpan whole_sizes = local.op.attributes().Ints(attr::kSliceSizes);
  Dims sizes(whole_sizes.begin(), whole_sizes.end());
  Dims batch_dims;
  Dims batch_shape;
  for (int64_t d = 0; d < slices.rank(); ++d) {
    if (slicing.slice_dims[d].indices_dim == kAbsent) {
      sizes[slicing.slice_dims[d].table_dim] = slices.dims[d];
    } else {
      batch_dims.push_back(d);
      batch_shape.push_back(slices.dims[d]);
    }
  }
  const Attributes attributes = WithoutPromises(local.op).SetInts(attr::kSliceSizes, sizes);
  if (local.windows.empty()) return local.Emit(b, local.operands, attributes);
  const auto [indices, own] = RelativeToTile(b, local, slicing, 0);
  const ValueId read = local.Emit(b, {local.operands[0], indices}, attributes)[0];
  const ValueId mask = b.Broadcast(b.Reshape(own, batch_shape), slices.dims, batch_dims);
  return {b.Select(mask, read, NothingToAdd(b, slices.element))};
}

// A scatter drops by itself what falls outside the tile.
Values EmitScatter(Builder& b, const LocalOp& local) {
  if (local.layout.SplitAxes().empty()) return kPlainForm.emit(b, local);
  const Slicing slicing = Slicing::Of(local.op);
  Values operands = local.operands;
  if (!local.windows.empty()) {
    operands[slicing.indices_operand] = RelativeToTile(b, local, slicing, 1).indices;
  }
  return local.Emit(b, operands, WithoutPromises(local.op));
}

}  // namespace

const LocalForm kDynamicSliceForm{
    .emit = EmitDynamicSlice, .can_split = AlwaysSplits, .sums_windows = true};
const LocalForm kDynamicUpdateSliceForm{.emit = EmitDynamicUpdateSlice, .can_split = AlwaysSplits};
const LocalForm kGatherForm{.emit = EmitGather, .can_split = SlicesAreThin, .sums_windows = true};
const LocalForm kScatterForm{.emit = EmitScatter, .can_split = SlicesAreThin};

}  // namespace shardc
