// The peak of memory of a plan that changes, by the quick form of the memory model.
#pragma once

#include <cstdint>
#include <queue>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/cost/timeline/quick_peak.h"
#include "core/plan/costs.h"

namespace shardc {

// It remembers what each value holds, and looks again only at those that a move has touched, and
// at the operands that they keep alive. So a search can ask after every move.
class RunningPeak {
 public:
  // `rules` are of the graph's program. Nothing else may take the switched values of `costs`.
  RunningPeak(Costs& costs, const timeline::QuickPeak& rules);

  double Bytes();

 private:
  using Span = timeline::QuickPeak::Span;
  struct Tile {
    double bytes = 0;
    Span span;
  };
  struct Holding {
    Tile own;
    int32_t read_until = 0;  // If it has no memory of its own: how long its operands must last.
    int32_t copies = -1;     // In `copies_`, if it ever had any.
  };

  void Queue(ValueId value);
  // Takes what the value held out of the sum, and adds what it holds now.
  void Recount(ValueId value);
  // Returns how long the value's own tile is needed.
  int32_t AddCopies(ValueId value, int32_t defined);
  void AddCopy(ValueId value, ShardingId sharding, Span span);
  Span Needed(const Occurrence& use) const;

  Costs& costs_;
  const LayoutGraph& graph_;
  const timeline::QuickPeak& rules_;
  timeline::QuickPeak::Sum sum_;
  IdVector<ValueId, Holding> holdings_;
  std::vector<absl::InlinedVector<Tile, 2>> copies_;
  std::priority_queue<ValueId> queue_;  // Users come before what they read.
  IdVector<ValueId, char> queued_;
};

}  // namespace shardc
