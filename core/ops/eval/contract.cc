// Contractions, reductions and windows.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/program.h"
#include "core/ops/eval/element.h"
#include "core/ops/eval/evals.h"
#include "core/ops/eval/evaluation.h"
#include "core/ops/planner_attributes.h"
#include "core/ops/work/config.h"

namespace shardc {
namespace {

constexpr int64_t kProductsPerStep = 16;  // Of a Pace, in a loop that the compiler vectorises.

// Nested loops, each with its stride in the two operands and the result of a product.
struct Loops {
  void Add(int64_t size, int64_t lhs_stride, int64_t rhs_stride, int64_t out_stride) {
    sizes.push_back(size);
    lhs.push_back(lhs_stride);
    rhs.push_back(rhs_stride);
    out.push_back(out_stride);
  }

  Dims sizes, lhs, rhs, out;
};

// out[batch, row, column] = the sum of lhs[batch, row, summed] * rhs[batch, summed, column].
struct Contraction {
  Loops batch, rows, columns, summed;
  int64_t lhs_base = 0;
  int64_t rhs_base = 0;
  int64_t out_base = 0;
};

// An element as one of the three types that products are summed in. Floats keep their values,
// whatever the width of the result.
template <typename Number>
Number Load(const Tensor& tensor, int64_t offset, bool converts, ElementType result) {
  const Scalar value =
      converts ? Convert(tensor[offset], tensor.type.element, result) : tensor[offset];
  if constexpr (std::is_same_v<Number, double>) return value.real();
  if constexpr (std::is_same_v<Number, uint64_t>) return value.natural();
  if constexpr (std::is_same_v<Number, std::complex<double>>) return value.complex();
}

template <typename Number>
Scalar Store(Number sum, ElementType result) {
  if constexpr (std::is_same_v<Number, uint64_t>) {
    return Convert(Scalar::Integer(static_cast<int64_t>(sum)), ElementType::kI64, result);
  } else {
    return Scalar::Complex(sum);
  }
}

// Loops, as the offsets of each of their steps.
struct Steps {
  Steps(const Loops& loops, Pace& pace)
      : lhs(Offsets(loops.sizes, loops.lhs, pace)),
        rhs(Offsets(loops.sizes, loops.rhs, pace)),
        out(Offsets(loops.sizes, loops.out, pace)) {}
  int64_t size() const { return std::ssize(lhs); }

