// Where a compiler for accelerators stores a tensor once more, to have its elements in another
// order. The rules are those that XLA's buffer assignments for H100s show.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/id.h"
#include "core/cost/op_facts.h"
#include "core/cost/placement.h"
#include "core/ir/program.h"

namespace shardc::timeline {

// How the stored tensors of its own size lie, from which fused ops compute a value.
enum class ReadOrder : uint8_t {
  kAny,  // There are none, as for a broadcast.
  kStraight,
  kTransposed,
  kMixed,  // Some one way and some the other. A reduction cannot take that, so it is stored first.
};
IdVector<ValueId, ReadOrder> FindReadOrders(const ProgramFacts& facts);

// A loop's carry has one order throughout, that in which the body wants its slices. So a stack is
// copied whole before a loop that takes slices of it
//  - if an earlier loop filled it with transposed values, or
//  - if it is an argument, and the slices are gathered along an inner dimension.
// These are the stacks for each loop. They stand in the loop's own region.
using StackCopies = absl::flat_hash_map<OpId, std::vector<ValueId>>;
StackCopies FindStackCopies(const ProgramFacts& facts, const HostPlacement& placement);

}  // namespace shardc::timeline
