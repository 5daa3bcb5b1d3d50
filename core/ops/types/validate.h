// The gate between what a caller sends and the stages, which trust their input.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/program.h"

namespace shardc {

// Refuses a program that is ill-typed or impossibly sharded. Of one that passes, stages may assume:
//  - Every op has the operands, results, regions and attributes that its specification asks for,
//    so that an attribute can index a shape. A dynamic dimension agrees with any size.
//  - No dimension, and no size that a window or a padding makes of one, is over 2^48. The bytes of
//    a type fit in 62 bits, even if its empty dimensions are counted as 1.
//  - Values are defined before they are used, and a manual region uses none from outside it.
//  - Meshes and annotations are valid, and those inside a manual region leave its axes alone.
//
// It also takes per-device programs.
absl::Status Validate(const Program& program, Context& context);

// The result types of `op`, whose operands and regions are in `program` but which need not be.
// If `op` gives result types, they are checked and returned. It must give them where nothing else
// decides them, as for a reshape, a conversion or a constant. The error has the op's place.
absl::StatusOr<std::vector<TypeId>> InferResultTypes(const Program& program, const NewOp& op);

}  // namespace shardc
