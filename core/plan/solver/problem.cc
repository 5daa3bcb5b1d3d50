#include "core/plan/solver/problem.h"

#include <cstdint>
#include <vector>

namespace shardc::solver {

double Problem::Cost(const Assignment& states) const {
  double cost = 0;
  for (const VariableId variable : costs.ids()) cost += costs[variable][states[variable]];
  for (const Edge& edge : edges) cost += edge.weight * Entry(edge, states);
  return cost;
}

IdVector<LoadId, double> Problem::Loads(const Assignment& states) const {
  IdVector<LoadId, double> held;
  held.reserve(loads.size());
  for (const Load& load : loads) {
    const bool counts = !load.edge.valid() || Entry(edges[load.edge], states) > 0;
    held.Add(counts ? amounts[load.amounts][Label(load.end, states)] : 0);
  }
  return held;
}

Peak PeakOf(const Resource& resource, const IdVector<LoadId, double>& loads) {
  std::vector<double> changes(resource.times + 1);
  for (const Resource::Holding& holding : resource.holdings) {
    changes[holding.begin] += holding.count * loads[holding.load];
    changes[holding.end + 1] -= holding.count * loads[holding.load];
  }
  Peak peak;
  double held = 0;
  for (int32_t time = 0; time < resource.times; ++time) {
    held += changes[time];
    if (held > peak.amount) peak = {held, time};
  }
  return peak;
}

}  // namespace shardc::solver
