#include "core/ops/eval/ranges.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/eval/element.h"
#include "core/ops/eval/fold.h"
#include "core/ops/rule_set.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using enum OpKind;

constexpr Wide kHuge = Wide{1} << 125;
constexpr Range kAnything = {-kHuge, kHuge};
// An elementwise op is tried on every combination of its operands, if they are no more than this.
constexpr Wide kMostCombinations = 8;

// A set of Order bits.
using Orders = uint8_t;
constexpr auto kLess = static_cast<Orders>(Order::kLess);
constexpr auto kEqual = static_cast<Orders>(Order::kEqual);
constexpr auto kGreater = static_cast<Orders>(Order::kGreater);

bool HasElements(const Type& type) { return type.IsStatic() && type.ElementCount() > 0; }

Range Smaller(Range a, Range b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }
Range Larger(Range a, Range b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }

// For a function that is monotonic in each operand.
template <typename Function>
Range AtCorners(Range a, Range b, Function f) {
  const auto [low, high] =
      std::minmax({f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)});
  return {low, high};
}

// The orders in which a comparison that gave `answer` may have found its operands, as seen from
// operand `side`.
Orders OrdersGiving(const OpView& compare, bool answer, int side) {
  const Orders accepted = ElementOf(compare).accepted_orders;
  const Orders orders = (answer ? accepted : ~accepted) & (kLess | kEqual | kGreater);
  if (side == 0) return orders;
  return (orders & kEqual) | ((orders & kLess) != 0 ? kGreater : 0) |
         ((orders & kGreater) != 0 ? kLess : 0);
}

// The part of `x` that stands in one of these orders to something in `other`.
Range Ordered(Range x, Orders orders, Range other) {
  const Wide strict = (orders & kEqual) == 0 ? 1 : 0;
  if ((orders & kLess) == 0) x.low = std::max(x.low, other.low + strict);
  if ((orders & kGreater) == 0) x.high = std::min(x.high, other.high - strict);
  if (strict == 1 && other.single()) {
    if (x.low == other.low) ++x.low;
    if (x.high == other.low) --x.high;
  }
  return x;
}

std::optional<Range> ByTrying(const OpView& op, RangeOf range_of) {
  std::array<Range, 3> x{};
  Wide combinations = 1;
  for (int i = 0; i < op.operand_count(); ++i) {
    x[i] = range_of(op.operand(i));
    combinations *= std::min(x[i].high - x[i].low, kMostCombinations) + 1;
  }
  if (combinations > kMostCombinations) return std::nullopt;
  const auto scalar = [](Wide value) { return Scalar::Integer(static_cast<int64_t>(value)); };
  Element element = ElementOf(op);
  Range result = {kHuge, -kHuge};
  for (Wide a = x[0].low; a <= x[0].high; ++a) {
    for (Wide b = x[1].low; b <= x[1].high; ++b) {
      for (Wide c = x[2].low; c <= x[2].high; ++c) {
        element.operands = {scalar(a), scalar(b), scalar(c)};
        result = Hull(result, Range::Only(element.Apply(), element.to));
      }
    }
  }
  return result;
}

// A select's operand where it is chosen. In `n > 30 ? 30 : n`, the last is then at most 30.
Range WhereChosen(const OpView& select, bool answer, RangeOf range_of) {
  const Program& program = select.program();
  const ValueId chosen = select.operand(answer ? 1 : 2);
  Range range = range_of(chosen);
  const OpId test = program.value(CopySource(program, select.operand(0))).op;
  if (!test.valid() || program.op(test).kind() != kCompare) return range;
  const OpView compare = program.op(test);
  for (const int side : {0, 1}) {
    if (CopySource(program, compare.operand(side)) != CopySource(program, chosen)) continue;
    range =
        Ordered(range, OrdersGiving(compare, answer, side), range_of(compare.operand(1 - side)));
  }
  return range;
}

Range Selected(const OpView& op, RangeOf range_of) {
  const Range predicate = range_of(op.operand(0));
  if (predicate.single()) return range_of(op.operand(predicate == kTrue ? 1 : 2));
  const Range yes = WhereChosen(op, true, range_of);
  const Range no = WhereChosen(op, false, range_of);
  if (yes.empty() || no.empty()) return range_of(op.operand(yes.empty() ? 2 : 1));
  return Hull(yes, no);
}

