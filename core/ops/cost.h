// What ops cost. Each takes an op of a valid program, global or per device.
#pragma once

#include <cstdint>
#include <optional>

#include "core/ir/program.h"

namespace shardc {

// How often the body of a `while` runs, if it compares a counter with a constant, and the counter
// starts at a constant and moves by a constant. Those may be carried, or computed from others.
std::optional<int64_t> TripCount(const OpView& loop);

// Twice the multiply-adds of a dot or a convolution, padding and dilation included; 0 for other
// ops. It saturates, and counts a dynamic dimension as 1.
int64_t Flops(const OpView& op);

}  // namespace shardc
