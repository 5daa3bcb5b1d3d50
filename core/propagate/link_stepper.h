#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "core/ir/program.h"
#include "core/ops/rule_set.h"
#include "core/propagate/graph.h"
#include "core/propagate/step.h"

namespace shardc::propagate {

// Takes the step of a link. A model repeats its layers, so each distinct step is computed once.
class LinkStepper {
 public:
  LinkStepper(const Program& program, const PropagationGraph& graph)
      : tables_(program.tables()), graph_(graph), rules_(program, RuleSet::Purpose::kPropagation) {}

  // For each endpoint of the link its new state, or an invalid one if it stays. Empty if all stay.
  // Valid until the next call.
  absl::Span<const State> Changes(const Link& link, Direction parallel, Direction other);

 private:
  std::vector<State> Compute(const Link& link, const StepOptions& options) const;

  Tables& tables_;
  const PropagationGraph& graph_;
  RuleSet rules_;
  absl::flat_hash_map<std::vector<int32_t>, std::vector<State>> known_;
  std::vector<int32_t> key_;
};

}  // namespace shardc::propagate
