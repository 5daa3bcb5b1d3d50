// Optimization barriers that keep XLA's scheduler near the order of the plan.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/program.h"
#include "core/ops/slack.h"

namespace shardc {

// XLA's latency-hiding scheduler works back from the end of a program, and puts off whatever
// nothing needs soon. In a training step those are the gradients of the weights, so it keeps the
// activations of nearly all unrolled layers until the optimizer runs.
//
// This passes such a product, a reduction, or a collective that makes its operand smaller, through
// a barrier together with the result of a later product. XLA must then finish it before it goes on
// from there, and until then may still use it to hide a collective:
//
//   dw = dot(x, dy)                  dw = dot(x, dy)
//   g = convert(dw)            ->    ...
//   ...                              dx = dot(dz, w)
//   dx = dot(dz, w)                  dx, dw = optimization_barrier(dx, dw)
//                                    g = convert(dw)
//
// Only values that are in memory anyway pass through barriers, so nothing is kept from fusing.
// The result is absent if no barrier would free `least_bytes`. Otherwise ops and values keep their
// ids, which no longer rise in the order of execution.
absl::StatusOr<std::optional<Program>> WithBarriers(const Program& program, Context& context,
                                                    int64_t least_bytes = kLeastBytesOfBarrier);

}  // namespace shardc
