#include "core/formats/export/shard_pointwise.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ir/scalar.h"
#include "core/ops/table.h"

namespace shardc::shard {
namespace {

using enum OpKind;

// An empty name for unsigned integers means the one for signed integers.
struct Spelling {
  OpKind kind;
  std::string_view floats;
  std::string_view signed_integers = "";
  std::string_view unsigned_integers = "";
};
constexpr auto kSpellings = std::to_array<Spelling>({
    {kAbs, "math.absf", "math.absi"},
    {kAcos, "math.acos"},
    {kAcosh, "math.acosh"},
    {kAdd, "arith.addf", "arith.addi"},
    {kAnd, "", "arith.andi"},
    {kAsin, "math.asin"},
    {kAsinh, "math.asinh"},
    {kAtan, "math.atan"},
    {kAtan2, "math.atan2"},
    {kAtanh, "math.atanh"},
    {kCbrt, "math.cbrt"},
    {kCeil, "math.ceil"},
    {kCosh, "math.cosh"},
    {kCosine, "math.cos"},
    {kCountLeadingZeros, "", "math.ctlz"},
    {kDivide, "arith.divf", "arith.divsi", "arith.divui"},
    {kErf, "math.erf"},
    {kErfc, "math.erfc"},
    {kExp2, "math.exp2"},
    {kExponential, "math.exp"},
    {kExponentialMinusOne, "math.expm1"},
    {kFloor, "math.floor"},
    {kFma, "math.fma"},
    {kLog, "math.log"},
    {kLog2, "math.log2"},
    {kLogPlusOne, "math.log1p"},
    {kMaximum, "arith.maximumf", "arith.maxsi", "arith.maxui"},
    {kMinimum, "arith.minimumf", "arith.minsi", "arith.minui"},
    {kMultiply, "arith.mulf", "arith.muli"},
    {kNegate, "arith.negf"},
    {kOr, "", "arith.ori"},
    {kPopcnt, "", "math.ctpop"},
    {kPower, "math.powf", "math.ipowi"},
    {kRemainder, "arith.remf", "arith.remsi", "arith.remui"},
    {kRoundNearestAfz, "math.round"},
    {kRoundNearestEven, "math.roundeven"},
    {kRsqrt, "math.rsqrt"},
    {kShiftLeft, "", "arith.shli"},
    {kShiftRightArithmetic, "", "arith.shrsi"},
    {kShiftRightLogical, "", "arith.shrui"},
    {kSine, "math.sin"},
    {kSinh, "math.sinh"},
    {kSqrt, "math.sqrt"},
    {kSubtract, "arith.subf", "arith.subi"},
    {kTan, "math.tan"},
    {kTanh, "math.tanh"},
    {kXor, "", "arith.xori"},
});

bool IsSigned(ElementType element) { return ClassOf(element) == ElementClass::kSigned; }

// Empty if there is none.
std::string_view NameOf(OpKind kind, ElementType element) {
  if (kind == kAdd && element == ElementType::kI1) kind = kOr;
  const auto* row = std::ranges::find(kSpellings, kind, &Spelling::kind);
  if (row == kSpellings.end()) return "";
  if (IsInexact(element)) return row->floats;
  return IsSigned(element) || row->unsigned_integers.empty() ? row->signed_integers
                                                             : row->unsigned_integers;
}

Named Cast(Writer& w, std::string_view op, const Named& x, ElementType element) {
  Named same = {x.name, x.type.WithElement(element), x.scalar};
  if (same.TypeText() == x.TypeText()) return same;
  return w.Add(absl::StrCat("arith.", op, " ", x.WithType(), " to"), same.type, x.scalar);
}

Named Compare(Writer& w, std::string_view direction, const Named& lhs, const Named& rhs) {
  const bool floats = IsInexact(lhs.type.element);
  const bool equality = direction == "EQ" || direction == "NE";
  std::string_view prefix = IsSigned(lhs.type.element) ? "s" : "u";
  if (equality) prefix = "";
  if (floats) prefix = direction == "NE" ? "u" : "o";
  Named result = w.NewName(lhs.type.WithElement(ElementType::kI1), lhs.scalar);
  w.Line(absl::StrCat(result.name, floats ? " = arith.cmpf " : " = arith.cmpi ", prefix,
                      absl::AsciiStrToLower(direction), ", ", lhs.name, ", ", rhs.WithType()));
  return result;
}

Named Select(Writer& w, const NamedList& x) {
  if (x[0].scalar) return w.Apply("arith.select", x);
  return w.Add(absl::StrCat("arith.select ", x[0].name, ", ", x[1].name, ", ", x[2].name, " : ",
                            x[0].TypeText(), ","),
               x[1].type);
}

Named Clamp(Writer& w, const NamedList& x) {
  const auto bound = [&](const Named& limit) {
    return limit.scalar && !x[1].scalar ? w.Fill(limit, x[1]) : limit;
  };
  return Arithmetic(w, kMinimum, {Arithmetic(w, kMaximum, {x[1], bound(x[0])}), bound(x[2])});
}

Named Logistic(Writer& w, const Named& x) {
  const Named one = w.Filled(x, IdentityLiteral(Combiner::kProduct, x.type.element));
  return w.Apply(
      "arith.divf",
      {one, w.Apply("arith.addf", {one, w.Apply("math.exp", {w.Apply("arith.negf", {x})})})});
}

}  // namespace

Named Arithmetic(Writer& w, OpKind kind, const NamedList& operands) {
  return w.Apply(NameOf(kind, operands[0].type.element), operands);
}

Named Convert(Writer& w, const Named& x, ElementType element) {
  const ElementType from = x.type.element;
  if (from == element) return x;
  if (element == ElementType::kI1) return Compare(w, "NE", x, w.Filled(x, ZeroLiteral(from)));
  const bool has_index = from == ElementType::kIndex || element == ElementType::kIndex;
  if (IsInexact(from) != IsInexact(element)) {
    if (has_index) return Convert(w, Convert(w, x, ElementType::kI64), element);
    if (IsInexact(from)) return Cast(w, IsSigned(element) ? "fptosi" : "fptoui", x, element);
    return Cast(w, IsSigned(from) ? "sitofp" : "uitofp", x, element);
  }
  if (has_index) return Cast(w, IsSigned(from) ? "index_cast" : "index_castui", x, element);
  if (BitWidth(from) > BitWidth(element))
    return Cast(w, IsInexact(from) ? "truncf" : "trunci", x, element);
  if (!IsInexact(from)) return Cast(w, IsSigned(from) ? "extsi" : "extui", x, element);
  if (BitWidth(from) == BitWidth(element))
    return Convert(w, Convert(w, x, ElementType::kF32), element);
  return Cast(w, "extf", x, element);
}

std::optional<Named> WritePointwise(Writer& w, const OpView& op, NamedList x) {
  const Type& result = op.result_type();
  const bool same_bits = op.kind() == kBitcastConvert && result.rank() == x[0].type.rank();
  if (!Has(op, Trait::kElementwise) && !same_bits) return std::nullopt;
  for (Named& operand : x) {
    operand = w.AsScalar(operand);
    // The IR lets a static size meet a dynamic one.
    if (!operand.scalar && operand.type.dims != result.dims) {
      operand = w.Add(absl::StrCat("tensor.cast ", operand.WithType(), " to"),
                      operand.type.WithDims(result.dims));
    }
  }
  if (!NameOf(op.kind(), x[0].type.element).empty()) return Arithmetic(w, op.kind(), x);
  switch (op.kind()) {
    case kBitcastConvert:
      if (x[0].type.element == ElementType::kIndex || result.element == ElementType::kIndex)
        return Convert(w, x[0], result.element);
      return Cast(w, "bitcast", x[0], result.element);
    case kClamp:
      return Clamp(w, x);
    case kCompare:
      if (op.attributes().Text(attr::kCompareType) == "TOTALORDER") return std::nullopt;
      return Compare(w, op.attributes().Text(attr::kComparisonDirection), x[0], x[1]);
    case kConvert:
      return Convert(w, x[0], result.element);
    case kLogistic:
      return Logistic(w, x[0]);
    case kNegate:
      return w.Apply("arith.subi", {w.Filled(x[0], "0"), x[0]});
    case kNot:
      return w.Apply("arith.xori",
                     {x[0], w.Filled(x[0], IdentityLiteral(Combiner::kAnd, result.element))});
    case kSelect:
      return Select(w, x);
    case kSquare:
      return Arithmetic(w, kMultiply, {x[0], x[0]});
    default:
      return std::nullopt;
  }
}

}  // namespace shardc::shard
