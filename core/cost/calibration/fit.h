// Fits the achieved rates and latencies of a profile to measurements.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/cost/calibration/measurement.h"
#include "core/cost/hardware/hardware.h"

namespace shardc::calibration {

struct FittedFigure {
  std::string field;  // As in hardware.proto: "network.efficiency" or "rates[f32].efficiency".
  double before = 0;
  double after = 0;
};

struct Fit {
  hardware::Hardware hardware;
  std::vector<FittedFigure> figures;  // Those that changed.
  // By measurement.
  std::vector<double> seconds_before;
  std::vector<double> seconds;
};

// Minimises the sum of the absolute logarithms of estimated over measured times, so that a few odd
// rows do not sway it. A figure stays as it is unless the measurements call for a change.
absl::StatusOr<Fit> FitHardware(const hardware::Hardware& start,
                                absl::Span<const Measurement> measurements, Context& context);

// Of estimates, as a share of the measured times.
double MedianError(absl::Span<const double> seconds, absl::Span<const Measurement> measurements);

}  // namespace shardc::calibration
