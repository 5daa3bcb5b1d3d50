// What the function of an elementwise op sees.
#pragma once

#include <array>
#include <cstdint>

#include "core/ir/attributes.h"
#include "core/ir/scalar.h"
#include "core/ir/type.h"

namespace shardc {

struct Element;
// Gives one element of the result. It need not wrap an integer: Element::Apply() does.
using ElementFunction = Scalar(const Element& op);

// How two values compare, as one bit.
enum class Order : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

// One op, set up once and then applied to many elements.
struct Element {
  // `operand_type` is that of the last operand.
  Element(ElementFunction* function, const Attributes& attributes, ElementType operand_type,
          ElementType result_type);

  Scalar Apply() const {
    const Scalar value = function(*this);
    if (spare_bits == 0) return value;
    const uint64_t high = value.natural() << spare_bits;
    return Scalar::Integer(signed_result ? static_cast<int64_t>(high) >> spare_bits
                                         : static_cast<int64_t>(high >> spare_bits));
  }

  std::array<Scalar, 3> operands;

  ElementFunction* function;
  ElementType from;
  ElementType to;
  ElementClass kind;  // Of `from`.
  int spare_bits;     // Those of 64 that an integer result lacks.
  bool signed_result;
  // Of a comparison.
  uint8_t accepted_orders;
  bool total_order;
  // Of a reduce_precision.
  int64_t exponent_bits;
  int64_t mantissa_bits;
};

// As `stablehlo.compare` and `stablehlo.convert` do them.
Order Compare(Scalar a, Scalar b, ElementType element, bool total_order);
Scalar Convert(Scalar value, ElementType from, ElementType to);

}  // namespace shardc
