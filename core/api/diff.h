// What changed from one plan to another.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// Both plans must pass CheckSavedPlan().
absl::Status ComparePlans(const v1::CompileResponse& before, const v1::CompileResponse& after,
                          Context& context, v1::DiffResponse& diff);

// The method Diff.
absl::Status RunDiff(const v1::DiffRequest& request, Context& context, v1::DiffResponse& response);

}  // namespace shardc::api
