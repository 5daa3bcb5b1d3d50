// The parts of a reply that are about time and memory.
#pragma once

#include "absl/status/status.h"
#include "core/api/pipeline.h"
#include "core/schedule/schedule.h"

namespace shardc::api {

// Adds to a response that has its summary, and its schedule if that was asked for.
absl::Status WriteTiming(const v1::CompileRequest& request, const Program& program,
                         const Compiled& plan, const Schedule& schedule, Context& context,
                         v1::CompileResponse& out);

}  // namespace shardc::api
