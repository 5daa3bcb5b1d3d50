// Which manual axes each value varies over.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/base/id.h"
#include "core/ir/program.h"

namespace shardc {

// Whole axes of one mesh: bit i stands for axis i.
using AxisBits = uint64_t;

// A value does not vary over an axis if devices that differ only along it are sure to hold the
// same.
struct Variance {
  // In mesh order, without axes of size 1. Empty outside manual regions.
  AxisList AxesOf(const Program& program, ValueId value) const;

  // On the mesh of the manual region around each. Empty if the program has no such region.
  IdVector<ValueId, AxisBits> values;
};

// The least solution, through loops and branches. Takes a valid program. Warns of a result that
// may vary although it is declared replicated (RESULT_MAY_VARY), and of a collective under a
// predicate that varies over the collective's own axes (COLLECTIVE_MAY_DEADLOCK).
absl::StatusOr<Variance> FindVariance(const Program& program, Context& context);

}  // namespace shardc
