// Lets the equal layers of a model, and the passes of a descent, share the work of finding a move.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/plan/costs.h"
#include "core/plan/mover.h"

namespace shardc {

// A proposal says how it came to each of its nodes from the first, so the same walk can start at a
// node of another layer. If that meets the same choices on all values that the proposal looked at,
// the mover would find the same there, and need not be asked.
//
// States are compared by a hash. A wrong match can cost a good move, but not make a bad one, as the
// descent prices each move before it keeps it.
class KnownMoves {
 public:
  explicit KnownMoves(const Costs& costs)
      : costs_(costs), graph_(costs.graph()), last_walks_(graph_.nodes.size()) {}

  // A proposal that holds from `start` too, now with the nodes that it has there, or else null.
  // `key` stands for all else that the mover was asked. Any later call may overwrite the proposal.
  Proposal* Recall(uint64_t key, NodeId start);
  // The plan must be as it was when the proposal was made.
  Proposal& Remember(uint64_t key, Proposal proposal);
  void Clear() { known_.clear(); }

 private:
  struct Known {
    Proposal proposal;
    uint64_t state = 0;  // Of its footprint.
  };

  bool Walk(Proposal& proposal, NodeId start);
  const Occurrence& At(const Proposal& proposal, ChangedTensor tensor) const;
  uint64_t StateOfFootprint(const Proposal& proposal) const;
  uint64_t StateOf(ValueId value) const;
  uint64_t StateOf(OccurrenceId id) const;

  const Costs& costs_;
  const LayoutGraph& graph_;
  absl::flat_hash_map<uint64_t, std::vector<Known>> known_;  // The newest last.
  int32_t walks_ = 0;
  IdVector<NodeId, int32_t> last_walks_;  // The number of the last walk that met each node.
};

}  // namespace shardc
