#include "core/plan/plan.h"

#include <utility>

#include "core/base/status_macros.h"
#include "core/plan/baseline.h"
#include "core/plan/costs.h"
#include "core/plan/search.h"

namespace shardc {

ShardingId Plan::source(ValueId value, RegionId site, ShardingId wanted) const {
  const auto found = sources_.find(std::tuple(value, site, wanted));
  return found == sources_.end() ? produced(value) : found->second;
}

absl::Span<const std::pair<ValueId, ShardingId>> Plan::hoisted(OpId loop) const {
  const auto found = hoisted_.find(loop);
  if (found == hoisted_.end()) return {};
  return found->second;
}

bool Plan::can_explore() const { return ExploringSteps(graph_) > 0; }

absl::StatusOr<Plan> MakePlan(const Simplified& simplified, const PlanOptions& options,
                              Choices& choices, Resharder& resharder, Context& context) {
  Baseline baseline(simplified.program->tables(), choices, resharder);
  Plan plan;
  // The shard dialect's reader could not take back an export that has one.
  plan.takes_shortcuts_ =
      options.times == nullptr && simplified.program->interface().dialect != Dialect::kShard;
  plan.graph_ =
      BuildLayoutGraph(simplified, choices, baseline, options.share_gathers, options.given);
  RETURN_IF_ERROR(context.Poll(plan.graph_.nodes.size()));
  Costs costs(plan.graph_, choices, resharder, options.times);
  const LayoutGraph* start = options.start == nullptr ? nullptr : &options.start->graph_;
  const double before = costs.Total();
  if (options.explore && start != nullptr) {
    RETURN_IF_ERROR(Explore(costs, *start, context));
  } else if (options.search) {
    RETURN_IF_ERROR(Search(costs, options.memory_price, start, context));
  }
  plan.saving_ = before - costs.Total();
  plan.flops_ = costs.flops();

  for (const ValueId value : simplified.program->value_ids()) {
    for (const WantedLayout& wanted : costs.wanted_layouts(value)) {
      if (wanted.source != plan.produced(value))
        plan.sources_[{value, wanted.site, wanted.sharding}] = wanted.source;
    }
  }
  // Moves know nothing of kept copies.
  if (options.given != nullptr && !options.search) {
    for (const auto& [value, kept] : options.given->kept) {
      for (const WantedLayout& wanted : costs.wanted_layouts(value))
        plan.sources_[{value, wanted.site, wanted.sharding}] = kept;
      plan.sources_.erase(std::tuple(value, simplified.program->value(value).region, kept));
    }
  }
  for (const Occurrence& occurrence : plan.graph_.occurrences) {
    if (occurrence.hoisted_from.valid() && !occurrence.free)
      plan.hoisted_[occurrence.hoisted_from].emplace_back(occurrence.value, occurrence.sharding);
  }
  return plan;
}

}  // namespace shardc
