// Turns the annotations of older JAX and of PyTorch/XLA into Shardy's.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/ir/program.h"

namespace shardc {

inline constexpr TextKey kHloSharding("mhlo.sharding");

// Gives each of a tuple's ports its part of the tuple's `mhlo.sharding`, which is in quotes.
void DealHloSharding(std::string_view quoted, absl::Span<Port> ports, Tables& tables);

// Each `mhlo.sharding` becomes an annotation, on meshes that are derived from them all. A custom
// call @Sharding becomes a constraint, and what lies between @SPMDFullToShardShape and
// @SPMDShardToFullShape becomes a manual computation. `device_count` is the module's
// mhlo.num_partitions. A program with no `mhlo.sharding` is returned as it is. It has no calls.
absl::StatusOr<Program> ImportHloShardings(Program program, int64_t device_count, Context& context);

}  // namespace shardc
