// Planning: the layout that each op computes in, and where the reshards go.
#pragma once

#include <array>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/plan/choices.h"
#include "core/plan/graph.h"
#include "core/plan/reshard/resharder.h"
#include "core/plan/simplify/simplify.h"
#include "core/plan/time_prices.h"

namespace shardc {

class Plan;

struct PlanOptions {
  bool search = true;
  // Whether a gathered copy is kept for later users, and made before a loop that needs it.
  bool share_gathers = true;
  // How many bytes received it is worth to make one tile one byte smaller.
  double memory_price = 0;
  // If not null, the search minimises time and not bytes.
  TimePrices* times = nullptr;
  // If not null, the search starts from this plan of the same program, and not from the baseline.
  const Plan* start = nullptr;
  // Whether it looks past the local optimum `start`, in place of the usual search.
  bool explore = false;
  // If not null, these take the place of the baseline.
  const GivenLayouts* given = nullptr;
};

class Plan {
 public:
  // Invalid for an op that runs on whole operands, or has regions or lanes.
  ChoiceId choice(OpId op) const { return chosen_.choices[graph_->op_nodes[op]]; }
  // The layouts in which a value is made, an op takes an operand, and a region gives a result.
  ShardingId produced(ValueId value) const { return chosen_.shardings[graph_->definitions[value]]; }
  ShardingId wanted(const OpView& op, int operand) const {
    return chosen_.shardings[graph_->operand_occurrences[op.use(operand)]];
  }
  ShardingId yielded(RegionId region, size_t result) const {
    return chosen_.shardings[graph_->result_occurrences[region][result]];
  }
  // The copy of `value` that the one in the layout `wanted` is to be made from.
  ShardingId source(ValueId value, RegionId site, ShardingId wanted) const;
  // The copies to make before a loop.
  absl::Span<const std::pair<ValueId, ShardingId>> hoisted(OpId loop) const;
  // The axes of the manual regions around a region.
  AxisSpan manual(RegionId region) const { return graph_->scopes[region].manual; }
  bool SharesGathers(ValueId value) const { return graph_->SharesGathers(value); }
  // The flops of one device, if no work were repeated on another.
  double least_flops() const { return graph_->least_flops; }
  // Whether reshards take their shortcuts, which save bytes but need not save time.
  bool takes_shortcuts() const { return takes_shortcuts_; }
  // How much the search lowered the cost of the baseline: in bytes, unless it was given times.
  double saving() const { return saving_; }
  double cost() const { return cost_; }  // What is left.
  double flops() const { return flops_; }
  // Whether the program is small enough for PlanOptions::explore.
  bool can_explore() const;
  // Whether the two are of one Planner, and would be lowered to the same program.
  friend bool operator==(const Plan& a, const Plan& b) {
    return a.takes_shortcuts_ == b.takes_shortcuts_ && a.HasSameLayouts(b);
  }
  // The same, but for shortcuts.
  bool HasSameLayouts(const Plan& other) const;

 private:
  friend class Planner;

  std::shared_ptr<const LayoutGraph> graph_;
  Assignment chosen_;
  bool takes_shortcuts_ = true;
  double saving_ = 0;
  double cost_ = 0;
  double flops_ = 0;

  absl::flat_hash_map<std::tuple<ValueId, RegionId, ShardingId>, ShardingId> sources_;
  absl::flat_hash_map<OpId, std::vector<std::pair<ValueId, ShardingId>>> hoisted_;
};

// Plans one program, as often as asked. Its plans share a graph, with the baseline in it.
class Planner {
 public:
  // `choices` must be those of the simplified program. Both must outlive it.
  Planner(const Simplified& simplified, Choices& choices)
      : simplified_(simplified), choices_(choices) {}

  absl::StatusOr<Plan> Make(const PlanOptions& options, Resharder& resharder, Context& context);

 private:
  struct Prepared;

  const Simplified& simplified_;
  Choices& choices_;
  std::array<std::shared_ptr<Prepared>, 2> prepared_;  // By PlanOptions::share_gathers.
};

}  // namespace shardc
