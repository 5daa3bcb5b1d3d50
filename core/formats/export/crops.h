// Pads that crop, in a form that XLA compiles right.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/ir/program.h"

namespace shardc {

// XLA's simplifier takes a pad's edges to be positive. It adds them to the padding of a window that
// follows, which then sees the elements that a negative edge has cropped. So each pad with such an
// edge becomes slices, and pads without one:
//
//   pad(x, low=-1, high=2)   ->   pad(x[1:], low=0, high=2)
//
// The old ops keep their ids, but stand in no region. All shapes must be static.
absl::Status ReplaceCroppingPads(Program& program, Context& context);

}  // namespace shardc
