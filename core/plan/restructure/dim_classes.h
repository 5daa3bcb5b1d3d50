// Dimensions of values that ops treat alike, position for position.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/ir/program.h"
#include "core/ops/rule_set.h"

namespace shardc::restructure {

// An op *ties* the dimensions that are one parallel or reduced factor of its rule, and nothing
// else. A reduction also ties those that it reduces, if it is known to be commutative. The op then
// gives the same results if all of them are reordered in the same way. A class is a set of
// dimensions that are joined by ties.
class DimClasses {
 public:
  using ClassId = Id<struct DimClass>;

  // Only those of `ops` for which `may_tie` holds tie anything.
  DimClasses(const Program& program, absl::Span<const OpId> ops,
             absl::FunctionRef<bool(const OpView&)> may_tie);

  // Null unless the op may tie.
  const FactorRule* rule(OpId op) const { return may_tie_[op] != 0 ? rules_.rule(op) : nullptr; }
  // The factor by which an op ties a dimension of its operand, or of a value that it defines. Null
  // if it does not.
  const Factor* OperandTie(const OpView& op, int operand, int64_t dim) const;
  const Factor* ResultTie(ValueId value, int64_t dim) const;

  ClassId Of(ValueId value, int64_t dim) const;
  void Join(ClassId a, ClassId b);
  // Above every id.
  int32_t size() const { return parents_.size(); }

 private:
  const Factor* Tie(OpId op, const DimFactors& factors) const;
  void JoinTied(const OpView& op);
  ClassId RootOf(ClassId id) const;

  const Program& program_;
  const RuleSet rules_;
  IdVector<OpId, char> may_tie_;
  IdVector<OpId, char> chooses_in_any_order_;  // Of reductions such as an argmax.
  IdVector<SignatureId, std::vector<char>> tying_factors_;
  IdVector<ValueId, int32_t> first_dims_;
  mutable IdVector<ClassId, ClassId> parents_;  // A union-find.
};

}  // namespace shardc::restructure
