#include "core/plan/graph_facts.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "core/ops/fingerprint.h"

namespace shardc {
namespace {

// In each round a node adds what its producers and its users show of themselves. A fixed node may
// span all layers, as the one for the arguments does, so it shows only a sharding.
IdVector<NodeId, uint64_t> Surroundings(const LayoutGraph& graph) {
  constexpr int kRadius = 6;
  constexpr uint64_t kAsUser = 0xD6E8FEB86659FD93;  // Any odd number.
  IdVector<NodeId, uint64_t> hashes(graph.nodes.size());
  for (const NodeId id : hashes.ids()) hashes[id] = Fingerprint(graph.nodes[id].choice.index());

  IdVector<NodeId, uint64_t> of_fixed(graph.nodes.size());
  std::vector<std::pair<NodeId, NodeId>> edges;
  edges.reserve(graph.use_list.size());
  for (const OccurrenceId id : graph.use_list) {
    const Occurrence& use = graph.occurrences[id];
    const Occurrence& definition = graph.occurrences[graph.definitions[use.value]];
    if (!graph.nodes[definition.node].choice.valid()) {
      of_fixed[use.node] += Fingerprint(definition.sharding.index(), 0);
    } else if (!graph.nodes[use.node].choice.valid()) {
      of_fixed[definition.node] += Fingerprint(use.sharding.index(), 1);
    } else {
      edges.emplace_back(definition.node, use.node);
    }
  }

  IdVector<NodeId, uint64_t> shown(graph.nodes.size());
  for (int round = 0; round < kRadius; ++round) {
    for (const NodeId id : hashes.ids()) {
      shown[id] = Fingerprint(hashes[id]);
      hashes[id] += of_fixed[id];
    }
    for (const auto [producer, user] : edges) {
      hashes[user] += shown[producer];
      hashes[producer] += shown[user] * kAsUser;
    }
  }
  return hashes;
}

int64_t IdleDevices(const LayoutGraph& graph) {
  const Tables& tables = graph.program->tables();
  IdVector<ShardingId, char> occurs(tables.sharding_ids().size());
  for (const Occurrence& occurrence : graph.occurrences) occurs[occurrence.sharding] = 1;
  AxisList used;
  for (const ShardingId id : occurs.ids()) {
    if (occurs[id] != 0)
      Append(used, Without(Joined(tables[id].SplitAxes(), tables[id].unreduced()), used));
  }
  for (const LayoutGraph::Scope& scope : graph.scopes) {
    if (!scope.manual.empty()) Append(used, Without(scope.manual, used));
  }
  return DeviceCount(tables.meshes()) / GroupSize(used);
}

}  // namespace

GraphFacts::GraphFacts(const LayoutGraph& graph)
    : memory_rules(*graph.program),
      surroundings(Surroundings(graph)),
      idle_devices(IdleDevices(graph)) {}

}  // namespace shardc
