// Matches the chips that files of measurements name with the built-in profiles.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/cost/calibration/measurement.h"

namespace shardc::calibration {

// The name of the one profile that they are of, such as "h100" for "NVIDIA H100 80GB HBM3".
absl::StatusOr<std::string> ProfileOf(absl::Span<const Measurement> measurements);

// If they are of several kinds of chip, keeps those of `profile` and those that name none.
absl::Status KeepThoseOf(std::string_view profile, std::vector<Measurement>& measurements,
                         Context& context);

}  // namespace shardc::calibration
