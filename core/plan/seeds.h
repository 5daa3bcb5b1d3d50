// The places where a plan pays for something that a move might save.
#pragma once

#include <cstdint>
#include <vector>

#include "core/plan/costs.h"
#include "core/plan/graph_facts.h"

namespace shardc {

// Where a move starts: a value that is resharded, or a node with a cost of its own.
struct Seed {
  double cost = 0;  // Of what it is meant to save.
  NodeId node;
  ValueId value;        // Invalid if the cost is the node's own.
  uint64_t kind = 0;    // A hash of its cost and its surroundings, which is equal in equal layers.
  int32_t repeats = 1;  // How many seeds have the same cost.
};

// The dearest first. Of equal ones, values come before nodes, each in the order of the program.
std::vector<Seed> ListSeeds(const Costs& costs, const GraphFacts& facts);

// Whether the moves since the seed was listed have left its cost as it was. Its neighbours may have
// changed.
inline bool IsAsListed(const Seed& seed, const Costs& costs) {
  return seed.cost == (seed.value.valid() ? costs.OfValue(seed.value) : costs.Avoidable(seed.node));
}

}  // namespace shardc
