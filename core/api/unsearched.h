// The totals of a plan beside those of the layouts as propagated.
#pragma once

#include "core/api/pipeline.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

v1::Summary Summarize(const Compiled& plan);

// Sets `unsearched` if the search changed much, as service.proto states it. `response` has the
// plan's own summary by now.
void WriteUnsearched(const Compiled& plan, const v1::PlanOptions& options,
                     v1::CompileResponse& response);

}  // namespace shardc::api
