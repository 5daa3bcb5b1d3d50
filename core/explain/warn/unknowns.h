// Warnings of the trip counts and sizes that a plan's figures take as 1.
#pragma once

#include "core/base/context.h"
#include "core/cost/schedule/schedule.h"
#include "core/ir/device_program.h"

namespace shardc {

void WarnOfUnknownCounts(const DeviceProgram& device, const Schedule& schedule, Context& context);

// For a program that XLA compiled: those, and also work and exchanges that are left out or only
// estimated. WarnOfLosses() has these for a plan of shardc's.
void WarnOfAllUnknowns(const DeviceProgram& device, const Schedule& schedule, Context& context);

}  // namespace shardc
