#include "core/plan/solver/branch.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

namespace shardc::solver {
namespace {

void AddRent(const Problem& problem, const Load& load, double price,
             std::vector<double>& by_state) {
  const std::vector<int32_t>& labels = problem.labels[load.end.labels];
  by_state.resize(labels.size());
  for (size_t state = 0; state < labels.size(); ++state)
    by_state[state] += price * problem.amounts[load.amounts][labels[state]];
}

}  // namespace

bool Allows(absl::Span<const Restriction> restrictions, const Assignment& states) {
  return absl::c_none_of(
      restrictions, [&](const Restriction& r) { return r.forbidden[states[r.variable]] != 0; });
}

std::vector<Restriction> HopelessStates(const Problem& problem, absl::Span<const Watch> watches,
                                        absl::Span<const double> capacities) {
  IdVector<VariableId, std::vector<char>> forbidden(problem.costs.size());
  for (const Watch& watch : watches) {
    IdVector<VariableId, std::vector<double>> held(problem.costs.size());
    for (const LoadId id : problem.loads.ids()) {
      const Load& load = problem.loads[id];
      if (watch.counts[id] > 0 && !load.edge.valid())
        AddRent(problem, load, watch.counts[id], held[load.end.variable]);
    }
    double room = capacities[watch.resource] * (1 + 1e-9);
    for (const std::vector<double>& amounts : held)
      room -= amounts.empty() ? 0 : *absl::c_min_element(amounts);
    if (room < 0) return {};
    for (const VariableId id : held.ids()) {
      const double most = held[id].empty() ? 0 : *absl::c_min_element(held[id]) + room;
      for (size_t state = 0; state < held[id].size(); ++state) {
        if (held[id][state] <= most) continue;
        forbidden[id].resize(held[id].size());
        forbidden[id][state] = 1;
      }
    }
  }
  std::vector<Restriction> restrictions;
  for (const VariableId id : forbidden.ids()) {
    if (forbidden[id].empty()) continue;
    if (!absl::c_linear_search(forbidden[id], 0)) return {};
    restrictions.push_back({id, std::move(forbidden[id])});
  }
  return restrictions;
}

Restriction SplitBetween(const Problem& problem, const Assignment& first, const Assignment& second,
                         const IdVector<LoadId, double>& prices) {
  const IdVector<LoadId, double> first_loads = problem.Loads(first);
  const IdVector<LoadId, double> second_loads = problem.Loads(second);
  IdVector<VariableId, double> stakes(first.size());
  for (const LoadId id : prices.ids())
    stakes[problem.loads[id].end.variable] += prices[id] * (first_loads[id] - second_loads[id]);
  VariableId chosen;
  for (const VariableId id : first.ids()) {
    if (first[id] == second[id]) continue;
    if (!chosen.valid() || std::abs(stakes[id]) > std::abs(stakes[chosen])) chosen = id;
  }

  // States of like rent go together, as they are often mirror images of one another.
  std::vector<double> rents(problem.costs[chosen].size());
  for (const LoadId id : prices.ids()) {
    if (problem.loads[id].end.variable == chosen)
      AddRent(problem, problem.loads[id], prices[id], rents);
  }
  const auto [low, high] = std::minmax(rents[first[chosen]], rents[second[chosen]]);
  Restriction split{.variable = chosen};
  for (int32_t state = 0; state < std::ssize(rents); ++state)
    split.forbidden.push_back((low < high ? rents[state] > low : state == first[chosen]) ? 1 : 0);
  return split;
}

std::optional<Restriction> SplitAtDearestEdge(const Energy& energy, const Assignment& states) {
  VariableId chosen;
  double dearest = 0;
  for (const VariableId id : energy.variables()) {
    const auto allowed = [](double cost) { return cost < kForbidden; };
    if (absl::c_count_if(energy.costs(id), allowed) < 2) continue;
    for (const Arc& arc : energy.arcs(id)) {
      const double cost = energy.Of(arc, states[id], states[arc.other]);
      if (cost > dearest) chosen = id;
      dearest = std::max(dearest, cost);
    }
  }
  if (!chosen.valid()) return std::nullopt;
  Restriction split{chosen, std::vector<char>(energy.costs(chosen).size())};
  split.forbidden[states[chosen]] = 1;
  return split;
}

}  // namespace shardc::solver
