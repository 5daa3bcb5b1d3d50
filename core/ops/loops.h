// How a request names a program's loops, and states their trip counts.
#pragma once

#include <string_view>
#include <vector>

#include "core/ir/program.h"

namespace shardc {

// An attribute of a `while`: how often its body runs, on the user's word.
inline constexpr IntsKey kStatedTripCount("shardc.trip_count");

// In the order of the text with its calls inlined, so each comes before those inside it.
std::vector<OpId> LoopsOf(const Program& program);

}  // namespace shardc
