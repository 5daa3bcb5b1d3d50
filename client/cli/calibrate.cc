// shardc calibrate: fits a hardware profile to measured times.
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/table.h"
#include "client/cli/text_diagnostics.h"
#include "core/api/api.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

// The file that a diagnostic is about. The location loses the field that says so.
std::string FileOf(const v1::CalibrateRequest& request, v1::Location& location) {
  for (int i = 0; i < request.files_size(); ++i) {
    if (location.field() != absl::StrCat("files[", i, "]")) continue;
    location.clear_field();
    return request.files(i).name();
  }
  return "shardc";
}

std::string Report(const v1::CalibrateResponse& fit) {
  Table figures({"figure", ">was", ">fitted"});
  for (const v1::FittedFigure& figure : fit.figures()) {
    figures.Add({figure.field(), absl::StrFormat("%.3g", figure.before()),
                 absl::StrFormat("%.3g", figure.after())});
  }
  return absl::StrFormat("fitted to %s: the median error goes from %.1f%% to %.1f%%\n%s",
                         FormatCount(fit.measurements_size(), "timing"),
                         100 * fit.median_error_before(), 100 * fit.median_error(),
                         fit.figures().empty() ? "" : figures.Format());
}

absl::StatusOr<Output> Calibrate(const std::string& kind, Job& job) {
  v1::CalibrateRequest request;
  request.set_kind(kind);
  if (job.settings.hardware.has_value()) *request.mutable_hardware() = *job.settings.hardware;
  for (const std::string_view path : job.operands) {
    v1::MeasurementFile& file = *request.add_files();
    ASSIGN_OR_RETURN(*file.mutable_content(), job.Read(path));
    file.set_name(Escaped(job.file));
  }
  v1::CalibrateResponse fit;
  if (absl::Status status = job.client.Calibrate(request, fit); !status.ok()) {
    v1::Location location = api::DiagnosticOf(status).location();
    job.file = FileOf(request, location);
    return status;
  }
  for (v1::Diagnostic warning : fit.diagnostics()) {
    const std::string file = FileOf(request, *warning.mutable_location());
    job.console.Report(FormatDiagnostic(file, warning));
  }
  Output output;
  if (job.settings.format == "json") {
    output.text = Json(fit);
    return output;
  }
  job.console.Report(Report(fit));
  output.text = JsonWithoutZeros(fit.hardware());
  return output;
}

}  // namespace

Command CalibrateCommand() {
  const auto kind = std::make_shared<std::string>();
  return {.name = "calibrate",
          .summary = "Fit a hardware profile to the output of nccl-tests, or to tables of timings",
          .examples =
              "  shardc calibrate all_reduce.log all_gather.log -o cluster.json\n"
              "  shardc calibrate matmuls.csv --hardware cluster.json -o cluster.json\n",
          .takes_file = false,
          .operands = {"FILE..."},
          .formats = {"profile", "json"},
          .flags =
              [kind](Settings& settings) {
                return std::vector{
                    TextFlag("--hardware", "NAME|FILE",
                             "the profile to start from (default: the chip that FILEs name)",
                             settings.hardware_flag),
                    TextFlag("--kind", "KIND",
                             "what was timed if a FILE does not say, as in all_gather", *kind)};
              },
          .run = [kind](Job& job) { return Calibrate(*kind, job); }};
}

}  // namespace shardc::client
