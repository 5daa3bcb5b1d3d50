#include "core/cost/estimate.h"

#include <cstdint>

#include "core/base/status_macros.h"
#include "core/cost/op_facts.h"

namespace shardc {

absl::StatusOr<Estimate> MeasureCosts(const DeviceProgram& device, const hardware::Machine* machine,
                                      int64_t memory_limit_bytes, Context& context,
                                      const Compilation* compilation) {
  const ProgramFacts facts(device.program);
  Estimate estimate;
  ASSIGN_OR_RETURN(estimate.schedule, MeasureSchedule(device, facts, context));
  ASSIGN_OR_RETURN(estimate.timeline,
                   timeline::BuildTimeline(facts, estimate.schedule, machine, memory_limit_bytes,
                                           context, compilation));
  estimate.schedule.totals.peak_memory_bytes = {estimate.timeline.peak.bytes,
                                                estimate.timeline.exact_memory};
  return estimate;
}

absl::StatusOr<Estimate> EstimateCosts(const DeviceProgram& device,
                                       const hardware::Machine* machine, int64_t memory_limit_bytes,
                                       Context& context, const Compilation* compilation) {
  ASSIGN_OR_RETURN(Estimate estimate,
                   MeasureCosts(device, machine, memory_limit_bytes, context, compilation));
  RETURN_IF_ERROR(DescribeTransfers(device, estimate.schedule, context));
  return estimate;
}

}  // namespace shardc