// Before it wraps around.
Range OfElementwise(const OpView& op, RangeOf range_of) {
  const Range a = range_of(op.operand(0));
  const Range b = range_of(op.operand(std::min(1, op.operand_count() - 1)));
  switch (op.kind()) {
    case kConvert:
      if (op.result_type().element != ElementType::kI1) return a;
      return a.Holds(kFalse) ? kAnything : kTrue;
    case kAdd:
      return a + b;
    case kSubtract:
      return a - b;
    case kNegate:
      return Range::Only(0) - a;
    case kMultiply:
      return a * b;
    case kAbs:
      return {std::max({a.low, -a.high, Wide{0}}), std::max(-a.low, a.high)};
    case kSign:
      return {std::clamp<Wide>(a.low, -1, 1), std::clamp<Wide>(a.high, -1, 1)};
    case kDivide:
      return b.low > 0 ? AtCorners(a, b, [](Wide x, Wide y) { return x / y; }) : kAnything;
    case kRemainder:
      return b.low > 0 ? Meet(Hull(a, kFalse), {1 - b.high, b.high - 1}) : kAnything;
    case kMinimum:
      return Smaller(a, b);
    case kMaximum:
      return Larger(a, b);
    case kClamp:
      return Smaller(Larger(a, b), range_of(op.operand(2)));
    case kAnd:
      if (a.low < 0 && b.low < 0) return kAnything;
      return {0, std::min(a.low < 0 ? kHuge : a.high, b.low < 0 ? kHuge : b.high)};
    case kShiftLeft:
    case kShiftRightArithmetic:
    case kShiftRightLogical: {
      const ElementType element = op.result_type().element;
      const Range top_bit_clear = {0, (Wide{1} << (BitWidth(element) - 1)) - 1};
      const bool plain = op.kind() == kShiftRightLogical ? a.low >= 0 : top_bit_clear.Holds(a);
      if (!plain || !Range{0, BitWidth(element) - 1}.Holds(b)) return kAnything;
      const bool left = op.kind() == kShiftLeft;
      return AtCorners(a, b, [&](Wide x, Wide y) { return left ? x << y : x >> y; });
    }
    case kCompare:
      return Compared(op, a, b);
    case kSelect:
      return Selected(op, range_of);
    default:
      return kAnything;
  }
}

// On booleans, `or` is the maximum and `and` is the minimum.
std::optional<Combiner> ReducerOf(const OpView& op) {
  const ElementType element = op.result_type().element;
  if (op.operand_type(0).element != element) return std::nullopt;
  const std::optional<Combiner> combiner = RegionCombiner(op.program(), op.region());
  if (element != ElementType::kI1) return combiner;
  if (combiner == Combiner::kOr || combiner == Combiner::kSum) return Combiner::kMax;
  return combiner == Combiner::kAnd ? Combiner::kMin : combiner;
}

Range Reduced(const OpView& op, RangeOf range_of) {
  const std::optional<Combiner> combiner = ReducerOf(op);
  if (!combiner) return kAnything;
  const Range x = range_of(op.operand(0));
  const Range initial = range_of(op.operand(1));
  const bool filled = HasElements(op.operand_type(0)) && op.result_type().IsStatic();
  if (combiner == Combiner::kMax || combiner == Combiner::kMin) {
    const Range both = combiner == Combiner::kMax ? Larger(x, initial) : Smaller(x, initial);
    return filled ? both : Hull(both, initial);
  }
  if (combiner != Combiner::kSum || !filled || initial != Range::Only(0)) return kAnything;
  return x * Range::Only(op.operand_type(0).ElementCount() / op.result_type().ElementCount());
}

Range OfConstant(const OpView& op) {
  const Type& type = op.result_type();
  const std::string_view text = op.attributes().Text(attr::kValue);
  const std::optional<std::string> splat = SplatLiteral(text, type);
  if (!splat) return kAnything;
  const auto elements = DecodeLiteral(*splat, type.WithDims({}));
  return elements.ok() ? Range::Only(elements->front(), type.element) : kAnything;
}

Range OfOther(const OpView& op, int index, RangeOf range_of) {
  const auto hull_of_first = [&](int count) {
    Range range = range_of(op.operand(0));
    for (int i = 1; i < count; ++i) range = Hull(range, range_of(op.operand(i)));
    return range;
  };
  switch (op.kind()) {
    case kConstant:
      return OfConstant(op);
    case kIota: {
      const int64_t size = op.result_type().dims[op.attributes().Int(attr::kIotaDimension)];
      return size > 0 ? Range{0, size - 1} : kAnything;
    }
    case kGetDimensionSize: {
      const int64_t size = op.operand_type(0).dims[op.attributes().Int(attr::kDimension)];
      return size == kDynamic ? kAnything : Range::Only(size);
    }
    case kShardingConstraint:
    case kReshard:
    case kPropagationBarrier:
    case kOptimizationBarrier:
    case kSort:
      return range_of(op.operand(index));
    case kBroadcastInDim:
    case kDynamicBroadcastInDim:
    case kDynamicReshape:
    case kDynamicSlice:
    case kRealDynamicSlice:
    case kReshape:
    case kReverse:
    case kSlice:
    case kTranspose:
      return hull_of_first(1);
    case kGather:
      return HasElements(op.operand_type(0)) ? hull_of_first(1) : kAnything;
    case kDynamicUpdateSlice:
    case kPad:
      return hull_of_first(2);
    case kConcatenate:
      return hull_of_first(op.operand_count());
    case kReduce:
      return Reduced(op, range_of);
    default:
      return kAnything;
  }
}

