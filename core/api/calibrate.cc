#include "core/api/calibrate.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/api/diagnostics.h"
#include "core/api/hardware_messages.h"
#include "core/api/warnings.h"
#include "core/base/decode.h"
#include "core/base/status_macros.h"
#include "core/cost/calibration/chips.h"
#include "core/cost/calibration/fit.h"
#include "core/cost/calibration/measurement.h"

namespace shardc::api {
namespace {

using calibration::Measurement;

constexpr size_t kMostMeasurements = 20'000;

absl::StatusOr<std::vector<Measurement>> ReadFiles(const v1::CalibrateRequest& request,
                                                   Context& context) {
  if (request.files().empty()) {
    return InField("files", BadRequest("there is no file of measurements", "give one"));
  }
  const std::optional<calibration::Kind> kind = calibration::KindIn(request.kind());
  if (!request.kind().empty() && !kind.has_value()) {
    return InField("kind", BadRequest(absl::StrCat("there is no kind `", request.kind(), "`"),
                                      "use all_reduce, all_gather, reduce_scatter, all_to_all, "
                                      "permute, matmul, attention or copy"));
  }
  std::vector<Measurement> all;
  for (int i = 0; i < request.files_size(); ++i) {
    const v1::MeasurementFile& given = request.files(i);
    const std::string field = Indexed("files", i);
    std::string storage;
    ASSIGN_OR_RETURN(const std::string_view text,
                     InField(field, DecodeText(given.content(), context, storage)));
    ASSIGN_OR_RETURN(const std::vector<Measurement> read,
                     calibration::ReadMeasurements({field, given.name(), text, kind}, context));
    all.insert(all.end(), read.begin(), read.end());
    if (all.size() <= kMostMeasurements) continue;
    return InField(field, OverLimit("TOO_MANY_MEASUREMENTS",
                                    absl::StrCat("there are over ", kMostMeasurements, " timings"),
                                    "give a sample of them"));
  }
  return all;
}

void WriteFit(const calibration::Fit& fit, const std::vector<Measurement>& measurements,
              v1::CalibrateResponse& out) {
  WriteFigures(fit.hardware, *out.mutable_hardware());
  for (const calibration::FittedFigure& figure : fit.figures) {
    v1::FittedFigure& added = *out.add_figures();
    added.set_field(figure.field);
    added.set_before(figure.before);
    added.set_after(figure.after);
  }
  for (size_t i = 0; i < measurements.size(); ++i) {
    v1::Measurement& added = *out.add_measurements();
    added.mutable_location()->set_field(measurements[i].place.field);
    added.mutable_location()->set_line(measurements[i].place.line);
    added.set_subject(measurements[i].Describe());
    added.set_measured_seconds(measurements[i].seconds);
    added.set_seconds_before(fit.seconds_before[i]);
    added.set_seconds(fit.seconds[i]);
  }
  out.set_median_error_before(calibration::MedianError(fit.seconds_before, measurements));
  out.set_median_error(calibration::MedianError(fit.seconds, measurements));
}

}  // namespace

absl::Status RunCalibrate(const v1::CalibrateRequest& request, Context& context,
                          v1::CalibrateResponse& response) {
  ASSIGN_OR_RETURN(std::vector<Measurement> measurements, ReadFiles(request, context));
  v1::Hardware& profile = *response.mutable_hardware() = request.hardware();
  if (!request.has_hardware()) {
    ASSIGN_OR_RETURN(*profile.mutable_name(), calibration::ProfileOf(measurements));
  }
  profile.clear_peak_rates();
  ASSIGN_OR_RETURN(const hardware::Hardware start, InField("hardware", ReadHardware(profile)));
  RETURN_IF_ERROR(calibration::KeepThoseOf(profile.name(), measurements, context));
  ASSIGN_OR_RETURN(const calibration::Fit fit,
                   calibration::FitHardware(start, measurements, context));
  WriteFit(fit, measurements, response);
  WriteWarnings(Program(std::make_shared<Tables>()), context, *response.mutable_diagnostics());
  return absl::OkStatus();
}

}  // namespace shardc::api
