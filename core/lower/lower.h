// Lowering: writes out the program that a plan describes.
#pragma once

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/device_program.h"
#include "core/plan/choices.h"
#include "core/plan/plan.h"
#include "core/plan/reshard/resharder.h"
#include "core/plan/simplify/simplify.h"

namespace shardc {

absl::StatusOr<DeviceProgram> Lower(const Simplified& simplified, const Plan& plan,
                                    Choices& choices, Resharder& resharder, Context& context);

// The two halves of Lower(). A plan that is only measured needs no DeviceProgram::reasons.
absl::StatusOr<DeviceProgram> LowerWithoutReasons(const Simplified& simplified, const Plan& plan,
                                                  Choices& choices, Resharder& resharder,
                                                  Context& context);
void AddReasons(DeviceProgram& device);

}  // namespace shardc
