#include "core/plan/mover.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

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
      is_listed_(graph_.definitions.size()) {}

Proposal Mover::Spread(NodeId node, ChoiceId choice, ValueId value, int32_t reach) {
  reach_ = reach;
  steps_ = 0;
  changes_.clear();
  const ChoiceId present = costs_.choice(node);
  least_rise_ =
      kNegligible * (value.valid() ? costs_.OfValue(value) : costs_.OfNode(node, present));
  costs_.TryUnpriced(node, choice);
  Record(node, present, {});
  if (value.valid() && graph_.occurrences[graph_.definitions[value]].node != node) {
    const IdRange<OccurrenceId> all = graph_.nodes[node].occurrences;
    for (int32_t tensor = 0; tensor < all.size(); ++tensor) {
      if (graph_.occurrences[all[tensor]].value == value)
        SpreadOver({0, value, costs_.sharding(all[tensor]), {0, tensor}});
    }
  }
  while (!frontier_.empty() && std::ssize(changes_) < reach_) {
    std::pop_heap(frontier_.begin(), frontier_.end());
    const FrontierEntry entry = frontier_.back();
    frontier_.pop_back();
    if (costs_.RiseOf(entry.value) > least_rise_) SpreadOver(entry);
  }
  frontier_.clear();
  for (const ChoiceChange& change : changes_) change_of_[change.node] = -1;
  return {.changes = changes_, .footprint = TakeBack(value), .spread_steps = steps_};
}

// Restores the plan. It gives one tensor for `value` and for each value that a try has changed, and
// all tensors that are free, as they might not be elsewhere.
std::vector<ChangedTensor> Mover::TakeBack(ValueId value) {
  const std::vector<ValueId> changed = costs_.TakeBack();
  for (const ValueId each : changed) is_listed_[each] = 1;
  if (value.valid()) is_listed_[value] = 1;
  std::vector<ChangedTensor> footprint;
  footprint.reserve(changed.size() + 1);
  for (int32_t change = 0; change < std::ssize(changes_); ++change) {
    const IdRange<OccurrenceId> all = graph_.nodes[changes_[change].node].occurrences;
    for (int32_t tensor = 0; tensor < all.size(); ++tensor) {
      const Occurrence& occurrence = graph_.occurrences[all[tensor]];
      if (std::exchange(is_listed_[occurrence.value], 0) != 0 || occurrence.free)
        footprint.push_back({change, tensor});
    }
  }
  return footprint;
}

void Mover::ListTouched() {
  touched_.clear();
  for (const ChoiceChange& change : changes_) {
    const ShardingId* after = costs_.choices()[change.after].shardings.data();
    for (const OccurrenceId id : graph_.nodes[change.node].occurrences) {
      const Occurrence& occurrence = graph_.occurrences[id];
      if (*after++ == costs_.sharding(id) || occurrence.free) continue;
      if (std::exchange(is_listed_[occurrence.value], 1) == 0) touched_.push_back(occurrence.value);
    }
  }
  for (const ValueId value : touched_) is_listed_[value] = 0;
}

void Mover::Record(NodeId node, ChoiceId before, Way way) {
  const IdRange<OccurrenceId> occurrences = graph_.nodes[node].occurrences;
  const int32_t change = change_of_[node] = static_cast<int32_t>(changes_.size());
  changes_.push_back({{node, before, costs_.choice(node)}, way});
  steps_ += occurrences.size();
  const ShardingId* old = costs_.choices()[before].shardings.data();
  for (const OccurrenceId id : occurrences) {
    if (*old++ == costs_.sharding(id) || graph_.occurrences[id].free) continue;
    const ValueId value = graph_.occurrences[id].value;
    const int64_t copies = std::ssize(costs_.wanted_layouts(value));
    if (copies > kManyCopies) {
      steps_ += copies;
      reach_ = std::min(reach_, kReachAmongManyCopies);
    }
    const double rise = costs_.RiseOf(value);
    if (rise <= least_rise_) continue;
    frontier_.push_back({rise, value, costs_.sharding(id), {change, graph_.tensor(id)}});
    std::push_heap(frontier_.begin(), frontier_.end());
  }
}

// The occurrence's node takes the choice that suits `sharding` and is cheapest for now.
void Mover::Follow(OccurrenceId occurrence, ShardingId sharding, Way way) {
  const NodeId node = graph_.occurrences[occurrence].node;
  const ChoiceId present = costs_.choice(node);
  if (!present.valid() || node == pinned_ || change_of_[node] >= 0 ||
      costs_.sharding(occurrence) == sharding)
    return;
  const ChoiceList& candidates =
      costs_.choices().Adopting(present, graph_.tensor(occurrence), sharding);
  if (candidates.empty()) return;
  const ChoiceId best =
      candidates.size() == 1 ? candidates[0] : Cheapest(occurrence, sharding, candidates);
  if (best != costs_.choice(node)) costs_.TryUnpriced(node, best);
  Record(node, present, way);
}

