// The local form of a ragged dot whose rows, groups or both are split. Every device has all the
// group sizes, and works out from them which of its rows belong to each of its groups.
#include <cstdint>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/local/local_form.h"
#include "core/ops/local/positions.h"
#include "core/ops/rules/rules.h"
#include "core/ops/work/grouped.h"

namespace shardc {
namespace {

// Where each group starts along the last dimension, and then where the last one ends.
ValueId BoundariesOf(Builder& b, ValueId sizes) {
  const int64_t last = b.type(sizes).rank() - 1;
  const int64_t groups = b.type(sizes).dims[last];
  Type type = b.type(sizes);
  ++type.dims[last];
  Dims window(last + 1, 1);
  Dims padding(2 * (last + 1), 0);
  window[last] = padding[2 * last] = groups;
  return b.Add(
      OpKind::kReduceWindow, {sizes, b.Index(0)}, type,
      Attributes().SetInts(attr::kWindowDimensions, window).SetInts(attr::kPadding, padding),
      Combiner::kSum);
}

ValueId SizesBetween(Builder& b, ValueId boundaries) {
  const int64_t last = b.type(boundaries).rank() - 1;
  const int64_t count = b.type(boundaries).dims[last];
  return b.Binary(OpKind::kSubtract, b.Slice(boundaries, last, 1, count),
                  b.Slice(boundaries, last, 0, count - 1));
}

// kAbsent if the tensor lacks the factor.
int64_t DimOf(const TensorFactors& tensor, int32_t factor) {
  const auto found = absl::c_find(tensor, DimFactors{factor});
  return found == tensor.end() ? kAbsent : found - tensor.begin();
}

class RaggedDotEmitter {
 public:
  RaggedDotEmitter(Builder& b, const LocalOp& local)
      : b_(b),
        local_(local),
        operands_(local.operands),
        ragged_(local.op.attributes().Int(attr::kLhsRaggedDimensions)),
        row_factor_(local.rule.operands[0][ragged_][0]),
        last_(local.op.operand_type(2).rank() - 1) {
    const Attributes& attributes = local.op.attributes();
    if (last_ > 0) return;
    if (attributes.Has(attr::kRhsGroupDimensions)) {
      groups_.dim = attributes.Int(attr::kRhsGroupDimensions);
      groups_.axes = local.layout.factors[local.rule.operands[1][groups_.dim][0]];
    } else if (sums_rows()) {
      groups_.axes = local.ResultAxes(0);
    }
  }

  Values Emit() {
    const ValueId boundaries = LocalBoundaries();
    MaskFactors();
    if (groups_.axes.empty()) return {Run(boundaries, local_.op.attributes())};
    return {RunOwnGroups(boundaries)};
  }

 private:
  bool sums_rows() const {
    return Lists(local_.op.attributes().Ints(attr::kLhsContractingDimensions), ragged_);
  }

  // Those of the device's groups, among its rows.
  ValueId LocalBoundaries() {
    const int64_t rows = local_.op.operand_type(0).dims[ragged_];
    ValueId sizes = Clamped(b_, operands_[2], 0, rows);
    const int64_t groups = b_.type(sizes).dims[last_];
    const int64_t own = CeilDivide(groups, groups_.count());
    sizes = b_.Pad(sizes, b_.Index(0), last_, 0, own * groups_.count() - groups);
    ValueId boundaries = b_.Binary(OpKind::kMinimum, BoundariesOf(b_, sizes), b_.Index(rows));
    if (!groups_.axes.empty())
      boundaries = b_.DynamicSlice(boundaries, last_, TileStart(b_, groups_, own), own + 1);
    if (local_.windows.empty()) return boundaries;
    const int64_t tile = b_.type(operands_[0]).dims[ragged_];
    const ValueId start = TileStart(b_, local_.windows[0], tile);
    return Clamped(b_, b_.Binary(OpKind::kSubtract, boundaries, start), 0, tile);
  }

  // A device may multiply rows and groups that it should skip by zero, so padding must be finite.
  void MaskFactors() {
    const auto mask = [&](int i, const SplitDim& split) {
      const Type& whole = local_.op.operand_type(i);
      if (whole.dims[split.dim] % split.count() == 0) return;
      operands_[i] =
          MaskPadding(b_, split, operands_[i], whole.dims[split.dim], b_.Zero(whole.element));
    };
    if (!sums_rows()) return mask(1, groups_);
    for (const int i : {0, 1})
      mask(i, {DimOf(local_.rule.operands[i], row_factor_), local_.layout.factors[row_factor_]});
  }

  ValueId Run(ValueId boundaries, const Attributes& attributes) {
    return local_.Emit(b_, {operands_[0], operands_[1], SizesBetween(b_, boundaries)},
                       attributes)[0];
  }

  // The op's first group starts at its first row. So the rows of the device's groups move to the
  // front, and their products move back. The other rows give zeros, which leaves a partial sum.
  ValueId RunOwnGroups(ValueId boundaries) {
    const int64_t own = b_.type(boundaries).dims[0] - 1;
    const int64_t tile = b_.type(operands_[0]).dims[ragged_];
    const ValueId start = b_.Reshape(b_.Slice(boundaries, 0, 0, 1), {});
    const auto shifted = [&](ValueId x, int64_t dim, int64_t low, ValueId from) {
      const ValueId padded = b_.Pad(x, b_.Zero(b_.type(x).element), dim, low, tile - low);
      return b_.DynamicSlice(padded, dim, from, tile);
    };
    for (int i = 0; i < (sums_rows() ? 2 : 1); ++i)
      operands_[i] = shifted(operands_[i], DimOf(local_.rule.operands[i], row_factor_), 0, start);
    const int64_t per_group =
        CeilDivide(local_.op.operand_type(0).dims[ragged_], local_.op.operand_type(2).dims[0]);
    const ValueId products =
        Run(boundaries, Attributes(local_.op.attributes()).SetInt(kGroupedRows, per_group * own));
    if (sums_rows()) return products;
    const Type& type = local_.result_type();
    const int64_t dim = DimOf(local_.rule.results[0], row_factor_);
    const ValueId end = b_.Reshape(b_.Slice(boundaries, 0, own, own + 1), {});
    const ValueId back = b_.Binary(OpKind::kSubtract, b_.Index(tile), start);
    return b_.Select(b_.InRange(type.dims, dim, start, end), shifted(products, dim, tile, back),
                     b_.Zero(type.element));
  }

  Builder& b_;
  const LocalOp& local_;
  Values operands_;
  const int64_t ragged_;  // Of the left operand.
  const int32_t row_factor_;
  const int64_t last_;  // Of the group sizes.
  SplitDim groups_;     // Of the right operand, or of the result if the rows are summed.
};

Values EmitRaggedDot(Builder& b, const LocalOp& local) {
  if (!LayoutSpace(local.op, local.rule).SplitsWindows(local.layout))
    return kPlainForm.emit(b, local);
  return RaggedDotEmitter(b, local).Emit();
}

}  // namespace

const LocalForm kRaggedDotForm{
    .emit = EmitRaggedDot, .can_split = AlwaysSplits, .sums_windows = true};

}  // namespace shardc
