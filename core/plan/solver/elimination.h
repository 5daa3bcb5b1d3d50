// Exact minimisation over a few states of each variable, by variable elimination.
#pragma once

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/plan/solver/energy.h"

namespace shardc::solver {

// Distinct states that are not forbidden. The first is the present one.
using Shortlist = absl::InlinedVector<int32_t, 4>;

// The best assignment in which each variable has a state of its shortlist. Where the graph is too
// dense for that, some variables keep their present states. It is never worse than the present one.
absl::StatusOr<Assignment> BestOfShortlists(const Energy& energy,
                                            IdVector<VariableId, Shortlist> shortlists,
                                            Meter& meter);

}  // namespace shardc::solver
