#pragma once

#include <optional>

#include "core/base/id.h"
#include "core/ir/program.h"
#include "core/ops/rule.h"

namespace shardc {

// Ops have one signature if they have the same kind, types and attributes, and their regions
// compute the same combiner. Ops with other regions each have a signature of their own.
using SignatureId = Id<struct Signature>;

// The factor rule of every op of a valid program, computed once per signature.
class RuleSet {
 public:
  enum class Purpose : uint8_t {
    kPartitioning,
    // The same, but a pending sum of floats passes only through ops that move, select or add.
    kKeepingSpecialValues,
    kPropagation,
  };
  explicit RuleSet(const Program& program, Purpose purpose = Purpose::kPartitioning);

  SignatureId signature(OpId op) const { return signatures_[op]; }
  int32_t signature_count() const { return rules_.size(); }
  // Null if the op has no rule.
  const FactorRule* rule(OpId op) const {
    const std::optional<FactorRule>& found = rules_[signature(op)];
    return found.has_value() ? &*found : nullptr;
  }

 private:
  IdVector<OpId, SignatureId> signatures_;
  IdVector<SignatureId, std::optional<FactorRule>> rules_;
};

// The combiner that this binary op is, if it is one.
std::optional<Combiner> OpCombiner(const OpView& op);
// The combiner that a region of two scalar arguments applies to them, if that is all it does.
std::optional<Combiner> RegionCombiner(const Program& program, const Region& region);
// Whether a reduction is known to pick the same element in any order, as an argmax does.
bool IsCommutativeChoice(const OpView& op);

}  // namespace shardc
