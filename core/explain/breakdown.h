// Where a plan's time, flops, traffic and memory go. It only shares out the figures of `cost`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/cost/estimate.h"
#include "core/explain/scope_tree.h"
#include "core/ir/device_program.h"

namespace shardc::explain {

// See Breakdown in breakdown.proto.
struct Breakdown {
  std::vector<ScopeCost> scopes;
  int64_t model_flops = 0;
  ElementType flop_type = ElementType::kF32;  // Of most of the flops.
  std::string hint;                           // Empty if the program has scopes.
};

// `estimate` must be that of `device`.
absl::StatusOr<Breakdown> BreakDown(const DeviceProgram& device, const Estimate& estimate,
                                    Context& context);

}  // namespace shardc::explain
