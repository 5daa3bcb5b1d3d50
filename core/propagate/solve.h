#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/ir/program.h"
#include "core/ops/rule_set.h"
#include "core/propagate/graph.h"
#include "core/propagate/journal.h"

namespace shardc::propagate {

// Steps through the sorted links of `graph` until no state grows. It does so once for each user
// priority, and within that once for each phase, so that the ops which say most about a layout
// go first. `journal` may be null.
absl::Status Solve(const Program& program, const RuleSet& rules, PropagationGraph& graph,
                   Journal* journal, Context& context);

}  // namespace shardc::propagate
