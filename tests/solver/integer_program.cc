#include "tests/solver/integer_program.h"

#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace shardc::solver {
namespace {

std::string State(VariableId id, size_t state) { return absl::StrCat("x", id.index(), "_", state); }
std::string Entry(EdgeId id, int32_t row, int32_t column) {
  return absl::StrCat("y", id.index(), "_", row, "_", column);
}
std::string Term(double factor, const std::string& name) {
  return factor == 0 ? "" : absl::StrFormat(" %+.17g %s\n", factor, name);
}

template <typename Visit>
void ForEachEntry(const Problem& problem, EdgeId id, Visit visit) {
  const Table& table = problem.tables[problem.edges[id].table];
  for (int32_t row = 0; row < table.size(0); ++row) {
    for (int32_t column = 0; column < table.size(1); ++column)
      visit(row, column, table.at(row, column));
  }
}

// The entries in one line of an edge add up to the states with that label.
std::string Marginals(const Problem& problem, EdgeId id) {
  std::string text;
  const Edge& edge = problem.edges[id];
  const Table& table = problem.tables[edge.table];
  for (const int side : {0, 1}) {
    const std::vector<int32_t>& labels = problem.labels[edge.ends[side].labels];
    for (int32_t label = 0; label < table.size(side); ++label) {
      for (int32_t other = 0; other < table.size(1 - side); ++other)
        text += Term(1, side == 0 ? Entry(id, label, other) : Entry(id, other, label));
      for (size_t state = 0; state < labels.size(); ++state)
        text += Term(labels[state] == label ? -1 : 0, State(edge.ends[side].variable, state));
      text += " = 0\n";
    }
  }
  return text;
}

// Makes the variable of a load its amount.
std::string Amount(const Problem& problem, LoadId id) {
  const Load& load = problem.loads[id];
  const std::vector<double>& amounts = problem.amounts[load.amounts];
  std::string text = Term(-1, absl::StrCat("l", id.index()));
  if (load.edge.valid()) {
    const bool by_row = problem.edges[load.edge].ends[0] == load.end;
    ForEachEntry(problem, load.edge, [&](int32_t row, int32_t column, double cost) {
      text += Term(cost > 0 ? amounts[by_row ? row : column] : 0, Entry(load.edge, row, column));
    });
  } else {
    const std::vector<int32_t>& labels = problem.labels[load.end.labels];
    for (size_t state = 0; state < labels.size(); ++state)
      text += Term(amounts[labels[state]], State(load.end.variable, state));
  }
  return text + " = 0\n";
}

// The peak is at a time at which something begins to be held.
std::string Capacity(const Resource& resource, double capacity) {
  std::set<int32_t> times;
  for (const Resource::Holding& holding : resource.holdings) times.insert(holding.begin);
  std::set<std::map<LoadId, double>> rows;
  for (const int32_t time : times) {
    std::map<LoadId, double> counts;
    for (const Resource::Holding& holding : resource.holdings) {
      if (holding.begin <= time && time <= holding.end) counts[holding.load] += holding.count;
    }
    rows.insert(counts);
  }
  std::string text;
  for (const std::map<LoadId, double>& counts : rows) {
    for (const auto& [load, count] : counts) text += Term(count, absl::StrCat("l", load.index()));
    absl::StrAppendFormat(&text, " <= %.17g\n", capacity);
  }
  return text;
}

}  // namespace

std::string IntegerProgram(const Problem& problem, absl::Span<const double> capacities) {
  std::string objective;
  std::string rows;
  std::string binaries;
  for (const VariableId id : problem.costs.ids()) {
    for (size_t state = 0; state < problem.costs[id].size(); ++state) {
      objective += Term(problem.costs[id][state], State(id, state));
      rows += Term(1, State(id, state));
      absl::StrAppend(&binaries, " ", State(id, state), "\n");
    }
    rows += " = 1\n";
  }
  for (const EdgeId id : problem.edges.ids()) {
    ForEachEntry(problem, id, [&](int32_t row, int32_t column, double cost) {
      objective += Term(problem.edges[id].weight * cost, Entry(id, row, column));
    });
    rows += Marginals(problem, id);
  }
  for (const LoadId id : problem.loads.ids()) rows += Amount(problem, id);
  for (size_t i = 0; i < capacities.size(); ++i) {
    if (std::isfinite(capacities[i])) rows += Capacity(problem.resources[i], capacities[i]);
  }
  return absl::StrCat("min\n", objective, "st\n", rows, "binary\n", binaries, "end\n");
}

}  // namespace shardc::solver
