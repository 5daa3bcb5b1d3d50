// Puts a program in the form that the planner works on.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/program.h"
#include "core/propagate/propagate.h"

namespace shardc {

// A program that computes the same results, and in which:
//  - nothing is dead or computed twice, and what does not change in a loop stands before it;
//  - each user has its own copy of a broadcast that adds elements, so that only its operand moves;
//  - the only Shardy ops are manual regions, and constraints that fix their propagated sharding;
//  - some ops that have no good local form are written as ones that do: see rewrites.h.
struct Simplified {
  std::shared_ptr<Program> program;
  Propagation shardings;
  // Whether a value follows from constants and scalars by cheap ops. It is then never moved, but
  // computed in each layout that is asked for.
  IdVector<ValueId, char> recomputed;
  // The value of the given program that each stands for. Invalid for a step within a rewrite.
  IdVector<ValueId, ValueId> originals;
};

absl::StatusOr<Simplified> Simplify(const Program& program, const Propagation& propagation,
                                    Context& context);

// Brings an edited copy of such a program back to that form. It reads no `recomputed`.
absl::StatusOr<Simplified> SimplifyAgain(Simplified edited, Context& context);

}  // namespace shardc
