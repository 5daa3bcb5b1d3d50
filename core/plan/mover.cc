#include "core/plan/mover.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

namespace shardc {
namespace {

// A rise this much smaller than the first saving is not worth following.
constexpr double kNegligible = 1.0 / 512;
// While spreading, repeated work counts this many times over: a neighbour can still make up for
// a reshard, but not for that.
constexpr double kExtraWorkWeight = 8;

}  // namespace

Mover::Mover(Costs& costs)
    : costs_(costs),
      graph_(costs.graph()),
      change_of_(graph_.nodes.size(), -1),
      cost_before_(graph_.definitions.size(), -1) {}

std::vector<Change> Mover::Propose(NodeId node, ChoiceId choice, ValueId value, int32_t reach) {
  reach_ = reach;
  least_rise_ = kNegligible * (value.valid() ? costs_.OfValue(value)
                                             : costs_.OfNode(node, graph_.nodes[node].choice));
  Take(node, choice);
  if (value.valid() && graph_.slots[graph_.definitions[value]].node != node) {
    for (const SlotId id : graph_.nodes[node].slots) {
      if (graph_.slots[id].value == value) Spread({0, value, graph_.slots[id].sharding});
    }
  }
  while (!fronts_.empty() && std::ssize(changes_) < reach_) {
    const Front front = fronts_.top();
    fronts_.pop();
    if (costs_.OfValue(front.value) - cost_before_[front.value] > least_rise_) Spread(front);
  }
  fronts_ = {};
  for (const Change& change : changes_) costs_.Switch(change.node, change.before);
  Cut();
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
  absl::InlinedVector<SlotId, 4> changed;
  for (int32_t i = 0; i < node.slots.size(); ++i) {
    const Slot& slot = graph_.slots[node.slots[i]];
    if (slot.free || before[i] == after[i]) continue;
    changed.push_back(node.slots[i]);
    if (cost_before_[slot.value] >= 0) continue;
    cost_before_[slot.value] = costs_.OfValue(slot.value);
    touched_.push_back(slot.value);
  }
  costs_.Switch(id, choice);
  steps_ += node.slots.size();
  for (const SlotId slot_id : changed) {
    const Slot& slot = graph_.slots[slot_id];
    const double rise = costs_.OfValue(slot.value) - cost_before_[slot.value];
    if (rise > least_rise_) fronts_.push({rise, slot.value, slot.sharding});
  }
}

// The slot's node takes the choice that suits `sharding` and is cheapest for now.
void Mover::Follow(SlotId slot, ShardingId sharding) {
  const NodeId id = graph_.slots[slot].node;
  const Node& node = graph_.nodes[id];
  const ChoiceId present = node.choice;
  if (!present.valid() || change_of_[id] >= 0 || graph_.slots[slot].sharding == sharding) return;
  const int tensor = slot.index() - node.slots[0].index();
  const ChoiceList candidates = costs_.choices().Adopting(present, tensor, sharding);
  if (candidates.empty()) return;
  ChoiceId best = candidates[0];
  if (candidates.size() > 1) {
    // An exact match comes first: anything else leaves the front where it is.
    std::pair<bool, double> least = {true, std::numeric_limits<double>::infinity()};
    double rise = 0;
    for (const ChoiceId candidate : candidates) {
      rise += costs_.Switch(id, candidate);
      steps_ += node.slots.size();
      const Slot& now = graph_.slots[slot];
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

void Mover::Spread(const Front& front) {
  const ValueId value = front.value;
  const SlotId definition = graph_.definitions[value];
  if (front.rise > 0) Follow(definition, front.sharding);
  const ShardingId produced = costs_.produced(value);
  const bool producer_moved = change_of_[graph_.slots[definition].node] >= 0;
  for (const SlotId use : graph_.uses(value).subspan(0, 4 * static_cast<size_t>(reach_))) {
    if (std::ssize(changes_) >= reach_) return;
    ++steps_;
    const Slot& slot = graph_.slots[use];
    if (change_of_[slot.node] >= 0 ||
        costs_.OfReshard(value, slot.site, produced, slot.sharding) == 0)
      continue;
    Follow(use, producer_moved ? produced : front.sharding);
  }
}

void Mover::Cut() {
  cut_.Reset(static_cast<int32_t>(changes_.size()));
  for (const auto& [node, before, after] : changes_) {
    cut_.AddIfYes(change_of_[node], costs_.OfNode(node, after) - costs_.OfNode(node, before));
  }
  for (const ValueId value : touched_) AddCutTerms(value);
  const std::vector<char> keep = cut_.Solve();
  std::erase_if(changes_, [&](const Change& change) {
    return keep[std::exchange(change_of_[change.node], -1)] == 0;
  });
}

std::vector<Mover::Wish> Mover::WishesFor(ValueId value) {
  std::vector<Wish> wishes;
  for (const Demand& demand : costs_.demands(value)) {
    wishes.push_back({.site = demand.site, .sharding = demand.sharding, .other_uses = demand.uses});
  }
  const auto wish_for = [&](RegionId site, ShardingId sharding) -> Wish& {
    const auto found = absl::c_find_if(
        wishes, [&](const Wish& w) { return w.site == site && w.sharding == sharding; });
    return found != wishes.end() ? *found
                                 : wishes.emplace_back(Wish{.site = site, .sharding = sharding});
  };
  for (const SlotId use : graph_.uses(value)) {
    ++steps_;
    const Slot& slot = graph_.slots[use];
    const int32_t change = change_of_[slot.node];
    if (change < 0) continue;
    const ShardingId after = costs_.choices()[changes_[change].after]
                                 .shardings[use.index() - graph_.nodes[slot.node].slots[0].index()];
    if (after == slot.sharding) continue;
    wish_for(slot.site, after).starting.push_back(change);
    Wish& old = wish_for(slot.site, slot.sharding);
    old.stopping.push_back(change);
    --old.other_uses;
  }
  return wishes;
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
  const SlotId definition = graph_.definitions[value];
  const NodeId node = graph_.slots[definition].node;
  const int32_t producer = change_of_[node];
  const ShardingId before = costs_.produced(value);
  const ShardingId after =
      producer < 0 ? before
                   : costs_.choices()[changes_[producer].after]
                         .shardings[definition.index() - graph_.nodes[node].slots[0].index()];
  if (after != before)
    cut_.AddIfYes(producer, costs_.OfHolding(value, after) - costs_.OfHolding(value, before));
  const std::vector<Wish> wishes = WishesFor(value);
  for (const Wish& wish : wishes) {
    double kept = costs_.OfReshard(value, wish.site, before, wish.sharding);
    double moved = costs_.OfReshard(value, wish.site, after, wish.sharding);
    // A copy that other uses keep alive is a source too.
    for (const Wish& other : absl::MakeConstSpan(wishes).subspan(0, kSourcesTried)) {
      const bool stays = other.other_uses > 0 && (wish.other_uses == 0 || &other < &wish);
      if (!stays || other.site != wish.site || !costs_.Shared(before, other.sharding)) continue;
      const double through = costs_.OfReshard(value, wish.site, other.sharding, wish.sharding);
      kept = std::min(kept, through);
      moved = std::min(moved, through);
    }
    if (wish.other_uses > 0) {
      if (moved != kept) cut_.AddIfYes(producer, moved - kept);
      continue;
    }
    if (!wish.starting.empty()) {
      const int32_t any = AnyYes(wish.starting);
      cut_.AddIfYes(any, moved);
      if (kept > moved) cut_.AddIfNoAndYes(producer, any, kept - moved);
    }
    if (!wish.stopping.empty()) {
      const int32_t all = AllYes(wish.stopping);
      cut_.AddIfYes(all, -std::min(kept, moved));
      if (moved > kept) cut_.AddIfNoAndYes(all, producer, moved - kept);
      if (moved < kept) cut_.AddIfYes(producer, moved - kept);
    }
  }
}

}  // namespace shardc
