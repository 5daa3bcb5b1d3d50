#include "core/cost/estimate.h"

#include <cstdint>

#include "core/base/status_macros.h"

namespace shardc {

absl::StatusOr<Estimate> EstimateCosts(const DeviceProgram& device,
                                       const hardware::Machine* machine, int64_t memory_limit_bytes,
                                       Context& context, const Compilation* compilation) {
  Estimate estimate;
  ASSIGN_OR_RETURN(estimate.schedule, BuildSchedule(device, context));
  ASSIGN_OR_RETURN(estimate.timeline,
                   timeline::BuildTimeline(device.program, estimate.schedule, machine,
                                           memory_limit_bytes, context, compilation));
  estimate.schedule.totals.peak_memory_bytes = {estimate.timeline.peak.bytes,
                                                estimate.timeline.exact_memory};
  return estimate;
}

}  // namespace shardc
