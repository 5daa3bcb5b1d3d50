#pragma once

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/program.h"
#include "core/ops/rule_set.h"
#include "core/propagate/graph.h"

namespace shardc::propagate {

// Links in the order in which ops are written, each tensor in the state of its annotation. The
// last links are those to the results of main.
//
// Each use of a constant, or of a broadcast scalar, gets a tensor of its own, so that users which
// share nothing else do not influence each other.
absl::StatusOr<PropagationGraph> BuildGraph(const Program& program, const RuleSet& rules,
                                            Context& context);

}  // namespace shardc::propagate
