// Takes from one solution the parts that improve another, as far as the capacities allow.
#pragma once

#include "absl/types/span.h"
#include "core/plan/solver/energy.h"
#include "core/plan/solver/pool.h"

namespace shardc::solver {

// Where two solutions differ, they do so in connected parts that share no edge. The costs and
// loads of those parts add up, so choosing among them is a knapsack problem, which this solves
// greedily. The result keeps every watch, if `base` does. `prices` are by watch.
Assignment Crossover(const Energy& energy, const Pool& pool, const Solution& base,
                     const Solution& other, absl::Span<const double> capacities,
                     absl::Span<const double> prices, Meter& meter);

}  // namespace shardc::solver
