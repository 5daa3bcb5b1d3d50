// Local forms of ops that read or write at run-time positions of a split dimension.
//
// Positions are clamped against the whole dimension, and then made relative to the tile. A read
// gives zeros where another device holds the element, which leaves a partial sum. A write skips
// such elements.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/ir/attribute_keys.h"
#include "core/ops/local/local_form.h"
#include "core/ops/local/positions.h"

namespace shardc {
namespace {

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

}  // namespace

const LocalForm kDynamicSliceForm{
    .emit = EmitDynamicSlice, .can_split = AlwaysSplits, .sums_windows = true};
const LocalForm kDynamicUpdateSliceForm{
    .emit = EmitDynamicUpdateSlice, .can_split = AlwaysSplits, .without_windows = Emitted::kItself};

}  // namespace shardc
