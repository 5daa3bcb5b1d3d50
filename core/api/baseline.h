// Holds a plan to a saved one.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// Adds a violation if the plan fails `checks.baseline`, which must pass CheckSavedPlan(). Adds a
// warning if that baseline cannot gate every figure.
absl::Status CheckBaseline(const v1::Checks& checks, Context& context, v1::CompileResponse& plan);

}  // namespace shardc::api
