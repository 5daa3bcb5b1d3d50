// The per-device program, as data for another back end.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/cost/schedule/schedule.h"
#include "core/ir/device_program.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// Writes `device_program`, and links it with the collectives of `schedule`, which `response` must
// have already, as it must the boundary. Steps over mesh axes become StableHLO's collectives, one
// each, and the local ops around them.
absl::Status WriteDeviceProgram(DeviceProgram plan, const Schedule& schedule, Context& context,
                                v1::CompileResponse& response);

}  // namespace shardc::api
