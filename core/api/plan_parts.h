// The parts of a reply that shardc's plans and XLA's share.
#pragma once

#include "absl/status/status.h"
#include "core/api/pipeline.h"
#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// The versions, the meshes and the summary; and those of the boundary, the schedule, the timeline,
// the breakdown and the digests that the request asks for. `program` has the arguments and results,
// whole.
absl::Status WritePlan(const v1::CompileRequest& request, const Program& program,
                       const Compiled& plan, Context& context, v1::CompileResponse& response);

}  // namespace shardc::api