  std::vector<int64_t> lhs, rhs, out;
};

template <typename Number>
absl::Status ContractAs(Evaluation& op, const Tensor& lhs, const Contraction& product) {
  const Tensor& rhs = op.operand(1);
  const ElementType result = op.result().type.element;
  const bool converts_lhs = IsInexact(lhs.type.element) != IsInexact(result);
  const bool converts_rhs = IsInexact(rhs.type.element) != IsInexact(result);
  Pace& pace = op.pace();
  const Steps batch(product.batch, pace);
  const Steps rows(product.rows, pace);
  const Steps columns(product.columns, pace);
  const Steps summed(product.summed, pace);
  // Packed for the innermost loop.
  std::vector<Number> matrix = pace.Filled<Number>(summed.size() * columns.size());
  std::vector<Number> sums = pace.Filled<Number>(columns.size());
  for (const int64_t b : pace.Upto(batch.size())) {
    Number* packed = matrix.data();
    for (const int64_t k : pace.Upto(summed.size())) {
      const int64_t start = product.rhs_base + batch.rhs[b] + summed.rhs[k];
      for (const int64_t j : pace.Upto(columns.size()))
        *packed++ = Load<Number>(rhs, start + columns.rhs[j], converts_rhs, result);
    }
    for (const int64_t row : pace.Upto(rows.size())) {
      RETURN_IF_ERROR(op.host().Spend(std::ssize(matrix)));
      std::ranges::fill(sums, Number());
      const int64_t start = product.lhs_base + batch.lhs[b] + rows.lhs[row];
      const Number* next = matrix.data();
      for (const int64_t k : pace.Upto(summed.size(), 1 + columns.size() / kProductsPerStep)) {
        const auto factor = Load<Number>(lhs, start + summed.lhs[k], converts_lhs, result);
        for (Number& sum : sums) sum += factor * *next++;
      }
      for (const int64_t j : pace.Upto(columns.size())) {
        const int64_t out = product.out_base + batch.out[b] + rows.out[row] + columns.out[j];
        op.result()[out] = Store(Load<Number>(op.result(), out, false, result) + sums[j], result);
      }
    }
  }
  return absl::OkStatus();
}

// Adds the product of `lhs` and the op's second operand to its result.
absl::Status Contract(Evaluation& op, const Tensor& lhs, const Contraction& product) {
  switch (ClassOf(op.result().type.element)) {
    case ElementClass::kFloat:
      return ContractAs<double>(op, lhs, product);
    case ElementClass::kComplex:
      return ContractAs<std::complex<double>>(op, lhs, product);
    default:
      return ContractAs<uint64_t>(op, lhs, product);
  }
}

// The contraction of a dot's dimension numbers, whose result dimensions start at `result_dim`.
Contraction DotContraction(const Evaluation& op, int64_t result_dim) {
  const Dims& lhs = op.operand(0).dims();
  const Dims& rhs = op.operand(1).dims();
  const Dims lhs_strides = View::Of(lhs).strides;
  const Dims rhs_strides = View::Of(rhs).strides;
  const Dims out_strides = View::Of(op.result().dims()).strides;
  const DimSpan lhs_batch = op.Ints(attr::kLhsBatchingDimensions);
  const DimSpan rhs_batch = op.Ints(attr::kRhsBatchingDimensions);
  const DimSpan lhs_summed = op.Ints(attr::kLhsContractingDimensions);
  const DimSpan rhs_summed = op.Ints(attr::kRhsContractingDimensions);
  Contraction dot;
  for (size_t i = 0; i < lhs_batch.size(); ++i) {
    dot.batch.Add(lhs[lhs_batch[i]], lhs_strides[lhs_batch[i]], rhs_strides[rhs_batch[i]],
                  out_strides[result_dim++]);
  }
  for (const int64_t d : OtherDims(std::ssize(lhs), lhs_batch, lhs_summed)) {
    dot.rows.Add(lhs[d], lhs_strides[d], 0, out_strides[result_dim++]);
  }
  for (const int64_t d : OtherDims(std::ssize(rhs), rhs_batch, rhs_summed)) {
    if (absl::c_linear_search(op.Ints(attr::kRhsGroupDimensions), d)) continue;
    dot.columns.Add(rhs[d], 0, rhs_strides[d], out_strides[result_dim++]);
  }
  for (size_t i = 0; i < lhs_summed.size(); ++i) {
    dot.summed.Add(lhs[lhs_summed[i]], lhs_strides[lhs_summed[i]], rhs_strides[rhs_summed[i]], 0);
  }
  return dot;
}

// Restricts loop `i` of `loops`, which belong to `contraction`, to `count` steps from `first`.
void Restrict(Contraction& contraction, Loops& loops, size_t i, int64_t first, int64_t count) {
  contraction.lhs_base += first * loops.lhs[i];
  contraction.rhs_base += first * loops.rhs[i];
  contraction.out_base += first * loops.out[i];
  loops.sizes[i] = count;
}

// A tensor that has been dilated and padded, and how windows slide over it.
struct Sliding {
  Tensor padded;
  // For each of the dimensions asked for: from one window to the next, and within a window.
  Dims window_strides;
  Dims element_strides;
};

absl::StatusOr<Sliding> Slide(const Evaluation& op, const Tensor& input, Scalar fill, DimSpan dims,
                              IntsKey base_dilation_name, IntsKey dilation_name) {
  const int64_t count = std::ssize(dims);
  const Dims padding = op.attributes().IntsOr(attr::kPadding, 2 * count, 0);
  const Dims base_dilations = op.attributes().IntsOr(base_dilation_name, count, 1);
  Type type = input.type;
  Dims low(input.rank(), 0);
  Dims spacing(input.rank(), 1);
  for (int64_t i = 0; i < count; ++i) {
    int64_t& size = type.dims[dims[i]];
    if (size > 0) size = (size - 1) * base_dilations[i] + 1;
    size = std::max<int64_t>(size + padding[2 * i] + padding[2 * i + 1], 0);
    low[dims[i]] = padding[2 * i];
    spacing[dims[i]] = base_dilations[i];
  }
  RETURN_IF_ERROR(op.host().CanHold(type));
  ASSIGN_OR_RETURN(Tensor padded, Filled(type, fill, op.pace()));
  Sliding sliding{std::move(padded), op.attributes().IntsOr(attr::kWindowStrides, count, 1),
                  op.attributes().IntsOr(dilation_name, count, 1)};
  Spread(input, low, spacing, sliding.padded, op.pace());
  const Dims strides = View::Of(type.dims).strides;
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t* step : {&sliding.window_strides[i], &sliding.element_strides[i]}) {
      *step = std::min(*step, type.dims[dims[i]]) * strides[dims[i]];
    }
  }
  return sliding;
}

