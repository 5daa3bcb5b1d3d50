#include "core/plan/search.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/allowances.h"
#include "core/base/status_macros.h"
#include "core/ops/fingerprint.h"
#include "core/plan/mover.h"

namespace shardc {
namespace {

// A move's *reach* is how many nodes it may change. Each pass tries a move from every seed, and the
// first pass has a short reach, which finds most of the gain cheaply.
constexpr int32_t kShortReach = 8;
constexpr int32_t kLongReach = 192;
constexpr int kMostPasses = 6;
// A seed with less than this share of the cost gets only short moves.
constexpr double kSmallShare = 1.0 / 256;
// Extra work is priced so that using up an allowance (see allowances.h) costs this share of the
// plan's total.
constexpr double kWorkPrice = 0.02;

constexpr int64_t kBaseSteps = 400'000;
constexpr int64_t kStepsPerNode = 100;
// A layout that is new has to be measured, and so have the reshards to and from it.
constexpr int64_t kStepsPerChoice = 40;

// Where a move starts: a value that is resharded, or a node with a cost of its own.
struct Seed {
  double cost;  // Of what it is meant to save.
  NodeId node;
  ValueId value;        // Invalid if the cost is the node's own.
  int32_t repeats = 1;  // How many seeds have the same cost, as those in equal layers do.
};

// A hash of each node's surroundings, which is equal in the layers of a model.
IdVector<NodeId, uint64_t> Surroundings(const LayoutGraph& graph) {
  constexpr int kRadius = 6;
  IdVector<NodeId, uint64_t> hashes;
  for (const Node& node : graph.nodes) hashes.Add(Fingerprint(node.choice.index()));
  for (int round = 0; round < kRadius; ++round) {
    IdVector<NodeId, uint64_t> next = hashes;
    for (const OccurrenceId id : graph.use_list) {
      const Occurrence& use = graph.occurrences[id];
      const Occurrence& definition = graph.occurrences[graph.definitions[use.value]];
      const NodeId producer = definition.node;
      // A fixed node may span all layers, as the one for the arguments does.
      const auto hash = [&](const Occurrence& occurrence) {
        return graph.nodes[occurrence.node].choice.valid() ? hashes[occurrence.node]
                                                           : occurrence.sharding.index();
      };
      next[use.node] += Fingerprint(hash(definition), 0);
      next[producer] += Fingerprint(hash(use), 1);
    }
    hashes = std::move(next);
  }
  return hashes;
}

class Searcher {
 public:
  Searcher(Costs& costs, double memory_price, Context& context)
      : costs_(costs),
        graph_(costs.graph()),
        context_(context),
        mover_(costs),
        memory_price_(memory_price),
        surroundings_(Surroundings(graph_)),
        baseline_flops_(costs.flops()),
        most_flops_(
            std::max(baseline_flops_ * (1 + 1e-9), (1 + kFlopAllowance) * graph_.least_flops)),
        baseline_elements_(costs.elements()),
        most_memory_((1 + (costs.timed() ? kMemoryAllowanceForTime : kMemoryAllowance)) *
                     costs.PeakMemory()),
        most_steps_(kBaseSteps + kStepsPerNode * graph_.nodes.size() +
                    // Choices that the search for bytes has made do not count against this one.
                    (costs.timed() ? kStepsPerChoice * costs.choices().size() : 0)) {}

  void StartFrom(const LayoutGraph& start) {
    for (const NodeId id : graph_.nodes.ids()) {
      if (start.nodes[id].choice != graph_.nodes[id].choice)
        costs_.Switch(id, start.nodes[id].choice);
    }
  }

  absl::Status Run() {
    for (int pass = 0; pass < kMostPasses; ++pass) {
      SetPrices();
      const double before = costs_.Total();
      for (const Seed& seed : Seeds()) {
        if (mover_.steps() + kStepsPerChoice * costs_.choices().size() > most_steps_) break;
        reach_ =
            pass == 0 || seed.cost < kSmallShare * before / seed.repeats ? kShortReach : kLongReach;
        RETURN_IF_ERROR(seed.value.valid() ? TryValue(seed.value) : TryNode(seed.node));
      }
      CheckMemory();
      if (pass > 0 && costs_.Total() > before * (1 - kSmallShare)) break;
      failures_.clear();
    }
    return absl::OkStatus();
  }

