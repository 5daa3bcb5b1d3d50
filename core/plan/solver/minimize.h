// The least energy: messages give a bound and proposals, and elimination merges the proposals.
#pragma once

#include <cstdint>
#include <limits>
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

// How well the minimum must be known.
struct Precision {
  double tolerance = 0;
  int most_rounds = 24;                                     // Each has a few passes of messages.
  int64_t last_step = std::numeric_limits<int64_t>::max();  // No round but the first begins later.
  // What is far below this energy is good enough, even if it is not the least.
  double to_beat = -kForbidden;
};

// It also ends once the bound stops rising. The result is no worse than `start`, which has no
// forbidden state.
absl::StatusOr<Minimum> Minimize(const Energy& energy, Messages& messages,
                                 std::optional<Assignment> start, Precision precision,
                                 Meter& meter);

}  // namespace shardc::solver
