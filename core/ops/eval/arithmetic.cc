// Arithmetic, comparisons, conversions and bitwise ops on elements.
#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <string_view>

#include "core/ir/attribute_keys.h"
#include "core/ops/eval/element.h"
#include "core/ops/eval/evals.h"

namespace shardc {
namespace {

using enum ElementClass;

Scalar Natural(uint64_t value) { return Scalar::Integer(static_cast<int64_t>(value)); }

template <typename T>
Order OrderOf(T a, T b) {
  if (a == b) return Order::kEqual;
  if (a < b) return Order::kLess;
  return a > b ? Order::kGreater : Order::kUnordered;
}

// Integers that are in the total order of the floats: -NaN, -inf, ..., -0, +0, ..., +inf, +NaN.
int64_t TotalRank(Scalar value) {
  return value.integer() < 0 ? value.integer() ^ INT64_MAX : value.integer();
}

Order ExactOrder(Scalar a, Scalar b, ElementClass kind) {
  if (kind == kSigned) return OrderOf(a.integer(), b.integer());
  if (kind != kFloat && kind != kComplex) return OrderOf(a.natural(), b.natural());
  const Order order = OrderOf(a.real(), b.real());
  return order == Order::kEqual ? OrderOf(a.imag(), b.imag()) : order;
}

uint8_t AcceptedOrders(std::string_view direction) {
  const auto bit = [](Order order) { return static_cast<uint8_t>(order); };
  if (direction == "NE") return bit(Order::kLess) | bit(Order::kGreater) | bit(Order::kUnordered);
  return (direction.starts_with('L') ? bit(Order::kLess) : 0) |
         (direction.starts_with('G') ? bit(Order::kGreater) : 0) |
         (direction.ends_with('T') ? 0 : bit(Order::kEqual));
}

// A NaN wins.
Scalar Extreme(Scalar a, Scalar b, ElementClass kind, Order wanted) {
  Order order = ExactOrder(a, b, kind);
  if (order == Order::kUnordered) return std::isnan(a.real()) ? a : b;
  if (order == Order::kEqual && kind == kFloat) order = OrderOf(TotalRank(a), TotalRank(b));
  return order == wanted ? a : b;
}

// Saturates, and takes a NaN to 0.
Scalar Truncate(double value, ElementType to) {
  const bool is_signed = ClassOf(to) == kSigned;
  const double limit = std::ldexp(1.0, BitWidth(to) - (is_signed ? 1 : 0));
  if (std::isnan(value)) return {};
  if (value >= limit) return Highest(to);
  if (value <= (is_signed ? -limit : 0)) return Lowest(to);
  return is_signed ? Scalar::Integer(static_cast<int64_t>(value))
                   : Natural(static_cast<uint64_t>(value));
}

Scalar Product(Scalar a, Scalar b, ElementClass kind) {
  if (kind == kFloat) return Scalar::Real(a.real() * b.real());
  if (kind == kComplex) return Scalar::Complex(a.complex() * b.complex());
  return Natural(a.natural() * b.natural());
}

}  // namespace

Element::Element(ElementFunction* function, const Attributes& attributes, ElementType operand_type,
                 ElementType result_type)
    : function(function),
      from(operand_type),
      to(result_type),
      kind(ClassOf(from)),
      spare_bits(IsInexact(to) ? 0 : 64 - BitWidth(to)),
      signed_result(ClassOf(to) == kSigned),
      accepted_orders(AcceptedOrders(attributes.Text(attr::kComparisonDirection))),
      total_order(attributes.Text(attr::kCompareType) == "TOTALORDER"),
      exponent_bits(attributes.Int(attr::kExponentBits)),
      mantissa_bits(attributes.Int(attr::kMantissaBits)) {}

Order Compare(Scalar a, Scalar b, ElementType element, bool total_order) {
  const ElementClass kind = ClassOf(element);
  if (kind != kFloat && kind != kComplex) return ExactOrder(a, b, kind);
  a = Narrow(a, element);
  b = Narrow(b, element);
  return total_order && kind == kFloat ? OrderOf(TotalRank(a), TotalRank(b))
                                       : ExactOrder(a, b, kind);
}

Scalar Convert(Scalar value, ElementType from, ElementType to) {
  if (from == to) return value;
  if (!IsInexact(from)) {
    if (to == ElementType::kI1) return Scalar::Integer(value.integer() != 0 ? 1 : 0);
    if (!IsInexact(to)) return Narrow(value, to);
    return Narrow(Scalar::Real(ClassOf(from) == kSigned ? static_cast<double>(value.integer())
                                                        : static_cast<double>(value.natural())),
                  to);
  }
  if (to == ElementType::kI1) return Scalar::Integer(Narrow(value, from).complex() != 0.0 ? 1 : 0);
  if (!IsInexact(to)) return Truncate(Narrow(value, from).real(), to);
  if (ClassOf(to) == kFloat) value = Scalar::Real(value.real());
  const bool widens = BitWidth(PartType(to)) >= std::max(BitWidth(PartType(from)), 32);
  return widens ? value : Narrow(Narrow(value, from), to);
}

Scalar EvalAbs(const Element& op) {
  const Scalar x = op.operands[0];
  if (op.kind == kFloat) return Scalar::Real(std::abs(x.real()));
  if (op.kind == kComplex) return Scalar::Real(std::abs(x.complex()));
  return x.integer() < 0 ? Natural(0 - x.natural()) : x;
}

Scalar EvalAdd(const Element& op) {
  const auto& [a, b, unused] = op.operands;
  if (op.kind == kFloat) return Scalar::Real(a.real() + b.real());
  if (op.kind == kComplex) return Scalar::Complex(a.complex() + b.complex());
  return op.kind == kBool ? EvalOr(op) : Natural(a.natural() + b.natural());
}

Scalar EvalSubtract(const Element& op) {
  const auto& [a, b, unused] = op.operands;
  if (op.kind == kFloat) return Scalar::Real(a.real() - b.real());
  if (op.kind == kComplex) return Scalar::Complex(a.complex() - b.complex());
  return Natural(a.natural() - b.natural());
}

Scalar EvalMultiply(const Element& op) { return Product(op.operands[0], op.operands[1], op.kind); }
Scalar EvalSquare(const Element& op) { return Product(op.operands[0], op.operands[0], op.kind); }

// As in XLA, an integer divided by 0 is all ones, and its remainder is itself.
Scalar EvalDivide(const Element& op) {
  const auto& [a, b, unused] = op.operands;
  if (op.kind == kFloat) return Scalar::Real(a.real() / b.real());
  if (op.kind == kComplex) return Scalar::Complex(a.complex() / b.complex());
  if (b.integer() == 0) return Scalar::Integer(-1);
  if (op.kind != kSigned) return Natural(a.natural() / b.natural());
  return b.integer() == -1 ? Natural(0 - a.natural()) : Scalar::Integer(a.integer() / b.integer());
}

Scalar EvalRemainder(const Element& op) {
  const auto& [a, b, unused] = op.operands;
  if (IsInexact(op.from)) {
    return Scalar::Real(std::fmod(Narrow(a, op.from).real(), Narrow(b, op.from).real()));
  }
  if (b.integer() == 0) return a;
  if (op.kind != kSigned) return Natural(a.natural() % b.natural());
  return Scalar::Integer(b.integer() == -1 ? 0 : a.integer() % b.integer());
}

Scalar EvalPower(const Element& op) {
  const auto& [a, b, unused] = op.operands;
  if (op.kind == kFloat) return Scalar::Real(std::pow(a.real(), b.real()));
  if (op.kind == kComplex) {
    return b.complex() == 0.0 ? Scalar::Real(1)
                              : Scalar::Complex(std::pow(a.complex(), b.complex()));
  }
  if (op.kind == kSigned && b.integer() < 0 && a.integer() != 1 && a.integer() != -1) return {};
  uint64_t power = 1;
  for (uint64_t base = a.natural(), rest = b.natural(); rest != 0; rest >>= 1, base *= base) {
    if (rest % 2 == 1) power *= base;
  }
  return Natural(power);
}

Scalar EvalNegate(const Element& op) {
  const Scalar x = op.operands[0];
  if (op.kind == kFloat) return Scalar::Real(-x.real());
  return op.kind == kComplex ? Scalar::Complex(-x.complex()) : Natural(0 - x.natural());
}

Scalar EvalSign(const Element& op) {
  const Scalar x = Narrow(op.operands[0], op.from);
  if (!IsInexact(op.from)) return Scalar::Integer(std::clamp<int64_t>(x.integer(), -1, 1));
  if (x.complex() == 0.0 || std::isnan(x.real())) return x;
  if (op.kind == kFloat) return Scalar::Real(std::copysign(1.0, x.real()));
  return Scalar::Complex(x.complex() / std::abs(x.complex()));
}

Scalar EvalMulhi(const Element& op) {
  const auto wide = [&](Scalar x) {
    return op.kind == kSigned ? static_cast<__uint128_t>(__int128_t{x.integer()}) : x.natural();
  };
  return Natural(
      static_cast<uint64_t>(wide(op.operands[0]) * wide(op.operands[1]) >> BitWidth(op.from)));
}

Scalar EvalMaximum(const Element& op) {
  return Extreme(op.operands[0], op.operands[1], op.kind, Order::kGreater);
}

Scalar EvalMinimum(const Element& op) {
  return Extreme(op.operands[0], op.operands[1], op.kind, Order::kLess);
}

Scalar EvalClamp(const Element& op) {
  return Extreme(EvalMaximum(op), op.operands[2], op.kind, Order::kLess);
}

Scalar EvalCompare(const Element& op) {
  const Order order = Compare(op.operands[0], op.operands[1], op.from, op.total_order);
  return Scalar::Integer((static_cast<uint8_t>(order) & op.accepted_orders) != 0 ? 1 : 0);
}

Scalar EvalSelect(const Element& op) { return op.operands[op.operands[0].integer() != 0 ? 1 : 2]; }
Scalar EvalConvert(const Element& op) { return Convert(op.operands[0], op.from, op.to); }

// The mantissa is rounded first. Then what lies past the exponent's range becomes infinite or 0.
Scalar EvalReducePrecision(const Element& op) {
  const double x = Narrow(op.operands[0], op.from).real();
  if (!std::isfinite(x) || x == 0) return Scalar::Real(x);
  const int shift = static_cast<int>(std::min<int64_t>(op.mantissa_bits, 52)) - std::ilogb(x);
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(x, shift)), -shift);
  const int bias = (1 << (std::min<int64_t>(op.exponent_bits, 12) - 1)) - 1;
  if (std::ilogb(rounded) > bias) return Scalar::Real(std::copysign(INFINITY, x));
  if (std::ilogb(rounded) <= -bias) return Scalar::Real(std::copysign(0.0, x));
  return Narrow(Scalar::Real(rounded), op.to);
}

