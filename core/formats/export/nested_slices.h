// Dynamic slices of dynamic slices, in a form that XLA compiles right.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/ir/program.h"

namespace shardc {

// XLA's simplifier merges two dynamic slices along one dimension by adding their starts, which is
// right only if neither needs clamping. A device takes its tile by such a slice, and XLA makes one
// of a gather or a scatter with a single index. So wherever two of them could meet:
//
//  - the starts of a dynamic slice, and the index of a gather, are clamped first;
//  - the table of a scatter passes through a barrier, since an index out of range is how a device
//    drops an update that is not its own.
//
// Ids then no longer rise in the order of execution. All shapes must be static.
absl::Status GuardNestedSlices(Program& program, Context& context);

}  // namespace shardc
