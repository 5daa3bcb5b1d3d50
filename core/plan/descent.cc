#include "core/plan/descent.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "core/base/allowances.h"
#include "core/base/status_macros.h"
#include "core/ops/fingerprint.h"

namespace shardc {
namespace {

constexpr int kMostPasses = 6;
// A seed with less than this share of the cost gets only short moves.
constexpr double kSmallShare = 1.0 / 256;
// Extra work is priced so that using up an allowance (see allowances.h) costs this share of the
// plan's total.
constexpr double kWorkPrice = 0.02;
// A move is proposed anew once the price of work has fallen below this share of what it was.
constexpr double kSameWorth = 15.0 / 16;
// Less than one collective, and more than rounding errors.
constexpr double kLeastGain = 1.0 / 128;

constexpr double kUnderOneByte = 0.9;

constexpr int64_t kBaseSteps = 400'000;
constexpr int64_t kStepsPerNode = 100;
// A layout that is new has to be measured, and so have the reshards to and from it.
constexpr int64_t kStepsPerChoice = 40;
// Only for an op with very many tensors does the key of a move cost anything to speak of.
constexpr int64_t kKeyedTensorsPerStep = 64;
// Finding the peak takes a pass over all times. With more nodes, that is not done for each move.
constexpr int64_t kNodesPerUncheckedMove = 2000;

// Whether the node is in a loop, and reads or writes a split dimension at an index that changes.
bool WalksSplitDimension(const Costs& costs, const Node& node) {
  if (!node.choice.valid() || node.weight <= 1) return false;
  const Choice& choice = costs.choices()[node.choice];
  if (!costs.choices().space(choice.space).SplitsWindows(choice.layout)) return false;
  for (const OccurrenceId id : node.occurrences) {
    const Occurrence& use = costs.graph().occurrences[id];
    const Type& type = costs.graph().program->type(use.value);
    const ElementClass element = ClassOf(type.element);
    if (!use.defines && use.loop < 0 && type.rank() == 0 &&
        (element == ElementClass::kSigned || element == ElementClass::kUnsigned)) {
      return true;
    }
  }
  return false;
}

// A tensor that a loop walks can be split another way only by a copy, however large it is. So there
// is room for one more tile of each, which is too little to gather it.
double MostMemory(const Costs& costs, double baseline_peak) {
  const LayoutGraph& graph = costs.graph();
  double most = (1 + (costs.timed() ? kMemoryAllowanceForTime : kMemoryAllowance)) * baseline_peak;
  if (graph.loops.empty()) return most;
  IdVector<ValueId, char> counted(graph.definitions.size());
  for (const Node& node : graph.nodes) {
    if (!WalksSplitDimension(costs, node)) continue;
    const Occurrence& walked = graph.occurrences[node.occurrences[0]];
    if (!walked.free && std::exchange(counted[walked.value], 1) == 0)
      most += costs.TileBytes(walked.value, walked.sharding);
  }
  return most;
}

uint64_t Bits(double number) { return std::bit_cast<uint64_t>(number); }

}  // namespace

Descent::Descent(Costs& costs, const GraphFacts& facts, Context& context)
    : costs_(costs),
      graph_(costs.graph()),
      context_(context),
      mover_(costs),
      peak_(costs, facts.memory_rules),
      facts_(facts),
      baseline_flops_(costs.flops()),
      most_flops_(
          std::max(baseline_flops_ * (1 + 1e-9), (1 + kFlopAllowance) * graph_.least_flops)),
      shared_flops_(graph_.least_flops * static_cast<double>(facts.idle_devices)),
      baseline_elements_(costs.elements()),
      most_memory_(MostMemory(costs, peak_.Bytes())),
      earlier_choices_(costs.choices().size()),
      most_steps_(kBaseSteps + kStepsPerNode * graph_.nodes.size()),
      known_moves_(costs) {}

int64_t Descent::steps() const {
  return steps_ + kStepsPerChoice * (costs_.choices().size() - earlier_choices_);
}

// The first pass has a short reach, which finds most of the gain cheaply.
absl::Status Descent::Run(double memory_price, bool thorough) {
  thorough_ = thorough;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    failures_.clear();
    SetPrices(memory_price);
    total_ = costs_.Total();
    RETURN_IF_ERROR(TrySeeds(/*short_reach=*/pass == 0));
    CheckMemory();
    if (pass > 0 && costs_.Total() > total_ * (1 - kSmallShare)) break;
  }
  thorough_ = false;
  return absl::OkStatus();
}

