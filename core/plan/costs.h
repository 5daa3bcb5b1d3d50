// The running cost of a graph whose nodes change their choices.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/base/arithmetic.h"
#include "core/plan/choices.h"
#include "core/plan/graph.h"
#include "core/plan/reshard/resharder.h"
#include "core/plan/time_prices.h"

namespace shardc {

// What each unit is worth in bytes received. Work is charged only where a node does more than its
// baseline: a plan does not move data to save work.
struct Prices {
  double flop = 0;
  double element = 0;
  double memory_byte = 0;
  // Of every flop, the baseline's too. It is so low that it only settles ties in bytes.
  double any_flop = 0;

  friend bool operator==(const Prices&, const Prices&) = default;
};

// A layout in which some uses want a value. Unless the value is defined in it, it takes a copy.
struct WantedLayout {
  RegionId site;
  ShardingId sharding;
  int32_t uses = 0;
  ShardingId source;  // The copy that it is made from.
};

// With more copies of a value than this, looking at every pair would cost more than it could save.
inline constexpr int64_t kSourcesTried = 8;

// Uses that want the same layout at the same site share one copy. Copies are made from the largest
// tile to the smallest, each from the copy so far that is cheapest to start from.
class Costs {
 public:
  // It starts from the graph's own choices, which are the baseline. With `times`, which may be
  // null, collectives and all work cost their time, and the prices of flops and elements are
  // unused.
  Costs(const LayoutGraph& graph, Choices& choices, Resharder& resharder, TimePrices* times);

  const LayoutGraph& graph() const { return graph_; }
  Choices& choices() const { return choices_; }
  bool timed() const { return times_ != nullptr; }
  const Prices& prices() const { return prices_; }
  void SetPrices(const Prices& prices);

  const Assignment& assignment() const& { return now_; }
  Assignment assignment() && { return std::move(now_); }
  ChoiceId choice(NodeId node) const { return now_.choices[node]; }
  ShardingId sharding(OccurrenceId occurrence) const { return now_.shardings[occurrence]; }

  // Gives the node another choice, and returns how much the cost rose.
  double Switch(NodeId node, ChoiceId choice);
  // The values that Switch() has touched since this was last called.
  std::vector<ValueId> TakeSwitchedValues();

  // The same as Switch(), but only until TakeBack(), which costs much less than switching back.
  // Between the two, the prices must stay as they are, and flops() and elements() do.
  double Try(NodeId node, ChoiceId choice) {
    return TryAtRise(node, choice, OfNode(node, choice) - OfNode(node, now_.choices[node]));
  }
  // For a caller that has no use for the rise.
  void TryUnpriced(NodeId node, ChoiceId choice) { TryAtRise(node, choice, 0); }
  // Gives the values that the tries have changed.
  std::vector<ValueId> TakeBack();
  // How much dearer the tries have made the value.
  double RiseOf(ValueId value) const {
    const ValueState& state = values_[value];
    return state.saved < 0 ? 0 : state.cost - saved_values_[state.saved].cost;
  }

  double Total() const;
  double flops() const { return flops_; }
  double elements() const { return elements_; }
  double TileBytes(ValueId value, ShardingId sharding) const {
    const uint64_t key = Packed(values_[value].tensor, sharding.index());
    const RecentTile& recent = recent_tiles_[PlaceInRecent(key)];
    return recent.key == key ? recent.bytes : MeasureTile(key, value, sharding);
  }

  double OfNode(NodeId id, ChoiceId choice) const {
    const ChoicePrice& price = PriceOf(choice);
    const Node& node = graph_.nodes[id];
    if (timed()) return node.weight * (price.exchanges + price.work);
    const double own = node.weight * (price.exchanges + prices_.any_flop * price.work);
    return choice == node.choice ? own : own + OfExtraWork(id, choice);
  }
  // The part of OfNode() that pays for work beyond the baseline's.
  double OfExtraWork(NodeId node, ChoiceId choice) const;
  // The part of the node's present cost that another choice could save.
  double Avoidable(NodeId node) const {
    return choice(node).valid() ? graph_.nodes[node].weight * PriceOf(choice(node)).avoidable : 0;
  }
  double OfValue(ValueId value) const { return values_[value].cost; }
  // The part of OfValue() that pays for the memory of one copy.
  double OfHolding(ValueId value, ShardingId sharding) const {
    return prices_.memory_byte == 0 ? 0 : OfMemory(value, sharding);
  }
  [[gnu::always_inline]] double OfReshard(ValueId value, RegionId site, ShardingId from,
                                          ShardingId to) const {
    if (from == to) return 0;
    const uint64_t what = Packed(values_[value].tensor, site.index());
    const uint64_t route = Packed(from.index(), to.index());
    RecentPrice& recent = recent_prices_[PlaceInRecent(what * kOddNumber + route)];
    if (recent.what != what || recent.route != route) [[unlikely]] {
      recent = {what, route, OfMoving(value, site, from, to)};
    }
    return recent.price + OfHolding(value, to);
  }