Scalar EvalNextAfter(const Element& op) {
  const Scalar x = Narrow(op.operands[0], op.from);
  const Scalar goal = Narrow(op.operands[1], op.from);
  if (std::isnan(x.real())) return x;
  if (std::isnan(goal.real()) || x.real() == goal.real()) return goal;
  if (x.real() == 0) return Scalar::Real(std::copysign(FromBits(1, op.to).real(), goal.real()));
  const bool outward = (goal.real() > x.real()) == (x.real() > 0);
  return FromBits(outward ? ToBits(x, op.to) + 1 : ToBits(x, op.to) - 1, op.to);
}

Scalar EvalAnd(const Element& op) {
  return Natural(op.operands[0].natural() & op.operands[1].natural());
}
Scalar EvalOr(const Element& op) {
  return Natural(op.operands[0].natural() | op.operands[1].natural());
}
Scalar EvalXor(const Element& op) {
  return Natural(op.operands[0].natural() ^ op.operands[1].natural());
}
Scalar EvalNot(const Element& op) { return Natural(~op.operands[0].natural()); }

Scalar EvalPopcnt(const Element& op) {
  return Scalar::Integer(std::popcount(ToBits(op.operands[0], op.from)));
}

Scalar EvalCountLeadingZeros(const Element& op) {
  return Scalar::Integer(std::countl_zero(ToBits(op.operands[0], op.from)) - op.spare_bits);
}

// A shift by the width or more, or by a negative amount, shifts everything out.
Scalar EvalShiftLeft(const Element& op) {
  const uint64_t amount = op.operands[1].natural();
  return amount >= 64 ? Scalar() : Natural(op.operands[0].natural() << amount);
}

Scalar EvalShiftRightArithmetic(const Element& op) {
  const auto high = static_cast<int64_t>(op.operands[0].natural() << op.spare_bits);
  return Scalar::Integer(high >> op.spare_bits >> std::min<uint64_t>(op.operands[1].natural(), 63));
}

Scalar EvalShiftRightLogical(const Element& op) {
  const uint64_t amount = op.operands[1].natural();
  const uint64_t bits = op.operands[0].natural() << op.spare_bits >> op.spare_bits;
  return amount >= 64 ? Scalar() : Natural(bits >> amount);
}

}  // namespace shardc
