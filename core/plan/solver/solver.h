// The cheapest assignment within capacities, and a bound on how much cheaper any can be.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/plan/solver/problem.h"

namespace shardc::solver {

struct Answer {
  Assignment states;
  double cost = 0;
  std::vector<double> peaks;  // By resource.
  // If not, none was found that does, and this one passes the capacities about the least.
  bool fits = false;
  // Only with `fits`: no assignment within the capacities costs less.
  double lower_bound = 0;
};

struct Effort {
  // It starts no new work after so many steps, each of about a nanosecond.
  int64_t steps = 0;
  // It ends once the bound is within this share of the cost.
  double gap = 0.002;
};

// Resources get prices, and message passing minimises cost and rent together. The next prices are
// those that the assignments so far would find hardest to meet (column generation). At any prices,
// the least cost and rent, less the rent of the capacities, is a lower bound. Where the best prices
// still leave a gap, it branches on a variable. The same calls always give the same answers.
class Solver {
 public:
  // Both must outlive it.
  Solver(const Problem& problem, Context& context);
  ~Solver();

  // Takes a positive capacity for each resource, which may be infinite. It remembers what it finds,
  // so a second call with other capacities is quicker.
  absl::StatusOr<Answer> Solve(absl::Span<const double> capacities, const Effort& effort);
  // Tells it of an assignment, than which no later answer is worse.
  void Suggest(Assignment states);

  // Of all calls.
  int64_t steps() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace shardc::solver
