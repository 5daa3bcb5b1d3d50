#include "core/plan/costs.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/ops/fingerprint.h"

namespace shardc {
namespace {

// A dynamic size counts as 1 in bytes, but is usually a batch. At that price, gathering the batch
// would look cheaper than summing a gradient.
constexpr double kDynamicWeight = 1 << 16;

// Added for each collective, so that ties go to fewer of them.
constexpr double kPerCollective = 1.0 / 64;

constexpr size_t kRecentPrices = 2048;

}  // namespace

Costs::Costs(LayoutGraph& graph, Choices& choices, Resharder& resharder, TimePrices* times)
    : graph_(graph),
      choices_(choices),
      resharder_(resharder),
      times_(times),
      quick_peak_(*graph.program),
      operand_uses_(graph.occurrences.size(), -1),
      values_(graph.definitions.size()),
      recent_(kRecentPrices) {
  for (int32_t use = 0; use < std::ssize(graph.operand_occurrences); ++use) {
    if (graph.operand_occurrences[use].valid()) operand_uses_[graph.operand_occurrences[use]] = use;
  }
  for (const Occurrence& occurrence : graph.occurrences) {
    if (!occurrence.defines && !occurrence.free) AddUse(occurrence);
  }
  for (const Node& node : graph.nodes) {
    baseline_.Add(node.choice);
    if (!node.choice.valid()) continue;
    flops_ += node.weight * choices[node.choice].flops;
    elements_ += node.weight * choices[node.choice].elements;
  }
  for (const ValueId value : values_.ids()) Update(value);
}

void Costs::SetPrices(const Prices& prices) {
  const bool values_change = prices.memory_byte != prices_.memory_byte;
  prices_ = prices;
  if (!values_change) return;
  for (const ValueId value : values_.ids()) Update(value);
}

int64_t Costs::Pieces(ShardingId sharding) const {
  while (pieces_.size() <= sharding.index()) {
    pieces_.Add(GroupSize(graph_.program->tables()[ShardingId(pieces_.size())].SplitAxes()));
  }
  return pieces_[sharding];
}

double Costs::TileBytes(ValueId value, ShardingId sharding) const {
  const Type& type = graph_.program->type(value);
  const Sharding& layout = graph_.program->tables()[sharding];
  double bytes = std::max(BitWidth(type.element), 8) / 8.0;
  for (int d = 0; d < type.rank(); ++d) {
    const int64_t size = type.dims[d] == kDynamic ? 1 : type.dims[d];
    bytes *= static_cast<double>(
        layout.dim(d).empty() ? size : CeilDivide(size, GroupSize(layout.dim(d))));
  }
  return bytes;
}

size_t Costs::PlaceOf(const Occurrence& use) const {
  const auto order = [&](const auto& at) {
    return std::tuple(at.site, Pieces(at.sharding), at.sharding);
  };
  const absl::Span<const WantedLayout> all = wanted_layouts(use.value);
  return std::ranges::lower_bound(all, order(use), {}, order) - all.begin();
}

void Costs::AddUse(const Occurrence& occurrence) {
  auto& wanted_layouts = values_[occurrence.value].wanted_layouts;
  WantedLayout* place = wanted_layouts.begin() + PlaceOf(occurrence);
  if (place == wanted_layouts.end() || place->site != occurrence.site ||
      place->sharding != occurrence.sharding) {
    place =
        wanted_layouts.insert(place, {.site = occurrence.site, .sharding = occurrence.sharding});
  }
  ++place->uses;
}

void Costs::RemoveUse(const Occurrence& occurrence) {
  auto& wanted_layouts = values_[occurrence.value].wanted_layouts;
  WantedLayout* wanted = wanted_layouts.begin() + PlaceOf(occurrence);
  if (--wanted->uses == 0) wanted_layouts.erase(wanted);
}

double Costs::OfReshard(ValueId value, RegionId site, ShardingId from, ShardingId to) const {
  if (from == to) return 0;
  const int32_t tensor =
      2 * graph_.program->value(value).type.index() + (quick_peak_.OnHost(value) ? 1 : 0);
  const std::array key = {tensor, site.index(), from.index(), to.index()};
  RecentPrice& recent = recent_[Fingerprint(int64_t{tensor} << 32 | site.index(),
                                            int64_t{from.index()} << 32 | to.index()) %
                                kRecentPrices];
  if (recent.key != key) recent = {key, OfMoving(value, site, from, to)};
  return recent.price + OfHolding(value, to);
}

double Costs::OfMoving(ValueId value, RegionId site, ShardingId from, ShardingId to) const {
  const LayoutGraph::Scope& scope = graph_.scopes[site];
  const TypeId type = graph_.program->value(value).type;
  double once = timed()
                    ? times_->OfReshard(type, from, to, scope.manual)
                    : static_cast<double>(resharder_.EstimateBytes(type, from, to, scope.manual));
  // A collective cannot run in the host's memory, so the tile also goes to the chip and back.
  if (once > 0 && quick_peak_.OnHost(value)) {
    const double copied = TileBytes(value, from) + TileBytes(value, to);
    once += timed() ? times_->OfHostCopy(copied) : copied;
  }
  if (!graph_.program->type(value).IsStatic()) once *= kDynamicWeight;
  return once == 0 ? 0 : scope.weight * (once + kPerCollective);
}

double Costs::Update(ValueId value) {
  ValueState& state = values_[value];
  if (!graph_.definitions[value].valid()) return 0;
  const ShardingId own = produced(value);
  double cost = OfHolding(value, own);
  for (int64_t i = 0; i < std::ssize(state.wanted_layouts); ++i) {
    WantedLayout& wanted = state.wanted_layouts[i];
    wanted.source = own;
    double best = OfReshard(value, wanted.site, own, wanted.sharding);
    for (int64_t j = std::max<int64_t>(i - kSourcesTried, 0); j < i && best > 0; ++j) {
      const WantedLayout& other = state.wanted_layouts[j];
      if (other.site != wanted.site || !Shared(value, own, other.sharding)) continue;
      const double through = OfReshard(value, wanted.site, other.sharding, wanted.sharding);
      if (through < best) wanted.source = other.sharding;
      best = std::min(best, through);
    }
    cost += Shared(value, own, wanted.sharding) ? best : best * wanted.uses;
  }
  return cost - std::exchange(state.cost, cost);
}

double Costs::OfExtraWork(NodeId id, ChoiceId choice_id) const {
  if (timed()) {
    const double extra = times_->Of(choice_id).work - times_->Of(baseline_[id]).work;
    return graph_.nodes[id].weight * std::max(extra, 0.0);
  }
  const Choice& choice = choices_[choice_id];
  const Choice& baseline = choices_[baseline_[id]];
  return graph_.nodes[id].weight *
         (prices_.flop * std::max(choice.flops - baseline.flops, 0.0) +
          prices_.element * std::max(choice.elements - baseline.elements, 0.0));
}

double Costs::OfNode(NodeId id, ChoiceId choice_id) const {
  if (timed()) {
    const TimePrices::OfChoice price = times_->Of(choice_id);
    return graph_.nodes[id].weight * (price.exchanges + price.work);
  }
  const Choice& choice = choices_[choice_id];
  const auto collectives = static_cast<double>(choice.exchanges.size());
  return graph_.nodes[id].weight *
             (choice.bytes + kPerCollective * collectives + prices_.any_flop * choice.flops) +
         OfExtraWork(id, choice_id);
}

// A product that devices repeat counts only in the search for time. The search for bytes never
// moves data to save work.
double Costs::Avoidable(NodeId id) const {
  const Node& node = graph_.nodes[id];
  if (!node.choice.valid()) return 0;
  const Choice& choice = choices_[node.choice];
  if (!timed()) return choice.bytes * node.weight;
  const TimePrices::OfChoice price = times_->Of(node.choice);
  const bool repeated = choice.flops > 0 && GroupSize(choice.layout.SplitAxes()) <
                                                DeviceCount(graph_.program->meshes());
  return node.weight * (price.exchanges + (repeated ? price.work : 0));
}

double Costs::Switch(NodeId id, ChoiceId choice_id) {
  Node& node = graph_.nodes[id];
  const Choice& before = choices_[node.choice];
  const Choice& after = choices_[choice_id];
  double rise = OfNode(id, choice_id) - OfNode(id, node.choice);
  flops_ += node.weight * (after.flops - before.flops);
  elements_ += node.weight * (after.elements - before.elements);
  node.choice = choice_id;
  for (int32_t i = 0; i < node.occurrences.size(); ++i) {
    Occurrence& occurrence = graph_.occurrences[node.occurrences[i]];
    if (occurrence.sharding == after.shardings[i]) continue;
    const bool is_use = !occurrence.defines && !occurrence.free;
    const bool is_only_use = is_use && graph_.uses(occurrence.value).size() == 1;
    if (is_use && !is_only_use) RemoveUse(occurrence);
    occurrence.sharding = after.shardings[i];
    if (is_use && !is_only_use) AddUse(occurrence);
    if (is_only_use) values_[occurrence.value].wanted_layouts[0].sharding = occurrence.sharding;
    if (!occurrence.free) rise += Update(occurrence.value);
  }
  return rise;
}

double Costs::Total() const {
  double total = 0;
  for (const ValueState& value : values_) total += value.cost;
  for (const NodeId id : graph_.nodes.ids()) {
    if (graph_.nodes[id].choice.valid()) total += OfNode(id, graph_.nodes[id].choice);
  }
  return total;
}

// Tells `sum` how long the value's own tile and its copies are needed.
void Costs::AddTiles(ValueId value, timeline::QuickPeak::Sum& sum) const {
  using Span = timeline::QuickPeak::Span;
  // A loop needs what it reads from outside until it ends, and a hoisted copy from its start.
  const auto needed = [&](OccurrenceId id) {
    const Occurrence& use = graph_.occurrences[id];
    if (use.loop >= 0) {
      const LayoutGraph::Span loop = graph_.loops[use.loop];
      return Span{use.hoisted_from.valid() ? loop.begin : use.time, loop.end};
    }
    const int32_t operand = operand_uses_[id];
    return Span{use.time, operand < 0 ? use.time : sum.LastRead(operand, use.time)};
  };
  const Occurrence& definition = graph_.occurrences[graph_.definitions[value]];
  Span own{definition.time, definition.time};
  bool resharded = false;
  const absl::Span<const WantedLayout> layouts = wanted_layouts(value);
  absl::InlinedVector<Span, 4> spans(layouts.size(), {graph_.end_time, 0});
  for (const OccurrenceId id : graph_.uses(value)) {
    const Occurrence& use = graph_.occurrences[id];
    const size_t i = layouts.size() == 1 ? 0 : PlaceOf(use);
    if (i == layouts.size() || use.sharding != layouts[i].sharding || use.site != layouts[i].site)
      continue;
    const Span span = needed(id);
    spans[i] = {std::min(spans[i].begin, span.begin), std::max(spans[i].end, span.end)};
    if (!Shared(value, definition.sharding, use.sharding))
      sum.AddCopy(TileBytes(value, use.sharding), {use.time, use.time});
  }
  for (size_t i = 0; i < layouts.size(); ++i) {
    const WantedLayout& wanted = layouts[i];
    const Span all = spans[i];
    const bool is_copy = wanted.sharding != definition.sharding;
    const bool shared = Shared(value, definition.sharding, wanted.sharding);
    if (is_copy && shared) sum.AddCopy(TileBytes(value, wanted.sharding), all);
    own.end = std::max(own.end, is_copy && shared ? all.begin : all.end);
    resharded |= is_copy;
  }
  sum.AddValue(value, TileBytes(value, definition.sharding), own, resharded);
}

double Costs::PeakMemory() const {
  timeline::QuickPeak::Sum sum(quick_peak_, graph_.end_time);
  for (int32_t index = values_.size(); index-- > 0;) {
    if (graph_.definitions[ValueId(index)].valid()) AddTiles(ValueId(index), sum);
  }
  return sum.Peak();
}

}  // namespace shardc
