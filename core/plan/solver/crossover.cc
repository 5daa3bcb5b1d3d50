#include "core/plan/solver/crossover.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

namespace shardc::solver {
namespace {

// What taking a part from the other solution changes.
struct Part {
  double cost = 0;
  std::vector<double> held;  // By watch.
  double rent = 0;           // Of `held`, at the prices.
  bool taken = false;
};

// The part of each variable, or -1 where the two agree.
IdVector<VariableId, int32_t> FindParts(const Energy& energy, const Assignment& a,
                                        const Assignment& b, int32_t& count) {
  IdVector<VariableId, int32_t> parts(a.size(), -1);
  std::vector<VariableId> stack;
  const auto visit = [&](VariableId id) {
    if (a[id] == b[id] || parts[id] >= 0) return;
    parts[id] = count;
    stack.push_back(id);
  };
  for (const VariableId root : a.ids()) {
    visit(root);
    if (stack.empty()) continue;
    while (!stack.empty()) {
      const VariableId id = stack.back();
      stack.pop_back();
      for (const Arc& arc : energy.arcs(id)) visit(arc.other);
    }
    ++count;
  }
  return parts;
}

// Takes the parts that free more than they cost, then those that save most for their rent, and
// last gives back what freed room that nothing needs.
void Choose(std::vector<Part>& parts, std::vector<double> room) {
  std::vector<Part*> order;
  order.reserve(parts.size());
  for (Part& part : parts) order.push_back(&part);
  const auto worth = [](const Part* p) { return p->rent > 0 ? -p->cost / p->rent : kForbidden; };
  absl::c_stable_sort(order, [&](const Part* a, const Part* b) { return worth(a) > worth(b); });
  const auto toggle_if_room = [&](Part& part) {
    const double sign = part.taken ? -1 : 1;
    for (size_t i = 0; i < room.size(); ++i) {
      if (sign * part.held[i] > std::max(room[i], 0.0)) return;
    }
    for (size_t i = 0; i < room.size(); ++i) room[i] -= sign * part.held[i];
    part.taken = !part.taken;
  };
  for (Part* part : order) {
    if (part->cost < 0 || part->cost + part->rent < 0) toggle_if_room(*part);
  }
  for (Part* part : order) {
    if (part->taken ? part->cost > 0 : part->cost < 0) toggle_if_room(*part);
  }
}

}  // namespace

Assignment Crossover(const Energy& energy, const Pool& pool, const Solution& base,
                     const Solution& other, absl::Span<const double> capacities,
                     absl::Span<const double> prices, Meter& meter) {
  const Problem& problem = energy.problem();
  const std::vector<Watch>& watches = pool.watches();
  int32_t count = 0;
  const IdVector<VariableId, int32_t> part_of = FindParts(energy, base.states, other.states, count);
  std::vector<Part> parts(count, Part{.held = std::vector<double>(watches.size())});
  const auto part_of_edge = [&](const Edge& edge) {
    return std::max(part_of[edge.ends[0].variable], part_of[edge.ends[1].variable]);
  };
  for (const VariableId id : part_of.ids()) {
    if (part_of[id] < 0) continue;
    parts[part_of[id]].cost +=
        problem.costs[id][other.states[id]] - problem.costs[id][base.states[id]];
  }
  for (const Edge& edge : problem.edges) {
    if (const int32_t part = part_of_edge(edge); part >= 0) {
      parts[part].cost +=
          edge.weight * (problem.Entry(edge, other.states) - problem.Entry(edge, base.states));
    }
  }
  const IdVector<LoadId, double> before = problem.Loads(base.states);
  const IdVector<LoadId, double> after = problem.Loads(other.states);
  for (const LoadId id : problem.loads.ids()) {
    if (before[id] == after[id]) continue;
    const Load& load = problem.loads[id];
    Part& part = parts[load.edge.valid() ? part_of_edge(problem.edges[load.edge])
                                         : part_of[load.end.variable]];
    for (size_t i = 0; i < watches.size(); ++i) {
      const double change = watches[i].counts[id] * (after[id] - before[id]);
      part.held[i] += change;
      part.rent += i < prices.size() ? prices[i] * change : 0;
    }
  }
  std::vector<double> room(watches.size());
  for (size_t i = 0; i < room.size(); ++i) room[i] = capacities[watches[i].resource] - base.held[i];
  Choose(parts, std::move(room));
  meter.Charge(int64_t{20} * problem.edges.size() + before.size() * (10 + std::ssize(watches)));

  Assignment states = base.states;
  for (const VariableId id : part_of.ids()) {
    if (part_of[id] >= 0 && parts[part_of[id]].taken) states[id] = other.states[id];
  }
  return states;
}

}  // namespace shardc::solver
