// One move of the search, which may change the layouts of hundreds of ops at once.
#pragma once

#include <cstdint>
#include <queue>
#include <tuple>
#include <vector>

#include "core/plan/costs.h"
#include "core/plan/min_cut.h"

namespace shardc {

// One node goes from one choice to another.
struct ChoiceChange {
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
  // If `forced`, the first change is kept even at a loss.
  std::vector<ChoiceChange> Propose(NodeId node, ChoiceId choice, ValueId value, int32_t reach,
                                    bool forced = false);
  // No move changes this node, which may be invalid.
  void Pin(NodeId node) { pinned_ = node; }
  NodeId pinned() const { return pinned_; }

  // How much work it has done, in nodes and uses looked at.
  int64_t steps() const { return steps_; }

 private:
  // A value that the changes so far have made dearer by `rise`.
  struct FrontierEntry {
    double rise;
    ValueId value;
    ShardingId sharding;  // The layout to follow.

    friend bool operator<(const FrontierEntry& a, const FrontierEntry& b) {
      return std::tie(a.rise, b.value, b.sharding) < std::tie(b.rise, a.value, a.sharding);
    }
  };
  // Who wants a value in one layout: the uses that no change touches, and the changes that would
  // start or stop wanting it, as indices into `changes_`.
  struct LayoutUsers {
    RegionId site;
    ShardingId sharding;
    int32_t other_uses = 0;
    absl::InlinedVector<int32_t, 2> starting;
    absl::InlinedVector<int32_t, 2> stopping;
  };

  void Take(NodeId node, ChoiceId choice);
  void Follow(OccurrenceId occurrence, ShardingId sharding);
  void Spread(const FrontierEntry& entry);
  void Cut(bool forced);
  std::vector<LayoutUsers> UsersByLayout(ValueId value);
  void AddCutTerms(ValueId value);
  // A variable of the cut that is yes if any, or all, of these changes are kept.
  int32_t AnyYes(absl::Span<const int32_t> changes);
  int32_t AllYes(absl::Span<const int32_t> changes);

  Costs& costs_;
  const LayoutGraph& graph_;
  NodeId pinned_;
  int32_t reach_ = 0;
  double least_rise_ = 0;
  int64_t steps_ = 0;
  std::vector<ChoiceChange> changes_;
  IdVector<NodeId, int32_t> change_of_;  // In `changes_`, or -1.
  std::vector<ValueId> touched_;
  IdVector<ValueId, double> cost_before_;  // Negative if not touched.
  std::priority_queue<FrontierEntry> frontier_;
  MinCut cut_;
};

}  // namespace shardc
