// The ops of arith, math and tosa that treat each element by itself.
#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/formats/shard/written_op.h"
#include "core/ir/literal.h"
#include "core/ir/scalar.h"

namespace shardc::shard {
namespace {

using enum OpKind;

// Ops that are one of ours, under each name that they have.
struct Same {
  OpKind kind;
  int arity;
  std::array<std::string_view, 4> names;
};
constexpr auto kSame = std::to_array<Same>({
    {kAbs, 1, {"math.absf", "math.absi", "tosa.abs"}},
    {kAcos, 1, {"math.acos"}},
    {kAcosh, 1, {"math.acosh"}},
    {kAdd, 2, {"arith.addf", "arith.addi", "tosa.add"}},
    {kAnd, 2, {"arith.andi", "tosa.bitwise_and", "tosa.logical_and"}},
    {kAsin, 1, {"math.asin"}},
    {kAsinh, 1, {"math.asinh"}},
    {kAtan, 1, {"math.atan"}},
    {kAtan2, 2, {"math.atan2"}},
    {kAtanh, 1, {"math.atanh"}},
    {kCbrt, 1, {"math.cbrt"}},
    {kCeil, 1, {"math.ceil", "tosa.ceil"}},
    {kCosh, 1, {"math.cosh"}},
    {kCosine, 1, {"math.cos", "tosa.cos"}},
    {kCountLeadingZeros, 1, {"math.ctlz", "tosa.clz"}},
    {kDivide, 2, {"arith.divf", "arith.divsi", "tosa.int_div", "tosa.intdiv"}},
    {kErf, 1, {"math.erf", "tosa.erf"}},
    {kErfc, 1, {"math.erfc"}},
    {kExp2, 1, {"math.exp2"}},
    {kExponential, 1, {"math.exp", "tosa.exp"}},
    {kExponentialMinusOne, 1, {"math.expm1"}},
    {kFloor, 1, {"math.floor", "tosa.floor"}},
    {kLog, 1, {"math.log", "tosa.log"}},
    {kLog2, 1, {"math.log2"}},
    {kLogistic, 1, {"tosa.sigmoid"}},
    {kLogPlusOne, 1, {"math.log1p"}},
    {kMaximum, 2, {"arith.maximumf", "arith.maxf", "arith.maxsi", "tosa.maximum"}},
    {kMinimum, 2, {"arith.minimumf", "arith.minf", "arith.minsi", "tosa.minimum"}},
    {kMultiply, 2, {"arith.mulf", "arith.muli"}},
    {kNegate, 1, {"arith.negf"}},
    {kNot, 1, {"tosa.bitwise_not", "tosa.logical_not"}},
    {kOr, 2, {"arith.ori", "tosa.bitwise_or", "tosa.logical_or"}},
    {kPopcnt, 1, {"math.ctpop"}},
    {kPower, 2, {"math.powf", "tosa.pow"}},
    {kRemainder, 2, {"arith.remf", "arith.remsi"}},
    {kRoundNearestAfz, 1, {"math.round"}},
    {kRoundNearestEven, 1, {"math.roundeven"}},
    {kRsqrt, 1, {"math.rsqrt", "tosa.rsqrt"}},
    {kSelect, 3, {"arith.select", "tosa.select"}},
    {kShiftLeft, 2, {"arith.shli", "tosa.logical_left_shift"}},
    {kShiftRightArithmetic, 2, {"arith.shrsi", "tosa.arithmetic_right_shift"}},
    {kShiftRightLogical, 2, {"arith.shrui", "tosa.logical_right_shift"}},
    {kSine, 1, {"math.sin", "tosa.sin"}},
    {kSinh, 1, {"math.sinh"}},
    {kSqrt, 1, {"math.sqrt"}},
    {kSubtract, 2, {"arith.subf", "arith.subi", "tosa.sub"}},
    {kTan, 1, {"math.tan", "tosa.tan"}},
    {kTanh, 1, {"math.tanh", "tosa.tanh"}},
    {kXor, 2, {"arith.xori", "tosa.bitwise_xor", "tosa.logical_xor"}},
});

const Same* FindSame(std::string_view name) {
  const auto* row = std::ranges::find_if(
      kSame, [&](const Same& same) { return std::ranges::count(same.names, name) > 0; });
  return row == kSame.end() ? nullptr : row;
}

ValueId Apply(Builder& b, OpKind kind, ValueSpan operands) {
  return b.Add(kind, operands, b.type(operands.back()));
}

// A tensor like `like` that holds this number.
ValueId Filled(Builder& b, int64_t number, ValueId like) {
  const Type scalar = b.type(like).WithDims({});
  const Scalar value = IsInexact(scalar.element) ? Scalar::Real(static_cast<double>(number))
                                                 : Scalar::Integer(number);
  return Stretch(b, b.Constant(scalar, ScalarLiteral(value, scalar.element)), like);
}

// Tosa stretches dimensions of size 1 to the result's.
void StretchOperands(WrittenOp& op) {
  if (!op.name.starts_with("tosa.")) return;
  const Type& result = op.result();
  const auto* full = std::ranges::find(op.operands, result.dims,
                                       [&](ValueId value) { return op.b.type(value).dims; });
  const ValueId like = full == op.operands.end() ? ValueId() : *full;
  for (ValueId& operand : op.operands) {
    const Type& type = op.b.type(operand);
    if (like.valid()) {
      operand = Stretch(op.b, operand, like);
    } else if (type.IsStatic() && result.IsStatic()) {
      operand = op.b.Broadcast(operand, result.dims, DimRange(0, type.rank()));
    }
  }
}

ValueList ReadSame(WrittenOp& op) {
  const Same& same = *FindSame(op.name);
  if (!op.Takes(same.arity)) return {};
  if (op.Text("round") == "true" || op.Text("nan_mode").find("IGNORE") != std::string_view::npos) {
    op.Decline("rounds, or ignores NaN", "use its plain form");
  }
  StretchOperands(op);
  // One-bit integers wrap around, where the sum of two booleans is their `or`.
  const bool wraps =
      (same.kind == kAdd || same.kind == kSubtract) && op.result().element == ElementType::kI1;
  return {op.b.Add(wraps ? kXor : same.kind, op.operands, op.result())};
}

ValueId Bitcast(Builder& b, ValueId value, ElementType element) {
  if (b.type(value).element == element) return value;
  return b.Add(kBitcastConvert, {value}, b.type(value).WithElement(element));
}

// These dialects' integers have no sign: each op says how it reads them.
ValueId AsUnsigned(Builder& b, ValueId value) {
  const ElementType element = b.type(value).element;
  if (ClassOf(element) != ElementClass::kSigned) return value;
  return Bitcast(b, value, ElementNamed(absl::StrCat("ui", BitWidth(element))).value_or(element));
}

template <OpKind Kind>
ValueList ReadUnsigned(WrittenOp& op) {
  if (!op.Takes(2)) return {};
  const ValueId result =
      Apply(op.b, Kind, {AsUnsigned(op.b, op.operands[0]), AsUnsigned(op.b, op.operands[1])});
  return {Bitcast(op.b, result, op.result().element)};
}

// If one operand is NaN, these give the other.
template <OpKind Kind>
ValueList ReadIgnoringNan(WrittenOp& op) {
  if (!op.Takes(2)) return {};
  ValueId result = Apply(op.b, Kind, op.operands);
  for (const int i : {0, 1}) {
    const ValueId is_nan = op.b.Compare("NE", op.operands[i], op.operands[i]);
    result = Apply(op.b, kSelect, {is_nan, op.operands[1 - i], result});
  }
  return {result};
}

// The predicate is the op's first field, such as `slt`.
std::string Predicate(const WrittenOp& op) {
  return op.fields.empty() ? "" : absl::AsciiStrToUpper(op.fields[0].first);
}

ValueList ReadCompareIntegers(WrittenOp& op) {
  if (!op.Takes(2)) return {};
  const std::string predicate = Predicate(op);
  const std::string_view direction =
      std::string_view(predicate).substr(predicate.size() == 3 ? 1 : 0);
  if (predicate.starts_with('U')) {
    for (ValueId& operand : op.operands) operand = AsUnsigned(op.b, operand);
  }
  return {op.b.Compare(direction, op.operands[0], op.operands[1])};
}

// An unordered predicate also holds if an operand is NaN, and an ordered one never does.
ValueList ReadCompareFloats(WrittenOp& op) {
  if (!op.Takes(2)) return {};
  const std::string predicate = Predicate(op);
  const auto compare = [&](std::string_view direction, int lhs, int rhs) {
    return op.b.Compare(direction, op.operands[lhs], op.operands[rhs]);
  };
  const std::string_view direction = std::string_view(predicate).substr(predicate.empty() ? 0 : 1);
  const bool ordered = predicate.starts_with('O');
  if (predicate == "UNE" || (ordered && predicate != "ONE" && predicate != "ORD"))
    return {compare(direction, 0, 1)};
  if (predicate == "ONE") return {Apply(op.b, kOr, {compare("LT", 0, 1), compare("GT", 0, 1)})};
  const ValueId has_nan = Apply(op.b, kOr, {compare("NE", 0, 0), compare("NE", 1, 1)});
  if (predicate == "ORD") return {Apply(op.b, kNot, {has_nan})};
  return {predicate == "UNO" ? has_nan : Apply(op.b, kOr, {has_nan, compare(direction, 0, 1)})};
}

ValueList ReadTosaCompare(WrittenOp& op) {
  if (!op.Takes(2)) return {};
  StretchOperands(op);
  const std::string_view direction =
      op.name == "tosa.equal" ? "EQ" : (op.name == "tosa.greater" ? "GT" : "GE");
  return {op.b.Compare(direction, op.operands[0], op.operands[1])};
}

ValueList ReadConvert(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return {op.b.Add(kConvert, op.operands, op.result())};
}

// As a signed number, a set i1 is -1.
ValueList ReadFromSigned(WrittenOp& op) {
  ValueList result = ReadConvert(op);
  if (!op.ok() || op.type(0).element != ElementType::kI1) return result;
  return {Apply(op.b, kNegate, result)};
}

ValueList ReadFromUnsigned(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return {op.b.Add(kConvert, {AsUnsigned(op.b, op.operands[0])}, op.result())};
}

ValueList ReadToUnsigned(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return {op.b.Add(kConvert, {op.b.Convert(op.operands[0], ElementType::kU64)}, op.result())};
}

ValueList ReadTruncate(WrittenOp& op) {
  if (op.Takes(1) && op.result().element == ElementType::kI1) {
    op.operands[0] = Apply(op.b, kAnd, {op.operands[0], Filled(op.b, 1, op.operands[0])});
  }
  return ReadConvert(op);
}

ValueList ReadBitcast(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return {op.b.Add(kBitcastConvert, op.operands, op.result())};
}

ValueList ReadTosaCast(WrittenOp& op) {
  if (op.Takes(1) && IsInexact(op.type(0).element) &&
      ClassOf(op.result().element) == ElementClass::kSigned) {
    op.operands[0] = Apply(op.b, kRoundNearestEven, op.operands);
  }
  return ReadConvert(op);
}

ValueList ReadFusedMultiplyAdd(WrittenOp& op) {
  if (!op.Takes(3)) return {};
  return {Apply(op.b, kAdd,
                {Apply(op.b, kMultiply, {op.operands[0], op.operands[1]}), op.operands[2]})};
}

ValueList ReadReciprocal(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return {op.b.Add(kDivide, {Filled(op.b, 1, op.operands[0]), op.operands[0]}, op.result())};
}

// Drops the operands past `count`: shifts and zero points, which only quantized integers use.
bool DropQuantization(WrittenOp& op, int count) {
  const bool plain =
      IsInexact(op.result().element) ||
      (std::ranges::all_of(ValueSpan(op.operands).subspan(count),
                           [&](ValueId value) { return IsZero(op.b.program(), value); }) &&
       !op.Has("quantization_info") && (!op.Has("shift") || op.Int("shift") == 0));
  op.operands.resize(count);
  return plain || op.Decline("has a shift or a zero point", "use the constant 0");
}

ValueList ReadTosaMultiply(WrittenOp& op) {
  if (!op.Takes(2, 3) || !DropQuantization(op, 2)) return {};
  for (ValueId& operand : op.operands) operand = op.b.Convert(operand, op.result().element);
  StretchOperands(op);
  return {op.b.Add(kMultiply, op.operands, op.result())};
}

ValueList ReadTosaNegate(WrittenOp& op) {
  if (!op.Takes(1, 3) || !DropQuantization(op, 1)) return {};
  return {op.b.Add(kNegate, op.operands, op.result())};
}

// Older versions give the bounds twice, as f32 and as i64.
ValueList ReadTosaClamp(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  const ElementType element = op.result().element;
  const auto bound = [&](std::string_view side) {
    const bool old = !op.Has(absl::StrCat(side, "_val"));
    const Type written = {.element = old && IsInexact(element) ? ElementType::kF32 : element};
    const std::string_view text =
        op.Text(absl::StrCat(side, old ? (IsInexact(element) ? "_fp" : "_int") : "_val"));
    const std::string_view number = absl::StripAsciiWhitespace(text.substr(0, text.find(':')));
    return op.b.Convert(op.b.Constant(written, number), element);
  };
  return {op.b.Add(kClamp, {bound("min"), op.operands[0], bound("max")}, op.result())};
}

constexpr auto kOthers = std::to_array<NamedTranslator>({
    {"arith.bitcast", ReadBitcast},
    {"arith.cmpf", ReadCompareFloats},
    {"arith.cmpi", ReadCompareIntegers},
    {"arith.divui", ReadUnsigned<kDivide>},
    {"arith.extf", ReadConvert},
    {"arith.extsi", ReadFromSigned},
    {"arith.extui", ReadFromUnsigned},
    {"arith.fptosi", ReadConvert},
    {"arith.fptoui", ReadToUnsigned},
    {"arith.index_cast", ReadFromSigned},
    {"arith.index_castui", ReadFromUnsigned},
    {"arith.maxnumf", ReadIgnoringNan<kMaximum>},
    {"arith.maxui", ReadUnsigned<kMaximum>},
    {"arith.minnumf", ReadIgnoringNan<kMinimum>},
    {"arith.minui", ReadUnsigned<kMinimum>},
    {"arith.remui", ReadUnsigned<kRemainder>},
    {"arith.sitofp", ReadFromSigned},
    {"arith.truncf", ReadConvert},
    {"arith.trunci", ReadTruncate},
    {"arith.uitofp", ReadFromUnsigned},
    {"math.fma", ReadFusedMultiplyAdd},
    {"tensor.cast", ReadConvert},
    {"tosa.cast", ReadTosaCast},
    {"tosa.clamp", ReadTosaClamp},
    {"tosa.equal", ReadTosaCompare},
    {"tosa.greater", ReadTosaCompare},
    {"tosa.greater_equal", ReadTosaCompare},
    {"tosa.identity", ReadConvert},
    {"tosa.mul", ReadTosaMultiply},
    {"tosa.negate", ReadTosaNegate},
    {"tosa.reciprocal", ReadReciprocal},
});

}  // namespace

Translator FindPointwiseOp(std::string_view name) {
  if (!name.empty() && FindSame(name) != nullptr) return ReadSame;
  return FindIn(kOthers, name);
}

}  // namespace shardc::shard
