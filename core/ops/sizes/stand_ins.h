// Factor rules for ops with dynamic sizes.
//
// A type says only that a size is dynamic, and a rule needs to know which sizes are equal, and
// which are products of others. So each symbol gets a prime that divides no other size of the op,
// to stand in for it. With b=3 and s=5, a reshape from (b, s, 8) to (b*s, 8) is one from 3x5x8 to
// 15x8. The op takes the rule of its static form at those sizes, in which factors that hold such a
// prime are dynamic.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/ir/program.h"
#include "core/ops/table.h"

namespace shardc {

// An attribute: the product of the primes; the stand-in for each dynamic dimension of the operands
// and then of the results; and those for the elements of the size operands.
inline constexpr IntsKey kStandIns("shardc.stand_ins");

// Gives that attribute to the ops that need it, in a program that RefineSizes() has left valid.
absl::Status AddStandIns(Program& program, Context& context);

// Takes an op that has the attribute. `rule_of` gives the rule of its static form.
std::optional<FactorRule> RuleByStandIns(const OpView& op, RuleFunction* rule_of);

}  // namespace shardc
