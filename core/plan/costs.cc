#include "core/plan/costs.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "core/base/arithmetic.h"

namespace shardc {
namespace {

// A dynamic size counts as 1 in bytes, but is usually a batch. At that price, gathering the batch
// would look cheaper than summing a gradient.
constexpr double kDynamicWeight = 1 << 16;

// Added for each collective, so that ties go to fewer of them.
constexpr double kPerCollective = 1.0 / 64;

}  // namespace

Costs::Costs(const LayoutGraph& graph, Choices& choices, Resharder& resharder, TimePrices* times)
    : graph_(graph),
      choices_(choices),
      resharder_(resharder),
      times_(times),
      now_{IdVector<NodeId, ChoiceId>(graph.nodes.size()),
           IdVector<OccurrenceId, ShardingId>(graph.occurrences.size())},
      values_(graph.definitions.size()),
      wanted_(graph.use_list.size()),
      recent_prices_(1 << kRecentBits),
      recent_tiles_(1 << kRecentBits) {
  for (const ValueId value : values_.ids()) {
    ValueState& state = values_[value];
    state.tensor = 2 * graph.program->type_id(value).index();
    state.first = graph.first_use[value];
    state.shares_gathers = graph.SharesGathers(value);
  }
  for (const OccurrenceId id : graph.occurrences.ids()) {
    const Occurrence& occurrence = graph.occurrences[id];
    now_.shardings[id] = occurrence.sharding;
    if (occurrence.defines) {
      values_[occurrence.value].produced = occurrence.sharding;
      values_[occurrence.value].tensor += occurrence.on_host ? 1 : 0;
    } else if (!occurrence.free) {
      AddUse(occurrence.value, occurrence.site, occurrence.sharding);
    }
  }
  for (const NodeId id : graph.nodes.ids()) {
    const Node& node = graph.nodes[id];
    now_.choices[id] = node.choice;
    if (!node.choice.valid()) continue;
    flops_ += node.weight * choices[node.choice].flops;
    elements_ += node.weight * choices[node.choice].elements;
  }
  for (const ValueId value : values_.ids()) {
    if (produced(value).valid()) Update(value);
  }
}

void Costs::SetPrices(const Prices& prices) {
  if (prices == prices_) return;
  const bool values_change = prices.memory_byte != prices_.memory_byte;
  prices_ = prices;
  total_.reset();
  if (!values_change) return;
  for (const ValueId value : values_.ids()) {
    if (produced(value).valid()) Update(value);
  }
}

void Costs::CountPieces() const {
  const Tables& tables = graph_.program->tables();
  while (pieces_.size() < tables.sharding_ids().size()) {
    int64_t pieces = 1;
    for (const AxisList& axes : tables[ShardingId(pieces_.size())].dims())
      pieces *= GroupSize(axes);
    pieces_.Add(pieces);
  }
}

double Costs::MeasureTile(uint64_t key, ValueId value, ShardingId sharding) const {
  const Type& type = graph_.program->type(value);
  const Sharding& layout = graph_.program->tables()[sharding];
  double bytes = std::max(BitWidth(type.element), 8) / 8.0;
  for (int d = 0; d < type.rank(); ++d) {
    const int64_t size = type.dims[d] == kDynamic ? 1 : type.dims[d];
    bytes *= static_cast<double>(
        layout.dim(d).empty() ? size : CeilDivide(size, GroupSize(layout.dim(d))));
  }
  recent_tiles_[PlaceInRecent(key)] = {key, bytes};
  return bytes;
}

double Costs::OfMemory(ValueId value, ShardingId sharding) const {
  return OnHost(value) ? 0 : prices_.memory_byte * TileBytes(value, sharding);
}

int32_t Costs::PlaceOf(ValueId value, RegionId site, ShardingId sharding) const {
  const absl::Span<const WantedLayout> all = wanted_layouts(value);
  if (all.empty() || (all[0].site == site && all[0].sharding == sharding)) return 0;
  const int64_t pieces = Pieces(sharding);
  const auto is_earlier = [&](const WantedLayout& other) {
    if (other.site != site) return other.site < site;
    return std::pair(Pieces(other.sharding), other.sharding.index()) <
           std::pair(pieces, sharding.index());
  };
  return static_cast<int32_t>(std::ranges::partition_point(all, is_earlier) - all.begin());
}

inline void Costs::AddUse(ValueId value, RegionId site, ShardingId sharding) {
  ValueState& state = values_[value];
  if (state.count == 0) {
    wanted_[state.first] = {.site = site, .sharding = sharding, .uses = 1};
    state.count = 1;
    return;
  }
  WantedLayout* const end = &wanted_[state.first] + state.count;
  WantedLayout* const place = &wanted_[state.first] + PlaceOf(value, site, sharding);
  if (place != end && place->site == site && place->sharding == sharding) {
    ++place->uses;
    return;
  }
  std::copy_backward(place, end, end + 1);
  *place = {.site = site, .sharding = sharding, .uses = 1};
  ++state.count;
}

inline void Costs::MoveUse(ValueId value, RegionId site, ShardingId from, ShardingId to) {
  ValueState& state = values_[value];
  WantedLayout* const first = &wanted_[state.first];
  if (state.count == 1 && first->uses == 1) {
    first->sharding = to;
    return;
  }
  WantedLayout* const old = first + PlaceOf(value, site, from);
  if (--old->uses == 0) std::copy(old + 1, first + state.count--, old);
  AddUse(value, site, to);
}

double Costs::OfMoving(ValueId value, RegionId site, ShardingId from, ShardingId to) const {
  const LayoutGraph::Scope& scope = graph_.scopes[site];
  const TypeId type = graph_.program->type_id(value);
  double once = timed()
                    ? times_->OfReshard(type, from, to, scope.manual)
                    : static_cast<double>(resharder_.EstimateBytes(type, from, to, scope.manual));
  // A collective cannot run in the host's memory, so the tile also goes to the chip and back.
  if (once > 0 && OnHost(value)) {
    const double copied = TileBytes(value, from) + TileBytes(value, to);
    once += timed() ? times_->OfHostCopy(copied) : copied;
  }
  if (!graph_.program->tables().IsStatic(type)) once *= kDynamicWeight;
  return once == 0 ? 0 : scope.weight * (once + kPerCollective);
}

inline double Costs::Update(ValueId value) {
  ValueState& state = values_[value];
  double cost = OfHolding(value, state.produced);
  if (state.count == 1 && state.shares_gathers) {
    WantedLayout& only = wanted_[state.first];
    only.source = state.produced;
    cost += OfReshard(value, only.site, state.produced, only.sharding);
  } else {
    cost = OfCopies(value, cost);
  }
  return cost - std::exchange(state.cost, cost);
}

// Chooses the source of each copy, and adds what it costs to `cost`.
double Costs::OfCopies(ValueId value, double cost) {
  const ValueState& state = values_[value];
  const ShardingId own = state.produced;
  WantedLayout* const all = wanted_.data() + state.first;
  for (int64_t i = 0; i < state.count; ++i) {
    WantedLayout& wanted = all[i];
    wanted.source = own;
    double best = OfReshard(value, wanted.site, own, wanted.sharding);
    for (int64_t j = std::max<int64_t>(i - kSourcesTried, 0); j < i && best > 0; ++j) {
      const WantedLayout& other = all[j];
      if (other.site != wanted.site || other.sharding == own || !Shared(value, own, other.sharding))
        continue;
      const double through = OfReshard(value, wanted.site, other.sharding, wanted.sharding);
      if (through < best) wanted.source = other.sharding;
      best = std::min(best, through);
    }
    cost += Shared(value, own, wanted.sharding) ? best : best * wanted.uses;
  }
  return cost;
}

// A product that devices repeat is avoidable only in the search for time. The search for bytes
// never moves data to save work.
const Costs::ChoicePrice& Costs::AddPrice(ChoiceId id) const {
  choice_prices_.resize(static_cast<int32_t>(choices_.size()));
  const Choice& choice = choices_[id];
  if (timed()) {
    const TimePrices::OfChoice price = times_->Of(id);
    const bool repeated = choice.flops > 0 && GroupSize(choice.layout.SplitAxes()) <
                                                  DeviceCount(graph_.program->meshes());
    return choice_prices_[id] = {.exchanges = price.exchanges,
                                 .work = price.work,
                                 .avoidable = price.exchanges + (repeated ? price.work : 0)};
  }
  const auto collectives = static_cast<double>(choice.exchanges.size());
  return choice_prices_[id] = {.exchanges = choice.bytes + kPerCollective * collectives,
                               .work = choice.flops,
                               .elements = choice.elements,
                               .avoidable = choice.bytes};
}

double Costs::OfExtraWork(NodeId id, ChoiceId choice) const {
  const Node& node = graph_.nodes[id];
  if (choice == node.choice) return 0;
  const ChoicePrice price = PriceOf(choice);
  const ChoicePrice& baseline = PriceOf(node.choice);
  const double work = std::max(price.work - baseline.work, 0.0);
  if (timed()) return node.weight * work;
  return node.weight * (prices_.flop * work +
                        prices_.element * std::max(price.elements - baseline.elements, 0.0));
}

template <typename Visit>
double Costs::Change(NodeId node, ChoiceId choice, double rise, Visit before_changing) {
  now_.choices[node] = choice;
  const ShardingId* next = choices_[choice].shardings.data();
  for (const OccurrenceId id : graph_.nodes[node].occurrences) {
    const ShardingId after = *next++;
    const ShardingId before = std::exchange(now_.shardings[id], after);
    const Occurrence& occurrence = graph_.occurrences[id];
    if (before == after || occurrence.free) continue;
    before_changing(occurrence.value);
    if (occurrence.defines) {
      values_[occurrence.value].produced = after;
    } else {
      MoveUse(occurrence.value, occurrence.site, before, after);
    }
    rise += Update(occurrence.value);
  }
  return rise;
}

double Costs::Switch(NodeId node, ChoiceId choice) {
  const Choice& before = choices_[now_.choices[node]];
  const Choice& after = choices_[choice];
  flops_ += graph_.nodes[node].weight * (after.flops - before.flops);
  elements_ += graph_.nodes[node].weight * (after.elements - before.elements);
  const double own_rise = OfNode(node, choice) - OfNode(node, now_.choices[node]);
  const double rise = Change(node, choice, own_rise, [&](ValueId value) {
    if (!std::exchange(values_[value].switched, true)) switched_.push_back(value);
  });
  // Adding and taking away a much larger number would leave the total few of its digits.
  if (total_.has_value() && std::abs(rise) < *total_ / 2) {
    *total_ += rise;
  } else {
    total_.reset();
  }
  return rise;
}

std::vector<ValueId> Costs::TakeSwitchedValues() {
  for (const ValueId value : switched_) values_[value].switched = false;
  return std::exchange(switched_, {});
}

double Costs::TryAtRise(NodeId node, ChoiceId choice, double rise) {
  if (saved_choices_.empty() || saved_choices_.back().first != node)
    saved_choices_.emplace_back(node, now_.choices[node]);
  return Change(node, choice, rise, [&](ValueId value) {
    ValueState& state = values_[value];
    if (state.saved >= 0) return;
    state.saved = static_cast<int32_t>(saved_values_.size());
    saved_values_.push_back({state.cost, value, state.produced, state.count});
    for (const WantedLayout& wanted : wanted_layouts(value)) saved_wanted_.push_back(wanted);
  });
}

std::vector<ValueId> Costs::TakeBack() {
  for (; !saved_choices_.empty(); saved_choices_.pop_back()) {
    const auto [node, choice] = saved_choices_.back();
    now_.choices[node] = choice;
    const ShardingId* next = choices_[choice].shardings.data();
    for (const OccurrenceId id : graph_.nodes[node].occurrences) now_.shardings[id] = *next++;
  }
  auto next = saved_wanted_.begin();
  std::vector<ValueId> changed;
  changed.reserve(saved_values_.size());
  for (const SavedValue& saved : saved_values_) {
    changed.push_back(saved.value);
    ValueState& state = values_[saved.value];
    state.cost = saved.cost;
    state.produced = saved.produced;
    state.count = saved.count;
    state.saved = -1;
    for (int32_t i = 0; i < saved.count; ++i) wanted_[state.first + i] = *next++;
  }
  saved_values_.clear();
  saved_wanted_.clear();
  return changed;
}

double Costs::Total() const {
  if (total_.has_value()) return *total_;
  double total = 0;
  for (const ValueState& value : values_) total += value.cost;
  for (const NodeId id : graph_.nodes.ids()) {
    if (choice(id).valid()) total += OfNode(id, choice(id));
  }
  total_ = total;
  return total;
}

}  // namespace shardc
