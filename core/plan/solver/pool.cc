#include "core/plan/solver/pool.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

namespace shardc::solver {
namespace {

constexpr size_t kMostWatches = 64;
// Sums in another order may differ by this share.
constexpr double kRounding = 1e-12;

double Held(const Watch& watch, const IdVector<LoadId, double>& loads) {
  return std::inner_product(loads.begin(), loads.end(), watch.counts.begin(), 0.0);
}

}  // namespace

double Solution::Excess(absl::Span<const double> capacities) const {
  double excess = -1;
  for (size_t i = 0; i < peaks.size(); ++i)
    excess = std::max(excess, peaks[i].amount / capacities[i] - 1 - kRounding);
  return excess;
}

const Solution& Pool::Add(Assignment states) {
  const double cost = problem_.Cost(states);
  meter_.Charge(int64_t{5} * problem_.edges.size() + std::ssize(solutions_));
  for (const Solution& known : solutions_) {
    if (known.cost == cost && absl::c_equal(known.states, states)) return known;
  }
  Solution& added = solutions_.emplace_back(Solution{.states = std::move(states), .cost = cost});
  const IdVector<LoadId, double> loads = problem_.Loads(added.states);
  for (const Resource& resource : problem_.resources) {
    added.peaks.push_back(PeakOf(resource, loads));
    meter_.Charge(3 * std::ssize(resource.holdings) + resource.times);
  }
  for (const Watch& watch : watches_) added.held.push_back(Held(watch, loads));
  meter_.Charge(loads.size() * (5 + std::ssize(watches_)));
  return added;
}

bool Pool::WatchPeaks(const Solution& solution, absl::Span<const double> capacities) {
  const size_t before = watches_.size();
  for (int resource = 0; resource < std::ssize(capacities); ++resource) {
    const auto [amount, time] = solution.peaks[resource];
    const auto is_it = [&](const Watch& w) { return w.resource == resource && w.time == time; };
    if (amount <= capacities[resource] * (1 + kRounding) || absl::c_any_of(watches_, is_it) ||
        watches_.size() == kMostWatches) {
      continue;
    }
    Watch& watch = watches_.emplace_back(resource, time);
    watch.counts.resize(problem_.loads.size());
    for (const Resource::Holding& holding : problem_.resources[resource].holdings) {
      if (holding.begin <= time && time <= holding.end) watch.counts[holding.load] += holding.count;
    }
    for (Solution& known : solutions_)
      known.held.push_back(Held(watch, problem_.Loads(known.states)));
    meter_.Charge(6 * std::ssize(solutions_) * problem_.loads.size());
  }
  return watches_.size() > before;
}

}  // namespace shardc::solver
