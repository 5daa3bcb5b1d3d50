// Shapes of numerical routines.
#include <cstdint>
#include <string_view>

#include "core/ir/attribute_keys.h"
#include "core/ir/scalar.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/types/shapes.h"

namespace shardc {
namespace {

// Operands 1 to `last` have one element for each feature of operand 0.
bool TakesFeatureVectors(ShapeCheck& op, int64_t last) {
  if (!op.Is(op.operand(), Elements::kFloat) || !op.Dimension(attr::kFeatureIndex, op.rank())) {
    return false;
  }
  const Type vector = op.operand().WithDims({op.operand().dims[op.Int(attr::kFeatureIndex)]});
  for (int64_t i = 1; i <= last; ++i) {
    if (!op.SameType(op.operand(i), vector)) return false;
  }
  return true;
}

bool TakesSquareMatrices(ShapeCheck& op) {
  const Type& matrices = op.operand();
  return op.Is(matrices, Elements::kInexact) && op.HasRankAtLeast(matrices, 2) &&
         op.SameSize(matrices, op.rank() - 2, matrices, op.rank() - 1);
}

}  // namespace

bool BatchNormGradShape(ShapeCheck& op) {
  return op.Takes(5) && TakesFeatureVectors(op, 3) && op.SameType(op.operand(), op.operand(4)) &&
         op.GivesAll({op.operand(), op.operand(1), op.operand(1)});
}

bool BatchNormInferenceShape(ShapeCheck& op) {
  return op.Takes(5) && TakesFeatureVectors(op, 4) && op.Gives(op.operand());
}

bool BatchNormTrainingShape(ShapeCheck& op) {
  return op.Takes(3) && TakesFeatureVectors(op, 2) &&
         op.GivesAll({op.operand(), op.operand(1), op.operand(1)});
}

bool CholeskyShape(ShapeCheck& op) {
  return op.Takes(1) && TakesSquareMatrices(op) && op.Gives(op.operand());
}

// A real transform of length n has n/2 + 1 frequencies along its last dimension.
bool FftShape(ShapeCheck& op) {
  const DimSpan lengths = op.Ints(attr::kFftLength);
  const int64_t count = std::ssize(lengths);
  if (!op.Takes(1) || !op.OneOf(attr::kFftType, {"FFT", "IFFT", "RFFT", "IRFFT"}) ||
      !op.Sizes(attr::kFftLength, count, 0) || !op.HasRankAtLeast(op.operand(), count)) {
    return false;
  }
  if (count < 1 || count > 3) {
    return op.Refuse({"has ", count, " entries in `fft_length`"}, "give 1, 2 or 3");
  }
  const std::string_view kind = op.attributes().Text(attr::kFftType);
  const bool wide = PartType(op.operand().element) == ElementType::kF64;
  Type frequencies = op.operand().WithElement(wide ? ElementType::kC128 : ElementType::kC64);
  if (kind == "FFT" || kind == "IFFT") {
    return op.SameTypes("operand", op.operands(), {frequencies}) && op.Gives(frequencies);
  }
  for (int64_t i = 0; i < count; ++i) frequencies.dims[op.rank() - count + i] = lengths[i];
  const Type samples = frequencies.WithElement(PartType(frequencies.element));
  if (lengths.back() > 0) frequencies.dims.back() = lengths.back() / 2 + 1;
  const bool forward = kind == "RFFT";
  return op.SameTypes("operand", op.operands(), {forward ? samples : frequencies}) &&
         op.Gives(forward ? frequencies : samples);
}

bool TriangularSolveShape(ShapeCheck& op) {
  if (!op.Takes(2) || !TakesSquareMatrices(op) || !op.SameElement(op.operand(), op.operand(1)) ||
      !op.HasRank(op.operand(1), op.rank()) ||
      !op.OneOf(attr::kTransposeA, {"", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"})) {
    return false;
  }
  const int64_t free = op.rank() - (op.attributes().Flag(attr::kLeftSide) ? 1 : 2);
  for (int64_t d = 0; d < op.rank(); ++d) {
    if (d != free && !op.SameSize(op.operand(), d, op.operand(1), d)) return false;
  }
  return op.Gives(op.operand(1));
}

bool RngShape(ShapeCheck& op) {
  if (!op.Takes(3) || !op.Declares() || !op.OneOf(attr::kRngDistribution, {"UNIFORM", "NORMAL"})) {
    return false;
  }
  const Type& result = op.declared()[0];
  const Type bound = result.WithDims({});
  return op.Is(op.operand(2), Elements::kInteger) &&
         op.SameTypes("operand", op.operands(),
                      {bound, bound, op.operand(2).WithDims({result.rank()})}) &&
         op.Gives(result);
}

bool RngBitGeneratorShape(ShapeCheck& op) {
  if (!op.Takes(1) || !op.Is(op.operand(), Elements::kInteger) ||
      !op.OneOf(attr::kRngAlgorithm, {"", "DEFAULT", "THREE_FRY", "PHILOX"})) {
    return false;
  }
  if (op.declared().size() != 2) {
    return op.Refuse({"has ", op.declared().size(), " result types"},
                     "give those of the new state and of the bits");
  }
  return op.Is(op.declared()[1], Elements::kNumber) &&
         op.GivesAll({op.operand(), op.declared()[1]});
}

}  // namespace shardc
