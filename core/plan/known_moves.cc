#include "core/plan/known_moves.h"

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/base/arithmetic.h"
#include "core/ops/fingerprint.h"

namespace shardc {
namespace {

// The first and the last layers differ from those between, and so do those beside a move just made.
constexpr size_t kMostForOneKey = 6;
// Of the further uses of a value, only the layouts are compared, as there may be very many.
constexpr size_t kMostUsesCompared = 64;

}  // namespace

Proposal* KnownMoves::Recall(uint64_t key, NodeId start) {
  const auto found = known_.find(key);
  if (found == known_.end()) return nullptr;
  for (auto& [proposal, state] : std::views::reverse(found->second)) {
    if (Walk(proposal, start) && StateOfFootprint(proposal) == state) return &proposal;
  }
  return nullptr;
}

Proposal& KnownMoves::Remember(uint64_t key, Proposal proposal) {
  const uint64_t state = StateOfFootprint(proposal);
  std::vector<Known>& alike = known_[key];
  if (alike.size() == kMostForOneKey) alike.erase(alike.begin());
  return alike.emplace_back(Known{std::move(proposal), state}).proposal;
}

// Rewrites the nodes. It fails if a way is missing, or leads to a node that has another choice or
// has been met before.
bool KnownMoves::Walk(Proposal& proposal, NodeId start) {
  ++walks_;
  const auto arrives = [&](ProposedChange& change, NodeId node) {
    change.node = node;
    return costs_.choice(node) == change.before &&
           std::exchange(last_walks_[node], walks_) != walks_;
  };
  if (!arrives(proposal.changes[0], start)) return false;
  for (ProposedChange& change : absl::MakeSpan(proposal.changes).subspan(1)) {
    const Occurrence& from = At(proposal, change.way.from);
    const absl::Span<const OccurrenceId> uses = graph_.uses(from.value);
    if (from.free || change.way.use >= std::ssize(uses)) return false;
    const OccurrenceId to = change.way.use == Way::kToDefinition ? graph_.definitions[from.value]
                                                                 : uses[change.way.use];
    if (!arrives(change, graph_.occurrences[to].node)) return false;
  }
  return true;
}

const Occurrence& KnownMoves::At(const Proposal& proposal, ChangedTensor tensor) const {
  const Node& node = graph_.nodes[proposal.changes[tensor.change].node];
  return graph_.occurrences[node.occurrences[tensor.tensor]];
}

uint64_t KnownMoves::StateOfFootprint(const Proposal& proposal) const {
  uint64_t state = 0;
  for (const ChangedTensor tensor : proposal.footprint) {
    const Occurrence& at = At(proposal, tensor);
    state = Fingerprint(state + (at.free ? 0 : StateOf(at.value)));
  }
  return state;
}

// It holds no id of a node or a value, so that it is equal in equal layers.
uint64_t KnownMoves::StateOf(ValueId value) const {
  uint64_t state = StateOf(graph_.definitions[value]) + (graph_.SharesGathers(value) ? 1 : 0);
  const absl::Span<const OccurrenceId> uses = graph_.uses(value);
  for (const OccurrenceId use : uses.subspan(0, kMostUsesCompared))
    state = Fingerprint(state + StateOf(use));
  if (uses.size() <= kMostUsesCompared) return state;
  for (const WantedLayout& wanted : costs_.wanted_layouts(value))
    state = Fingerprint(state, Packed(wanted.site.index(), wanted.sharding.index()), wanted.uses);
  return state;
}

// The baseline's choice counts, as work is priced by how far it exceeds that. So does the region,
// whose manual axes a choice must leave alone: layers with regions of their own share no moves
// there.
uint64_t KnownMoves::StateOf(OccurrenceId id) const {
  const Occurrence& occurrence = graph_.occurrences[id];
  const Node& node = graph_.nodes[occurrence.node];
  const uint64_t place = Packed(occurrence.site.index(), occurrence.on_host ? 1 : 0);
  if (!node.choice.valid()) return Fingerprint(place, occurrence.sharding.index());
  return Fingerprint(place, Packed(node.choice.index(), costs_.choice(occurrence.node).index()),
                     graph_.tensor(id));
}

}  // namespace shardc
