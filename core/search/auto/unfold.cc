#include "core/search/auto/unfold.h"

#include <algorithm>
#include <cstdint>

#include "absl/container/flat_hash_map.h"

namespace shardc::autoshard {
namespace {

// Users that stand closer than so many ops share a gathered copy in any case.
constexpr int32_t kNearUsers = 4;

class Unfolder {
 public:
  Unfolder(const Subject& subject, const Chosen& chosen)
      : folded_(subject.folded),
        graph_(folded_.graph),
        tables_(subject.program().tables()),
        chosen_(chosen) {}

  ShardingId At(OccurrenceId id) const {
    const Slot slot = folded_.slots[id];
    return chosen_[slot.owner].at(slot.index);
  }
  int64_t Pieces(ShardingId id) const { return GroupSize(tables_[id].SplitAxes()); }

  // Whether sharing copies would hold one that is larger than `kept` for long.
  bool WouldHoldGather(ValueId value, ShardingId kept) const {
    absl::flat_hash_map<ShardingId, int32_t> first_times;
    for (const OccurrenceId id : graph_.uses(value)) {
      const Occurrence& use = graph_.occurrences[id];
      if (Pieces(At(id)) >= Pieces(kept)) continue;
      const int32_t first = first_times.try_emplace(At(id), use.time).first->second;
      if (use.hoisted_from.valid() || std::abs(use.time - first) > kNearUsers) return true;
    }
    return false;
  }

  bool AllUsersAreBeside(ValueId value) const {
    return std::ranges::all_of(graph_.uses(value), [&](OccurrenceId id) {
      const Occurrence& use = graph_.occurrences[id];
      return use.loop < 0 && use.site == graph_.program->value(value).region;
    });
  }

 private:
  const Folded& folded_;
  const LayoutGraph& graph_;
  const Tables& tables_;
  const Chosen& chosen_;
};

}  // namespace

Unfolded Unfold(const Subject& subject, const Chosen& chosen, bool short_of_memory) {
  const Folded& folded = subject.folded;
  const LayoutGraph& graph = folded.graph;
  const Unfolder unfolder(subject, chosen);
  Unfolded unfolded{.simplified = subject.simplified};
  GivenLayouts& layouts = unfolded.layouts;
  for (const Node& node : graph.nodes) {
    layouts.choices.Add(node.choice.valid() ? chosen[folded.slots[node.occurrences[0]].owner].choice
                                            : ChoiceId());
  }
  for (size_t i = 0; i < folded.results.size(); ++i)
    unfolded.simplified.shardings.results[i] = chosen[folded.results[i]].at(0);
  layouts.regathered.resize(graph.definitions.size());
  for (const ValueId value : graph.definitions.ids()) {
    const OccurrenceId definition = graph.definitions[value];
    if (!definition.valid()) continue;
    const ShardingId own = unfolder.At(definition);
    if (folded.classes[folded.slots[definition].owner].kind == Class::Kind::kTensor)
      unfolded.simplified.shardings.values[value] = own;
    if (!short_of_memory || !folded.kept[value].valid()) continue;
    const ShardingId kept = chosen[folded.kept[value]].at(0);
    if (unfolder.Pieces(kept) < unfolder.Pieces(own)) continue;
    if (kept != own && !unfolder.AllUsersAreBeside(value)) continue;
    layouts.regathered[value] = unfolder.WouldHoldGather(value, kept) ? 1 : 0;
    if (kept != own && layouts.regathered[value] != 0) layouts.kept.emplace_back(value, kept);
  }
  return unfolded;
}

}  // namespace shardc::autoshard
