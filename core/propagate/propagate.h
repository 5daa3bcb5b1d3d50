// Sharding propagation: a sharding for every value, from the annotations on a few.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/base/id.h"
#include "core/ir/program.h"

namespace shardc {

struct Propagation {
  // For every value. Inside a manual region, its arguments included, shardings use only the axes
  // that are not manual there. An annotated value's sharding meets its annotation. The arguments
  // of main have the shardings that JAX would give them. A loop's results have the shardings of
  // its regions' arguments.
  IdVector<ValueId, ShardingId> values;
  // For each result of main, as JAX would give it.
  std::vector<ShardingId> results;
};

// Takes a valid program.
absl::StatusOr<Propagation> Propagate(const Program& program, Context& context);

}  // namespace shardc