absl::StatusOr<Sliding> SlideOverAll(const Evaluation& op, const Tensor& input, Scalar fill) {
  return Slide(op, input, fill, OtherDims(input.rank(), {}), attr::kBaseDilations,
               attr::kWindowDilations);
}

std::vector<int64_t> WindowSteps(const Evaluation& op, const Sliding& sliding) {
  return Offsets(op.attributes().IntsOr(attr::kWindowDimensions, op.operand().rank(), 1),
                 sliding.element_strides, op.pace());
}

// Result element i combines the initial values with the inputs at starts[i] plus each step.
absl::Status Fold(Evaluation& op, absl::Span<const Tensor* const> inputs,
                  const std::vector<int64_t>& starts, const std::vector<int64_t>& steps) {
  const int64_t count = op.result_count();
  const auto promoted = [&](int64_t k, Scalar value) {
    const ElementType from = inputs[k]->type.element;
    const ElementType to = op.result(k).type.element;
    return from == to ? value : Convert(value, from, to);
  };
  std::vector<Scalar> values(2 * count);
  for (const int64_t i : op.pace().Upto(std::ssize(starts))) {
    RETURN_IF_ERROR(op.host().Spend(std::ssize(steps)));
    for (int64_t k = 0; k < count; ++k) values[k] = promoted(k, op.operand(count + k)[0]);
    for (const int64_t j : op.pace().Upto(std::ssize(steps))) {
      for (int64_t k = 0; k < count; ++k)
        values[count + k] = promoted(k, (*inputs[k])[starts[i] + steps[j]]);
      op.host().Apply(0, values.data(), values.data());
    }
    for (int64_t k = 0; k < count; ++k) op.result(k)[i] = values[k];
  }
  return absl::OkStatus();
}

// The offsets of one line of a tensor, in a stable order by `before`. It is a merge sort, which
// unlike the library's can stop half-way, and is safe with a comparison that is no order.
std::vector<int64_t> SortedLine(int64_t start, int64_t length, int64_t stride, Pace& pace,
                                absl::FunctionRef<bool(int64_t, int64_t)> before) {
  std::vector<int64_t> runs = Offsets({length}, {stride}, pace, start);
  std::vector<int64_t> merged = pace.Filled<int64_t>(length);
  for (int64_t width = 1; width < length; width *= 2) {
    for (const int64_t pair : pace.Upto(CeilDivide(length, 2 * width))) {
      const int64_t first = 2 * width * pair;
      const int64_t middle = std::min(first + width, length);
      const int64_t end = std::min(middle + width, length);
      int64_t left = first;
      int64_t right = middle;
      for (const int64_t i : pace.Upto(end - first)) {
        const bool from_right = left == middle || (right < end && before(runs[right], runs[left]));
        merged[first + i] = runs[from_right ? right++ : left++];
      }
    }
    runs.swap(merged);
  }
  return runs;
}

