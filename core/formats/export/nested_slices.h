// Dynamic slices of dynamic slices, in a form that XLA compiles right.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/ir/program.h"

namespace shardc {

// XLA's simplifier merges two dynamic slices by adding their starts, which is right only if the
// sums fit their type and neither start needs clamping. A device takes its tile by such a slice,
// and XLA makes one of a gather or a scatter with a single index. So the indices of these ops get
// at least 32 bits. And where one cuts a dimension of the size that another has left, with no op
// between them that XLA is sure to keep:
//
//  - the starts of a dynamic slice, and the index of a gather, are clamped first;
//  - what a scatter updates passes through a barrier, since an index out of range is how a device
//    drops an update that is not its own.
//
// Ids then no longer rise in the order of execution. All shapes must be static.
absl::Status GuardNestedSlices(Program& program, Context& context);

}  // namespace shardc
