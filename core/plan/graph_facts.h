// What every search of one graph needs, and none changes.
#pragma once

#include <cstdint>

#include "core/cost/timeline/quick_peak.h"
#include "core/plan/graph.h"

namespace shardc {

struct GraphFacts {
  explicit GraphFacts(const LayoutGraph& graph);

  timeline::QuickPeak memory_rules;
  // A hash of what lies around each node, which is equal in the layers of a model.
  IdVector<NodeId, uint64_t> surroundings;
  // How many devices do the same, along the axes that split nothing in the program.
  int64_t idle_devices;
};

}  // namespace shardc
