#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/types/span.h"
#include "core/base/key_table.h"
#include "core/ir/program.h"
#include "core/ops/rule_set.h"
#include "core/propagate/graph.h"
#include "core/propagate/step.h"

namespace shardc::propagate {

// Takes the step of a link. A model repeats its layers, so each distinct step is computed once.
class LinkStepper {
 public:
  LinkStepper(Tables& tables, const RuleSet& rules, const PropagationGraph& graph)
      : tables_(tables), rules_(rules), graph_(graph) {}

  // For each endpoint of the link its new state, or an invalid one if it stays. Empty if all stay.
  // Valid until the next call.
  absl::Span<const State> Changes(const Link& link, Direction parallel, Direction other) {
    // Nearly all links are this short, and a key of a known length is found much faster.
    const int32_t count = link.endpoints.size();
    if (count == 2) return Find(link, parallel, other, std::array<int32_t, kHead + 2>());
    if (count == 3) return Find(link, parallel, other, std::array<int32_t, kHead + 3>());
    return Find(link, parallel, other, absl::FixedArray<int32_t>(kHead + count));
  }

 private:
  static constexpr int32_t kHead = 3;  // The items of a key before the endpoints' states.

  // `key` is scratch space of the right length.
  template <typename Key>
  absl::Span<const State> Find(const Link& link, Direction parallel, Direction other, Key&& key) {
    bool informed = false;
    for (int32_t i = 0; kHead + i < std::ssize(key); ++i) {
      const State state = graph_.state(graph_.tensor(link, i));
      informed |= state.valid();
      key[kHead + i] = state.index();
    }
    if (!informed) return {};
    key[0] = link.FollowsRule() ? rules_.signature(link.op).index()
                                : graph_.tensors[graph_.tensor(link, 0)].type.index();
    key[1] = link.frame.index();
    key[2] = static_cast<int>(link.kind) << 4 | static_cast<int>(parallel) << 2 |
             static_cast<int>(other);
    const auto [number, is_new] = steps_.Insert({key.data(), key.size()});
    if (is_new) changes_.push_back(Compute(link, parallel, other));
    return changes_[number];
  }

  std::vector<State> Compute(const Link& link, Direction parallel, Direction other);

  Tables& tables_;
  const RuleSet& rules_;
  const PropagationGraph& graph_;
  KeyTable steps_;
  std::vector<std::vector<State>> changes_;  // By the number of the step.
  // The states around the step at hand. They are kept between steps only for their memory.
  std::vector<Annotation> before_;
  std::vector<Annotation> after_;
};

}  // namespace shardc::propagate
