// Plans that were saved, perhaps by another version of shardc.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/limits.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// The plan in a file that `shardc compile --format json` wrote, which may be gzipped. Nothing if
// the file holds something else, such as a program. Unknown fields are skipped.
absl::StatusOr<std::optional<v1::CompileResponse>> ReadSavedPlan(std::string_view bytes,
                                                                 const Limits& limits);

// Refuses a plan that contradicts itself, or is of a newer format.
absl::Status CheckSavedPlan(const v1::CompileResponse& plan);

// What is worth keeping of a plan as a baseline. A reviewer should see only what changed in the
// plan, so this leaves out what moves when a line is added to the program, what ties one collective
// to the positions or times of the others, and how the plan fared in checks.
v1::CompileResponse BaselineOf(const v1::CompileResponse& plan);

}  // namespace shardc::api