 private:
  // Prices never rise, so the cost never does, and the bytes stay below the baseline's.
  void SetPrices() {
    costs_.SetPrices({costs_.prices().flop, costs_.prices().element, memory_price_});
    worth_ = std::min(worth_, kWorkPrice * costs_.Total());
    costs_.SetPrices({.flop = worth_ / std::max(kFlopAllowance * baseline_flops_, 1.0),
                      .element = worth_ / std::max(kElementAllowance * baseline_elements_, 1.0),
                      .memory_byte = memory_price_});
  }

  // The dearest first.
  std::vector<Seed> Seeds() const {
    std::vector<Seed> seeds;
    for (const ValueId value : graph_.definitions.ids()) {
      if (costs_.OfValue(value) > 0) seeds.push_back({costs_.OfValue(value), NodeId(), value});
    }
    for (const NodeId id : graph_.nodes.ids()) {
      if (const double cost = costs_.Avoidable(id); cost > 0)
        seeds.push_back({cost, id, ValueId()});
    }
    absl::c_stable_sort(seeds, [](const Seed& a, const Seed& b) { return a.cost > b.cost; });
    for (auto run = seeds.begin(); run != seeds.end();) {
      const auto end =
          std::find_if(run, seeds.end(), [&](const Seed& s) { return s.cost != run->cost; });
      for (const auto repeats = static_cast<int32_t>(end - run); run != end; ++run)
        run->repeats = repeats;
    }
    return seeds;
  }

  absl::Status TryNode(NodeId node) {
    TryEach(node, costs_.choices().WithoutOwnExchange(graph_.nodes[node].choice), ValueId());
    if (costs_.timed()) TrySplittingFurther(LastOccurrence(node), ValueId());
    return Poll();
  }

  // Tries to save each reshard of the value: by having its producer give that layout, or else by
  // having the users take the producer's layout or that of another copy.
  absl::Status TryValue(ValueId value) {
    const OccurrenceId definition = graph_.definitions[value];
    const absl::Span<const WantedLayout> present =
        costs_.wanted_layouts(value).subspan(0, kSourcesTried);
    const std::vector<WantedLayout> wanted_layouts(present.begin(), present.end());
    for (const WantedLayout& wanted : wanted_layouts) {
      if (costs_.OfReshard(value, wanted.site, costs_.produced(value), wanted.sharding) == 0)
        continue;
      bool moved = TryAdopting(definition, wanted.sharding);
      const OccurrenceId use = FirstUse(value, wanted);
      moved = moved || !use.valid() || TryAdopting(use, costs_.produced(value));
      for (const WantedLayout& other : wanted_layouts) {
        if (other.sharding != costs_.produced(value))
          moved = moved || TryAdopting(use, other.sharding);
      }
      RETURN_IF_ERROR(Poll());
    }
    if (memory_price_ > 0) TrySplittingFurther(graph_.occurrences[definition], value);
    return Poll();
  }

  const Occurrence& LastOccurrence(NodeId node) const {
    const IdRange<OccurrenceId> occurrences = graph_.nodes[node].occurrences;
    return graph_.occurrences[occurrences[occurrences.size() - 1]];
  }

  void TrySplittingFurther(const Occurrence& definition, ValueId value) {
    const MeshSpan meshes = graph_.program->meshes();
    if (!graph_.nodes[definition.node].choice.valid() || meshes.empty()) return;
    const int mesh = graph_.program->tables()[definition.sharding].mesh().value_or(0);
    for (const AxisRef axis :
         Without(AllAxes(meshes, mesh), graph_.scopes[definition.site].manual)) {
      TryEach(definition.node, costs_.choices().Adding(graph_.nodes[definition.node].choice, axis),
              value);
    }
  }

  OccurrenceId FirstUse(ValueId value, const WantedLayout& wanted) const {
    for (const OccurrenceId id : graph_.uses(value)) {
      if (graph_.occurrences[id].sharding == wanted.sharding &&
          graph_.occurrences[id].site == wanted.site)
        return id;
    }
    return {};
  }

  bool TryAdopting(OccurrenceId id, ShardingId sharding) {
    const Occurrence& occurrence = graph_.occurrences[id];
    const Node& node = graph_.nodes[occurrence.node];
    if (!node.choice.valid() || occurrence.sharding == sharding) return false;
    return TryEach(
        occurrence.node,
        costs_.choices().Adopting(node.choice, id.index() - node.occurrences[0].index(), sharding),
        occurrence.value);
  }

