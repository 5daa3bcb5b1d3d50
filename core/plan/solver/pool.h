// The assignments that the solver has met, and the times at which their resources ran short.
#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/plan/solver/energy.h"
#include "core/plan/solver/problem.h"

namespace shardc::solver {

struct Solution {
  // The share by which it passes the capacity that it passes most. Not above 0 if it keeps them.
  double Excess(absl::Span<const double> capacities) const;

  Assignment states;
  double cost = 0;
  std::vector<Peak> peaks;   // By resource.
  std::vector<double> held;  // By watch.
};

// One resource at one time. Of the thousands of times in a program only a few ever have the peak,
// so only those that have been seen to are given a price.
struct Watch {
  int resource = 0;
  int32_t time = 0;
  IdVector<LoadId, double> counts;  // How often each load is held then.
};

class Pool {
 public:
  Pool(const Problem& problem, Meter& meter) : problem_(problem), meter_(meter) {}

  // References stay valid.
  const std::deque<Solution>& solutions() const { return solutions_; }
  const std::vector<Watch>& watches() const { return watches_; }

  // Returns the one that it has already, if it does.
  const Solution& Add(Assignment states);
  // Watches the peaks of the solution that are past their capacities. Returns whether any is new.
  bool WatchPeaks(const Solution& solution, absl::Span<const double> capacities);

 private:
  const Problem& problem_;
  Meter& meter_;
  std::deque<Solution> solutions_;
  std::vector<Watch> watches_;
};

}  // namespace shardc::solver
