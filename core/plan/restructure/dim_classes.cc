#include "core/plan/restructure/dim_classes.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/ops/table.h"

namespace shardc::restructure {
namespace {

std::vector<char> TyingFactors(const OpView& op, const FactorRule& rule) {
  std::vector<char> ties;
  for (const Factor& factor : rule.factors)
    ties.push_back(static_cast<char>(
        factor.size > 1 && (factor.kind <= FactorKind::kReduced || Has(op, Trait::kReduction))));
  const auto exclude_others = [&](const TensorFactors& tensor, const Type& type) {
    for (int64_t d = 0; d < type.rank(); ++d) {
      for (const int32_t factor : tensor[d]) {
        if (tensor[d].size() > 1 || type.dims[d] != rule.factors[factor].size) ties[factor] = 0;
      }
    }
  };
  for (int i = 0; i < op.operand_count(); ++i) exclude_others(rule.operands[i], op.operand_type(i));
  for (int i = 0; i < op.result_count(); ++i) exclude_others(rule.results[i], op.result_type(i));
  return ties;
}

}  // namespace

DimClasses::DimClasses(const Program& program, absl::Span<const OpId> ops,
                       absl::FunctionRef<bool(const OpView&)> may_tie)
    : program_(program),
      rules_(program),
      may_tie_(program.op_ids().size()),
      chooses_in_any_order_(program.op_ids().size()),
      tying_factors_(rules_.signature_count()) {
  for (const ValueId value : program.value_ids()) {
    first_dims_.Add(parents_.size());
    for (int d = 0; d < program.type(value).rank(); ++d) parents_.Add(ClassId(parents_.size()));
  }
  for (const OpId id : ops) {
    const OpView op = program.op(id);
    if (rules_.rule(id) == nullptr || !may_tie(op)) continue;
    may_tie_[id] = 1;
    chooses_in_any_order_[id] =
        static_cast<char>(Has(op, Trait::kReduction) && IsCommutativeChoice(op));
    std::vector<char>& ties = tying_factors_[rules_.signature(id)];
    if (ties.empty()) ties = TyingFactors(op, *rules_.rule(id));
    JoinTied(op);
  }
}

const Factor* DimClasses::Tie(OpId op, const DimFactors& factors) const {
  if (factors.size() != 1 || tying_factors_[rules_.signature(op)][factors[0]] == 0) return nullptr;
  const Factor& factor = rule(op)->factors[factors[0]];
  return factor.kind <= FactorKind::kReduced || chooses_in_any_order_[op] != 0 ? &factor : nullptr;
}

const Factor* DimClasses::OperandTie(const OpView& op, int operand, int64_t dim) const {
  return rule(op.id()) == nullptr ? nullptr : Tie(op.id(), rule(op.id())->operands[operand][dim]);
}

const Factor* DimClasses::ResultTie(ValueId value, int64_t dim) const {
  const OpId op = program_.value(value).op;
  if (!op.valid() || rule(op) == nullptr) return nullptr;
  return Tie(op, rule(op)->results[value.index() - program_.op(op).result(0).index()][dim]);
}

void DimClasses::JoinTied(const OpView& op) {
  const FactorRule& of_op = *rule(op.id());
  std::vector<ClassId> firsts(of_op.factors.size());
  const auto join = [&](ValueId value, const TensorFactors& tensor) {
    for (int64_t d = 0; d < std::ssize(tensor); ++d) {
      if (Tie(op.id(), tensor[d]) == nullptr) continue;
      ClassId& first = firsts[tensor[d][0]];
      if (!first.valid()) first = Of(value, d);
      Join(first, Of(value, d));
    }
  };
  for (int i = 0; i < op.operand_count(); ++i) join(op.operand(i), of_op.operands[i]);
  for (int i = 0; i < op.result_count(); ++i) join(op.result(i), of_op.results[i]);
}

DimClasses::ClassId DimClasses::Of(ValueId value, int64_t dim) const {
  return RootOf(ClassId(first_dims_[value] + dim));
}

DimClasses::ClassId DimClasses::RootOf(ClassId id) const {
  while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
  return id;
}

void DimClasses::Join(ClassId a, ClassId b) {
  a = RootOf(a);
  b = RootOf(b);
  parents_[std::max(a, b)] = std::min(a, b);
}

}  // namespace shardc::restructure
