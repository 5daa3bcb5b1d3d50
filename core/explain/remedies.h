// Changes to a program that might lower its peak of memory. Only compiling one tells whether it
// does.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/explain/editor.h"
#include "core/explain/plan_facts.h"

namespace shardc::explain {

// As the first values of RemedyKind in explain.proto, and in its order.
enum class RemedyKind : uint8_t { kSplitState, kDonate, kConstraint };

struct Remedy {
  RemedyKind kind = RemedyKind::kSplitState;
  std::string text;
  ProgramChange change;
};

// In this order, where each applies: to split the state that no product reads, to split all large
// arguments, to donate arguments, and to split the tensors of a few constraints further.
std::vector<Remedy> ProposeRemedies(const PlanFacts& facts);

// False if JAX's locations show that nothing is differentiated, so that jax.checkpoint has no
// effect. What such a program keeps for later, as a U-Net's skips, only looks like saved
// activations.
absl::StatusOr<bool> MayHaveBackwardPass(const Program& program, Context& context);

}  // namespace shardc::explain
