// The running cost of a graph whose nodes change their choices.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/cost/timeline/quick_peak.h"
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
  // With `times`, which may be null, collectives and all work cost their time, and the prices of
  // flops and elements are unused.
  Costs(LayoutGraph& graph, Choices& choices, Resharder& resharder, TimePrices* times);

  const LayoutGraph& graph() const { return graph_; }
  Choices& choices() const { return choices_; }
  bool timed() const { return times_ != nullptr; }
  const Prices& prices() const { return prices_; }
  void SetPrices(const Prices& prices);

  // Gives the node another choice, and returns how much the cost rose.
  double Switch(NodeId node, ChoiceId choice);

  double Total() const;
  double flops() const { return flops_; }
  double elements() const { return elements_; }
  // By the quick form of the memory model.
  double PeakMemory() const;
  double TileBytes(ValueId value, ShardingId sharding) const;

  double OfNode(NodeId node, ChoiceId choice) const;
  // The part of OfNode() that pays for work beyond the baseline's.
  double OfExtraWork(NodeId node, ChoiceId choice) const;
  // The part of the node's present cost that another choice could save.
  double Avoidable(NodeId node) const;
  double OfValue(ValueId value) const { return values_[value].cost; }
  // The part of OfValue() that pays for the memory of one copy.
  double OfHolding(ValueId value, ShardingId sharding) const {
    if (prices_.memory_byte == 0 || quick_peak_.OnHost(value)) return 0;
    return prices_.memory_byte * TileBytes(value, sharding);
  }
  double OfReshard(ValueId value, RegionId site, ShardingId from, ShardingId to) const;

  ShardingId produced(ValueId value) const {
    return graph_.occurrences[graph_.definitions[value]].sharding;
  }
  absl::Span<const WantedLayout> wanted_layouts(ValueId value) const {
    return values_[value].wanted_layouts;
  }
  // Whether all uses that want `to` share one copy.
  bool Shared(ValueId value, ShardingId from, ShardingId to) const {
    return graph_.SharesGathers(value) || Pieces(to) >= Pieces(from);
  }

 private:
  struct ValueState {
    absl::InlinedVector<WantedLayout, 1> wanted_layouts;  // By site, then from the largest tile.
    double cost = 0;
  };

  // What OfMoving() last gave for a key with this hash. A search asks the same again and again.
  struct RecentPrice {
    std::array<int32_t, 4> key = {-1};
    double price = 0;
  };

  double OfMoving(ValueId value, RegionId site, ShardingId from, ShardingId to) const;
  // The position in its value's wanted layouts that the use has, or would have.
  size_t PlaceOf(const Occurrence& use) const;
  void AddUse(const Occurrence& occurrence);
  void RemoveUse(const Occurrence& occurrence);
  // Returns how much the value's cost rose.
  double Update(ValueId value);
  void AddTiles(ValueId value, timeline::QuickPeak::Sum& sum) const;
  int64_t Pieces(ShardingId sharding) const;

  LayoutGraph& graph_;
  Choices& choices_;
  Resharder& resharder_;
  TimePrices* const times_;
  const timeline::QuickPeak quick_peak_;
  IdVector<OccurrenceId, int32_t> operand_uses_;  // As in OpView::use(). -1 for other occurrences.
  Prices prices_;
  IdVector<ValueId, ValueState> values_;
  IdVector<NodeId, ChoiceId> baseline_;
  double flops_ = 0;
  double elements_ = 0;
  mutable IdVector<ShardingId, int64_t> pieces_;
  mutable std::vector<RecentPrice> recent_;
};

}  // namespace shardc
