// Numerical routines, and the custom calls whose meaning is known.
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/eval/evals.h"
#include "core/ops/eval/evaluation.h"

namespace shardc {
namespace {

using Complex = std::complex<double>;

// Keeps the imaginary part of a float at +0.
Scalar ElementOf(const Tensor& tensor, Complex value) {
  const bool real = ClassOf(tensor.type.element) == ElementClass::kFloat;
  return real ? Scalar::Real(value.real()) : Scalar::Complex(value);
}

// The elements of a batch norm's operand that belong to one feature.
struct Feature {
  Feature(const Evaluation& op, int64_t index) {
    const Dims& shape = op.operand().dims();
    const int64_t dim = op.Int(attr::kFeatureIndex);
    const Dims others = OtherDims(std::ssize(shape), {dim});
    const Dims strides = View::Of(shape).strides;
    offsets = Offsets(Pick(shape, others), Pick(strides, others), op.pace(), index * strides[dim]);
  }
  int64_t size() const { return std::ssize(offsets); }
  double count() const { return static_cast<double>(size()); }

  std::vector<int64_t> offsets;
};

// One over the standard deviation. The attribute reads like "1.0e-03 : f32".
double InverseDeviation(const Evaluation& op, double variance) {
  const std::string_view text = op.attributes().Text(attr::kEpsilon);
  double epsilon = 0;
  if (!absl::SimpleAtod(text.substr(0, text.find(':')), &epsilon)) epsilon = 0;
  return 1 / std::sqrt(variance + epsilon);
}

void Normalize(Evaluation& op, const Feature& feature, int64_t index, double mean,
               double variance) {
  const double scale = op.operand(1)[index].real() * InverseDeviation(op, variance);
  for (const int64_t k : op.pace().Upto(feature.size())) {
    const int64_t i = feature.offsets[k];
    op.result()[i] =
        Scalar::Real((op.operand()[i].real() - mean) * scale + op.operand(2)[index].real());
  }
}

// Factors the matrix at `start` in place, within one triangle. Gives 0, or the order of the first
// leading minor that is not positive definite.
int64_t FactorCholesky(Tensor& matrices, int64_t start, bool lower, Pace& pace) {
  const int64_t n = matrices.dims().back();
  // The upper factor is the transpose of the lower factor of the transpose.
  const auto at = [&](int64_t i, int64_t j) -> Scalar& {
    return matrices[start + (lower ? i * n + j : j * n + i)];
  };
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = j; i < n && pace.Go(j + 1); ++i) {
      Complex rest = at(i, j).complex();
      for (int64_t k = 0; k < j; ++k) rest -= at(i, k).complex() * std::conj(at(j, k).complex());
      if (i == j && !(rest.real() > 0)) return j + 1;
      at(i, j) = ElementOf(matrices, i == j ? std::sqrt(rest.real()) : rest / at(j, j).real());
    }
  }
  return 0;
}

// LAPACK's potrf, as JAX calls it. The other triangle keeps the operand's elements.
absl::Status EvalPotrf(Evaluation& op) {
  Tensor& factors = op.result();
  const int64_t n = factors.dims().back();
  constexpr std::string_view kUpper = "uplo = 85";  // 'U'
  const bool lower = !absl::StrContains(op.attributes().Text(attr::kMhloBackendConfig), kUpper) &&
                     !absl::StrContains(op.attributes().Text(attr::kBackendConfig), kUpper);
  CopyElements(op.operand(), factors, op.pace());
  for (int64_t i = 0; i < op.result(1).size(); ++i) {
    RETURN_IF_ERROR(op.host().Spend(n * n * n));
    op.result(1)[i] = Scalar::Integer(FactorCholesky(factors, i * n * n, lower, op.pace()));
  }
  return absl::OkStatus();
}

bool IsPotrf(const Evaluation& op, std::string_view target) {
  if (!target.starts_with("lapack_") || !target.ends_with("potrf_ffi") || op.operand_count() != 1 ||
      op.result_count() != 2) {
    return false;
  }
  const Type& type = op.operand().type;
  const DimSpan dims = type.dims;
  return IsInexact(type.element) && dims.size() >= 2 && dims.back() == dims[dims.size() - 2] &&
         op.result().type == type &&
         op.result(1).type ==
             Type{.element = ElementType::kI32}.WithDims(dims.first(dims.size() - 2));
}

}  // namespace

absl::Status EvalBatchNormGrad(Evaluation& op) {
  for (const int64_t f : op.pace().Upto(op.operand(1).size())) {
    const Feature feature(op, f);
    const double inverse = InverseDeviation(op, op.operand(3)[f].real());
    const auto normal = [&](int64_t i) {
      return (op.operand()[i].real() - op.operand(2)[f].real()) * inverse;
    };
    double scale_gradient = 0;
    double offset_gradient = 0;
    for (const int64_t k : op.pace().Upto(feature.size())) {
      const int64_t i = feature.offsets[k];
      scale_gradient += op.operand(4)[i].real() * normal(i);
      offset_gradient += op.operand(4)[i].real();
    }
    for (const int64_t k : op.pace().Upto(feature.size())) {
      const int64_t i = feature.offsets[k];
      const double shared = (offset_gradient + normal(i) * scale_gradient) / feature.count();
      op.result()[i] =
          Scalar::Real(op.operand(1)[f].real() * inverse * (op.operand(4)[i].real() - shared));
    }
    op.result(1)[f] = Scalar::Real(scale_gradient);
    op.result(2)[f] = Scalar::Real(offset_gradient);
  }
  return absl::OkStatus();
}

