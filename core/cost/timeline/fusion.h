// Which values a compiler for accelerators would never write to memory, or would write in place.
#pragma once

#include "core/base/id.h"
#include "core/cost/op_facts.h"
#include "core/cost/placement.h"
#include "core/ir/program.h"

namespace shardc::timeline {

// Marks the values that are computed inside the kernels that use them.
//
// Elementwise ops and those that rearrange or pick elements fuse into one another, and into a
// reduction or an update that follows. A value that several kernels use is computed again in each
// only if that takes few ops and reads no more than the value itself would. So of a softmax only
// the input and the result are stored. Nothing fuses between the chip and the host.
IdVector<ValueId, char> FindFused(const ProgramFacts& facts, const HostPlacement& placement);

// Whether it has one result, which can be computed inside another kernel.
bool IsFusible(const OpView& op);
// Whether its result can be its operand's buffer, read in another way.
inline bool IsView(const OpView& op, const OpFacts& facts, const HostPlacement& placement) {
  if (facts.is_move) return placement.OnHost(op.operand(0)) == placement.OnHost(op.result());
  return facts.is_chip_view || placement.IsHostView(op);
}
// The same on the chip. Of transposes, only that of a matrix is free: see Reordering.
bool IsChipView(const OpView& op);
// Whether each element of its result lies where those that it is made from do.
bool KeepsPlaces(const OpView& op);
// Whether it changes a part of its first operand.
bool IsUpdate(const OpView& op);

// Whether the op reads only about as many elements of its first operand as it gives.
bool PicksElements(const OpView& op);

}  // namespace shardc::timeline
