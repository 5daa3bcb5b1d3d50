// Lowering: writes out the program that a plan describes.
#pragma once

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/device/device_program.h"
#include "core/plan/choices.h"
#include "core/plan/plan.h"
#include "core/reshard/resharder.h"
#include "core/simplify/simplify.h"

namespace shardc {

absl::StatusOr<DeviceProgram> Lower(const Simplified& simplified, const Plan& plan,
                                    Choices& choices, Resharder& resharder, Context& context);

}  // namespace shardc
