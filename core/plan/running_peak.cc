#include "core/plan/running_peak.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

namespace shardc {

RunningPeak::RunningPeak(Costs& costs, const timeline::QuickPeak& rules)
    : costs_(costs),
      graph_(costs.graph()),
      rules_(rules),
      sum_(rules, graph_.end_time),
      holdings_(graph_.definitions.size()),
      queued_(graph_.definitions.size(), 1) {
  for (int32_t index = holdings_.size(); index-- > 0;) Recount(ValueId(index));
}

double RunningPeak::Bytes() {
  for (const ValueId value : costs_.TakeSwitchedValues()) Queue(value);
  while (!queue_.empty()) {
    const ValueId value = queue_.top();
    queue_.pop();
    Recount(value);
  }
  return sum_.Peak();
}

void RunningPeak::Queue(ValueId value) {
  if (std::exchange(queued_[value], 1) == 0) queue_.push(value);
}

// A loop needs what it reads from outside until it ends, and a hoisted copy from its start.
RunningPeak::Span RunningPeak::Needed(const Occurrence& use) const {
  if (use.loop >= 0) {
    const LayoutGraph::Span loop = graph_.loops[use.loop];
    return {use.hoisted_from.valid() ? loop.begin : use.time, loop.end};
  }
  return {use.time, use.operand_use < 0 ? use.time : sum_.LastRead(use.operand_use, use.time)};
}

void RunningPeak::Recount(ValueId value) {
  queued_[value] = 0;
  if (!graph_.definitions[value].valid()) return;
  Holding& holding = holdings_[value];
  if (holding.own.bytes != 0) sum_.AddCopy(-holding.own.bytes, holding.own.span);
  if (holding.copies >= 0) {
    for (const Tile& copy : copies_[holding.copies]) sum_.AddCopy(-copy.bytes, copy.span);
    copies_[holding.copies].clear();
  }

  const int32_t defined = graph_.occurrences[graph_.definitions[value]].time;
  const absl::Span<const WantedLayout> layouts = costs_.wanted_layouts(value);
  const bool resharded = std::ranges::any_of(
      layouts, [&](const WantedLayout& w) { return w.sharding != costs_.produced(value); });
  Span needed{defined, defined};
  if (resharded) {
    needed.end = AddCopies(value, defined);
  } else {
    for (const OccurrenceId use : graph_.uses(value))
      needed.end = std::max(needed.end, Needed(graph_.occurrences[use]).end);
  }

  const std::optional<Span> held = sum_.Hold(value, needed, resharded);
  holding.own = held ? Tile{costs_.TileBytes(value, costs_.produced(value)), *held} : Tile();
  if (held) sum_.AddCopy(holding.own.bytes, *held);
  const int32_t read_until = held ? 0 : needed.end;
  if (std::exchange(holding.read_until, read_until) == read_until) return;
  if (held) sum_.ReleaseOperands(value);
  const auto [first, count] = rules_.OperandsBehind(value);
  for (int32_t use = first; use < first + count; ++use) {
    const OccurrenceId operand = graph_.operand_occurrences[use];
    if (operand.valid()) Queue(graph_.occurrences[operand].value);
  }
}

int32_t RunningPeak::AddCopies(ValueId value, int32_t defined) {
  const ShardingId own = costs_.produced(value);
  const absl::Span<const WantedLayout> layouts = costs_.wanted_layouts(value);
  absl::InlinedVector<Span, 4> spans(layouts.size(), {graph_.end_time, 0});
  for (const OccurrenceId id : graph_.uses(value)) {
    const Occurrence& use = graph_.occurrences[id];
    Span& all = spans[costs_.PlaceOf(value, use.site, costs_.sharding(id))];
    const Span span = Needed(use);
    all = {std::min(all.begin, span.begin), std::max(all.end, span.end)};
    if (!costs_.Shared(value, own, costs_.sharding(id)))
      AddCopy(value, costs_.sharding(id), {use.time, use.time});
  }
  int32_t end = defined;
  for (size_t i = 0; i < layouts.size(); ++i) {
    const ShardingId wanted = layouts[i].sharding;
    const bool kept = wanted != own && costs_.Shared(value, own, wanted);
    if (kept) AddCopy(value, wanted, spans[i]);
    end = std::max(end, kept ? spans[i].begin : spans[i].end);
  }
  return end;
}

void RunningPeak::AddCopy(ValueId value, ShardingId sharding, Span span) {
  int32_t& list = holdings_[value].copies;
  if (list < 0) {
    list = static_cast<int32_t>(copies_.size());
    copies_.emplace_back();
  }
  const double bytes = costs_.TileBytes(value, sharding);
  copies_[list].push_back({bytes, span});
  sum_.AddCopy(bytes, span);
}

}  // namespace shardc
