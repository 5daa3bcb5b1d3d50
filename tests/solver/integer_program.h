#pragma once

#include <string>

#include "absl/types/span.h"
#include "core/plan/solver/problem.h"

namespace shardc::solver {

// The same problem for an integer solver, in the LP file format. Each state is a binary variable,
// and each entry of an edge is a continuous one, which the states at its ends make 0 or 1.
std::string IntegerProgram(const Problem& problem, absl::Span<const double> capacities);

}  // namespace shardc::solver