absl::Status EvalBatchNormInference(Evaluation& op) {
  for (const int64_t f : op.pace().Upto(op.operand(1).size())) {
    Normalize(op, Feature(op, f), f, op.operand(3)[f].real(), op.operand(4)[f].real());
  }
  return absl::OkStatus();
}

absl::Status EvalBatchNormTraining(Evaluation& op) {
  for (const int64_t f : op.pace().Upto(op.operand(1).size())) {
    const Feature feature(op, f);
    double sum = 0;
    double squares = 0;
    const auto value = [&](int64_t k) { return op.operand()[feature.offsets[k]].real(); };
    for (const int64_t k : op.pace().Upto(feature.size())) sum += value(k);
    const double mean = sum / feature.count();
    for (const int64_t k : op.pace().Upto(feature.size())) squares += std::pow(value(k) - mean, 2);
    Normalize(op, feature, f, mean, squares / feature.count());
    op.result(1)[f] = Scalar::Real(mean);
    op.result(2)[f] = Scalar::Real(squares / feature.count());
  }
  return absl::OkStatus();
}

// As in XLA, the other triangle is zero, and a matrix that is not positive definite gives NaNs.
absl::Status EvalCholesky(Evaluation& op) {
  Tensor& factors = op.result();
  const int64_t n = factors.dims().back();
  const bool lower = op.attributes().Flag(attr::kLower);
  CopyElements(op.operand(), factors, op.pace());
  for (int64_t start = 0; start < factors.size(); start += n * n) {
    RETURN_IF_ERROR(op.host().Spend(n * n * n));
    const bool failed = FactorCholesky(factors, start, lower, op.pace()) != 0;
    for (const int64_t i : op.pace().Upto(n * n)) {
      if (lower ? i / n < i % n : i / n > i % n) factors[start + i] = {};
      if (failed) factors[start + i] = Scalar::Real(NAN);
    }
  }
  return absl::OkStatus();
}

// x a = b is solved as a' x' = b', with the transposes taken by strides.
absl::Status EvalTriangularSolve(Evaluation& op) {
  const Tensor& a = op.operand();
  Tensor& x = op.result();
  CopyElements(op.operand(1), x, op.pace());
  const std::string_view transpose = op.attributes().Text(attr::kTransposeA);
  const bool adjoint = transpose == "ADJOINT";
  const bool left = op.attributes().Flag(attr::kLeftSide);
  const bool flipped = (adjoint || transpose == "TRANSPOSE") == left;
  const bool forward = op.attributes().Flag(attr::kLower) != flipped;
  const bool unit = op.attributes().Flag(attr::kUnitDiagonal);
  const int64_t n = a.dims().back();
  const int64_t solved = x.rank() - (left ? 2 : 1);
  const std::vector<int64_t> steps = OffsetsAlong(x.dims(), {solved}, op.pace());
  const int64_t block = x.dims()[x.rank() - 2] * x.dims().back();
  for (const int64_t start : OffsetsAlong(x.dims(), OtherDims(x.rank(), {solved}), op.pace())) {
    RETURN_IF_ERROR(op.host().Spend(n * n));
    const auto entry = [&](int64_t i, int64_t j) {
      const Complex value = a[start / block * n * n + (flipped ? j * n + i : i * n + j)].complex();
      return adjoint ? std::conj(value) : value;
    };
    const auto row = [&](int64_t turn) { return forward ? turn : n - 1 - turn; };
    for (const int64_t turn : op.pace().Upto(n, n)) {
      const int64_t i = row(turn);
      Complex rest = x[start + steps[i]].complex();
      for (int64_t k = 0; k < turn; ++k)
        rest -= entry(i, row(k)) * x[start + steps[row(k)]].complex();
      x[start + steps[i]] = ElementOf(x, unit ? rest : rest / entry(i, i));
    }
  }
  return absl::OkStatus();
}

// The specification asks only for a function of the state, so these are not XLA's bits.
absl::Status EvalRngBitGenerator(Evaluation& op) {
  Random random(0);
  for (const int64_t i : op.pace().Upto(op.operand().size()))
    random = Random(random.Next() ^ op.operand()[i].natural());
  for (Tensor* result : {&op.result(0), &op.result(1)}) {
    const ElementType element = PartType(result->type.element);
    for (const int64_t i : op.pace().Upto(result->size()))
      (*result)[i] = FromBits(random.Next(), element);
  }
  return absl::OkStatus();
}

absl::Status EvalUnknownTarget(Evaluation& op) {
  return Unsupported(
      "NOT_EVALUATED",
      absl::StrCat("what the custom call `", op.attributes().Text(attr::kCallTargetName),
                   "` computes is not known"),
      "verify the program with plain ops in its place");
}

absl::Status EvalIdentityTarget(Evaluation& op) {
  const bool fits =
      op.operand_count() == 1 && op.result_count() == 1 && op.operand().type == op.result().type;
  return fits ? EvalReshape(op) : EvalUnknownTarget(op);
}

absl::Status EvalPotrfTarget(Evaluation& op) {
  return IsPotrf(op, op.attributes().Text(attr::kCallTargetName)) ? EvalPotrf(op)
                                                                  : EvalUnknownTarget(op);
}

}  // namespace shardc
