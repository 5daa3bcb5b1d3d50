#include "core/lower/routes.h"

#include <cstdint>
#include <vector>

namespace shardc::lower {

absl::Span<const Hop> Routes::Between(TypeId global, ShardingId from, ShardingId to,
                                      RegionId region) {
  const AxisSpan manual = plan_.manual(region);
  const auto [number, is_new] = keys_.Insert(
      {global.index(), from.index(), to.index(), manual.empty() ? -1 : region.index()});
  if (is_new) routes_.push_back(Find(global, from, to, manual));
  return routes_[number];
}

std::vector<Hop> Routes::Find(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
  const auto pieces = [&](ShardingId layout) { return GroupSize(tables_[layout].SplitAxes()); };
  std::vector<Hop> hops;
  const auto add_steps = [&](absl::Span<const ReshardStep> steps) {
    for (const ReshardStep& step : steps) {
      const Collective& collective = tables_[step.collective];
      const TypeId result = tables_.Intern(collective.ResultType(tables_[step.operand]));
      hops.push_back({.to = step.to,
                      .tile = tables_.Tile(global, step.to),
                      .operand = step.operand,
                      .result = result,
                      .attributes = tables_.CollectiveAttributes(collective)});
    }
  };
  const Shortcut* shortcut =
      plan_.takes_shortcuts() ? resharder_.FindShortcut(global, from, to, manual) : nullptr;
  if (shortcut == nullptr) {
    add_steps(resharder_.Plan(global, from, to, manual).steps);
  } else {
    const BlockExchange& exchange = shortcut->exchange;
    add_steps(shortcut->before);
    hops.push_back(
        {.to = exchange.to, .tile = tables_.Tile(global, exchange.to), .exchange = &exchange});
    add_steps(shortcut->after);
  }
  for (Hop& hop : hops) hop.gathers = pieces(hop.to) < pieces(from);
  return hops;
}

}  // namespace shardc::lower
