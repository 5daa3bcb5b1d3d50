// Shapes of ops that treat each element by itself.
#include <cstdint>

#include "core/ir/attribute_keys.h"
#include "core/ir/scalar.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/types/shapes.h"

namespace shardc {
namespace {

// Gives the common type of `count` operands.
bool TakesAlike(ShapeCheck& op, int64_t count, Elements elements, Type& common) {
  if (!op.Takes(count)) return false;
  common = op.operand();
  if (!op.Is(common, elements)) return false;
  for (int i = 1; i < count; ++i) {
    if (!op.SameElement(common, op.operand(i))) return false;
  }
  return op.CommonShape(0, count, common.dims);
}

bool UniformShape(ShapeCheck& op, int64_t count, Elements elements) {
  Type common;
  return TakesAlike(op, count, elements, common) && op.Gives(common);
}

bool GivesPart(ShapeCheck& op) {
  Type part = op.operand();
  part.element = PartType(part.element);
  return op.Gives(part);
}

bool ScalarOrShaped(ShapeCheck& op, const Type& type, const Type& shaped) {
  return type.rank() == 0 || op.SameShape(type, shaped);
}

}  // namespace

bool UnaryBitsShape(ShapeCheck& op) { return UniformShape(op, 1, Elements::kBits); }
bool UnaryIntegerShape(ShapeCheck& op) { return UniformShape(op, 1, Elements::kInteger); }
bool UnaryNumberShape(ShapeCheck& op) { return UniformShape(op, 1, Elements::kNumber); }
bool UnaryFloatShape(ShapeCheck& op) { return UniformShape(op, 1, Elements::kFloat); }
bool UnaryInexactShape(ShapeCheck& op) { return UniformShape(op, 1, Elements::kInexact); }
bool BinaryShape(ShapeCheck& op) { return UniformShape(op, 2, Elements::kAny); }
bool BinaryBitsShape(ShapeCheck& op) { return UniformShape(op, 2, Elements::kBits); }
bool BinaryIntegerShape(ShapeCheck& op) { return UniformShape(op, 2, Elements::kInteger); }
bool BinaryNumberShape(ShapeCheck& op) { return UniformShape(op, 2, Elements::kNumber); }
bool BinaryFloatShape(ShapeCheck& op) { return UniformShape(op, 2, Elements::kFloat); }
bool BinaryInexactShape(ShapeCheck& op) { return UniformShape(op, 2, Elements::kInexact); }
bool TernaryFloatShape(ShapeCheck& op) { return UniformShape(op, 3, Elements::kFloat); }
bool SignShape(ShapeCheck& op) { return UniformShape(op, 1, Elements::kSignedNumber); }

bool AbsShape(ShapeCheck& op) {
  return op.Takes(1) && op.Is(op.operand(), Elements::kSignedNumber) && GivesPart(op);
}

bool ClampShape(ShapeCheck& op) {
  if (!op.Takes(3)) return false;
  const Type& value = op.operand(1);
  for (const int bound : {0, 2}) {
    if (!op.SameElement(op.operand(bound), value) ||
        !ScalarOrShaped(op, op.operand(bound), value)) {
      return false;
    }
  }
  return op.Gives(value);
}

bool CompareShape(ShapeCheck& op) {
  Type common;
  return TakesAlike(op, 2, Elements::kAny, common) &&
         op.OneOf(attr::kComparisonDirection, {"EQ", "NE", "GE", "GT", "LE", "LT"}) &&
         op.OneOf(attr::kCompareType,
                  {"", "NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"}) &&
         op.Gives(common.WithElement(ElementType::kI1));
}

bool ComplexShape(ShapeCheck& op) {
  Type part;
  if (!TakesAlike(op, 2, Elements::kFloat, part)) return false;
  using enum ElementType;
  for (const ElementType complex : {kBC32, kC32, kC64, kC128}) {
    if (PartType(complex) == part.element) return op.Gives(part.WithElement(complex));
  }
  return op.Refuse({"has parts of ", part}, "convert them to bf16, f16, f32 or f64");
}

bool ComplexPartShape(ShapeCheck& op) {
  return op.Takes(1) && op.Is(op.operand(), Elements::kInexact) && GivesPart(op);
}

bool ConvertShape(ShapeCheck& op) {
  return op.Takes(1) && op.Declares() && op.Gives(op.declared()[0].WithDims(op.operand().dims));
}

bool FloatTestShape(ShapeCheck& op) {
  return op.Takes(1) && op.Is(op.operand(), Elements::kFloat) &&
         op.Gives(op.operand().WithElement(ElementType::kI1));
}

bool ReducePrecisionShape(ShapeCheck& op) {
  return op.InRange(attr::kExponentBits, op.Int(attr::kExponentBits), 1, kMaxDimension) &&
         op.Sizes(attr::kMantissaBits, 1, 0) && UnaryFloatShape(op);
}

bool SelectShape(ShapeCheck& op) {
  if (!op.Takes(3)) return false;
  const Type& predicate = op.operand();
  Type result = op.operand(1);
  if (predicate.element != ElementType::kI1) {
    return op.Refuse({"has a predicate of ", predicate}, "make it i1, with a comparison");
  }
  const int first = predicate.rank() == 0 ? 1 : 0;
  return op.SameElement(result, op.operand(2)) && op.CommonShape(first, 3 - first, result.dims) &&
         op.Gives(result);
}

bool QuantizeShape(ShapeCheck& op) {
  return ConvertShape(op) && op.Is(op.operand(), Elements::kFloat) &&
         (!op.declared()[0].quantization.empty() ||
          op.Refuse({"gives ", op.declared()[0]}, "give it a quantized result type"));
}

bool DequantizeShape(ShapeCheck& op) {
  return ConvertShape(op) && op.Is(op.declared()[0], Elements::kFloat) &&
         (!op.operand().quantization.empty() ||
          op.Refuse({"takes ", op.operand()}, "give it a quantized operand"));
}

}  // namespace shardc
