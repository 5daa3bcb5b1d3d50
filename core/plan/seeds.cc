#include "core/plan/seeds.h"

#include <bit>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "core/ops/fingerprint.h"

namespace shardc {
namespace {

// A stable sort that also sets `repeats`. It counts, as a model has few different costs.
std::vector<Seed> DearestFirst(absl::Span<const Seed> seeds) {
  struct Run {
    int32_t size = 0;
    int32_t next = 0;
  };
  absl::flat_hash_map<double, Run> runs;
  std::vector<double> costs;
  for (const Seed& seed : seeds) {
    if (runs[seed.cost].size++ == 0) costs.push_back(seed.cost);
  }
  absl::c_sort(costs, std::greater());
  int32_t placed = 0;
  for (const double cost : costs) {
    Run& run = runs[cost];
    run.next = std::exchange(placed, placed + run.size);
  }
  std::vector<Seed> sorted(seeds.size());
  for (const Seed& seed : seeds) {
    Run& run = runs[seed.cost];
    (sorted[run.next++] = seed).repeats = run.size;
  }
  return sorted;
}

}  // namespace

std::vector<Seed> ListSeeds(const Costs& costs, const GraphFacts& facts) {
  const LayoutGraph& graph = costs.graph();
  const auto with = [&](uint64_t kind, NodeId node) {
    return Fingerprint(kind + facts.surroundings[node] + costs.choice(node).index());
  };
  // A fixed node may span all layers, as the one for the arguments does.
  const auto with_end = [&](uint64_t kind, OccurrenceId id) {
    const NodeId node = graph.occurrences[id].node;
    return with(Fingerprint(kind, costs.choice(node).valid() ? graph.tensor(id) : -1), node);
  };
  std::vector<Seed> seeds;
  for (const ValueId value : graph.definitions.ids()) {
    const double cost = costs.OfValue(value);
    if (cost <= 0) continue;
    uint64_t kind = with_end(std::bit_cast<uint64_t>(cost), graph.definitions[value]);
    for (const OccurrenceId use : graph.uses(value)) kind = with_end(kind, use);
    seeds.push_back({cost, NodeId(), value, kind});
  }
  for (const NodeId id : graph.nodes.ids()) {
    if (const double cost = costs.Avoidable(id); cost > 0)
      seeds.push_back({cost, id, ValueId(), ~with(std::bit_cast<uint64_t>(cost), id)});
  }
  return DearestFirst(seeds);
}

}  // namespace shardc