// A choice that needs no reshard here comes first, as any other leaves this value dear. The node
// is left with the last one that was tried.
ChoiceId Mover::Cheapest(OccurrenceId occurrence, ShardingId sharding,
                         const ChoiceList& candidates) {
  const Occurrence& at = graph_.occurrences[occurrence];
  ChoiceId best = candidates[0];
  std::pair<bool, double> least = {true, std::numeric_limits<double>::infinity()};
  double rise = 0;
  for (const ChoiceId candidate : candidates) {
    rise += costs_.Try(at.node, candidate);
    steps_ += graph_.nodes[at.node].occurrences.size();
    const ShardingId now = costs_.sharding(occurrence);
    const bool moves = at.defines ? costs_.OfReshard(at.value, at.site, now, sharding) > 0
                                  : costs_.OfReshard(at.value, at.site, sharding, now) > 0;
    const std::pair score = {moves,
                             rise + kExtraWorkWeight * costs_.OfExtraWork(at.node, candidate)};
    if (score < least) best = candidate;
    least = std::min(least, score);
  }
  return best;
}

void Mover::SpreadOver(const FrontierEntry& entry) {
  const ValueId value = entry.value;
  const OccurrenceId definition = graph_.definitions[value];
  if (entry.rise > 0) Follow(definition, entry.sharding, {entry.tensor, Way::kToDefinition});
  const ShardingId produced = costs_.produced(value);
  const bool producer_moved = change_of_[graph_.occurrences[definition].node] >= 0;
  const auto uses = graph_.uses(value).subspan(0, 4 * static_cast<size_t>(reach_));
  for (int32_t i = 0; i < std::ssize(uses) && std::ssize(changes_) < reach_; ++i) {
    ++steps_;
    const OccurrenceId use = uses[i];
    const Occurrence& occurrence = graph_.occurrences[use];
    if (change_of_[occurrence.node] >= 0 ||
        costs_.OfReshard(value, occurrence.site, produced, costs_.sharding(use)) == 0)
      continue;
    Follow(use, producer_moved ? produced : entry.sharding, {entry.tensor, i});
  }
}

void Mover::Cut(Proposal& proposal, bool forced) {
  changes_ = proposal.changes;
  ListTouched();
  cut_.Reset(static_cast<int32_t>(changes_.size()));
  if (forced) cut_.AddIfYes(0, -MinCut::kForbidden / 2);
  for (int32_t i = 0; i < std::ssize(changes_); ++i) {
    const ChoiceChange& change = changes_[i];
    change_of_[change.node] = i;
    cut_.AddIfYes(
        i, costs_.OfNode(change.node, change.after) - costs_.OfNode(change.node, change.before));
  }
  proposal.cut_steps = 0;
  for (const ValueId value : touched_) {
    AddCutTerms(value);
    proposal.cut_steps += std::ssize(graph_.uses(value));
  }
  cut_.Solve();
  for (int32_t i = 0; i < std::ssize(changes_); ++i) {
    proposal.changes[i].kept = cut_.IsYes(i);
    change_of_[changes_[i].node] = -1;
  }
  proposal.cut_at = costs_.prices();
}

// The sharding that the change gives an occurrence of its node.
ShardingId Mover::After(OccurrenceId occurrence, int32_t change) const {
  return costs_.choices()[changes_[change].after].shardings[graph_.tensor(occurrence)];
}

// Fills `users_` and `changed_uses_`.
void Mover::ListUsers(ValueId value) {
  users_.clear();
  changed_uses_.clear();
  for (const WantedLayout& wanted : costs_.wanted_layouts(value))
    users_.push_back({.site = wanted.site, .sharding = wanted.sharding, .other_uses = wanted.uses});
  const auto place_of = [&](RegionId site, ShardingId sharding) {
    int32_t place = 0;
    for (const LayoutUsers& users : users_) {
      if (users.sharding == sharding && users.site == site) return place;
      ++place;
    }
    users_.push_back({.site = site, .sharding = sharding});
    return place;
  };
  for (const OccurrenceId use : graph_.uses(value)) {
    const Occurrence& occurrence = graph_.occurrences[use];
    const int32_t change = change_of_[occurrence.node];
    if (change < 0) continue;
    const ShardingId after = After(use, change);
    if (after == costs_.sharding(use)) continue;
    const int32_t to = place_of(occurrence.site, after);
    const int32_t from = place_of(occurrence.site, costs_.sharding(use));
    changed_uses_.push_back({change, from, to});
    ++users_[to].starting;
    ++users_[from].stopping;
    --users_[from].other_uses;
  }
}

