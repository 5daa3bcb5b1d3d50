// Tells the reductions whose result StableHLO leaves open.
#pragma once

#include "absl/types/span.h"
#include "core/ir/program.h"
#include "core/ir/scalar.h"

namespace shardc {

// A `reduce` may group its elements in any way, and mix in its initial values any number of times.
// This is true if some sample shows that either matters to this one. It is false for the reducers
// that shardc knows, such as a sum or an argmax, whose plans must give the interpreter's result.
bool DependsOnGrouping(const OpView& reduce, absl::Span<const Scalar> initial);

}  // namespace shardc
