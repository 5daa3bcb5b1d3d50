#include "core/plan/plan.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "core/base/status_macros.h"
#include "core/plan/baseline.h"
#include "core/plan/costs.h"
#include "core/plan/graph_facts.h"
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

bool Plan::can_explore() const { return ExploringSteps(*graph_) > 0; }

bool Plan::HasSameLayouts(const Plan& other) const {
  return graph_ == other.graph_ && std::ranges::equal(chosen_.choices, other.chosen_.choices) &&
         sources_ == other.sources_;
}

struct Planner::Prepared {
  // Only a search needs them.
  const GraphFacts& Facts() { return facts.has_value() ? *facts : facts.emplace(*graph); }

  std::shared_ptr<const LayoutGraph> graph;
  std::optional<GraphFacts> facts;
};

absl::StatusOr<Plan> Planner::Make(const PlanOptions& options, Resharder& resharder,
                                   Context& context) {
  const Program& program = *simplified_.program;
  std::shared_ptr<Prepared> own;
  std::shared_ptr<Prepared>& prepared =
      options.given != nullptr ? own : prepared_[options.share_gathers ? 1 : 0];
  if (prepared == nullptr) {
    Baseline baseline(program.tables(), choices_, resharder);
    prepared = std::make_shared<Prepared>();
    prepared->graph = std::make_shared<const LayoutGraph>(
        BuildLayoutGraph(simplified_, choices_, baseline, options.share_gathers, options.given));
  }
  const LayoutGraph& graph = *prepared->graph;
  Plan plan;
  plan.graph_ = prepared->graph;
  // The shard dialect's reader could not take back an export that has one.
  plan.takes_shortcuts_ =
      options.times == nullptr && program.interface().dialect != Dialect::kShard;
  RETURN_IF_ERROR(context.Poll(graph.nodes.size()));
  Costs costs(graph, choices_, resharder, options.times);
  const Assignment* start = options.start == nullptr ? nullptr : &options.start->chosen_;
  const double before = costs.Total();
  if (options.explore && start != nullptr) {
    RETURN_IF_ERROR(Explore(costs, prepared->Facts(), *start, context));
  } else if (options.search && (before > 0 || options.memory_price > 0)) {
    RETURN_IF_ERROR(Search(costs, prepared->Facts(), options.memory_price, start, context));
  }
  plan.cost_ = costs.Total();
  plan.saving_ = before - plan.cost_;
  plan.flops_ = costs.flops();

  for (const ValueId value : program.value_ids()) {
    for (const WantedLayout& wanted : costs.wanted_layouts(value)) {
      if (wanted.source != costs.produced(value))
        plan.sources_[{value, wanted.site, wanted.sharding}] = wanted.source;
    }
  }
  // Moves know nothing of kept copies.
  if (options.given != nullptr && !options.search) {
    for (const auto& [value, kept] : options.given->kept) {
      for (const WantedLayout& wanted : costs.wanted_layouts(value))
        plan.sources_[{value, wanted.site, wanted.sharding}] = kept;
      plan.sources_.erase(std::tuple(value, program.value(value).region, kept));
    }
  }
  if (!graph.loops.empty()) {
    for (const OccurrenceId id : graph.occurrences.ids()) {
      const Occurrence& use = graph.occurrences[id];
      if (use.hoisted_from.valid() && !use.free)
        plan.hoisted_[use.hoisted_from].emplace_back(use.value, costs.sharding(id));
    }
  }
  plan.chosen_ = std::move(costs).assignment();
  return plan;
}

}  // namespace shardc
