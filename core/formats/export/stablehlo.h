// The per-device program as a StableHLO module that XLA runs as it is.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/device_program.h"

namespace shardc {

// @main has the source's types and a closed sharding on every argument and result. Its body is one
// sdy.manual_computation over all axes, which holds local ops and StableHLO collectives. A plan for
// one device has none, and one with ops that only XLA can partition has several: see outside.h.
//
// Where a sharding does not divide a dimension of an argument or a result, the exported type is the
// padded one. What this form cannot express, such as a dynamic shape, is an Unsupported() error.
absl::StatusOr<std::string> ExportStableHlo(DeviceProgram plan, Context& context);

// A type with a scale for each index of a dimension would need other scales on each device.
absl::Status RefuseSplitScales(const DeviceProgram& device);

}  // namespace shardc