// Once all the moves of a seed have failed too often to be tried, the seeds like it are passed
// over.
absl::Status Descent::TrySeeds(bool short_reach) {
  absl::flat_hash_set<uint64_t> barren;
  for (const Seed& seed : Seeds()) {
    if (steps() > most_steps_) break;
    const bool as_listed = IsAsListed(seed, costs_);
    if (as_listed && barren.contains(seed.kind)) continue;
    const bool small = seed.cost < kSmallShare * total_ / seed.repeats;
    reach_ = short_reach || small ? kShortReach : kLongReach;
    const int64_t tried_before = tried_moves_;
    RETURN_IF_ERROR(seed.value.valid() ? TryValue(seed.value) : TryNode(seed.node));
    if (as_listed && tried_moves_ == tried_before) barren.insert(seed.kind);
  }
  return absl::OkStatus();
}

// All the flops together are worth less than one byte.
double Descent::PriceOfAnyFlop() const {
  const bool repeats_work = costs_.flops() > (1 + kFlopAllowance) * shared_flops_;
  return repeats_work ? kUnderOneByte / costs_.flops() : 0;
}

absl::Status Descent::ShareWork() {
  if (PriceOfAnyFlop() == 0) return absl::OkStatus();
  // Saving other work must not pay for a byte either.
  costs_.SetPrices({.memory_byte = costs_.prices().memory_byte, .any_flop = PriceOfAnyFlop()});
  failures_.clear();
  reach_ = kMediumReach;
  for (const NodeId id : graph_.nodes.ids()) {
    const Node& node = graph_.nodes[id];
    if (!node.choice.valid() || steps() > most_steps_) continue;
    if (node.weight * costs_.choices()[costs_.choice(id)].flops > kSmallShare * costs_.flops())
      TrySplittingFurther(id, ValueId());
    RETURN_IF_ERROR(Poll());
  }
  CheckMemory();
  return absl::OkStatus();
}

absl::StatusOr<bool> Descent::Kick(NodeId node, ChoiceId choice, int32_t reach,
                                   const Prices& prices) {
  // A plan that has become this much dearer seldom recovers.
  constexpr double kHopelessRise = 0.3;
  reach_ = reach;
  Move& kick = unchecked_.emplace_back(Propose(node, choice, ValueId(), prices, /*forced=*/true));
  kick.rise = Make(kick);
  if (kick.rise < kHopelessRise * total_) {
    mover_.Pin(node);
    RETURN_IF_ERROR(Adapt());
    mover_.Pin(NodeId());
  }
  double rise = 0;
  for (const Move& move : unchecked_) rise += move.rise;
  const bool stays = rise < -kLeastGain && WorkIsAllowed() && MemoryIsAllowed();
  if (stays) {
    total_ += rise;
  } else {
    UndoUnchecked();
  }
  unchecked_.clear();
  RETURN_IF_ERROR(Poll());
  return stays;
}

// Tries short moves beside each unchecked one, those that it makes itself too.
absl::Status Descent::Adapt() {
  reach_ = kShortReach;
  failures_.clear();
  for (size_t i = 0; i < unchecked_.size() && steps() <= most_steps_; ++i) {
    for (const ValueId value : DearestValues(unchecked_[i])) RETURN_IF_ERROR(TryValue(value));
  }
  return absl::OkStatus();
}

// Of the nodes that the move changes.
std::vector<ValueId> Descent::DearestValues(const Move& move) const {
  constexpr size_t kMost = 4;
  std::vector<ValueId> values;
  for (const ChoiceChange& change : move.changes) {
    for (const OccurrenceId id : graph_.nodes[change.node].occurrences) {
      const Occurrence& occurrence = graph_.occurrences[id];
      if (!occurrence.free && costs_.OfValue(occurrence.value) > 0)
        values.push_back(occurrence.value);
    }
  }
  std::ranges::sort(values, {}, [&](ValueId v) { return std::pair(-costs_.OfValue(v), v); });
  values.erase(std::unique(values.begin(), values.end()), values.end());
  values.resize(std::min(values.size(), kMost));
  return values;
}

// The prices of work never rise, so the cost never does, and the bytes stay below the baseline's.
void Descent::SetPrices(double memory_price) {
  costs_.SetPrices({costs_.prices().flop, costs_.prices().element, memory_price});
  if (costs_.timed()) return;  // Work then costs its time.
  worth_ = std::min(worth_, kWorkPrice * costs_.Total());
  if (worth_ < kSameWorth * known_worth_) {
    known_moves_.Clear();
    known_worth_ = worth_;
  }
  costs_.SetPrices({.flop = worth_ / std::max(kFlopAllowance * baseline_flops_, 1.0),
                    .element = worth_ / std::max(kElementAllowance * baseline_elements_, 1.0),
                    .memory_byte = memory_price});
}

std::vector<Seed> Descent::Seeds() {
  steps_ += graph_.nodes.size() / 8;
  return ListSeeds(costs_, facts_);
}

