// The reply to a request for a plan of shardc's own.
#pragma once

#include "absl/status/status.h"
#include "core/api/pipeline.h"
#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// Checks the parts that are asked for, and has the readers keep what those need.
absl::Status PrepareReply(const v1::CompileRequest& request, Context& context);

// Writes those parts, the warnings and the violations.
absl::Status WriteReply(const v1::CompileRequest& request, const Program& program,
                        const Compiled& plan, Context& context, v1::CompileResponse& response);

}  // namespace shardc::api
