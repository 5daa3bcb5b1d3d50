// The least energy: messages give a bound and proposals, and elimination merges the proposals.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/plan/solver/energy.h"
#include "core/plan/solver/messages.h"

namespace shardc::solver {

struct Minimum {
  Assignment states;
  double energy = 0;
  double bound = 0;  // No assignment has less.
};

// It ends once the bound is within `tolerance` of the energy, or stops rising. The result is no
// worse than `start`, which has no forbidden state.
absl::StatusOr<Minimum> Minimize(const Energy& energy, Messages& messages,
                                 std::optional<Assignment> start, double tolerance, Meter& meter);

}  // namespace shardc::solver
