// The discrete Fourier transform, in about n log n steps for any length n.
#include <bit>
#include <complex>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/pace.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/eval/evals.h"
#include "core/ops/eval/evaluation.h"

namespace shardc {
namespace {

using Complex = std::complex<double>;
using Line = std::vector<Complex>;

// A prime factor p costs p steps for each element, so past this a convolution is faster.
constexpr int64_t kLargestRadix = 64;

int64_t SmallestFactor(int64_t n) {
  for (int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

bool HasOnlySmallFactors(int64_t n) {
  while (n > 1 && SmallestFactor(n) <= kLargestRadix) n /= SmallestFactor(n);
  return n <= 1;
}

// The powers of a root of unity of this order. `sign` is that of its angle.
Line Roots(int64_t order, int sign, Pace& pace) {
  Line roots = pace.Filled<Complex>(order);
  for (const int64_t i : pace.Upto(order)) {
    roots[i] = std::polar(
        1.0, 2 * sign * std::numbers::pi * static_cast<double>(i) / static_cast<double>(order));
  }
  return roots;
}

// Cooley and Tukey's recursion on each prime factor. The order of `roots` is a multiple of the
// length.
absl::Status ByFactors(Evaluation& op, const Line& roots, Line& line) {
  const int64_t n = std::ssize(line);
  if (n <= 1) return absl::OkStatus();
  const int64_t radix = SmallestFactor(n);
  RETURN_IF_ERROR(op.host().Spend(n * radix));
  Pace& pace = op.pace();
  Line sums = pace.Filled<Complex>(n);
  Line part = pace.Filled<Complex>(n / radix);
  for (const int64_t r : pace.Upto(radix)) {
    for (const int64_t i : pace.Upto(n / radix)) part[i] = line[i * radix + r];
    RETURN_IF_ERROR(ByFactors(op, roots, part));
    for (const int64_t k : pace.Upto(n)) {
      sums[k] += roots[r * k % n * (std::ssize(roots) / n)] * part[k % (n / radix)];
    }
  }
  line = std::move(sums);
  return pace.status();
}

// Transforms lines of one length. If that has a large factor, it takes Bluestein's way: since
// 2jk = j² + k² - (k - j)², the transform is a convolution with the chirp w^(j²/2), and that can be
// padded to a power of two.
class Transform {
 public:
  static absl::StatusOr<Transform> Of(Evaluation& op, int64_t n, int sign) {
    Pace& pace = op.pace();
    Transform made;
    if (HasOnlySmallFactors(n)) {
      made.roots_ = Roots(n, sign, pace);
      return made;
    }
    const auto padded = static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * n - 1));
    constexpr int64_t kLinesHeld = 7;  // With those of the recursion.
    RETURN_IF_ERROR(op.host().CanHold(Type().WithDims({kLinesHeld, padded})));
    const Line half_steps = Roots(2 * n, sign, pace);
    made.roots_ = Roots(padded, -1, pace);
    made.chirp_ = pace.Filled<Complex>(n);
    made.filter_ = pace.Filled<Complex>(padded);
    int64_t square = 0;  // Of j, modulo 2n.
    for (const int64_t j : pace.Upto(n)) {
      made.chirp_[j] = half_steps[square];
      made.filter_[j] = made.filter_[(padded - j) % padded] = std::conj(made.chirp_[j]);
      square = (square + 2 * j + 1) % (2 * n);
    }
    RETURN_IF_ERROR(ByFactors(op, made.roots_, made.filter_));
    return made;
  }

  absl::Status Apply(Evaluation& op, Line& line) const {
    if (chirp_.empty()) return ByFactors(op, roots_, line);
    Pace& pace = op.pace();
    const int64_t n = std::ssize(line);
    const int64_t padded = std::ssize(filter_);
    Line wide = pace.Filled<Complex>(padded);
    for (const int64_t j : pace.Upto(n)) wide[j] = line[j] * chirp_[j];
    RETURN_IF_ERROR(ByFactors(op, roots_, wide));
    // The inverse transform is the conjugate of that of the conjugate.
    for (const int64_t j : pace.Upto(padded)) wide[j] = std::conj(wide[j] * filter_[j]);
    RETURN_IF_ERROR(ByFactors(op, roots_, wide));
    for (const int64_t k : pace.Upto(n)) {
      line[k] = std::conj(wide[k]) * chirp_[k] / static_cast<double>(padded);
    }
    return absl::OkStatus();
  }

 private:
  Line roots_;
  Line chirp_;   // Empty if the factors are small.
  Line filter_;  // The transform of the chirp's conjugate.
};

absl::Status TransformAlong(Evaluation& op, Tensor& tensor, int64_t dim, bool inverse) {
  Pace& pace = op.pace();
  const int64_t n = tensor.dims()[dim];
  const int64_t stride = View::Of(tensor.dims()).strides[dim];
  ASSIGN_OR_RETURN(const Transform transform, Transform::Of(op, n, inverse ? 1 : -1));
  const std::vector<int64_t> starts =
      OffsetsAlong(tensor.dims(), OtherDims(tensor.rank(), {dim}), pace);
  Line line = pace.Filled<Complex>(n);
  for (const int64_t row : pace.Upto(std::ssize(starts))) {
    for (const int64_t i : pace.Upto(n)) line[i] = tensor[starts[row] + i * stride].complex();
    RETURN_IF_ERROR(transform.Apply(op, line));
    for (const int64_t i : pace.Upto(n)) {
      tensor[starts[row] + i * stride] =
          Scalar::Complex(inverse ? line[i] / static_cast<double>(n) : line[i]);
    }
  }
  return pace.status();
}

// All `n` frequencies of real signals along the last dimension, from the first half of them.
absl::StatusOr<Tensor> Mirrored(const Tensor& half, int64_t n, Pace& pace) {
  Type type = half.type;
  const int64_t given = std::exchange(type.dims.back(), n);
  ASSIGN_OR_RETURN(Tensor whole, Filled(type, {}, pace));
  for (const int64_t i : pace.Upto(whole.size())) {
    const Scalar* row = &half[i / n * given];
    const int64_t k = i % n;
    whole[i] = k < given ? row[k] : Scalar::Complex(std::conj(row[n - k].complex()));
  }
  return whole;
}

}  // namespace

absl::Status EvalFft(Evaluation& op) {
  const std::string_view kind = op.attributes().Text(attr::kFftType);
  const bool inverse = kind.starts_with('I');
  Pace& pace = op.pace();
  Tensor& result = op.result();
  ASSIGN_OR_RETURN(Tensor data, CopyOf(op.operand(), pace));
  const int64_t last = data.rank() - 1;
  for (int64_t d = data.rank() - std::ssize(op.Ints(attr::kFftLength)); d <= last; ++d) {
    if (d == last && kind == "IRFFT") {
      ASSIGN_OR_RETURN(data, Mirrored(data, result.dims().back(), pace));
    }
    RETURN_IF_ERROR(TransformAlong(op, data, d, inverse));
  }
  CopyBlock(result.dims(), data, View::Of(data.dims()), result, View::Of(result.dims()), pace);
  if (ClassOf(result.type.element) == ElementClass::kFloat) {
    for (const int64_t i : pace.Upto(result.size())) result[i] = Scalar::Real(result[i].real());
  }
  return absl::OkStatus();
}

}  // namespace shardc
