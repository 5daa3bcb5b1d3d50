// Rules of ops that combine or order the elements along a dimension.
#include <cstdint>
#include <optional>

#include "core/ir/attribute_keys.h"
#include "core/ops/rule_set.h"
#include "core/ops/rules/rules.h"
#include "core/ops/sorting.h"
#include "core/ops/window.h"

namespace shardc {
namespace {

FactorRule WindowRule(const OpView& op, const Type& one_per_window) {
  RuleBuilder rule(op);
  for (const Window& window : WindowsOf(op)) {
    rule.AddAligned(window.dim, {one_per_window.dims[window.dim],
                                 window.trivial() ? FactorKind::kParallel : FactorKind::kWindowed});
  }
  return rule.Build();
}

}  // namespace

// A reduction that no all-reduce can finish, such as an argmax, has a local form of its own.
std::optional<FactorRule> ReduceRule(const OpView& op) {
  const int count = op.result_count();
  const Type& input = op.operand_type(0);
  std::optional<Combiner> combiner = RegionCombiner(op.program(), op.region());
  if (input.element != op.result_type().element) combiner.reset();
  RuleBuilder rule(op);
  int64_t kept = 0;
  for (int64_t d = 0; d < input.rank(); ++d) {
    if (Lists(op.attributes().Ints(attr::kDimensions), d)) {
      rule.Add(Dims(count, d), {},
               {input.dims[d], combiner ? FactorKind::kReduced : FactorKind::kWindowed});
    } else {
      rule.Add(Dims(count, d), Dims(count, kept++), {input.dims[d]});
    }
  }
  if (combiner) rule.Reduce(*combiner, 0b10);
  if (combiner == Combiner::kSum) rule.Linear(0b11);
  return rule.Build();
}

std::optional<FactorRule> ReduceWindowRule(const OpView& op) {
  return WindowRule(op, op.result_type());
}

std::optional<FactorRule> SelectAndScatterRule(const OpView& op) {
  return WindowRule(op, op.operand_type(1));
}

std::optional<FactorRule> SortRule(const OpView& op) {
  const Type& type = op.operand_type(0);
  const int64_t sorted = SortedDim(op);
  RuleBuilder rule(op);
  for (int64_t d = 0; d < type.rank(); ++d) {
    Factor factor{type.dims[d]};
    if (d == sorted) {
      factor.kind = FactorKind::kWhole;
      // Shardy propagates along it only if another dimension could take the axes meanwhile.
      factor.blocked = type.ElementCount() == type.dims[d];
    }
    rule.AddAligned(d, factor);
  }
  return rule.Build();
}

std::optional<FactorRule> TopKRule(const OpView& op) {
  const Type& input = op.operand_type(0);
  const int64_t last = input.rank() - 1;
  const int64_t k = op.result_type().dims[last];
  RuleBuilder rule(op);
  rule.AddLeading(input.dims, last);
  if (k == input.dims[last]) return rule.AddAligned(last, {k, FactorKind::kWhole}).Build();
  rule.Add({last}, {}, {input.dims[last], FactorKind::kWindowed});
  return rule.Add({}, {last, last}, {k, FactorKind::kWhole}).Build();
}

}  // namespace shardc