AxisList Descent::UsableAxes(NodeId id) const {
  const MeshSpan meshes = graph_.program->meshes();
  if (meshes.empty()) return {};
  const Node& node = graph_.nodes[id];
  const OpLayout& layout = costs_.choices()[costs_.choice(id)].layout;
  const AxisList used = Joined(layout.SplitAxes(), layout.carried);
  const Occurrence& last = graph_.occurrences[node.occurrences[node.occurrences.size() - 1]];
  return Without(AllAxes(meshes, used.empty() ? 0 : used[0].mesh), graph_.scopes[last.site].manual);
}

absl::Status Descent::TryNode(NodeId node) {
  TryEach(node, costs_.choices().WithoutOwnExchange(costs_.choice(node)), ValueId());
  if (costs_.timed()) TrySplittingFurther(node, ValueId());
  return Poll();
}

// Tries to save each reshard of the value: by having its producer give that layout, or else by
// having the users take the producer's layout or that of another copy.
absl::Status Descent::TryValue(ValueId value) {
  const OccurrenceId definition = graph_.definitions[value];
  const absl::Span<const WantedLayout> present =
      costs_.wanted_layouts(value).subspan(0, kSourcesTried);
  const absl::InlinedVector<WantedLayout, kSourcesTried> wanted_layouts(present.begin(),
                                                                        present.end());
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
  TryWithoutPartialSum(value);
  if (costs_.prices().memory_byte > 0)
    TrySplittingFurther(graph_.occurrences[definition].node, value);
  return Poll();
}

// Has the producer move the axes that leave the value partial to other factors. So a loop that
// reads slices along a split dimension comes to have another dimension split, from before it
// starts.
void Descent::TryWithoutPartialSum(ValueId value) {
  const NodeId node = graph_.occurrences[graph_.definitions[value]].node;
  const ChoiceId present = costs_.choice(node);
  if (!present.valid() || costs_.OfValue(value) == 0) return;
  const Choice& choice = costs_.choices()[present];
  const LayoutSpace& space = costs_.choices().space(choice.space);
  if (!thorough_ && !space.SplitsWindows(choice.layout)) return;
  const AxisList partial = space.PartialAxes(choice.layout);
  if (!partial.empty()) TryEach(node, costs_.choices().Moving(present, partial), value);
}

void Descent::TrySplittingFurther(NodeId node, ValueId value) {
  if (!costs_.choice(node).valid()) return;
  for (const AxisRef axis : UsableAxes(node))
    TryEach(node, costs_.choices().Adding(costs_.choice(node), axis), value);
}

OccurrenceId Descent::FirstUse(ValueId value, const WantedLayout& wanted) const {
  for (const OccurrenceId id : graph_.uses(value)) {
    if (costs_.sharding(id) == wanted.sharding && graph_.occurrences[id].site == wanted.site)
      return id;
  }
  return {};
}

bool Descent::TryAdopting(OccurrenceId id, ShardingId sharding) {
  const Occurrence& occurrence = graph_.occurrences[id];
  const ChoiceId present = costs_.choice(occurrence.node);
  if (!present.valid() || costs_.sharding(id) == sharding) return false;
  return TryEach(occurrence.node, costs_.choices().Adopting(present, graph_.tensor(id), sharding),
                 occurrence.value);
}

// Makes the best of the moves that start with one of these choices, if it is a gain.
bool Descent::TryEach(NodeId node, const ChoiceList& choices, ValueId value) {
  if (node == mover_.pinned()) return false;
  // A move that failed in a few layers is not tried in the rest.
  constexpr int kTries = 2;
  Move best{.rise = -kLeastGain};
  for (const ChoiceId choice : choices) {
    const uint64_t key = KeyOf(node, choice);
    steps_ += graph_.nodes[node].occurrences.size() / kKeyedTensorsPerStep;
    int& failures = failures_[key];
    if (failures >= kTries) continue;
    ++failures;
    ++tried_moves_;
    Move move = AllowedMove(node, choice, value, best.rise);
    if (move.changes.empty()) continue;
    best = std::move(move);
    best.key = key;
  }
  if (best.changes.empty()) return false;
  --failures_[best.key];
  Make(best);
  if (ChecksEachMove()) return true;
  unchecked_.push_back(std::move(best));
  // A large graph is checked ever more rarely while its moves fit, and a kick only at its end.
  const int64_t most_unchecked = graph_.nodes.size() / kNodesPerUncheckedMove + fitting_moves_ / 4;
  if (!mover_.pinned().valid() && std::ssize(unchecked_) > most_unchecked) CheckMemory();
  return true;
}

