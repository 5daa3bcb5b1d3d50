// A program as the planner sees it. Each op is a node that chooses a layout, and each value joins
// the node that defines it to those that use it. Where the two want different shardings, the plan
// has a reshard.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/plan/baseline.h"
#include "core/plan/choices.h"
#include "core/plan/simplify/simplify.h"

namespace shardc {

using NodeId = Id<struct Node>;
using OccurrenceId = Id<struct Occurrence>;

// An op, a place where the sharding is fixed, or one *lane* of a loop, a branch or a barrier: that
// is one of its results, with the operands and region values that are handed on to that result.
struct Node {
  ChoiceId choice;                    // From which a search starts. Invalid if it is fixed.
  IdRange<OccurrenceId> occurrences;  // What it uses, then what it defines.
  double weight = 1;                  // How often it runs.
};

// One use of a value, or its definition, with its sharding under the node's `choice`.
struct Occurrence {
  NodeId node;
  ValueId value;
  ShardingId sharding;
  bool defines = false;
  bool free = false;     // The value is recomputed, so no layout of it costs anything.
  bool on_host = false;  // Of a definition: the value lies in the host's memory.
  // The region where a reshard for this use goes: outside every loop that does not change the
  // value.
  RegionId site;
  OpId hoisted_from;         // The outermost of those loops.
  int32_t operand_use = -1;  // As in OpView::use(), if it is an operand.
  int32_t time = 0;          // In the order of execution.
  int32_t loop =
      -1;  // The outermost loop that holds the occurrence but not the value's definition.
};

// All that a search changes.
struct Assignment {
  IdVector<NodeId, ChoiceId> choices;
  IdVector<OccurrenceId, ShardingId> shardings;  // They follow from the choices.
};

// Layouts that were chosen elsewhere, for a graph of the same program.
struct GivenLayouts {
  IdVector<NodeId, ChoiceId> choices;
  // Whether each user of a value gathers it anew, and inside any loop.
  IdVector<ValueId, char> regathered;
  // Values whose users all reshard from a copy in this layout.
  std::vector<std::pair<ValueId, ShardingId>> kept;
};

struct LayoutGraph {
  struct Scope {
    double weight = 1;  // How often the region runs.
    AxisList manual;    // The axes of the manual regions around it.
  };
  // From the time at which a loop starts to that at which it ends.
  struct Span {
    int32_t begin = 0;
    int32_t end = 0;
  };

  absl::Span<const OccurrenceId> uses(ValueId value) const {
    return {use_list.data() + first_use[value],
            static_cast<size_t>(first_use[ValueId(value.index() + 1)] - first_use[value])};
  }

  // Its place among the operands and results of its node.
  int32_t tensor(OccurrenceId id) const {
    return id.index() - nodes[occurrences[id].node].occurrences[0].index();
  }

  // Whether a gathered copy of the value is kept for later users, and made before a loop.
  bool SharesGathers(ValueId value) const { return regathered[value] == 0; }

  const Program* program = nullptr;
  IdVector<ValueId, char> regathered;
  IdVector<NodeId, Node> nodes;
  IdVector<OccurrenceId, Occurrence> occurrences;
  IdVector<RegionId, Scope> scopes;
  std::vector<Span> loops;
  int32_t end_time = 0;
  double least_flops = 0;  // Of one device, if no work were repeated on another.

  // Each is invalid for what has none: recomputed ops and values, and what scalar regions hold.
  IdVector<ValueId, OccurrenceId> definitions;
  IdVector<OpId, NodeId> op_nodes;
  std::vector<OccurrenceId> operand_occurrences;  // By OpView::use().
  IdVector<RegionId, std::vector<OccurrenceId>> result_occurrences;

  IdVector<ValueId, int32_t> first_use;
  std::vector<OccurrenceId> use_list;  // Without free occurrences.
};

// Nodes that have a choice get it from `given`, or if that is null from the propagated shardings:
// see baseline.h. Unless `share_gathers`, every value is regathered.
LayoutGraph BuildLayoutGraph(const Simplified& simplified, Choices& choices, Baseline& baseline,
                             bool share_gathers, const GivenLayouts* given = nullptr);

}  // namespace shardc
