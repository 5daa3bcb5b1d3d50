// Local forms of ops that pick winners: each device picks among its own elements, the group
// gathers those candidates, and the same op picks among them.
#include <algorithm>
#include <cstdint>
#include <numeric>

#include "absl/container/inlined_vector.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/local/local_form.h"

namespace shardc {
namespace {

// Initial values take part more than once, which StableHLO allows of any reduction.
Values EmitReduce(Builder& b, const LocalOp& local) {
  if (local.windows.empty()) return kPlainForm.emit(b, local);
  const int count = local.op.result_count();
  Values operands = local.operands;
  SplitDim group;
  for (const SplitDim& split : local.windows) {
    Append(group.axes, split.axes);
    const int64_t size = local.op.operand_type(0).dims[split.dim];
    for (int i = 0; i < count; ++i) {
      operands[i] = MaskPadding(b, split, operands[i], size, operands[count + i]);
    }
  }
  const Values own = local.Emit(b, operands, local.op.attributes());
  for (int i = 0; i < count; ++i) {
    Dims shape = b.type(own[i]).dims;
    shape.insert(shape.begin(), 1);
    operands[i] = GatherAlong(b, group, b.Reshape(own[i], shape));
    operands[count + i] = b.Convert(operands[count + i], b.type(own[i]).element);
  }
  return local.Emit(b, operands, Attributes(local.op.attributes()).SetInt(attr::kDimensions, 0));
}

// No value ranks below every other, so there must be no padding.
bool TopKSplits(const OpView& op, int64_t dim, int64_t count) {
  return op.operand_type(0).dims[dim] % count == 0;
}

// Candidates are gathered in order of position, so ties still go to the earliest element.
Values EmitTopK(Builder& b, const LocalOp& local) {
  if (local.windows.empty()) return kPlainForm.emit(b, local);
  const SplitDim& split = local.windows[0];
  const Type& tile = b.type(local.operands[0]);
  const Type& index_type = b.tables()[local.result_types[1]];
  Dims shape = tile.dims;
  shape.back() = std::min(shape.back(), local.result_type().dims.back());
  const Values own = local.Emit(
      b, local.operands,
      b.tables().Intern(Attributes(local.op.attributes()).SetInt(attr::kK, shape.back())),
      {b.tables().Intern(tile.WithDims(shape)), b.tables().Intern(index_type.WithDims(shape))});
  const ValueId start = b.Convert(TileStart(b, split, tile.dims.back()), index_type.element);
  const ValueId values = GatherAlong(b, split, own[0]);
  const ValueId positions = GatherAlong(b, split, b.Binary(OpKind::kAdd, own[1], start));
  const Values best = local.Emit(b, {values}, local.op.attributes());

  Dims batch(split.dim);
  std::iota(batch.begin(), batch.end(), 0);
  return {best[0], b.Add(OpKind::kGather, {positions, best[1]}, index_type,
                         Attributes()
                             .SetInts(attr::kOperandBatchingDims, batch)
                             .SetInts(attr::kStartIndicesBatchingDims, batch)
                             .SetInt(attr::kCollapsedSliceDims, split.dim)
                             .SetInt(attr::kStartIndexMap, split.dim)
                             .SetInt(attr::kIndexVectorDim, tile.rank())
                             .SetInts(attr::kSliceSizes, Dims(tile.rank(), 1)))};
}

}  // namespace

const LocalForm kReduceForm{
    .emit = EmitReduce, .can_split = AlwaysSplits, .exchanges = Exchanged::kCandidates};
const LocalForm kTopKForm{
    .emit = EmitTopK, .can_split = TopKSplits, .exchanges = Exchanged::kCandidates};

}  // namespace shardc