// Sorts one operand for each result, stably, and gives as much of each line as the result holds.
absl::Status SortAlong(Evaluation& op, int64_t dim) {
  const Dims& shape = op.operand().dims();
  const Dims others = OtherDims(std::ssize(shape), {dim});
  const int64_t stride = View::Of(shape).strides[dim];
  Pace& pace = op.pace();
  const std::vector<int64_t> starts = OffsetsAlong(shape, others, pace);
  const std::vector<int64_t> kept = OffsetsAlong(op.result().dims(), {dim}, pace);
  const std::vector<int64_t> kept_starts = OffsetsAlong(op.result().dims(), others, pace);
  std::vector<Scalar> pairs(2 * op.result_count());
  const auto before = [&](int64_t a, int64_t b) {
    for (int64_t k = 0; k < op.result_count(); ++k) {
      pairs[2 * k] = op.operand(k)[a];
      pairs[2 * k + 1] = op.operand(k)[b];
    }
    op.host().Apply(0, pairs.data(), pairs.data());
    return pairs[0].integer() != 0;
  };
  for (const int64_t row : pace.Upto(std::ssize(starts))) {
    RETURN_IF_ERROR(op.host().Spend(shape[dim]));
    const std::vector<int64_t> sorted = SortedLine(starts[row], shape[dim], stride, pace, before);
    for (int64_t k = 0; k < op.result_count(); ++k) {
      for (const int64_t i : pace.Upto(std::ssize(kept)))
        op.result(k)[kept_starts[row] + kept[i]] = op.operand(k)[sorted[i]];
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status EvalDotGeneral(Evaluation& op) {
  return Contract(op, op.operand(), DotContraction(op, 0));
}

// One contraction for each group, over its range of the ragged dimension.
absl::Status EvalRaggedDot(Evaluation& op) {
  const int64_t ragged = op.Int(attr::kLhsRaggedDimensions);
  const DimSpan batch = op.Ints(attr::kLhsBatchingDimensions);
  const DimSpan summed = op.Ints(attr::kLhsContractingDimensions);
  if (absl::c_linear_search(batch, ragged)) return EvalDotGeneral(op);
  const bool sums = absl::c_linear_search(summed, ragged);
  const Dims kin =
      sums ? Dims(summed.begin(), summed.end()) : OtherDims(op.operand().rank(), batch, summed);
  const auto position = static_cast<size_t>(absl::c_find(kin, ragged) - kin.begin());
  const Contraction whole = DotContraction(op, sums ? 1 : 0);
  const Tensor& sizes = op.operand(2);
  int64_t start = 0;
  for (const int64_t i : op.pace().Upto(sizes.size())) {
    const Dims index = IndexAt(sizes.dims(), i);
    Contraction part = whole;
    Loops& loops = sums ? part.summed : part.rows;
    for (size_t d = 0; d + 1 < index.size(); ++d) {
      const bool batched = d < batch.size();
      Restrict(part, batched ? part.batch : loops, batched ? d : d - batch.size(), index[d], 1);
    }
    if (index.back() == 0) start = 0;
    const int64_t count = std::clamp<int64_t>(sizes.Index(i), 0, loops.sizes[position] - start);
    Restrict(part, loops, position, start, count);
    start += count;
    if (sums) {
      part.out_base += index.back() * View::Of(op.result().dims()).strides[0];
    } else {
      part.rhs_base +=
          index.back() * View::Of(op.operand(1).dims()).strides[op.Int(attr::kRhsGroupDimensions)];
    }
    RETURN_IF_ERROR(Contract(op, op.operand(), part));
  }
  return absl::OkStatus();
}

absl::Status EvalConvolution(Evaluation& op) {
  const DimSpan spatial = op.Ints(attr::kInputSpatialDimensions);
  ASSIGN_OR_RETURN(const Sliding sliding,
                   Slide(op, op.operand(), {}, spatial, attr::kLhsDilation, attr::kRhsDilation));
  const Dims& kernel = op.operand(1).dims();
  const Dims& output = op.result().dims();
  const Dims input_strides = View::Of(sliding.padded.dims()).strides;
  const Dims kernel_strides = View::Of(kernel).strides;
  const Dims output_strides = View::Of(output).strides;
  const int64_t batch_stride = input_strides[op.Int(attr::kInputBatchDimension)];
  const int64_t feature_stride = input_strides[op.Int(attr::kInputFeatureDimension)];
  const int64_t kernel_in = op.Int(attr::kKernelInputFeatureDimension);
  const int64_t kernel_out_stride = kernel_strides[op.Int(attr::kKernelOutputFeatureDimension)];
  const int64_t output_batch = op.Int(attr::kOutputBatchDimension);
  const int64_t output_feature = op.Int(attr::kOutputFeatureDimension);
  const int64_t groups = op.Int(attr::kBatchGroupCount, 1) * op.Int(attr::kFeatureGroupCount, 1);
  const int64_t width = output[output_feature] / groups;

  Contraction product;
  product.batch.Add(groups,
                    op.Int(attr::kBatchGroupCount, 1) > 1 ? output[output_batch] * batch_stride
                                                          : kernel[kernel_in] * feature_stride,
                    width * kernel_out_stride, width * output_strides[output_feature]);
  product.rows.Add(output[output_batch], batch_stride, 0, output_strides[output_batch]);
  product.columns.Add(width, 0, kernel_out_stride, output_strides[output_feature]);
  const Dims reversed = op.attributes().IntsOr(attr::kWindowReversal, std::ssize(spatial), 0);
  for (size_t i = 0; i < spatial.size(); ++i) {
    const int64_t out = op.Ints(attr::kOutputSpatialDimensions)[i];
    const int64_t window = op.Ints(attr::kKernelSpatialDimensions)[i];
    const int64_t step = reversed[i] != 0 ? -kernel_strides[window] : kernel_strides[window];
    if (step < 0) product.rhs_base -= (kernel[window] - 1) * step;
    product.rows.Add(output[out], sliding.window_strides[i], 0, output_strides[out]);
    product.summed.Add(kernel[window], sliding.element_strides[i], step, 0);
  }
  product.summed.Add(kernel[kernel_in], feature_stride, kernel_strides[kernel_in], 0);
  return Contract(op, sliding.padded, product);
}

absl::Status EvalReduce(Evaluation& op) {
  const Dims& shape = op.operand().dims();
  const Dims kept = OtherDims(std::ssize(shape), op.Ints(attr::kDimensions));
  std::vector<const Tensor*> inputs;
  for (int64_t k = 0; k < op.result_count(); ++k) inputs.push_back(&op.operand(k));
  return Fold(op, inputs, OffsetsAlong(shape, kept, op.pace()),
              OffsetsAlong(shape, OtherDims(std::ssize(shape), kept), op.pace()));
}

// Padding holds the initial value.
absl::Status EvalReduceWindow(Evaluation& op) {
  std::vector<Sliding> slidings(op.result_count());
  std::vector<const Tensor*> inputs;
  for (int64_t k = 0; k < op.result_count(); ++k) {
    ASSIGN_OR_RETURN(slidings[k],
                     SlideOverAll(op, op.operand(k), op.operand(op.result_count() + k)[0]));
    inputs.push_back(&slidings[k].padded);
  }
  return Fold(op, inputs, Offsets(op.result().dims(), slidings[0].window_strides, op.pace()),
              WindowSteps(op, slidings[0]));
}

// Windows slide over the elements' offsets, padded with -1. Padding is never selected, unless it
// holds a value.
absl::Status EvalSelectAndScatter(Evaluation& op) {
  const Tensor& input = op.operand();
  const Tensor& source = op.operand(1);
  Tensor& result = op.result();
  const auto promoted = [&](Scalar x) {
    return Convert(x, input.type.element, result.type.element);
  };
  Pace& pace = op.pace();
  const Scalar initial = promoted(op.operand(2)[0]);
  for (const int64_t i : pace.Upto(result.size())) result[i] = initial;
  if (source.size() == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(Tensor places, Filled(input.type.WithElement(ElementType::kI64), {}, pace));
  for (const int64_t i : pace.Upto(places.size())) places[i] = Scalar::Integer(i);
  ASSIGN_OR_RETURN(const Sliding sliding, SlideOverAll(op, places, Scalar::Integer(-1)));
  const std::vector<int64_t> starts = Offsets(source.dims(), sliding.window_strides, pace);
  const std::vector<int64_t> steps = WindowSteps(op, sliding);
  const auto apply = [&](int region, Scalar a, Scalar b) {
    std::array<Scalar, 2> values = {a, b};
    op.host().Apply(region, values.data(), values.data());
    return values[0];
  };
  const bool filled = !op.Ints(kPaddingValue).empty();
  const Scalar fill = filled ? FromBits(op.Int(kPaddingValue), input.type.element) : Scalar();
  const auto at = [&](int64_t place) { return place < 0 ? fill : input[place]; };
  for (const int64_t i : pace.Upto(source.size())) {
    RETURN_IF_ERROR(op.host().Spend(std::ssize(steps)));
    std::optional<int64_t> chosen;
    for (const int64_t j : pace.Upto(std::ssize(steps))) {
      const int64_t place = sliding.padded[starts[i] + steps[j]].integer();
      if (place < 0 && !filled) continue;
      if (!chosen || apply(0, at(*chosen), at(place)).integer() == 0) chosen = place;
    }
    if (chosen >= 0) result[*chosen] = apply(1, result[*chosen], promoted(source[i]));
  }
  return absl::OkStatus();
}

absl::Status EvalMap(Evaluation& op) {
  std::vector<Scalar> arguments(op.operand_count());
  for (const int64_t i : op.pace().Upto(op.result().size())) {
    for (int64_t k = 0; k < op.operand_count(); ++k) arguments[k] = op.operand(k)[i];
    op.host().Apply(0, arguments.data(), &op.result()[i]);
  }
  return absl::OkStatus();
}

absl::Status EvalSort(Evaluation& op) {
  const int rank = op.operand().rank();
  return SortAlong(op, (op.Int(attr::kDimension, -1) + rank) % rank);
}

absl::Status EvalExactTopK(Evaluation& op) {
  return SortAlong(op, LeadingCount(FieldOf(op.attributes(), "reduction_dim")).value_or(0));
}

absl::Status EvalTopK(Evaluation& op) {
  const Tensor& input = op.operand();
  const int64_t length = input.dims().back();
  const int64_t k = op.Int(attr::kK);
  const auto before = [&](int64_t a, int64_t b) {
    return Compare(input[a], input[b], input.type.element, /*total_order=*/true) == Order::kGreater;
  };
  for (int64_t row = 0; row < input.size() / length; ++row) {
    RETURN_IF_ERROR(op.host().Spend(length));
    const std::vector<int64_t> sorted = SortedLine(row * length, length, 1, op.pace(), before);
    for (const int64_t i : op.pace().Upto(k)) {
      op.result(0)[row * k + i] = input[sorted[i]];
      op.result(1)[row * k + i] = Scalar::Integer(sorted[i] - row * length);
    }
  }
  return absl::OkStatus();
}

absl::Status EvalLinalgGeneric(Evaluation& op) {
  const int64_t inputs = op.Int(attr::kInputCount);
  Type space{.dims = Dims(op.Int(attr::kLoopCount))};
  std::vector<Dims> loop_strides(op.operand_count(), Dims(space.rank()));
  std::vector<const Tensor*> tensors;
  const int64_t* loop = op.Ints(attr::kIndexing).data();
  for (int64_t k = 0; k < op.operand_count(); ++k) {
    if (k >= inputs) CopyElements(op.operand(k), op.result(k - inputs), op.pace());
    tensors.push_back(k < inputs ? &op.operand(k) : &op.result(k - inputs));
    const Dims strides = View::Of(op.operand(k).dims()).strides;
    for (int d = 0; d < op.operand(k).rank(); ++d, ++loop) {
      if (*loop < 0) continue;
      space.dims[*loop] = op.operand(k).dims()[d];
      loop_strides[k][*loop] += strides[d];
    }
  }
  std::vector<Scalar> values(tensors.size());
  Dims places(tensors.size());
  for (int64_t point = 0, points = space.ElementCount(); point < points; ++point) {
    RETURN_IF_ERROR(op.host().Spend(1));
    const Dims index = IndexAt(space.dims, point);
    for (size_t k = 0; k < tensors.size(); ++k) {
      places[k] = absl::c_inner_product(index, loop_strides[k], int64_t{0});
      values[k] = (*tensors[k])[places[k]];
    }
    op.host().Apply(0, values.data(), values.data());
    for (int64_t k = 0; k < op.result_count(); ++k) op.result(k)[places[inputs + k]] = values[k];
  }
  return absl::OkStatus();
}

int64_t DotTerms(const OpView& op) {
  const DimSpan summed = op.attributes().Ints(attr::kLhsContractingDimensions);
  return Type().WithDims(Pick(op.operand_type(0).dims, summed)).ElementCount();
}

int64_t ConvolutionTerms(const OpView& op) {
  Type kernel = op.operand_type(1);
  kernel.dims[op.attributes().Int(attr::kKernelOutputFeatureDimension)] = 1;
  return kernel.ElementCount();
}

int64_t WindowTerms(const OpView& op) {
  return Type().WithDims(op.attributes().Ints(attr::kWindowDimensions)).ElementCount();
}

}  // namespace shardc
