// Finds the layers of an unrolled model: the parts of a dataflow graph that repeat.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"

namespace shardc {

// An op, an argument or a result. Nodes are numbered in the order of the program.
struct FlowNode {
  struct Input {
    int32_t node = -1;  // Or -1 for one that tells nothing, such as a constant.
    int32_t output = 0;
  };

  // Only nodes with one label can be the same op in two layers. They have equally many inputs.
  int32_t label = 0;
  absl::InlinedVector<Input, 2> inputs;
  // Whether it is a landmark, such as a product. Layers are sought from those first.
  bool landmark = false;
};

struct Repeats {
  // For each node, the first of those that are the same op in other layers, or else itself.
  std::vector<int32_t> first;
  // The most landmarks that are the same op, or 1.
  int32_t layers = 1;
};

// It guesses that two nodes are one op in consecutive layers, and follows that guess along the
// edges: their inputs then come from such pairs too, and so do their users. That reaches the
// weights, the backward pass and the optimizer, wherever those stand in the program. A guess is
// kept if it explains nearly all that lies between the two, and the second depends on the first.
absl::StatusOr<Repeats> FindRepeats(absl::Span<const FlowNode> nodes, Context& context);

}  // namespace shardc
