#include "core/plan/solver/energy.h"

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace shardc::solver {

absl::Status Meter::Poll() {
  constexpr int64_t kStepsPerUnit = 1000;
  if (steps_ - polled_ < kStepsPerUnit) return absl::OkStatus();
  return context_.Poll((steps_ - std::exchange(polled_, steps_)) / kStepsPerUnit);
}

Energy::Energy(const Problem& problem)
    : problem_(problem),
      arcs_(problem.costs.size()),
      edge_loads_(problem.edges.size()),
      costs_(problem.costs),
      priced_(problem.edges.size()),
      priced_tables_(problem.edges.size()) {
  for (const EdgeId id : problem.edges.ids()) {
    const std::array<End, 2>& ends = problem.edges[id].ends;
    for (const int side : {0, 1})
      arcs_[ends[side].variable].push_back({id, side, ends[1 - side].variable});
  }
  for (const LoadId id : problem.loads.ids()) {
    if (problem.loads[id].edge.valid()) edge_loads_[problem.loads[id].edge].push_back(id);
  }
}

double Energy::Of(const Assignment& states) const {
  double total = 0;
  for (const VariableId variable : variables()) total += costs_[variable][states[variable]];
  for (const EdgeId id : problem_.edges.ids()) {
    const std::array<End, 2>& ends = problem_.edges[id].ends;
    total +=
        weight(id) * table(id).at(problem_.Label(ends[0], states), problem_.Label(ends[1], states));
  }
  return total;
}

void Energy::SetPrices(const IdVector<LoadId, double>& prices, Meter& meter) {
  costs_ = problem_.costs;
  for (const LoadId id : problem_.loads.ids()) {
    const Load& load = problem_.loads[id];
    if (prices[id] == 0 || load.edge.valid()) continue;
    std::vector<double>& costs = costs_[load.end.variable];
    for (size_t state = 0; state < costs.size(); ++state)
      costs[state] +=
          prices[id] * problem_.amounts[load.amounts][problem_.labels[load.end.labels][state]];
    meter.Charge(std::ssize(costs));
  }
  std::array<std::vector<double>, 2> surcharges;  // By the labels of each end.
  for (const EdgeId id : problem_.edges.ids()) {
    const Edge& edge = problem_.edges[id];
    const Table& plain = problem_.tables[edge.table];
    priced_[id] = 0;
    for (const LoadId load_id : edge_loads_[id]) {
      if (prices[load_id] == 0) continue;
      if (std::exchange(priced_[id], 1) == 0) {
        for (const int side : {0, 1}) surcharges[side].assign(plain.size(side), 0);
      }
      const Load& load = problem_.loads[load_id];
      std::vector<double>& surcharge = surcharges[load.end == edge.ends[0] ? 0 : 1];
      for (size_t label = 0; label < surcharge.size(); ++label)
        surcharge[label] += prices[load_id] * problem_.amounts[load.amounts][label] / edge.weight;
    }
    Table& table = priced_tables_[id] =
        priced_[id] != 0 ? Table(plain.size(0), plain.size(1)) : Table();
    for (int32_t row = 0; row < table.size(0); ++row) {
      for (int32_t column = 0; column < table.size(1); ++column) {
        if (const double cost = plain.at(row, column); cost > 0)
          table.Set(row, column, cost + surcharges[0][row] + surcharges[1][column]);
      }
    }
    meter.Charge(10 + int64_t{3} * table.size(0) * table.size(1));
  }
}

}  // namespace shardc::solver
