// One move of the search, which may change the layouts of hundreds of ops at once.
#pragma once

#include <cstdint>
#include <optional>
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

// An operand or a result of the node of one of a move's changes.
struct ChangedTensor {
  int32_t change = 0;
  int32_t tensor = 0;
};

// How a move spread to a node: from a tensor of an earlier one, to a user or the producer of it.
struct Way {
  static constexpr int32_t kToDefinition = -1;

  ChangedTensor from;
  int32_t use = kToDefinition;  // Or an index into LayoutGraph::uses().
};

struct ProposedChange : ChoiceChange {
  Way way;            // The first change has none.
  bool kept = false;  // By the last cut.
};

// All the changes that a move has spread to.
struct Proposal {
  std::vector<ProposedChange> changes;
  // It would be the same again for as long as no node on one of these values changes.
  std::vector<ChangedTensor> footprint;
  std::optional<Prices> cut_at;  // The prices of its last cut.
  // The work that it took, in nodes and uses looked at.
  int64_t spread_steps = 0;
  int64_t cut_steps = 0;
};

// Changing one op to save a reshard usually just moves the reshard to its other values. So a move
// has two phases. It first *spreads*: wherever a value became dearer, the ops on it follow the new
// layout, the dearest value first. Then it *cuts*: of all those changes it keeps the subset that
// costs least, which puts the reshards that remain on the smallest values.
class Mover {
 public:
  explicit Mover(Costs& costs);

  // Finds changes that start with `node` taking `choice`, and touch at most `reach` nodes. If
  // `value` is valid, it is one of the node's, and its other users follow too. The plan is left as
  // it was.
  Proposal Spread(NodeId node, ChoiceId choice, ValueId value, int32_t reach);
  // Marks the changes to keep. If `forced`, the first is kept even at a loss.
  void Cut(Proposal& proposal, bool forced);
  // No move changes this node, which may be invalid.
  void Pin(NodeId node) { pinned_ = node; }
  NodeId pinned() const { return pinned_; }

 private:
  // A value that the changes so far have made dearer by `rise`.
  struct FrontierEntry {
    double rise;
    ValueId value;
    ShardingId sharding;   // The layout to follow.
    ChangedTensor tensor;  // Which has that layout.

    friend bool operator<(const FrontierEntry& a, const FrontierEntry& b) {
      return std::tie(a.rise, b.value, b.sharding) < std::tie(b.rise, a.value, a.sharding);
    }
  };
  // Who wants a value in one layout: how many uses that no change touches, and how many changes
  // would start or stop wanting it.
  struct LayoutUsers {
    RegionId site;
    ShardingId sharding;
    int32_t other_uses = 0;
    int32_t starting = 0;
    int32_t stopping = 0;
  };
  // A change that takes a use from one layout to another, by indices into `changes_` and `users_`.
  struct ChangedUse {
    int32_t change;
    int32_t from;
    int32_t to;
  };

  // A copy of a value, with what it costs if the producer keeps its choice and if it changes.
  struct Copy {
    int32_t producer;  // Its change, or -1.
    double kept;
    double moved;
  };

  std::vector<ChangedTensor> TakeBack(ValueId value);
  void ListTouched();
  // Records that the node has gone from the choice `before` to its present one.
  void Record(NodeId node, ChoiceId before, Way way);
  void Follow(OccurrenceId occurrence, ShardingId sharding, Way way);
  ChoiceId Cheapest(OccurrenceId occurrence, ShardingId sharding, const ChoiceList& candidates);
  void SpreadOver(const FrontierEntry& entry);
  ShardingId After(OccurrenceId occurrence, int32_t change) const;
  void ListUsers(ValueId value);
  void AddCutTerms(ValueId value);
  void AddTermsOfOnlyUse(ValueId value, int32_t producer, ShardingId produced_after);
  // The terms of a copy that is wanted whatever is kept, if `any` is yes, or unless `all` is.
  void AddIfItStays(const Copy& copy);
  void AddIfItStarts(const Copy& copy, int32_t any);
  void AddIfItStops(const Copy& copy, int32_t all);
  // A variable of the cut that is yes if any change is kept that starts to want this layout of
  // `users_`, or if all are that stop.
  int32_t AnyStarts(int32_t layout);
  int32_t AllStop(int32_t layout);

  Costs& costs_;
  const LayoutGraph& graph_;
  NodeId pinned_;
  int32_t reach_ = 0;
  double least_rise_ = 0;
  int64_t steps_ = 0;
  std::vector<ProposedChange> changes_;  // Of the move at hand.
  IdVector<NodeId, int32_t> change_of_;  // In `changes_`, or -1.
  std::vector<ValueId> touched_;         // The values whose layouts they change.
  IdVector<ValueId, char> is_listed_;    // For making that list, and the footprint.
  std::vector<FrontierEntry> frontier_;  // A heap.
  std::vector<LayoutUsers> users_;       // Of the value whose terms are being added.
  std::vector<ChangedUse> changed_uses_;
  MinCut cut_;
};

}  // namespace shardc