  ShardingId produced(ValueId value) const { return values_[value].produced; }
  // By site, then from the largest tile.
  absl::Span<const WantedLayout> wanted_layouts(ValueId value) const {
    return {wanted_.data() + values_[value].first, static_cast<size_t>(values_[value].count)};
  }
  // Where a use in this layout stands among them, or would stand.
  int32_t PlaceOf(ValueId value, RegionId site, ShardingId sharding) const;
  // Whether all uses that want `to` share one copy.
  bool Shared(ValueId value, ShardingId from, ShardingId to) const {
    return values_[value].shares_gathers || Pieces(to) >= Pieces(from);
  }

 private:
  struct ValueState {
    double cost = 0;
    ShardingId produced;  // Invalid if no node defines it.
    int32_t tensor = 0;   // Twice its type, and one more if it lies on the host.
    // Its layouts in `wanted_`, which has room for one for each of its uses.
    int32_t first = 0;
    int32_t count = 0;
    int32_t saved = -1;  // In `saved_values_`.
    bool shares_gathers = true;
    bool switched = false;
  };
  // What the tries have overwritten.
  struct SavedValue {
    double cost;
    ValueId value;
    ShardingId produced;
    int32_t count;
  };
  // What is asked of a choice again and again.
  struct ChoicePrice {
    double exchanges = -1;  // Negative until it is known.
    double work = 0;        // Its time, or else its flops.
    double elements = 0;
    double avoidable = 0;  // See Avoidable().
  };

  // A search asks the same again and again, so the last answer for each hash is kept.
  struct RecentPrice {
    uint64_t what = 0;
    uint64_t route = 0;  // Never asked for, as it goes nowhere.
    double price = 0;
  };
  struct RecentTile {
    uint64_t key = ~uint64_t{0};
    double bytes = 0;
  };
  static constexpr int kRecentBits = 12;
  static constexpr uint64_t kOddNumber = 0x9E3779B97F4A7C15;
  static size_t PlaceInRecent(uint64_t key) {
    return (key ^ key >> 23) * kOddNumber >> (64 - kRecentBits);
  }

  bool OnHost(ValueId value) const { return values_[value].tensor % 2 != 0; }
  double OfMoving(ValueId value, RegionId site, ShardingId from, ShardingId to) const;
  double OfMemory(ValueId value, ShardingId sharding) const;
  double MeasureTile(uint64_t key, ValueId value, ShardingId sharding) const;
  const ChoicePrice& PriceOf(ChoiceId choice) const {
    const bool known =
        choice.index() < choice_prices_.size() && choice_prices_[choice].exchanges >= 0;
    return known ? choice_prices_[choice] : AddPrice(choice);
  }
  const ChoicePrice& AddPrice(ChoiceId id) const;
  int64_t Pieces(ShardingId sharding) const {
    if (sharding.index() >= pieces_.size()) CountPieces();
    return pieces_[sharding];
  }
  void CountPieces() const;

  // Both add to `rise` how much dearer the node's values become. `before_changing` is called with
  // each of them.
  double TryAtRise(NodeId node, ChoiceId choice, double rise);
  template <typename Visit>
  double Change(NodeId node, ChoiceId choice, double rise, Visit before_changing);
  void AddUse(ValueId value, RegionId site, ShardingId sharding);
  void MoveUse(ValueId value, RegionId site, ShardingId from, ShardingId to);
  // Returns how much the value's cost rose.
  double Update(ValueId value);
  double OfCopies(ValueId value, double cost);

  const LayoutGraph& graph_;
  Choices& choices_;
  Resharder& resharder_;
  TimePrices* const times_;
  Prices prices_;
  Assignment now_;
  IdVector<ValueId, ValueState> values_;
  std::vector<WantedLayout> wanted_;
  double flops_ = 0;
  double elements_ = 0;
  std::vector<ValueId> switched_;

  std::vector<std::pair<NodeId, ChoiceId>> saved_choices_;
  std::vector<SavedValue> saved_values_;
  std::vector<WantedLayout> saved_wanted_;

  mutable std::optional<double> total_;
  mutable IdVector<ShardingId, int64_t> pieces_;
  mutable IdVector<ChoiceId, ChoicePrice> choice_prices_;
  mutable std::vector<RecentPrice> recent_prices_;
  mutable std::vector<RecentTile> recent_tiles_;
};

}  // namespace shardc
