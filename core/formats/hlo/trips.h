// How often the loops of a compiled module run.
#pragma once

#include <cstdint>
#include <optional>

#include "core/ir/program.h"

namespace shardc::hlo {

// XLA's back ends for CPUs and GPUs note each count that they know, but that for TPUs does not.
// This finds it for a `while` that counts up by a constant step from one constant to another.
std::optional<int64_t> CountedTrips(const OpView& loop);

}  // namespace shardc::hlo
