// shardc report: a plan as one HTML file.
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "client/cli/older_servers.h"
#include "client/cli/stacks.h"
#include "client/cli/table.h"
#include "core/base/status_macros.h"
#include "utf8_validity.h"

namespace shardc::client {
namespace {

absl::StatusOr<Output> Report(Job& job, bool no_suggestions) {
  SetParts(job.settings, {}, job.request);
  v1::ReportRequest request;
  request.mutable_compile()->Swap(&job.request);
  request.set_title(utf8_range::IsStructurallyValid(job.file) ? job.file : Escaped(job.file));
  request.set_no_suggestions(no_suggestions);
  v1::ReportResponse response;
  RETURN_IF_ERROR(ReportOnAnyServer(job, request, response));
  Output output = WarningsOf(response);
  output.text = std::move(*response.mutable_html());
  return output;
}

}  // namespace

Command ReportCommand() {
  const auto no_suggestions = std::make_shared<bool>(false);
  return {.name = "report",
          .summary = "Write a plan as one HTML file, with pictures of its tiles, time and memory",
          .examples = "  shardc report step.mlir --hardware h100 -o plan.html\n",
          .formats = {"html"},
          .flags =
              [no_suggestions](Settings& settings) {
                std::vector<Flag> flags = PlanFlags(settings);
                flags.push_back(SwitchFlag("--no-suggestions",
                                           "do not compile other annotations to find savings",
                                           *no_suggestions));
                flags.push_back(StacksFlag(settings));
                flags.push_back(JobsFlag(settings));
                return flags;
              },
          .run = [no_suggestions](Job& job) { return Report(job, *no_suggestions); }};
}

}  // namespace shardc::client