  // Makes the best of the moves that start with one of these choices, if it is a gain.
  bool TryEach(NodeId node, const ChoiceList& choices, ValueId value) {
    // A move that failed in a few layers is not tried in the rest.
    constexpr int kTries = 2;
    std::vector<ChoiceChange> best;
    uint64_t best_key = 0;
    double least = -kLeastGain;
    for (const ChoiceId choice : choices) {
      const uint64_t key = KeyOf(node, choice);
      if (failures_[key] >= kTries) continue;
      ++failures_[key];
      std::vector<ChoiceChange> changes = mover_.Propose(node, choice, value, reach_);
      double rise = 0;
      for (const ChoiceChange& change : changes) rise += costs_.Switch(change.node, change.after);
      const bool allowed = costs_.flops() <= most_flops_ &&
                           costs_.elements() <= (1 + kElementAllowance) * baseline_elements_;
      Undo(changes);
      if (!allowed || rise >= least) continue;
      least = rise;
      best = std::move(changes);
      best_key = key;
    }
    if (best.empty()) return false;
    --failures_[best_key];
    for (const ChoiceChange& change : best) costs_.Switch(change.node, change.after);
    unchecked_.push_back({best_key, std::move(best)});
    if (std::ssize(unchecked_) > MostUncheckedMoves()) CheckMemory();
    return true;
  }

  // Finding the peak takes a pass over the graph, so a large one is checked after many moves, and
  // ever more rarely while they fit.
  int64_t MostUncheckedMoves() const {
    const int64_t least = graph_.nodes.size() / 2000;
    return least == 0 ? 0 : least + fitting_moves_ / 4;
  }

  uint64_t KeyOf(NodeId node, ChoiceId choice) const {
    uint64_t key =
        Fingerprint(reach_, surroundings_[node], graph_.nodes[node].choice.index(), choice.index());
    for (const OccurrenceId id : graph_.nodes[node].occurrences) {
      const Occurrence& occurrence = graph_.occurrences[id];
      if (!occurrence.free)
        key = Fingerprint(key, std::bit_cast<uint64_t>(costs_.OfValue(occurrence.value)));
    }
    return key;
  }

  void Undo(const std::vector<ChoiceChange>& changes) {
    for (const ChoiceChange& change : changes) costs_.Switch(change.node, change.before);
  }

  // Takes back the moves since the last check if they need too much memory.
  void CheckMemory() {
    fitting_moves_ += std::ssize(unchecked_);
    if (!unchecked_.empty() && costs_.PeakMemory() > most_memory_) {
      fitting_moves_ = 0;
      for (auto move = unchecked_.rbegin(); move != unchecked_.rend(); ++move) {
        Undo(move->second);
        ++failures_[move->first];
      }
    }
    unchecked_.clear();
  }

  absl::Status Poll() {
    return context_.Poll(1 + mover_.steps() - std::exchange(polled_steps_, mover_.steps()));
  }

  // Less than one collective, and more than rounding errors.
  static constexpr double kLeastGain = 1.0 / 128;

  Costs& costs_;
  const LayoutGraph& graph_;
  Context& context_;
  Mover mover_;
  const double memory_price_;
  const IdVector<NodeId, uint64_t> surroundings_;
  const double baseline_flops_;
  // Work that the baseline repeats already comes out of the allowance.
  const double most_flops_;
  const double baseline_elements_;
  const double most_memory_;
  const int64_t most_steps_;
  int64_t polled_steps_ = 0;
  int64_t fitting_moves_ = 0;  // Since some were last taken back.
  int32_t reach_ = 0;
  double worth_ = MinCut::kForbidden;
  absl::flat_hash_map<uint64_t, int> failures_;
  std::vector<std::pair<uint64_t, std::vector<ChoiceChange>>> unchecked_;
};

}  // namespace

absl::Status Search(Costs& costs, double memory_price, const LayoutGraph* start, Context& context) {
  if (memory_price == 0 && costs.Total() == 0) return absl::OkStatus();
  Searcher searcher(costs, memory_price, context);
  if (start != nullptr) searcher.StartFrom(*start);
  return searcher.Run();
}

}  // namespace shardc