int32_t Mover::AnyStarts(int32_t layout) {
  if (users_[layout].starting == 1)
    return std::ranges::find(changed_uses_, layout, &ChangedUse::to)->change;
  const int32_t any = cut_.AddVariable();
  for (const ChangedUse& use : changed_uses_) {
    if (use.to == layout) cut_.AddIfNoAndYes(any, use.change, MinCut::kForbidden);
  }
  return any;
}

int32_t Mover::AllStop(int32_t layout) {
  if (users_[layout].stopping == 1)
    return std::ranges::find(changed_uses_, layout, &ChangedUse::from)->change;
  const int32_t all = cut_.AddVariable();
  for (const ChangedUse& use : changed_uses_) {
    if (use.from == layout) cut_.AddIfNoAndYes(use.change, all, MinCut::kForbidden);
  }
  return all;
}

// A copy is paid for while any use asks for it. Where a cut cannot express that, the term is an
// upper bound that is exact when nothing changes. So a cut never loses to the present plan by this
// measure.
void Mover::AddCutTerms(ValueId value) {
  const OccurrenceId definition = graph_.definitions[value];
  const int32_t producer = change_of_[graph_.occurrences[definition].node];
  const ShardingId before = costs_.produced(value);
  const ShardingId after = producer < 0 ? before : After(definition, producer);
  if (after != before)
    cut_.AddIfYes(producer, costs_.OfHolding(value, after) - costs_.OfHolding(value, before));
  if (graph_.uses(value).size() == 1) return AddTermsOfOnlyUse(value, producer, after);
  ListUsers(value);
  for (int32_t layout = 0; layout < std::ssize(users_); ++layout) {
    const LayoutUsers& users = users_[layout];
    double kept = costs_.OfReshard(value, users.site, before, users.sharding);
    double moved =
        after == before ? kept : costs_.OfReshard(value, users.site, after, users.sharding);
    // A copy that other uses keep alive is a source too.
    for (const LayoutUsers& other : absl::MakeConstSpan(users_).subspan(0, kSourcesTried)) {
      const bool stays = other.other_uses > 0 && (users.other_uses == 0 || &other < &users);
      if (!stays || other.site != users.site || !costs_.Shared(value, before, other.sharding))
        continue;
      const double through = costs_.OfReshard(value, users.site, other.sharding, users.sharding);
      kept = std::min(kept, through);
      moved = std::min(moved, through);
    }
    const Copy copy{producer, kept, moved};
    if (users.other_uses > 0) {
      AddIfItStays(copy);
      continue;
    }
    if (users.starting > 0) AddIfItStarts(copy, AnyStarts(layout));
    if (users.stopping > 0) AddIfItStops(copy, AllStop(layout));
  }
}

// The same for the commonest value, without the lists.
void Mover::AddTermsOfOnlyUse(ValueId value, int32_t producer, ShardingId produced_after) {
  const OccurrenceId use = graph_.uses(value)[0];
  const Occurrence& occurrence = graph_.occurrences[use];
  const auto copy_in = [&](ShardingId wanted) {
    return Copy{producer, costs_.OfReshard(value, occurrence.site, costs_.produced(value), wanted),
                costs_.OfReshard(value, occurrence.site, produced_after, wanted)};
  };
  const int32_t user = change_of_[occurrence.node];
  const ShardingId before = costs_.sharding(use);
  const ShardingId after = user < 0 ? before : After(use, user);
  if (after == before) return AddIfItStays(copy_in(before));
  AddIfItStops(copy_in(before), user);
  AddIfItStarts(copy_in(after), user);
}

void Mover::AddIfItStays(const Copy& copy) {
  if (copy.moved != copy.kept) cut_.AddIfYes(copy.producer, copy.moved - copy.kept);
}

void Mover::AddIfItStarts(const Copy& copy, int32_t any) {
  cut_.AddIfYes(any, copy.moved);
  if (copy.kept > copy.moved) cut_.AddIfNoAndYes(copy.producer, any, copy.kept - copy.moved);
}

void Mover::AddIfItStops(const Copy& copy, int32_t all) {
  cut_.AddIfYes(all, -std::min(copy.kept, copy.moved));
  if (copy.moved > copy.kept) cut_.AddIfNoAndYes(all, copy.producer, copy.moved - copy.kept);
  if (copy.moved < copy.kept) cut_.AddIfYes(copy.producer, copy.moved - copy.kept);
}

}  // namespace shardc
