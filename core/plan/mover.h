// One move of the search, which may change the layouts of hundreds of ops at once.
#pragma once

#include <cstdint>
#include <queue>
#include <tuple>
#include <vector>

#include "core/plan/costs.h"
#include "core/plan/min_cut.h"

namespace shardc {

struct Change {
  NodeId node;
  ChoiceId before;
  ChoiceId after;
};

// Changing one op to save a reshard usually just moves the reshard to its other values. So a move
// has two phases. It first *spreads*: wherever a value became dearer, the ops on it follow the new
// layout, the dearest value first. Then it *cuts*: of all those changes it keeps the subset that
// costs least, which puts the reshards that remain on the smallest values.
class Mover {
 public:
  explicit Mover(Costs& costs);

  // Proposes changes that start with `node` taking `choice`, and touch at most `reach` nodes. If
  // `value` is valid, its other users follow `node` too. The graph is left as it was.
  std::vector<Change> Propose(NodeId node, ChoiceId choice, ValueId value, int32_t reach);

  // How much work it has done, in nodes and uses looked at.
  int64_t steps() const { return steps_; }

 private:
  struct Front {
    double rise;
    ValueId value;
    ShardingId sharding;  // The layout to follow.

    friend bool operator<(const Front& a, const Front& b) {
      return std::tie(a.rise, b.value, b.sharding) < std::tie(b.rise, a.value, a.sharding);
    }
  };
  // The changes that would start or stop asking for one demand.
  struct Wish {
    RegionId site;
    ShardingId sharding;
    int32_t other_uses = 0;
    absl::InlinedVector<int32_t, 2> starting;
    absl::InlinedVector<int32_t, 2> stopping;
  };

  void Take(NodeId node, ChoiceId choice);
  void Follow(SlotId slot, ShardingId sharding);
  void Spread(const Front& front);
  void Cut();
  std::vector<Wish> WishesFor(ValueId value);
  void AddCutTerms(ValueId value);
  int32_t AnyYes(absl::Span<const int32_t> changes);
  int32_t AllYes(absl::Span<const int32_t> changes);

  Costs& costs_;
  const Graph& graph_;
  int32_t reach_ = 0;
  double least_rise_ = 0;
  int64_t steps_ = 0;
  std::vector<Change> changes_;
  IdVector<NodeId, int32_t> change_of_;  // In `changes_`, or -1.
  std::vector<ValueId> touched_;
  IdVector<ValueId, double> cost_before_;  // Negative if not touched.
  std::priority_queue<Front> fronts_;
  MinCut cut_;
};

}  // namespace shardc
