#include "core/ops/infinities.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"

namespace shardc {
namespace {

constexpr uint8_t kNegative = 1;
constexpr uint8_t kPositive = 2;
constexpr uint8_t kEither = kNegative | kPositive;

// Each pass takes an infinity once more around the loops. The limit keeps the time linear.
constexpr int kMostPasses = 4;
constexpr size_t kLongestLiteral = 4096;

uint8_t Negated(uint8_t signs) { return (signs & kNegative) << 1 | (signs & kPositive) >> 1; }
uint8_t OfMaximum(uint8_t a, uint8_t b) { return (a & b) | ((a | b) & kPositive); }
uint8_t OfMinimum(uint8_t a, uint8_t b) { return (a & b) | ((a | b) & kNegative); }

uint8_t OfConstant(const OpView& op) {
  const std::string_view text = op.attributes().Text(attr::kValue);
  // Infinities are written in hexadecimal, so most literals need no decoding.
  if (text.size() > kLongestLiteral || text.find('x') == std::string_view::npos) return 0;
  uint8_t signs = 0;
  for (const Scalar x : DecodeLiteral(text, op.result_type()).value_or(std::vector<Scalar>())) {
    if (std::isinf(x.real())) signs |= x.real() < 0 ? kNegative : kPositive;
    if (std::isinf(x.imag())) signs |= kEither;
  }
  return signs;
}

// Whether some window of a reduce_window may hold no element of the operand.
bool MayHaveEmptyWindow(const OpView& op) {
  const int64_t rank = op.operand_type(0).rank();
  const Attributes& attributes = op.attributes();
  const Dims sizes = attributes.IntsOr(attr::kWindowDimensions, rank, 1);
  const Dims padding = attributes.IntsOr(attr::kPadding, 2 * rank, 0);
  const Dims holes = attributes.IntsOr(attr::kBaseDilations, rank, 1);
  const Dims gaps = attributes.IntsOr(attr::kWindowDilations, rank, 1);
  for (int64_t d = 0; d < rank; ++d) {
    const int64_t widest = std::max(padding[2 * d], padding[2 * d + 1]);
    if (holes[d] > 1 || widest >= sizes[d] || (widest > 0 && gaps[d] > 1)) return true;
  }
  return false;
}

}  // namespace

Infinities::Infinities(const Program& program)
    : program_(program), signs_(program.value_ids().size()) {
  for (int pass = 0; pass < kMostPasses; ++pass) {
    Visit(program.main());
    if (!std::exchange(carries_grew_, false)) break;
  }
}

void Infinities::Visit(const Region& region) {
  using enum OpKind;
  for (const OpId id : region.ops) {
    const OpView op = program_.op(id);
    const OpKind kind = op.kind();
    if (kind == kWhile || kind == kCase || kind == kManualComputation) {
      VisitControl(op);
    } else if (kind == kOptimizationBarrier || kind == kSort) {
      for (int i = 0; i < op.result_count(); ++i) Pass(op.operand(i), op.result(i));
    } else if (const Signs signs = OfResults(op); signs != 0) {
      for (const ValueId result : op.results()) {
        if (IsInexact(program_.type(result).element)) signs_[result] = signs;
      }
    }
  }
}

void Infinities::VisitControl(const OpView& op) {
  const bool loop = op.kind() == OpKind::kWhile;
  for (const RegionId id : op.regions()) {
    const Region& region = program_.region(id);
    for (int i = 0; i < std::ssize(region.arguments); ++i) {
      Pass(op.operand(i), region.arguments[i]);
    }
    Visit(region);
    if (loop && id == op.regions()[0]) continue;
    for (int i = 0; i < op.result_count(); ++i) Pass(region.results[i], op.result(i));
  }
  for (int i = 0; loop && i < op.result_count(); ++i) {
    Pass(op.operand(i), op.result(i));
    Pass(op.result(i), op.region(0).arguments[i]);
    carries_grew_ |= Pass(op.result(i), op.region(1).arguments[i]);
  }
}

Infinities::Signs Infinities::OfResults(const OpView& op) const {
  using enum OpKind;
  const Signs any = OfAny(op.operands());
  if (any == 0)
    return op.kind() == kConstant && IsInexact(op.result_type().element) ? OfConstant(op) : 0;
  const auto of = [&](int operand) { return signs_[op.operand(operand)]; };
  switch (op.kind()) {
    // An exponential is how a program turns its -inf back into 0.
    case kExp2:
    case kExponential:
    case kExponentialMinusOne:
    case kAtan:
    case kAtan2:
    case kErf:
    case kErfc:
    case kLogistic:
    case kRsqrt:
    case kSign:
    case kTanh:
      return 0;
    case kMaximum:
      return OfMaximum(of(0), of(1));
    case kMinimum:
      return OfMinimum(of(0), of(1));
    case kClamp:
      return OfMinimum(OfMaximum(of(0), of(1)), of(2));
    case kNegate:
      return Negated(any);
    case kSubtract:
      return of(0) | Negated(of(1));
    case kAbs:
    case kSquare:
      return kPositive;
    case kDivide:
      return of(0) == 0 ? 0 : kEither;
    case kFma:
    case kMultiply:
    case kPower:
    case kDotGeneral:
    case kRaggedDot:
    case kConvolution:
      return kEither;
    case kReduce:
    case kReduceWindow:
      return OfReduction(op);
    case kSelectAndScatter:
      return of(1) | of(2);
    default:
      return any;
  }
}

// An infinite initial value is an identity, and shows only where there is nothing to reduce.
Infinities::Signs Infinities::OfReduction(const OpView& op) const {
  const bool shows = op.operand_type(0).ElementCount() == 0 ||
                     (op.kind() == OpKind::kReduceWindow && MayHaveEmptyWindow(op));
  return OfAny(shows ? op.operands() : op.operands().first(op.result_count()));
}

Infinities::Signs Infinities::OfAny(ValueSpan values) const {
  Signs signs = 0;
  for (const ValueId value : values) signs |= signs_[value];
  return signs;
}

bool Infinities::Pass(ValueId from, ValueId to) {
  const Signs before = signs_[to];
  signs_[to] |= signs_[from];
  return signs_[to] != before;
}

}  // namespace shardc
