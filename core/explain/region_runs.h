// How often each part of a per-device program runs.
#pragma once

#include "core/base/figure.h"
#include "core/base/id.h"
#include "core/cost/schedule/schedule.h"
#include "core/ir/program.h"

namespace shardc {

// For each region, the product of the trip counts around it. `schedule` must be that of `program`.
IdVector<RegionId, Figure> RegionRuns(const Program& program, const Schedule& schedule);

}  // namespace shardc
