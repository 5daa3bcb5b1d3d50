#include "core/ops/sizes/result_sizes.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/rules/rules.h"
#include "core/ops/sizes/static_form.h"
#include "core/ops/slicing.h"
#include "core/ops/table.h"
#include "core/ops/types/shape_check.h"

namespace shardc::sizes {
namespace {

using enum OpKind;

class Shaper {
 public:
  Shaper(const OpView& op, const Sizes& sizes, Algebra& algebra)
      : op_(op), sizes_(sizes), algebra_(algebra), size_operands_(SizeOperandsOf(op)) {}

  std::vector<Polynomials> Run() {
    std::vector<Type> operands;
    std::vector<Type> declared;
    for (const ValueId value : op_.operands()) operands.push_back(op_.program().type(value));
    for (const ValueId value : op_.results()) declared.push_back(op_.program().type(value));
    const absl::StatusOr<std::vector<Type>> checked =
        ShapeCheck(op_.program(), op_.attributes(), std::move(operands), declared, op_.regions())
            .Run(Info(op_.kind()).shape, OpName(op_));
    // An op that the new sizes have made invalid is left for Validate() to explain.
    const std::optional<FactorRule> rule =
        checked.ok() && !Has(op_, Trait::kOpaque) ? RuleOf(op_) : std::nullopt;
    std::vector<Polynomials> shapes;
    for (int i = 0; i < op_.result_count(); ++i) {
      const Dims& dims = (checked.ok() ? *checked : declared)[i].dims;
      Polynomials& shape = shapes.emplace_back();
      for (int d = 0; d < std::ssize(dims); ++d) {
        std::optional<Polynomial> size;
        if (dims[d] != kDynamic) size = Polynomial::Constant(dims[d]);
        if (!size && checked.ok()) size = ByKind(i, d);
        if (!size && rule) size = ByRule(*rule, i, d);
        shape.push_back(size ? *std::move(size) : algebra_.NewUnknown());
      }
    }
    return shapes;
  }

 private:
  Polynomial Dim(int operand, int64_t d) const {
    const ValueId value = op_.operand(operand);
    const int64_t size = op_.program().type(value).dims[d];
    return size == kDynamic ? sizes_[value].dims[d] : Polynomial::Constant(size);
  }

  Polynomial Element(int operand, int64_t i) {
    const Polynomials& elements = sizes_[op_.operand(operand)].elements;
    return i < std::ssize(elements) ? elements[i] : algebra_.NewUnknown();
  }

  // An entry of an attribute, or of the operand that takes its place.
  Polynomial Entry(IntsKey name, int64_t i, int64_t fallback) {
    const int operand = size_operands_ ? size_operands_->Giving(name) : -1;
    if (operand >= 0) return Element(operand, i);
    const DimSpan values = op_.attributes().Ints(name);
    return Polynomial::Constant(i < std::ssize(values) ? values[i] : fallback);
  }

  // That of an operand with the same parallel factor. Of several, the one that says the most.
  std::optional<Polynomial> ByRule(const FactorRule& rule, int result, int d) const {
    const DimFactors& factors = rule.results[result][d];
    if (factors.size() != 1 || rule.factors[factors[0]].kind != FactorKind::kParallel) {
      return std::nullopt;
    }
    std::optional<Polynomial> best;
    for (int i = 0; i < op_.operand_count(); ++i) {
      const auto found = absl::c_find(rule.operands[i], factors);
      if (found == rule.operands[i].end()) continue;
      Polynomial size = Dim(i, found - rule.operands[i].begin());
      if (!best || size.constant() || algebra_.HasUnknowns(*best)) best = std::move(size);
    }
    return best;
  }

