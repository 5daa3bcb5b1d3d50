#include "core/ops/rule_set.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "core/base/key_table.h"
#include "core/ir/op_classes.h"
#include "core/ir/scalar.h"
#include "core/ops/infinities.h"
#include "core/ops/rules/rules.h"
#include "core/ops/sizes/stand_ins.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

// Regions are alike only if they apply the same combiner.
int32_t RegionsKey(const OpView& op) {
  const std::optional<Combiner> combiner =
      op.regions().size() == 1 ? RegionCombiner(op.program(), op.region()) : std::nullopt;
  return combiner ? -1 - static_cast<int32_t>(*combiner) : op.id().index();
}

// Quantized values cannot be added up, and scales per axis would have to be split with the axis.
// A type without a zero has no partial sums either.
void RestrictByElementType(const OpView& op, std::optional<FactorRule>& rule) {
  const auto restrict = [&](ValueId value) {
    const std::string_view quantization = op.program().type(value).quantization;
    if (quantization.empty() && op.program().type(value).element != ElementType::kF8E8M0FNU) return;
    const bool per_axis = quantization.find('{') != std::string_view::npos;
    rule->linear.clear();
    for (Factor& factor : rule->factors) {
      if (per_axis || factor.kind != FactorKind::kParallel) factor.kind = FactorKind::kWhole;
    }
  };
  for (const ValueId value : op.operands()) restrict(value);
  for (const ValueId value : op.results()) restrict(value);
}

// The parts of a sum cannot be multiplied by an infinity one by one: inf * 2 + inf * -1 is NaN.
bool MultipliesAnInfinity(const OpView& op, const Infinities& infinities) {
  using enum OpKind;
  const OpKind kind = op.kind();
  return (kind == kMultiply || kind == kDotGeneral || kind == kRaggedDot || kind == kConvolution) &&
         (infinities.MayHold(op.operand(0)) || infinities.MayHold(op.operand(1)));
}

// Whether the op may give the parts of a sum other special values than it gives the sum. Beside
// products, -(1 - 1) is -0 where -1 + 1 is 0, and a sum may overflow before it is widened.
bool MayChangeSpecialValues(const OpView& op) {
  if (op.result_count() == 0 || !IsInexact(op.result_type().element)) return false;
  return Has(op, Trait::kContraction | Trait::kElementwise) && op.kind() != OpKind::kAdd &&
         op.kind() != OpKind::kSelect;
}

std::optional<FactorRule> PropagationRuleOf(const OpView& op) {
  if (op.attributes().Has(kWrittenRule)) return WrittenPropagationRule(op);
  if (op.attributes().Has(kStandIns)) {
    std::optional<FactorRule> rule = RuleByStandIns(op, PropagationRuleOf);
    return rule ? rule : RuleOf(op);
  }
  RuleFunction* own = Info(op).propagation_rule;
  return own == nullptr ? RuleOf(op) : own(op);
}

std::optional<FactorRule> RuleFor(const OpView& op, RuleSet::Purpose purpose) {
  std::optional<FactorRule> rule =
      purpose == RuleSet::Purpose::kPropagation ? PropagationRuleOf(op) : RuleOf(op);
  if (rule) RestrictByElementType(op, rule);
  if (rule && purpose == RuleSet::Purpose::kKeepingSpecialValues && MayChangeSpecialValues(op))
    rule->linear.clear();
  return rule;
}

}  // namespace

RuleSet::RuleSet(const Program& program, Purpose purpose) {
  std::optional<Infinities> infinities;
  if (purpose == Purpose::kPartitioning) infinities.emplace(program);
  const OpClasses classes(program);
  // Of the classes whose ops cannot differ in signature.
  IdVector<OpClassId, SignatureId> of_class(classes.size());
  KeyTable known;
  signatures_.resize(program.op_ids().size());
  for (const OpId id : program.op_ids()) {
    SignatureId& shared = of_class[classes.of(id)];
    const OpView op = program.op(id);
    const bool infinite = infinities && MultipliesAnInfinity(op, *infinities);
    if (shared.valid() && !infinite) {
      signatures_[id] = shared;
      continue;
    }
    // What a constant holds does not matter to any stage that asks for its signature.
    const bool constant = op.kind() == OpKind::kConstant;
    // The rule of a collective depends on where it stands.
    const bool placed = Has(op, Trait::kCommunicates);
    const auto [number, is_new] =
        known.Insert({constant ? -1 - program.type_id(op.result()).index() : classes.of(id).index(),
                      op.regions().empty() ? 0 : RegionsKey(op), placed ? op.parent().index() : 0,
                      infinite ? 1 : 0});
    signatures_[id] = SignatureId(number);
    if (op.regions().empty() && !placed && !infinite) shared = SignatureId(number);
    if (!is_new) continue;
    std::optional<FactorRule> rule = RuleFor(op, purpose);
    if (rule && infinite) rule->linear.clear();
    rules_.Add(std::move(rule));
  }
}

std::optional<Combiner> OpCombiner(const OpView& op) {
  if (op.result_count() != 1) return std::nullopt;
  // Complex numbers are ordered in a way that has no identity.
  const bool ordered = ClassOf(op.result_type().element) != ElementClass::kComplex;
  switch (op.kind()) {
    case OpKind::kAdd:
      return Combiner::kSum;
    case OpKind::kMultiply:
      return Combiner::kProduct;
    case OpKind::kMaximum:
      return ordered ? std::optional(Combiner::kMax) : std::nullopt;
    case OpKind::kMinimum:
      return ordered ? std::optional(Combiner::kMin) : std::nullopt;
    case OpKind::kAnd:
      return Combiner::kAnd;
    case OpKind::kOr:
      return Combiner::kOr;
    case OpKind::kXor:
      return Combiner::kXor;
    default:
      return std::nullopt;
  }
}

std::optional<Combiner> RegionCombiner(const Program& program, const Region& region) {
  if (region.arguments.size() != 2 || region.ops.size() != 1 || region.results.size() != 1) {
    return std::nullopt;
  }
  const OpView op = program.op(region.ops[0]);
  const bool applies = op.operand_count() == 2 && op.result_count() == 1 &&
                       op.result() == region.results[0] && op.result_type().rank() == 0 &&
                       absl::c_is_permutation(op.operands(), region.arguments);
  return applies ? OpCombiner(op) : std::nullopt;
}

}  // namespace shardc
