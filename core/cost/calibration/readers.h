// The two forms of a file of measurements, and what their readers share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/cost/calibration/measurement.h"

namespace shardc::calibration {

// Each gives nothing if the text is not of its form.
absl::StatusOr<std::vector<Measurement>> ReadNcclTests(const File& file, Context& context);
absl::StatusOr<std::vector<Measurement>> ReadTable(const File& file, Context& context);

// Whichever way they end.
std::vector<std::string_view> LinesOf(std::string_view text);
// Its letters and digits, in lower case.
std::string Letters(std::string_view text);
// What nccl-tests multiplies bytes per second by, to get its "bus bandwidth".
double BusFactor(CollectiveKind kind, int64_t devices);

// An INVALID_MEASUREMENTS error.
absl::Status BadMeasurements(std::string_view cause, std::string_view fix);
// A MEASUREMENT_SKIPPED warning.
void WarnSkipped(const Place& place, std::string_view why, Context& context);

}  // namespace shardc::calibration
