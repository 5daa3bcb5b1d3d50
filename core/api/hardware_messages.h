// Hardware in requests and replies.
#pragma once

#include "absl/status/statusor.h"
#include "core/api/diagnostics.h"
#include "core/cost/hardware/hardware.h"
#include "shardc/v1/hardware.pb.h"

namespace shardc::api {

// Checks all but the pinned axes, which need the mesh: see hardware::Machine.
absl::StatusOr<hardware::Hardware> ReadHardware(const v1::Hardware& message);

// Sets every figure, so that ReadHardware() gives them back. Leaves the name, the pinned axes, the
// torus and the switches as they are.
void WriteFigures(const hardware::Hardware& hardware, v1::Hardware& out);

// The built-in profiles.
void WriteProfiles(List<v1::Hardware>& out);

}  // namespace shardc::api
