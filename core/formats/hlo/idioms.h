// What XLA spells in several ops, perhaps in several fusions, and the cost model knows as one
// thing.
#pragma once

#include <cstdint>
#include <optional>

#include "core/ir/program.h"

namespace shardc::hlo {

// XLA's back ends for CPUs and GPUs note each count that they know, but that for TPUs does not.
// This finds it for a `while` that counts up by a constant step from one constant to another.
std::optional<int64_t> CountedTrips(const OpView& loop);

// XLA turns a product with a vector into a multiplication and a sum, and one that contracts one
// term or none into a multiplication alone. If this op is the last of those, makes the
// multiplication a product again, with nothing to contract, so that its flops count.
void RestoreProduct(OpId id, Program& program);

}  // namespace shardc::hlo
