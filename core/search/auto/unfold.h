// From the choices of classes back to the layouts of a whole program.
#pragma once

#include "core/plan/plan.h"
#include "core/search/auto/mesh_problem.h"

namespace shardc::autoshard {

struct Unfolded {
  // The subject's, with the chosen shardings at its boundary and its constraints.
  Simplified simplified;
  GivenLayouts layouts;
};

// If `short_of_memory`, a gathered copy is made again wherever the solver did not choose to keep
// it.
Unfolded Unfold(const Subject& subject, const Chosen& chosen, bool short_of_memory);

}  // namespace shardc::autoshard