  std::optional<Polynomial> ByKind(int result, int d) {
    if (const int shape = size_operands_ ? size_operands_->Giving("", result) : -1; shape >= 0) {
      return Element(shape, d);
    }
    const Attributes& attributes = op_.attributes();
    const bool keeps_rank =
        op_.operand_count() > 0 && op_.operand_type(0).rank() == op_.result_type(result).rank();
    switch (size_operands_ ? size_operands_->static_kind : op_.kind()) {
      case kEmpty:
        return Element(
            static_cast<int>(absl::c_count(DimSpan(op_.result_type().dims).first(d), kDynamic)), 0);
      case kOptimizationBarrier:
        return Dim(result, d);
      case kCholesky:
      case kDynamicUpdateSlice:
      case kReverse:
      case kScatter:
      case kSelectAndScatter:
      case kSort:
        return Dim(0, d);
      case kTriangularSolve:
        return Dim(1, d);
      case kConcatenate:
        return d == attributes.Int(attr::kDimension) ? std::optional(Joined(d)) : std::nullopt;
      case kPad:
        return Padded(Dim(0, d), Entry(attr::kEdgePaddingLow, d, 0),
                      Entry(attr::kEdgePaddingHigh, d, 0),
                      algebra_.Add(Entry(attr::kInteriorPadding, d, 0), One()));
      case kSlice:
        return Steps(
            algebra_.Add(Entry(attr::kLimitIndices, d, 0), Entry(attr::kStartIndices, d, 0), -1),
            Entry(attr::kStrides, d, 1));
      case kGather: {
        const auto [table_dim, indices_dim] = Slicing::Of(op_).slice_dims[d];
        return indices_dim != kAbsent ? Dim(1, indices_dim)
                                      : Entry(attr::kSliceSizes, table_dim, 0);
      }
      case kTopK:
        if (!keeps_rank) return std::nullopt;
        return d + 1 < op_.operand_type(0).rank() ? Dim(0, d) : Entry(attr::kK, 0, 0);
      case kReduceWindow:
        if (!keeps_rank) return std::nullopt;
        return Windows(Dim(0, d), Entry(attr::kWindowDimensions, d, 1), d, attr::kBaseDilations,
                       attr::kWindowDilations);
      case kConvolution:
        return OfConvolution(d);
      default:
        return std::nullopt;
    }
  }

  static Polynomial One() { return Polynomial::Constant(1); }

  Polynomial Joined(int d) {
    Polynomial sum;
    for (int i = 0; i < op_.operand_count(); ++i) sum = algebra_.Add(sum, Dim(i, d));
    return sum;
  }

  // The extent of `size` elements that lie `spacing` apart. An empty tensor has no gaps, which a
  // symbolic size is taken not to be.
  Polynomial Spread(const Polynomial& size, const Polynomial& spacing) {
    if (size == Polynomial()) return size;
    return algebra_.Add(algebra_.Multiply(algebra_.Add(size, One(), -1), spacing), One());
  }

  Polynomial Padded(const Polynomial& size, const Polynomial& low, const Polynomial& high,
                    const Polynomial& spacing) {
    return algebra_.Add(algebra_.Add(low, high), Spread(size, spacing));
  }

  // How many positions, `stride` apart, lie in `length`.
  std::optional<Polynomial> Steps(const Polynomial& length, const Polynomial& stride) {
    const int64_t step = stride.constant().value_or(0);
    if (step <= 0) return std::nullopt;
    return algebra_.Divide(algebra_.Add(length, Polynomial::Constant(step - 1)), step);
  }

  std::optional<Polynomial> Windows(const Polynomial& size, const Polynomial& window, int64_t i,
                                    IntsKey base_dilation, IntsKey dilation) {
    const Polynomial padded =
        Padded(size, Entry(attr::kPadding, 2 * i, 0), Entry(attr::kPadding, 2 * i + 1, 0),
               Entry(base_dilation, i, 1));
    const Polynomial starts =
        algebra_.Add(algebra_.Add(padded, Spread(window, Entry(dilation, i, 1)), -1), One());
    if (starts.constant().value_or(0) < 0) return Polynomial();
    return Steps(starts, Entry(attr::kWindowStrides, i, 1));
  }

  std::optional<Polynomial> OfConvolution(int d) {
    const Attributes& dims = op_.attributes();
    if (d == dims.Int(attr::kOutputBatchDimension)) {
      return algebra_.Divide(Dim(0, dims.Int(attr::kInputBatchDimension)),
                             dims.Int(attr::kBatchGroupCount, 1));
    }
    if (d == dims.Int(attr::kOutputFeatureDimension)) {
      return Dim(1, dims.Int(attr::kKernelOutputFeatureDimension));
    }
    const DimSpan spatial = dims.Ints(attr::kOutputSpatialDimensions);
    const int64_t i = absl::c_find(spatial, d) - spatial.begin();
    return Windows(Dim(0, dims.Ints(attr::kInputSpatialDimensions)[i]),
                   Dim(1, dims.Ints(attr::kKernelSpatialDimensions)[i]), i, attr::kLhsDilation,
                   attr::kRhsDilation);
  }

  OpView op_;
  const Sizes& sizes_;
  Algebra& algebra_;
  std::optional<SizeOperands> size_operands_;
};

}  // namespace

std::vector<Polynomials> ResultShapes(const OpView& op, const Sizes& sizes, Algebra& algebra) {
  return Shaper(op, sizes, algebra).Run();
}

}  // namespace shardc::sizes
