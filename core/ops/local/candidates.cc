// Local forms of ops that pick winners: each device picks among its own elements, the group
// gathers those candidates, and the same op picks among them.
#include <algorithm>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/local/local_form.h"
#include "core/ops/rule_set.h"
#include "core/ops/rules/rules.h"
#include "core/ops/sorting.h"

namespace shardc {
namespace {

// Tiles follow each other in the order of the elements only along the first reduced dimension.
bool KeepsOrderOrCommutes(const OpView& op, int64_t dim, int64_t /*count*/) {
  const auto is_earlier = [&](int64_t d) { return d < dim && op.operand_type(0).dims[d] > 1; };
  return std::ranges::none_of(op.attributes().Ints(attr::kDimensions), is_earlier) ||
         RegionCombiner(op.program(), op.region()).has_value() || IsCommutativeChoice(op);
}

// Initial values take part more than once, which StableHLO allows of any reduction.
Values EmitReduce(Builder& b, const LocalOp& local) {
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

// Each tile must have k real elements, unless none has padding.
bool TopKSplits(const OpView& op, int64_t dim, int64_t count) {
  const int64_t size = op.operand_type(0).dims[dim];
  return size % count == 0 ||
         size - (count - 1) * CeilDivide(size, count) >= op.result_type().dims[dim];
}

// The op on `x`, with another k.
Values TopOf(Builder& b, const LocalOp& local, ValueId x, int64_t k) {
  Type type = b.type(x);
  type.dims.back() = k;
  return local.Emit(b, {x},
                    b.tables().Intern(Attributes(local.op.attributes()).SetInt(attr::kK, k)),
                    {b.tables().Intern(type),
                     b.tables().Intern(type.WithElement(local.op.result_type(1).element))});
}

// The elements of each row of `x` at that row's `places`.
ValueId TakeFromRows(Builder& b, ValueId x, ValueId places) {
  const int rank = b.type(x).rank();
  return b.Add(OpKind::kGather, {x, places}, b.type(x).WithDims(b.type(places).dims),
               Attributes()
                   .SetInts(attr::kOperandBatchingDims, DimRange(0, rank - 1))
                   .SetInts(attr::kStartIndicesBatchingDims, DimRange(0, rank - 1))
                   .SetInt(attr::kCollapsedSliceDims, rank - 1)
                   .SetInt(attr::kStartIndexMap, rank - 1)
                   .SetInt(attr::kIndexVectorDim, rank)
                   .SetInts(attr::kSliceSizes, Dims(rank, 1)));
}

// Candidates are gathered in order of position, so ties still go to the earliest element. No value
// ranks below every other, so a tile picks more to allow for its padding, and then drops that.
Values EmitTopK(Builder& b, const LocalOp& local) {
  if (local.windows.empty()) return kPlainForm.emit(b, local);
  const SplitDim& split = local.windows[0];
  const Type& tile = b.type(local.operands[0]);
  const ElementType index = local.op.result_type(1).element;
  const int64_t size = local.op.operand_type(0).dims.back();
  const int64_t padding = tile.dims.back() * split.count() - size;
  const int64_t k = std::min(tile.dims.back(), local.result_type().dims.back());
  ValueId x = local.operands[0];
  if (padding > 0) x = MaskPadding(b, split, x, size, b.Zero(tile.element));
  Values own = TopOf(b, local, x, k + padding);
  own[1] = b.Binary(OpKind::kAdd, own[1], b.Convert(TileStart(b, split, tile.dims.back()), index));
  if (padding > 0) {
    const ValueId real = b.Convert(b.Compare("LT", own[1], b.Integer(size, index)), index);
    const ValueId places = TopOf(b, local, real, k)[1];
    for (ValueId& candidates : own) candidates = TakeFromRows(b, candidates, places);
  }
  const ValueId values = GatherAlong(b, split, own[0]);
  const ValueId positions = GatherAlong(b, split, own[1]);
  const Values best = local.Emit(b, {values}, local.op.attributes());
  return {best[0], TakeFromRows(b, positions, best[1])};
}

bool ApproxTopKSplits(const OpView& op, int64_t dim, int64_t count) {
  if (op.attributes().Has(kWrittenRule) || SearchedDim(op) != dim) return false;
  const int64_t size = op.operand_type(0).dims[dim];
  return size - (count - 1) * CeilDivide(size, count) >= op.result_type().dims[dim];
}

// Its indices are an operand, so they need no offset. Candidates are sorted, which loses none.
Values EmitApproxTopK(Builder& b, const LocalOp& local) {
  if (local.windows.empty()) return kOpaqueForm.emit(b, local);
  const SplitDim& split = local.windows[0];
  const int64_t size = local.op.operand_type(0).dims[split.dim];
  const int count = local.op.result_count();
  LocalOp masked = local;
  for (int i = 0; i < count; ++i)
    masked.operands[i] = MaskPadding(b, split, local.operands[i], size, local.operands[count + i]);
  Values best = kOpaqueForm.emit(b, masked);
  for (ValueId& x : best) x = GatherAlong(b, split, x);
  best = AddSort(b, best, split.dim,
                 b.CopyRegion(local.op.program(), local.op.regions()[0], local.captured));
  for (ValueId& x : best) x = b.Slice(x, split.dim, 0, local.result_type().dims[split.dim]);
  return best;
}

}  // namespace

const LocalForm kReduceForm{.emit = EmitReduce,
                            .can_split = KeepsOrderOrCommutes,
                            .exchanges = Exchanged::kCandidates,
                            .without_windows = Emitted::kItself};
const LocalForm kTopKForm{
    .emit = EmitTopK, .can_split = TopKSplits, .exchanges = Exchanged::kCandidates};
const LocalForm kApproxTopKForm{
    .emit = EmitApproxTopK, .can_split = ApproxTopKSplits, .exchanges = Exchanged::kCandidates};

}  // namespace shardc
