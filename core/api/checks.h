// Budgets, baselines and strictness. They judge a finished reply, so they hold for any plan, be it
// shardc's or XLA's, and from whichever version of the server.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// Replaces the plan's `violations`. For a baseline, it must have its boundary and its schedule. The
// error is for a check that cannot be made, such as a negative budget or a damaged baseline.
absl::Status ApplyChecks(const v1::Checks& checks, Context& context, v1::CompileResponse& plan);

// Only `strict`, for the replies that are no plan.
std::optional<v1::Violation> CheckWarnings(const v1::Checks& checks,
                                           absl::Span<const v1::Diagnostic> warnings);

}  // namespace shardc::api
