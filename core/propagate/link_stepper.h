#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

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
    constexpr size_t kHead = 3;
    const size_t length = kHead + link.endpoints.size();
    if (key_.size() < length) key_.resize(length);
    bool informed = false;
    for (int32_t i = 0; i < link.endpoints.size(); ++i) {
      const State state = graph_.state(graph_.tensor(link, i));
      informed |= state.valid();
      key_[kHead + i] = state.index();
    }
    if (!informed) return {};
    key_[0] = link.FollowsRule() ? rules_.signature(link.op).index()
                                 : graph_.tensors[graph_.tensor(link, 0)].type.index();
    key_[1] = link.frame.index();
    key_[2] = static_cast<int>(link.kind) << 4 | static_cast<int>(parallel) << 2 |
              static_cast<int>(other);
    const auto [number, is_new] = steps_.Insert({key_.data(), length});
    if (is_new) changes_.push_back(Compute(link, parallel, other));
    return changes_[number];
  }

 private:
  std::vector<State> Compute(const Link& link, Direction parallel, Direction other) const;

  Tables& tables_;
  const RuleSet& rules_;
  const PropagationGraph& graph_;
  KeyTable steps_;
  std::vector<std::vector<State>> changes_;  // By the number of the step.
  std::vector<int32_t> key_;
};

}  // namespace shardc::propagate
