// The best plan of a small graph, found by trying every layout of every op.
//
// It shares nothing with the planner's search, its choices or its sum of costs. It only asks the
// resharder what one reshard costs, which tests/reshard holds to the optimum.
#pragma once

#include <cstdint>
#include <optional>

#include "tests/random/einsum_graph.h"

namespace shardc::brute_force {

// Of one device.
struct PlanCosts {
  int64_t bytes = 0;
  int64_t flops = 0;
  int64_t elements = 0;
};

// The fewest bytes of any plan that is within all three of `most`, if there is such a plan.
//
// An op may put each mesh axis on any of its indices, in either order, or leave the axis idle, or
// carry a partial sum over it. The copies of a value are made by the cheapest tree of reshards,
// which may pass through layouts that no op wants. Memory is not limited.
std::optional<int64_t> FewestBytes(const EinsumGraph& graph, const PlanCosts& most);

}  // namespace shardc::brute_force
