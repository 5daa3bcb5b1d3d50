// Parts of the space of assignments, and how to divide one.
#pragma once

#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/plan/solver/energy.h"
#include "core/plan/solver/pool.h"

namespace shardc::solver {

// The states that a variable may not take.
struct Restriction {
  VariableId variable;
  std::vector<char> forbidden;
};

bool Allows(absl::Span<const Restriction> restrictions, const Assignment& states);

// The states that would pass a capacity at some watch, whatever the other variables do. None if
// nothing can keep the capacities.
std::vector<Restriction> HopelessStates(const Problem& problem, absl::Span<const Watch> watches,
                                        absl::Span<const double> capacities);

// Parts two assignments, at the variable whose rent differs most between them.
Restriction SplitBetween(const Problem& problem, const Assignment& first, const Assignment& second,
                         const IdVector<LoadId, double>& prices);

// Parts an assignment from others, at its dearest edge that has an end with a choice left.
std::optional<Restriction> SplitAtDearestEdge(const Energy& energy, const Assignment& states);

}  // namespace shardc::solver
