// The parts of a reply that are about time and memory.
#pragma once

#include "absl/status/status.h"
#include "core/api/pipeline.h"
#include "core/cost/timeline/outline.h"

namespace shardc::api {

void WriteLiveValue(const DeviceProgram& device, const timeline::LiveGroup& group,
                    v1::LiveValue& out);

// Adds to a response that has its summary, and its boundary and schedule if those were asked for.
void WriteEstimates(const Compiled& plan, bool with_timeline, v1::CompileResponse& out);

// Adds the times of a reshard, whose collectives run one after another, to its reply.
absl::Status WriteReshardTimes(const v1::Hardware& profile, const Tables& tables,
                               const ReshardPlan& plan, const Schedule& schedule,
                               v1::PlanReshardResponse& out);

}  // namespace shardc::api
