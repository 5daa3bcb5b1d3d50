// The solver's problem for a folded program on one mesh, and the way back from its answers.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/cost/hardware/machine.h"
#include "core/plan/solver/problem.h"
#include "core/search/auto/candidates.h"
#include "core/search/auto/folded.h"

namespace shardc::autoshard {

// The problem's resources.
inline constexpr int kMemory = 0;
inline constexpr int kFlops = 1;

// Each class is the variable with its number, and its states are its candidates. Costs are in
// bytes, or in the units of TimePrices.
struct Model {
  // The capacities for so much memory.
  std::vector<double> Capacities(double memory_bytes) const { return {memory_bytes, most_flops}; }
  Chosen Read(const solver::Assignment& states) const;
  // Takes choices that are among the candidates.
  solver::Assignment Write(const Chosen& chosen) const;

  Candidates candidates;
  solver::Problem problem;
  std::vector<solver::EdgeId> edges_with_slack;  // See Link::has_slack.
  // Where bytes count, the allowance over the fewest flops that the candidates can do. Time has a
  // price for flops, and no bound on them.
  double most_flops = 0;
  double bytes_per_element = 0;  // What computing one costs, where bytes count.
};

// With a `machine`, costs are times. `mesh` is the one that has the axes of `breadth`.
absl::StatusOr<std::unique_ptr<Model>> BuildModel(const Folded& folded, Choices& choices, int mesh,
                                                  Candidates candidates, const Breadth& breadth,
                                                  const hardware::Machine* machine,
                                                  Context& context);

}  // namespace shardc::autoshard
