// What constraints and sharding groups settle before anything propagates.
#pragma once

#include "absl/status/status.h"
#include "core/ir/program.h"
#include "core/propagate/graph.h"

namespace shardc::propagate {

// A closed constraint, or in_sharding, also binds its operand if that has no annotation and no
// other constraint disagrees. Links may change their position.
void ApplyConstraints(const Program& program, PropagationGraph& graph);

// Gives the members of each sharding group one state. If their states disagree, each keeps its
// own, and their users see a copy that the group shares. Links may change their position.
absl::Status ApplyShardingGroups(const Program& program, PropagationGraph& graph);

}  // namespace shardc::propagate
