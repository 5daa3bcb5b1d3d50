#include "core/plan/mover.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

namespace shardc {
namespace {

// Spreading stops at a value whose cost rose by less than this share of what the move may save.
constexpr double kNegligible = 1.0 / 512;
// While spreading, repeated work counts this many times over: a neighbour can still make up for
// a reshard, but not for that.
constexpr double kExtraWorkWeight = 8;
// Each change to a use of a value prices all its copies again. Where there are very many, as when
// thousands of branches read it, that counts as work, and the move stays short.
constexpr int64_t kManyCopies = 1024;
constexpr int32_t kReachAmongManyCopies = 8;

}  // namespace

Mover::Mover(Costs& costs)
    : costs_(costs),
      graph_(costs.graph()),
      change_of_(graph_.nodes.size(), -1),
      cost_before_(graph_.definitions.size(), -1) {}

std::vector<ChoiceChange> Mover::Propose(NodeId node, ChoiceId choice, ValueId value, int32_t reach,
                                         bool forced) {
  reach_ = reach;
  least_rise_ = kNegligible * (value.valid() ? costs_.OfValue(value)
                                             : costs_.OfNode(node, graph_.nodes[node].choice));
  Take(node, choice);
  if (value.valid() && graph_.occurrences[graph_.definitions[value]].node != node) {
    for (const OccurrenceId id : graph_.nodes[node].occurrences) {
      if (graph_.occurrences[id].value == value)
        Spread({0, value, graph_.occurrences[id].sharding});
    }
  }
  while (!frontier_.empty() && std::ssize(changes_) < reach_) {
    const FrontierEntry entry = frontier_.top();
    frontier_.pop();
    if (costs_.OfValue(entry.value) - cost_before_[entry.value] > least_rise_) Spread(entry);
  }
  frontier_ = {};
  for (const ChoiceChange& change : changes_) costs_.Switch(change.node, change.before);
  Cut(forced);
  for (const ValueId touched : touched_) cost_before_[touched] = -1;
  touched_.clear();
  return std::exchange(changes_, {});
}

void Mover::Take(NodeId id, ChoiceId choice) {
  const Node& node = graph_.nodes[id];
  const auto& before = costs_.choices()[node.choice].shardings;
  const auto& after = costs_.choices()[choice].shardings;
  change_of_[id] = static_cast<int32_t>(changes_.size());
  changes_.push_back({id, node.choice, choice});
  absl::InlinedVector<OccurrenceId, 4> changed;
  for (int32_t i = 0; i < node.occurrences.size(); ++i) {
    const Occurrence& occurrence = graph_.occurrences[node.occurrences[i]];
    if (occurrence.free || before[i] == after[i]) continue;
    changed.push_back(node.occurrences[i]);
    if (cost_before_[occurrence.value] >= 0) continue;
    cost_before_[occurrence.value] = costs_.OfValue(occurrence.value);
    touched_.push_back(occurrence.value);
  }
  costs_.Switch(id, choice);
  steps_ += node.occurrences.size();
  for (const OccurrenceId occurrence_id : changed) {
    const Occurrence& occurrence = graph_.occurrences[occurrence_id];
    const int64_t copies = std::ssize(costs_.wanted_layouts(occurrence.value));
    if (copies > kManyCopies) {
      steps_ += copies;
      reach_ = std::min(reach_, kReachAmongManyCopies);
    }
    const double rise = costs_.OfValue(occurrence.value) - cost_before_[occurrence.value];
    if (rise > least_rise_) frontier_.push({rise, occurrence.value, occurrence.sharding});
  }
}

// The occurrence's node takes the choice that suits `sharding` and is cheapest for now.
void Mover::Follow(OccurrenceId occurrence, ShardingId sharding) {
  const NodeId id = graph_.occurrences[occurrence].node;
  const Node& node = graph_.nodes[id];
  const ChoiceId present = node.choice;
  if (!present.valid() || id == pinned_ || change_of_[id] >= 0 ||
      graph_.occurrences[occurrence].sharding == sharding)
    return;
  const int tensor = occurrence.index() - node.occurrences[0].index();
  const ChoiceList candidates = costs_.choices().Adopting(present, tensor, sharding);
  if (candidates.empty()) return;
  ChoiceId best = candidates[0];
  if (candidates.size() > 1) {
    // A choice that needs no reshard here comes first, as any other leaves this value dear.
    std::pair<bool, double> least = {true, std::numeric_limits<double>::infinity()};
    double rise = 0;
    for (const ChoiceId candidate : candidates) {
      rise += costs_.Switch(id, candidate);
      steps_ += node.occurrences.size();
      const Occurrence& now = graph_.occurrences[occurrence];
      const bool moves = now.defines
                             ? costs_.OfReshard(now.value, now.site, now.sharding, sharding) > 0
                             : costs_.OfReshard(now.value, now.site, sharding, now.sharding) > 0;
      const std::pair score = {moves, rise + kExtraWorkWeight * costs_.OfExtraWork(id, candidate)};
      if (score < least) best = candidate;
      least = std::min(least, score);
    }
    costs_.Switch(id, present);
  }
  Take(id, best);
}

void Mover::Spread(const FrontierEntry& entry) {
  const ValueId value = entry.value;
  const OccurrenceId definition = graph_.definitions[value];
  if (entry.rise > 0) Follow(definition, entry.sharding);
  const ShardingId produced = costs_.produced(value);
  const bool producer_moved = change_of_[graph_.occurrences[definition].node] >= 0;
  for (const OccurrenceId use : graph_.uses(value).subspan(0, 4 * static_cast<size_t>(reach_))) {
    if (std::ssize(changes_) >= reach_) return;
    ++steps_;
    const Occurrence& occurrence = graph_.occurrences[use];
    if (change_of_[occurrence.node] >= 0 ||
        costs_.OfReshard(value, occurrence.site, produced, occurrence.sharding) == 0)
      continue;
    Follow(use, producer_moved ? produced : entry.sharding);
  }
}

void Mover::Cut(bool forced) {
  cut_.Reset(static_cast<int32_t>(changes_.size()));
  if (forced) cut_.AddIfYes(0, -MinCut::kForbidden / 2);
  for (const auto& [node, before, after] : changes_) {
    cut_.AddIfYes(change_of_[node], costs_.OfNode(node, after) - costs_.OfNode(node, before));
  }
  for (const ValueId value : touched_) AddCutTerms(value);
  const std::vector<char> keep = cut_.Solve();
  std::erase_if(changes_, [&](const ChoiceChange& change) {
    return keep[std::exchange(change_of_[change.node], -1)] == 0;
  });
}

std::vector<Mover::LayoutUsers> Mover::UsersByLayout(ValueId value) {
  std::vector<LayoutUsers> by_layout;
  for (const WantedLayout& wanted : costs_.wanted_layouts(value)) {
    by_layout.push_back(
        {.site = wanted.site, .sharding = wanted.sharding, .other_uses = wanted.uses});
  }
  const auto users_of = [&](RegionId site, ShardingId sharding) -> LayoutUsers& {
    const auto found = absl::c_find_if(
        by_layout, [&](const LayoutUsers& w) { return w.site == site && w.sharding == sharding; });
    return found != by_layout.end()
               ? *found
               : by_layout.emplace_back(LayoutUsers{.site = site, .sharding = sharding});
  };
  for (const OccurrenceId use : graph_.uses(value)) {
    ++steps_;
    const Occurrence& occurrence = graph_.occurrences[use];
    const int32_t change = change_of_[occurrence.node];
    if (change < 0) continue;
    const ShardingId after =
        costs_.choices()[changes_[change].after]
            .shardings[use.index() - graph_.nodes[occurrence.node].occurrences[0].index()];
    if (after == occurrence.sharding) continue;
    users_of(occurrence.site, after).starting.push_back(change);
    LayoutUsers& old = users_of(occurrence.site, occurrence.sharding);
    old.stopping.push_back(change);
    --old.other_uses;
  }
  return by_layout;
}

int32_t Mover::AnyYes(absl::Span<const int32_t> changes) {
  if (changes.size() == 1) return changes[0];
  const int32_t any = cut_.AddVariable();
  for (const int32_t change : changes) cut_.AddIfNoAndYes(any, change, MinCut::kForbidden);
  return any;
}

int32_t Mover::AllYes(absl::Span<const int32_t> changes) {
  if (changes.size() == 1) return changes[0];
  const int32_t all = cut_.AddVariable();
  for (const int32_t change : changes) cut_.AddIfNoAndYes(change, all, MinCut::kForbidden);
  return all;
}

// A copy costs `kept` if the producer keeps its choice and `moved` if it changes, and is paid for
// while any use asks for it. Where a cut cannot express that, the term is an upper bound that is
// exact when nothing changes. So a cut never loses to the present plan by this measure.
void Mover::AddCutTerms(ValueId value) {
  const OccurrenceId definition = graph_.definitions[value];
  const NodeId node = graph_.occurrences[definition].node;
  const int32_t producer = change_of_[node];
  const ShardingId before = costs_.produced(value);
  const ShardingId after =
      producer < 0 ? before
                   : costs_.choices()[changes_[producer].after]
                         .shardings[definition.index() - graph_.nodes[node].occurrences[0].index()];
  if (after != before)
    cut_.AddIfYes(producer, costs_.OfHolding(value, after) - costs_.OfHolding(value, before));
  const std::vector<LayoutUsers> by_layout = UsersByLayout(value);
  for (const LayoutUsers& users : by_layout) {
    double kept = costs_.OfReshard(value, users.site, before, users.sharding);
    double moved = costs_.OfReshard(value, users.site, after, users.sharding);
    // A copy that other uses keep alive is a source too.
    for (const LayoutUsers& other : absl::MakeConstSpan(by_layout).subspan(0, kSourcesTried)) {
      const bool stays = other.other_uses > 0 && (users.other_uses == 0 || &other < &users);
      if (!stays || other.site != users.site || !costs_.Shared(value, before, other.sharding))
        continue;
      const double through = costs_.OfReshard(value, users.site, other.sharding, users.sharding);
      kept = std::min(kept, through);
      moved = std::min(moved, through);
    }
    if (users.other_uses > 0) {
      if (moved != kept) cut_.AddIfYes(producer, moved - kept);
      continue;
    }
    if (!users.starting.empty()) {
      const int32_t any = AnyYes(users.starting);
      cut_.AddIfYes(any, moved);
      if (kept > moved) cut_.AddIfNoAndYes(producer, any, kept - moved);
    }
    if (!users.stopping.empty()) {
      const int32_t all = AllYes(users.stopping);
      cut_.AddIfYes(all, -std::min(kept, moved));
      if (moved > kept) cut_.AddIfNoAndYes(all, producer, moved - kept);
      if (moved < kept) cut_.AddIfYes(producer, moved - kept);
    }
  }
}

}  // namespace shardc
