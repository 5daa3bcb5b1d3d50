// All that a plan costs. Limits, budgets, warnings and reports read their figures from here.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/cost/hardware/machine.h"
#include "core/cost/schedule/schedule.h"
#include "core/cost/timeline/timeline.h"
#include "core/ir/device_program.h"

namespace shardc {

struct Estimate {
  Schedule schedule;  // Its totals have the timeline's peak of memory.
  timeline::Timeline timeline;
};

// Without a machine, all times are 0. A `memory_limit_bytes` of 0 is no limit: see BuildTimeline().
// A program that XLA compiled comes with its `compilation`.
absl::StatusOr<Estimate> EstimateCosts(const DeviceProgram& device,
                                       const hardware::Machine* machine, int64_t memory_limit_bytes,
                                       Context& context, const Compilation* compilation = nullptr);
// The same figures, for a plan that may not be kept. It lacks what DescribeTransfers() adds.
absl::StatusOr<Estimate> MeasureCosts(const DeviceProgram& device, const hardware::Machine* machine,
                                      int64_t memory_limit_bytes, Context& context,
                                      const Compilation* compilation = nullptr);

}  // namespace shardc
