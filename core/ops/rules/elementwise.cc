// Rules of ops that treat each element by itself.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/ir/attribute_keys.h"
#include "core/ops/rules/rules.h"
#include "core/ops/user_collectives.h"

namespace shardc {
namespace {

RuleBuilder Pointwise(const OpView& op) {
  RuleBuilder rule(op);
  rule.AddLeading(op.result_type().dims, op.result_type().rank());
  return rule;
}

bool IsInexact(const Type& type) {
  const ElementClass element = ClassOf(type.element);
  return element == ElementClass::kFloat || element == ElementClass::kComplex;
}

}  // namespace

std::optional<FactorRule> ElementwiseRule(const OpView& op) { return Pointwise(op).Build(); }

std::optional<FactorRule> AdditiveRule(const OpView& op) {
  return Pointwise(op).Linear(kAllOperands).Build();
}

std::optional<FactorRule> MultiplyRule(const OpView& op) {
  return Pointwise(op).Linear(0b01).Linear(0b10).Build();
}

std::optional<FactorRule> SelectRule(const OpView& op) {
  return Pointwise(op).Linear(0b110).Build();
}

// Rounding partial sums would lose precision, and widening integers would lose their wrap-around.
std::optional<FactorRule> ConvertRule(const OpView& op) {
  const Type& from = op.operand_type(0);
  const Type& to = op.result_type();
  const bool widens = IsInexact(from) && ClassOf(from.element) == ClassOf(to.element) &&
                      BitWidth(to.element) > BitWidth(from.element) && BitWidth(to.element) >= 32;
  RuleBuilder rule = Pointwise(op);
  if (widens || from.element == to.element) rule.Linear(kAllOperands);
  return rule.Build();
}

// The narrower element type has one more dimension, which holds the parts of a wider element.
std::optional<FactorRule> BitcastConvertRule(const OpView& op) {
  const Type& from = op.operand_type(0);
  const Type& to = op.result_type();
  const int shared = std::min(from.rank(), to.rank());
  RuleBuilder rule(op);
  rule.AddLeading(from.dims, shared);
  if (from.rank() != to.rank()) {
    const Type& longer = from.rank() > to.rank() ? from : to;
    rule.AddAligned(shared, {longer.dims.back(), FactorKind::kWhole});
  }
  return rule.Build();
}

// Whether the devices of each group hold the same tile of a tensor that the planner has split.
// Outside a manual region, that is so only if they are one partition of several replicas.
static bool JoinsLikeTiles(const OpView& op) {
  const Program& program = op.program();
  for (OpId id = op.id(); id.valid(); id = program.region(program.op(id).parent()).parent) {
    if (program.op(id).kind() == OpKind::kManualComputation) return true;
  }
  return ListedIdsOf(op).ScopeIn(program.tables().grid()) == IdScope::kReplicas;
}

// These run over manual axes. The other axes may split any dimension that they leave alone.
std::optional<FactorRule> UserCollectiveRule(const OpView& op) {
  if (op.operand_count() != 1 || !JoinsLikeTiles(op)) return std::nullopt;
  const auto acts_on = [&](int64_t dim) {
    for (const IntsKey name : {attr::kAllGatherDim, attr::kScatterDimension, attr::kSplitDimension,
                               attr::kConcatDimension}) {
      if (op.attributes().Int(name, kAbsent) == dim) return true;
    }
    return false;
  };
  RuleBuilder rule(op);
  for (int64_t d = 0; d < op.result_type().rank(); ++d) {
    rule.AddAligned(
        d, {op.result_type().dims[d], acts_on(d) ? FactorKind::kWhole : FactorKind::kParallel});
  }
  return rule.Build();
}

// It moves whole rows, so the other axes may split each row.
std::optional<FactorRule> RaggedAllToAllRule(const OpView& op) {
  if (!JoinsLikeTiles(op)) return std::nullopt;
  RuleBuilder rule(op);
  for (int64_t d = 1; d < op.result_type().rank(); ++d) {
    rule.Add({d, d}, {d}, {op.result_type().dims[d]});
  }
  return rule.Build();
}

}  // namespace shardc
