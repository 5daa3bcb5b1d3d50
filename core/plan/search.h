// Improves a plan by moves, for as long as they help and its budget of steps lasts.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/plan/costs.h"
#include "core/plan/graph_facts.h"

namespace shardc {

// Starts from the baseline, and never raises the cost. The result exceeds the baseline's flops,
// elements and peak memory by at most the allowances. With a `memory_price`, each byte of each tile
// costs that much.
//
// If `start` is not null, the search goes on from those choices.
absl::Status Search(Costs& costs, const GraphFacts& facts, double memory_price,
                    const Assignment* start, Context& context);

// The budget of Explore(). Only a small program has one.
int64_t ExploringSteps(const LayoutGraph& graph);

// Looks past the local optimum `start` for a plan with fewer bytes. `costs` is of the baseline, and
// the same allowances hold.
absl::Status Explore(Costs& costs, const GraphFacts& facts, const Assignment& start,
                     Context& context);

}  // namespace shardc
