// Flops of transforms, sorts and factorisations.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/ir/attribute_keys.h"
#include "core/ops/work/flops.h"

namespace shardc {
namespace {

double Length(int64_t size) { return static_cast<double>(SizeOf(size).value); }

// `each` takes the rows and columns of one matrix of the first operand, and gives its real flops.
Figure OverMatrices(const OpView& op, double (*each)(double m, double n)) {
  if (op.operand_count() == 0 || op.operand_type(0).rank() < 2) return UnknownFlops(op);
  const Type& type = op.operand_type(0);
  if (type.ElementCount() == 0) return {};
  const double m = Length(type.dims[type.rank() - 2]);
  const double n = Length(type.dims.back());
  const double matrices = static_cast<double>(type.ElementCount()) / (m * n);
  const double scale = ClassOf(type.element) == ElementClass::kComplex ? 4 : 1;
  return Rounded(scale * matrices * each(m, n), type.IsStatic());
}

// An iteration runs until it converges, so its count is only the typical one.
Figure Typical(Figure flops) { return {flops.value, flops.exact && flops.value == 0}; }

// Eliminates min(m, n) columns, each with an update of all that is left.
double Elimination(double m, double n) {
  const double k = std::min(m, n);
  return std::max(m, n) * k * k - k * k * k / 3;
}

// `per_term` flops for each element of the operand `rows`, and each index of a sum of `terms`.
Figure OverRows(const OpView& op, int rows, int64_t terms, int64_t per_term) {
  const Type& type = op.operand_type(rows);
  const int64_t scale = ClassOf(type.element) == ElementClass::kComplex ? 4 : 1;
  return Figure{scale * per_term} * ElementsOf(type) * SizeOf(terms);
}

}  // namespace

// 5 N log2 N for each complex transform of N points, and half of that for a real one.
Figure FftFlops(const OpView& op) {
  const Type& input = op.operand_type(0);
  const Type& output = op.result_type();
  const bool real = input.element != output.element;
  const Type& points = ClassOf(output.element) == ElementClass::kComplex ? input : output;
  double stages = 0;
  for (const int64_t length : op.attributes().Ints(attr::kFftLength)) {
    stages += std::log2(std::max(1.0, Length(length)));
  }
  return Rounded((real ? 2.5 : 5) * static_cast<double>(points.ElementCount()) * stages,
                 points.IsStatic());
}

// One for each comparison: n ceil(log2 n) for a row of n.
Figure SortFlops(const OpView& op) {
  const Type& keys = op.operand_type(0);
  if (keys.rank() == 0) return {};
  const int64_t dimension = op.attributes().Int(attr::kDimension, -1);
  const double length = Length(keys.dims[dimension < 0 ? dimension + keys.rank() : dimension]);
  return Rounded(
      static_cast<double>(keys.ElementCount()) * std::ceil(std::log2(std::max(1.0, length))),
      keys.IsStatic());
}

Figure CholeskyFlops(const OpView& op) {
  return OverMatrices(op, [](double, double n) { return n * n * n / 3; });
}

Figure InvertTriangleFlops(const OpView& op) { return CholeskyFlops(op); }

Figure LuFlops(const OpView& op) { return OverMatrices(op, Elimination); }

Figure QrFlops(const OpView& op) {
  return OverMatrices(op, [](double m, double n) { return 2 * Elimination(m, n); });
}

// Forming Q from its reflectors costs what finding them did.
Figure HouseholderProductFlops(const OpView& op) { return QrFlops(op); }

// The operands are the reflectors, their scales, and the matrix that they are applied to.
Figure ApplyReflectorsFlops(const OpView& op) {
  if (op.operand_count() != 3 || op.operand_type(1).rank() == 0) return UnknownFlops(op);
  return Typical(OverRows(op, 2, op.operand_type(1).dims.back(), 4));
}

Figure TriangularSolveFlops(const OpView& op) {
  if (op.operand_count() < 2 || op.operand_type(0).rank() < 2) return UnknownFlops(op);
  return OverRows(op, 1, op.operand_type(0).dims.back(), 1);
}

// The operands are three diagonals and the right-hand sides.
Figure TridiagonalSolveFlops(const OpView& op) {
  return op.operand_count() == 4 ? OverRows(op, 3, 1, 8) : UnknownFlops(op);
}

Figure TridiagonalizeFlops(const OpView& op) {
  return OverMatrices(op, [](double, double n) { return 4 * n * n * n / 3; });
}

Figure HessenbergFlops(const OpView& op) {
  return OverMatrices(op, [](double, double n) { return 10 * n * n * n / 3; });
}

// These three are Golub and Van Loan's counts, with vectors.
Figure EighFlops(const OpView& op) {
  return Typical(OverMatrices(op, [](double, double n) { return 9 * n * n * n; }));
}

Figure EigFlops(const OpView& op) {
  return Typical(OverMatrices(op, [](double, double n) { return 25 * n * n * n; }));
}

Figure SvdFlops(const OpView& op) {
  return Typical(OverMatrices(op, [](double m, double n) {
    const double k = std::min(m, n);
    return 14 * std::max(m, n) * k * k + 8 * k * k * k;
  }));
}

}  // namespace shardc
