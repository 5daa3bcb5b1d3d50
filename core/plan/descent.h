// Makes the moves that lower a plan's cost, within the allowances for work and memory.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/plan/costs.h"
#include "core/plan/graph_facts.h"
#include "core/plan/known_moves.h"
#include "core/plan/mover.h"
#include "core/plan/running_peak.h"
#include "core/plan/seeds.h"

namespace shardc {

// A move's *reach* is how many nodes it may change.
inline constexpr int32_t kShortReach = 8;
inline constexpr int32_t kMediumReach = 32;
inline constexpr int32_t kLongReach = 192;

class Descent {
 public:
  // `costs` has its baseline choices, from which the allowances are taken.
  Descent(Costs& costs, const GraphFacts& facts, Context& context);

  // Its work so far, and a bound at which it makes no more moves.
  int64_t steps() const;
  int64_t most_steps() const { return most_steps_; }
  void set_most_steps(int64_t steps) { most_steps_ = steps; }

  // Tries moves from every seed, for as long as that helps. Each byte of each tile costs
  // `memory_price`. If `thorough`, it also tries moves that seldom gain.
  absl::Status Run(double memory_price, bool thorough);
  // For Prices::any_flop. It is 0 unless the plan repeats work.
  double PriceOfAnyFlop() const;
  // Splits repeated products further, wherever that moves no more bytes.
  absl::Status ShareWork();
  // Gives the node a choice even at a loss, and lets the nodes around it adapt. Unless the plan
  // then costs less, all that is taken back. Returns whether it stays. The first move is
  // proposed at `prices`.
  absl::StatusOr<bool> Kick(NodeId node, ChoiceId choice, int32_t reach, const Prices& prices);

  // The dearest first.
  std::vector<Seed> Seeds();
  // The axes that a node with a choice may split its factors by.
  AxisList UsableAxes(NodeId node) const;

 private:
  struct Move {
    uint64_t key = 0;
    std::vector<ChoiceChange> changes;
    double rise = 0;
  };

  void SetPrices(double memory_price);
  absl::Status TrySeeds(bool short_reach);
  absl::Status TryNode(NodeId node);
  absl::Status TryValue(ValueId value);
  void TryWithoutPartialSum(ValueId value);
  void TrySplittingFurther(NodeId node, ValueId value);
  bool TryAdopting(OccurrenceId id, ShardingId sharding);
  bool TryEach(NodeId node, const ChoiceList& choices, ValueId value);
  Move Propose(NodeId node, ChoiceId choice, ValueId value, const Prices& prices, bool forced);
  Move AllowedMove(NodeId node, ChoiceId choice, ValueId value, double below);
  absl::Status Adapt();
  std::vector<ValueId> DearestValues(const Move& move) const;
  OccurrenceId FirstUse(ValueId value, const WantedLayout& wanted) const;
  uint64_t KeyOf(NodeId node, ChoiceId choice) const;
  double Make(const Move& move);
  void Undo(const Move& move);
  void UndoUnchecked();
  bool WorkIsAllowed() const;
  bool MemoryIsAllowed();
  bool ChecksEachMove() const;
  void CheckMemory();
  absl::Status Poll();

  Costs& costs_;
  const LayoutGraph& graph_;
  Context& context_;
  Mover mover_;
  RunningPeak peak_;
  const GraphFacts& facts_;
  const double baseline_flops_;
  // Work that the baseline repeats already comes out of the allowance.
  const double most_flops_;
  // If all work were shared out over the axes that the program uses.
  const double shared_flops_;
  const double baseline_elements_;
  const double most_memory_;
  const int64_t earlier_choices_;
  int64_t most_steps_;
  int64_t steps_ = 0;  // Of its proposals, remembered ones too, and its passes over the graph.
  int64_t polled_steps_ = 0;
  int64_t tried_moves_ = 0;    // Without those that had failed too often.
  int64_t fitting_moves_ = 0;  // Since some were last taken back.
  int32_t reach_ = 0;
  bool thorough_ = false;
  double total_ = 0;  // The cost when the pass began.
  double worth_ = MinCut::kForbidden;
  absl::flat_hash_map<uint64_t, int> failures_;
  // What the mover has proposed while work was worth about `known_worth_`.
  KnownMoves known_moves_;
  double known_worth_ = MinCut::kForbidden;
  std::vector<Move> unchecked_;  // Made, but not yet known to be within the allowance for memory.
};

}  // namespace shardc