Descent::Move Descent::Propose(NodeId node, ChoiceId choice, ValueId value, const Prices& prices,
                               bool forced) {
  const Prices usual = costs_.prices();
  if (prices.memory_byte != usual.memory_byte) steps_ += graph_.nodes.size();
  const double markup = usual.flop > 0 ? prices.flop / usual.flop : 0;
  uint64_t key =
      Fingerprint(facts_.surroundings[node], costs_.choice(node).index(), choice.index(), reach_,
                  forced, Bits(markup), Bits(prices.memory_byte), Bits(prices.any_flop));
  for (const OccurrenceId id : graph_.nodes[node].occurrences)
    key = Fingerprint(key, graph_.occurrences[id].site.index(),
                      graph_.occurrences[id].value == value);
  // A walk from another node might come to the pinned one.
  if (mover_.pinned().valid()) key = Fingerprint(key, node.index(), mover_.pinned().index());
  Proposal* proposal = known_moves_.Recall(key, node);
  if (proposal == nullptr || proposal->cut_at != prices) {
    costs_.SetPrices(prices);
    if (proposal == nullptr)
      proposal = &known_moves_.Remember(key, mover_.Spread(node, choice, value, reach_));
    mover_.Cut(*proposal, forced);
    costs_.SetPrices(usual);
  }
  steps_ += proposal->spread_steps + proposal->cut_steps;
  Move move;
  for (const ProposedChange& change : proposal->changes) {
    if (change.kept) move.changes.push_back(change);
  }
  return move;
}

// A move whose rise is `below`, or one without changes. A cut knows prices but not allowances, so
// it may spoil a good move with one change too many. If that loses much, it is proposed again at a
// higher price for what it overspent.
Descent::Move Descent::AllowedMove(NodeId node, ChoiceId choice, ValueId value, double below) {
  constexpr int kProposals = 3;
  constexpr double kWorkMarkup = 16;
  constexpr double kLeastMemoryPrice = 0.5;
  constexpr double kMemoryMarkup = 4;
  Prices prices = costs_.prices();
  for (int proposal = 0; proposal < kProposals; ++proposal) {
    Move move = Propose(node, choice, value, prices, /*forced=*/false);
    move.rise = Make(move);
    const bool gains = move.rise < below;
    const bool work_allowed = WorkIsAllowed();
    const bool allowed = gains && work_allowed && (!ChecksEachMove() || MemoryIsAllowed());
    Undo(move);
    if (allowed) return move;
    if (!gains || -move.rise < kSmallShare * total_ || mover_.pinned().valid()) break;
    if (work_allowed) {
      prices.memory_byte = std::max(kMemoryMarkup * prices.memory_byte, kLeastMemoryPrice);
    } else {
      prices.flop *= kWorkMarkup;
      prices.element *= kWorkMarkup;
    }
  }
  return {};
}

uint64_t Descent::KeyOf(NodeId node, ChoiceId choice) const {
  uint64_t key =
      Fingerprint(reach_, facts_.surroundings[node], costs_.choice(node).index(), choice.index());
  for (const OccurrenceId id : graph_.nodes[node].occurrences) {
    const Occurrence& occurrence = graph_.occurrences[id];
    if (!occurrence.free) key = Fingerprint(key, Bits(costs_.OfValue(occurrence.value)));
  }
  return key;
}

// Returns how much the cost rose.
double Descent::Make(const Move& move) {
  double rise = 0;
  for (const ChoiceChange& change : move.changes) rise += costs_.Switch(change.node, change.after);
  return rise;
}

void Descent::Undo(const Move& move) {
  for (const ChoiceChange& change : move.changes) costs_.Switch(change.node, change.before);
}

void Descent::UndoUnchecked() {
  for (auto move = unchecked_.rbegin(); move != unchecked_.rend(); ++move) {
    Undo(*move);
    ++failures_[move->key];
  }
}

bool Descent::WorkIsAllowed() const {
  return costs_.flops() <= most_flops_ &&
         costs_.elements() <= (1 + kElementAllowance) * baseline_elements_;
}

bool Descent::MemoryIsAllowed() {
  if (graph_.nodes.size() < kNodesPerUncheckedMove) steps_ += graph_.nodes.size() / 4;
  return peak_.Bytes() <= most_memory_;
}

bool Descent::ChecksEachMove() const {
  return graph_.nodes.size() < kNodesPerUncheckedMove && !mover_.pinned().valid();
}

// Takes back the moves since the last check if they need too much memory.
void Descent::CheckMemory() {
  fitting_moves_ += std::ssize(unchecked_);
  if (!unchecked_.empty() && !MemoryIsAllowed()) {
    fitting_moves_ = 0;
    UndoUnchecked();
  }
  unchecked_.clear();
}

absl::Status Descent::Poll() {
  return context_.Poll(1 + steps() - std::exchange(polled_steps_, steps()));
}

}  // namespace shardc
