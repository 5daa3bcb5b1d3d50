#include "core/formats/hlo/idioms.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/compiled.h"
#include "core/ir/scalar.h"

namespace shardc::hlo {
namespace {

// Sums of a few such numbers cannot wrap in 32 bits.
constexpr int64_t kLargest = int64_t{1} << 24;
constexpr int kMostSteps = 32;

// Arguments are made in order, so their ids rise.
int64_t LaneOf(const Region& region, ValueId argument) {
  return absl::c_lower_bound(region.arguments, argument) - region.arguments.begin();
}

bool KeepsNumbers(const OpView& op) {
  if ((op.kind() != OpKind::kConvert && op.kind() != OpKind::kReshape) || op.result_count() != 1)
    return false;
  const ElementType from = op.operand_type(0).element;
  const ElementType to = op.result_type().element;
  return from == to || (IsInexact(from) && IsInexact(to));
}

// The value that this one is a copy of, seen through fusions and through loops that pass it on.
ValueId Source(const Program& program, ValueId value) {
  for (int step = 0; step < kMostSteps; ++step) {
    const Value& made = program.value(value);
    const Region& region = program.region(made.region);
    if (!made.op.valid() && !region.parent.valid()) break;
    const OpView op = program.op(made.op.valid() ? made.op : region.parent);
    if (!made.op.valid()) {
      const int64_t lane = LaneOf(region, value);
      const bool passed_on =
          op.kind() == OpKind::kWhile && op.region(1).results[lane] == op.region(1).arguments[lane];
      if (!passed_on && !IsFusion(op)) break;
      value = op.operand(lane);
    } else if (IsFusion(op)) {
      value = op.region().results[value.index() - op.result().index()];
    } else if (KeepsNumbers(op)) {
      value = op.operand(0);
    } else {
      break;
    }
  }
  return value;
}

std::optional<OpView> MakerOf(const Program& program, ValueId value, OpKind kind) {
  const OpId op = program.value(Source(program, value)).op;
  if (!op.valid() || program.op(op).kind() != kind) return std::nullopt;
  return program.op(op);
}

std::optional<int64_t> ConstantOf(const Program& program, ValueId value) {
  const std::optional<OpView> op = MakerOf(program, value, OpKind::kConstant);
  int64_t number = 0;
  if (!op.has_value() || BitWidth(op->result_type().element) < 32 ||
      IsInexact(op->result_type().element) ||
      !absl::SimpleAtoi(op->attributes().Text(attr::kValue), &number) || number < -kLargest ||
      number > kLargest) {
    return std::nullopt;
  }
  return number;
}

// A long sum is padded and taken in stages, and its terms may be gathered and laid out anew first.
ValueId TermsOf(const OpView& sum) {
  using enum OpKind;
  constexpr std::array kPassTerms = {kReduce,    kReduceWindow, kPad,
                                     kTranspose, kAllGather,    kOptimizationBarrier};
  const Program& program = sum.program();
  ValueId terms = sum.operand(0);
  for (int step = 0; step < kMostSteps; ++step) {
    const ValueId source = Source(program, terms);
    if (!program.value(source).op.valid()) break;
    const OpView op = program.op(program.value(source).op);
    const int lane = source.index() - op.result().index();
    if (!absl::c_linear_search(kPassTerms, op.kind()) || lane >= op.operand_count()) break;
    terms = op.operand(lane);
  }
  return terms;
}

}  // namespace

std::optional<int64_t> CountedTrips(const OpView& loop) {
  const Program& program = loop.program();
  const Region& test = loop.region(0);
  const Region& body = loop.region(1);
  const std::optional<OpView> compare = MakerOf(program, test.results[0], OpKind::kCompare);
  if (!compare.has_value() || compare->operand_count() != 2) return std::nullopt;
  const std::string_view direction = compare->attributes().Text(attr::kComparisonDirection);
  const int side = direction.starts_with('G') ? 1 : 0;  // Of the counter.
  const ValueId counter = Source(program, compare->operand(side));
  const int64_t lane = LaneOf(test, counter);
  if (lane == std::ssize(test.arguments) || test.arguments[lane] != counter) return std::nullopt;

  const std::optional<OpView> next = MakerOf(program, body.results[lane], OpKind::kAdd);
  if (!next.has_value() || next->operand_count() != 2 ||
      Source(program, next->operand(0)) != body.arguments[lane]) {
    return std::nullopt;
  }
  const std::optional<int64_t> step = ConstantOf(program, next->operand(1));
  const std::optional<int64_t> first = ConstantOf(program, loop.operand(lane));
  const std::optional<int64_t> limit = ConstantOf(program, compare->operand(1 - side));
  if (!step.has_value() || !first.has_value() || !limit.has_value() || *step < 1) {
    return std::nullopt;
  }
  const bool inclusive = direction == "LE" || direction == "GE";
  if (!inclusive && direction != "LT" && direction != "GT") return std::nullopt;
  return std::max<int64_t>(CeilDivide(*limit + (inclusive ? 1 : 0) - *first, *step), 0);
}

void RestoreProduct(OpId id, Program& program) {
  const OpView last = program.op(id);
  const OpKind kind = last.kind();
  if (kind != OpKind::kReduce && kind != OpKind::kMultiply && kind != OpKind::kReshape) return;
  if (!last.location().origin.valid() || last.result_count() == 0) return;
  // Without JAX's locations, XLA writes the name of the instruction that it was.
  const std::string_view scope = program.tables().origins()[last.location().origin].scope;
  const std::string_view name = scope.substr(scope.rfind('/') + 1);
  if (!name.starts_with("dot_general") && !name.starts_with("dot.")) return;
  const ValueId products = kind == OpKind::kReduce ? TermsOf(last) : last.result();
  const std::optional<OpView> terms = MakerOf(program, products, OpKind::kMultiply);
  if (!terms.has_value() || terms->operand_count() != 2) return;
  // The partitioner gives a product's name to the reshapes of its operands, and to the arithmetic
  // that finds a device's offset in them.
  if (kind == OpKind::kReshape && terms->location().origin.valid()) return;
  const Type& type = terms->result_type();
  if (kind != OpKind::kReduce && !IsInexact(type.element) && type.ElementCount() == 1) return;
  program.SetKind(terms->id(), OpKind::kDotGeneral);
}

}  // namespace shardc::hlo
