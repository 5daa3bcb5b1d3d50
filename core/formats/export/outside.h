// Ops that mean something only to XLA's partitioner, which does not look into a manual computation.
//
// Such an op stands outside, on whole tensors that are sharded as the plan has its tiles. So do the
// loops, branches and calls around it. Each run of other ops becomes a manual computation:
//
//   while { a; b; X; c }   becomes   while { manual { a; b }; X; manual { c } }
//
// A value that only passes from one manual computation to another must keep what each device holds,
// which may be a pending sum, padding or a device's own offset. So its tiles are laid end to end
// along its first dimension, whatever they mean. A scalar or a token has no dimension, and passes
// as if it were replicated. XLA moves no data in either case.
#pragma once

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/formats/export/meshes.h"
#include "core/ir/device_program.h"

namespace shardc {

// Notes the layouts of such ops in their attributes, which copies of the program keep. Returns
// whether there are any.
absl::StatusOr<bool> MarkOutsideOps(DeviceProgram& plan, const ExportedMeshes& meshes);

// Takes a marked per-device program, and the shardings of its boundary on the manual mesh. Gives
// the program on whole tensors, in which manual computations are ops of OpKind::kUnknown.
absl::StatusOr<Program> SplitAtOutsideOps(const Program& local, const ExportedMeshes& meshes,
                                          absl::Span<const Sharding> arguments,
                                          absl::Span<const Sharding> results, Context& context);

// The type of all tiles together, with their padding.
Type Untiled(Type tile, const Sharding& sharding);

// XLA fails on a manual computation that uses only empty operands. So no empty tensor is passed to
// one, if it can be written as a constant.
bool IsEmptyConstant(const Type& type);

}  // namespace shardc
