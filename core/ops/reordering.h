// What ops do to the order in which the elements of a tensor lie in memory.
#pragma once

#include <cstdint>

#include "core/ir/program.h"

namespace shardc {

// Dimensions of size 1 do not count, and those that stay next to each other count as one.
enum class Reordering : uint8_t {
  kNone,
  kMatrix,  // The last two dimensions change places. A product can read or write either order.
  kGeneral,
};
Reordering ReorderingOf(const OpView& op);

// Whether it is an all-gather along a dimension that is not the outermost. Libraries of collectives
// lay tiles end to end, so its operand must lie with that dimension first.
bool GathersInnerDimension(const OpView& op);

}  // namespace shardc