bool TakesIntegers(const OpView& op) {
  return absl::c_all_of(op.operands(),
                        [&](ValueId value) { return HoldsIntegers(op.program().type(value)); });
}

// Each operand that has few values loses those at its ends that cannot give the result.
void NarrowByTrying(const OpView& op, Range result, RangeOf range_of,
                    absl::FunctionRef<void(ValueId, Range)> narrow) {
  for (const ValueId operand : op.operands()) {
    const Range range = range_of(operand);
    if (range.high - range.low != 1) continue;
    for (const Wide end : {range.low, range.high}) {
      const auto supposed = [&](ValueId v) {
        return v == operand ? Range::Only(end) : range_of(v);
      };
      const std::optional<Range> gives = ByTrying(op, supposed);
      if (gives && Meet(*gives, result).empty()) {
        narrow(operand, Range::Only(range.low + range.high - end));
      }
    }
  }
}

}  // namespace

Range Range::Of(ElementType element) {
  if (ClassOf(element) > ElementClass::kUnsigned) return kAnything;
  const Wide count = Wide{1} << BitWidth(element);
  if (ClassOf(element) == ElementClass::kSigned) return {-count / 2, count / 2 - 1};
  return {0, count - 1};
}

Range Range::Only(Scalar value, ElementType element) {
  return Only(ClassOf(element) == ElementClass::kSigned ? Wide{value.integer()}
                                                        : Wide{value.natural()});
}

Range operator*(Range a, Range b) {
  return AtCorners(a, b, [](Wide x, Wide y) {
    if (x == 0 || y == 0) return Wide{0};
    const bool fits = (x < 0 ? -x : x) <= kHuge / (y < 0 ? -y : y);
    if (fits) return x * y;
    return (x < 0) == (y < 0) ? kHuge : -kHuge;
  });
}

Range ResultRange(const OpView& op, int index, RangeOf range_of) {
  const Range whole = Range::Of(op.result_type(index).element);
  Range range = kAnything;
  if (Info(op).eval_element == nullptr) {
    range = OfOther(op, index, range_of);
  } else if (TakesIntegers(op)) {
    const std::optional<Range> tried = ByTrying(op, range_of);
    range = tried ? *tried : OfElementwise(op, range_of);
  }
  return whole.Holds(range) ? range : whole;
}

Range Compared(const OpView& op, Range left, Range right) {
  const Orders possible = (left.low < right.high ? kLess : 0) |
                          (Meet(left, right).empty() ? 0 : kEqual) |
                          (left.high > right.low ? kGreater : 0);
  const Orders accepted = ElementOf(op).accepted_orders;
  return {(possible & ~accepted) == 0 ? 1 : 0, (possible & accepted) == 0 ? 0 : 1};
}

void NarrowOperands(const OpView& op, Range result, RangeOf range_of,
                    absl::FunctionRef<void(ValueId, Range)> narrow) {
  if (op.operand_count() == 0 || !TakesIntegers(op) || !HasElements(op.result_type())) return;
  if (Info(op).eval_element != nullptr) NarrowByTrying(op, result, range_of, narrow);
  const ValueId x = op.operand(0);
  const ValueId y = op.operand(std::min(1, op.operand_count() - 1));
  const auto never_wraps = [&] {
    return Range::Of(op.result_type().element).Holds(OfElementwise(op, range_of));
  };
  switch (op.kind()) {
    case kCompare:
      if (!result.single()) return;
      narrow(x, Ordered(range_of(x), OrdersGiving(op, result == kTrue, 0), range_of(y)));
      return narrow(y, Ordered(range_of(y), OrdersGiving(op, result == kTrue, 1), range_of(x)));
    case kAdd:
      if (!never_wraps()) return;
      narrow(x, result - range_of(y));
      return narrow(y, result - range_of(x));
    case kSubtract:
      if (!never_wraps()) return;
      narrow(x, result + range_of(y));
      return narrow(y, range_of(x) - result);
    case kConvert:
      if (op.result_type().element != ElementType::kI1 && never_wraps()) narrow(x, result);
      return;
    case kBroadcastInDim:
    case kReshape:
    case kShardingConstraint:
    case kReshard:
      return narrow(x, result);
    case kReduce: {
      const std::optional<Combiner> combiner = ReducerOf(op);
      if (!HasElements(op.operand_type(0))) return;
      if (combiner == Combiner::kMax) narrow(x, {-kHuge, result.high});
      if (combiner == Combiner::kMin) narrow(x, {result.low, kHuge});
      const bool only_x = op.operand_type(0).ElementCount() == 1 && combiner &&
                          range_of(y) == Range::Only(Identity(*combiner, op.result_type().element),
                                                     op.result_type().element);
      if (only_x) narrow(x, result);
      return;
    }
    default:
      return;
  }
}

}  // namespace shardc
