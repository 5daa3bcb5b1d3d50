// Stages that are not yet written. When one is, delete it here and add its library to BUILD.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "core/device/device_program.h"
#include "core/propagate/propagate.h"

namespace shardc {

// To be replaced by core/export/stablehlo.h, in api.cc.
absl::StatusOr<std::string> ExportStableHlo(const DeviceProgram& plan, Context& context);

}  // namespace shardc
