#include "core/plan/search.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/status_macros.h"
#include "core/ops/fingerprint.h"
#include "core/plan/descent.h"

namespace shardc {
namespace {

// Of each byte of a tile, to steer a descent or a kick towards layouts that split more.
constexpr double kMemoryPrice = 0.2;
// A descent from the baseline is worth starting if it may take this many steps for each node.
constexpr int64_t kStepsPerNodeToRestart = 100;

using ChoiceByNode = IdVector<NodeId, ChoiceId>;

void SwitchAll(Costs& costs, const ChoiceByNode& choices) {
  for (const NodeId id : choices.ids()) {
    if (choices[id] != costs.choice(id)) costs.Switch(id, choices[id]);
  }
}

// Kicks the plan at random places near what it pays for. The draws are the same in every run.
class Kicker {
 public:
  Kicker(Costs& costs, Descent& descent)
      : costs_(costs), graph_(costs.graph()), descent_(descent) {}

  absl::Status Run() {
    Prices prices = costs_.prices();
    prices.any_flop = descent_.PriceOfAnyFlop();
    costs_.SetPrices(prices);
    std::vector<Seed> seeds = descent_.Seeds();
    // Each draw counts as a step, as it may find nothing to kick.
    while (!seeds.empty() && descent_.steps() + draws_ < descent_.most_steps()) {
      const NodeId node = DrawNode(DrawSeed(seeds));
      const ChoiceList choices = DrawChoices(node);
      if (choices.empty()) continue;
      const ChoiceId choice = choices[Draw(choices.size())];
      const int32_t reach = std::array{kShortReach, kMediumReach, kLongReach, kLongReach}[Draw(4)];
      ASSIGN_OR_RETURN(const bool stays, descent_.Kick(node, choice, reach, DrawPrices()));
      if (stays) seeds = descent_.Seeds();
    }
    return absl::OkStatus();
  }

 private:
  // A number below `count`.
  size_t Draw(size_t count) { return (Fingerprint(++draws_, count) >> 8) % count; }

  // In proportion to its cost.
  const Seed& DrawSeed(absl::Span<const Seed> seeds) {
    constexpr size_t kGrain = 1 << 20;
    double rest = 0;
    for (const Seed& seed : seeds) rest += seed.cost;
    rest *= static_cast<double>(Draw(kGrain)) / kGrain;
    for (const Seed& seed : seeds) {
      rest -= seed.cost;
      if (rest < 0) return seed;
    }
    return seeds.back();
  }

  // The value's producer, or one of its users.
  NodeId DrawEnd(ValueId value) {
    const absl::Span<const OccurrenceId> uses = graph_.uses(value);
    const bool producer = uses.empty() || Draw(2) == 0;
    return graph_.occurrences[producer ? graph_.definitions[value] : uses[Draw(uses.size())]].node;
  }

  // The end of a short walk from the seed.
  NodeId DrawNode(const Seed& seed) {
    NodeId node = seed.value.valid() ? DrawEnd(seed.value) : seed.node;
    while (graph_.nodes[node].choice.valid() && Draw(2) == 0) {
      const IdRange<OccurrenceId> all = graph_.nodes[node].occurrences;
      const Occurrence& next = graph_.occurrences[all[static_cast<int32_t>(Draw(all.size()))]];
      if (!next.free) node = DrawEnd(next.value);
    }
    return node;
  }

  // They move one axis, or else all the axes of a factor or of the mesh.
  ChoiceList DrawChoices(NodeId node) {
    const ChoiceId present = costs_.choice(node);
    if (!present.valid()) return {};
    const FactorAxes& factors = costs_.choices()[present].layout.factors;
    AxisList axes = descent_.UsableAxes(node);
    if (axes.empty() || factors.empty()) return {};
    if (Draw(3) > 0) {
      axes = AxisList{axes[Draw(axes.size())]};
    } else if (Draw(2) == 0) {
      axes = factors[Draw(factors.size())];
    }
    return costs_.choices().Moving(present, axes);
  }

  // Higher ones keep a kick within the allowances.
  Prices DrawPrices() {
    Prices prices = costs_.prices();
    const double markup = std::array{1.0, 1.0, 8.0, 64.0}[Draw(4)];
    prices.flop *= markup;
    prices.element *= markup;
    if (Draw(8) == 0) prices.memory_byte = 2 * kMemoryPrice;
    return prices;
  }

  Costs& costs_;
  const LayoutGraph& graph_;
  Descent& descent_;
  int64_t draws_ = 0;
};

// A move keeps no change that gains nothing by itself, so a descent never splits a tensor further
// only to make a later move possible. With a price on memory it does, and ends somewhere else. This
// leaves the plan at the cheaper of that place and `start`.
absl::Status Restart(Costs& costs, Descent& descent, const Assignment& start) {
  RETURN_IF_ERROR(descent.Run(kMemoryPrice, /*thorough=*/false));
  costs.SetPrices({});
  const double total = costs.Total();
  const ChoiceByNode choices = costs.assignment().choices;
  SwitchAll(costs, start.choices);
  if (total < costs.Total()) SwitchAll(costs, choices);
  return absl::OkStatus();
}

}  // namespace

absl::Status Search(Costs& costs, const GraphFacts& facts, double memory_price,
                    const Assignment* start, Context& context) {
  Descent descent(costs, facts, context);
  if (start != nullptr) SwitchAll(costs, start->choices);
  RETURN_IF_ERROR(descent.Run(memory_price, /*thorough=*/false));
  if (!costs.timed()) RETURN_IF_ERROR(descent.ShareWork());
  costs.SetPrices({});
  return absl::OkStatus();
}

// The most is about 45,000, at 90 nodes, and from 834 nodes on there are none.
int64_t ExploringSteps(const LayoutGraph& graph) {
  const int64_t nodes = graph.nodes.size();
  return std::clamp<int64_t>(50'000 - 60 * nodes, 0, 500 * nodes);
}

absl::Status Explore(Costs& costs, const GraphFacts& facts, const Assignment& start,
                     Context& context) {
  const int64_t steps = ExploringSteps(costs.graph());
  Descent descent(costs, facts, context);
  descent.set_most_steps(steps * 2 / 5);
  if (descent.most_steps() >= kStepsPerNodeToRestart * start.choices.size()) {
    RETURN_IF_ERROR(Restart(costs, descent, start));
  } else {
    SwitchAll(costs, start.choices);
  }
  // A descent that is cut off has at least tried the dearest seeds.
  descent.set_most_steps((descent.steps() + steps) / 2);
  RETURN_IF_ERROR(descent.Run(/*memory_price=*/0, /*thorough=*/true));
  descent.set_most_steps(steps);
  RETURN_IF_ERROR(Kicker(costs, descent).Run());
  descent.set_most_steps(descent.steps() + steps / 4);
  RETURN_IF_ERROR(descent.ShareWork());
  costs.SetPrices({});
  return absl::OkStatus();
}

}  // namespace shardc
