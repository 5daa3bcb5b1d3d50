// Ops that only XLA can partition, such as those of jax.experimental.custom_partitioning.
//
// Their written rule guides propagation. A Python callback then chooses what runs on each device,
// and the program does not show it. So the plan assumes that the callback takes the tiles that
// propagation found.
#pragma once

#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "core/ir/program.h"

namespace shardc {

// Gives kOnlyDevice to each op with effects, and each call to the host, whose results lie on a
// maximal mesh: JAX runs it once, on whole operands. The readers give it to ops with no results.
// An op that a callback partitions loses it, as XLA runs that on every device.
void PinToDevices(Program& program);

// False once the user has stated a rule for it.
bool IsPartitionedByCallback(const OpView& op);

// Marks such an op in a per-device program if its results rest on that assumption.
inline constexpr IntsKey kAssumedTiles("shardc.assumed_tiles");

// The layouts of its operands and then its results, given those that propagation found. They differ
// only where no callback could do otherwise: a factor that the rule says must be whole is not
// split, nor is a dimension that does not divide, and a split reduction leaves partial results.
std::vector<Sharding> CallbackLayouts(const OpView& op, absl::Span<const Sharding> propagated);

}  // namespace shardc
