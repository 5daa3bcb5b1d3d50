#pragma once

#include "core/base/context.h"
#include "core/reshard/problem.h"

namespace shardc::reshard {

// A route from the source to the target that is no worse than `best`, found by A*. The search has a
// budget in steps. On meshes of up to five prime factors it covers every layout, so the route is
// the cheapest there is.
Route Improve(const Problem& problem, Route best, Context& context);

}  // namespace shardc::reshard
