#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/explain_text.h"
#include "client/cli/json.h"
#include "client/cli/stacks.h"
#include "client/cli/text_planner.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

absl::StatusOr<Output> Explain(Job& job, bool no_suggestions) {
  v1::ExplainRequest request;
  request.mutable_program()->Swap(job.request.mutable_program());
  *request.mutable_overrides() = job.request.overrides();
  *request.mutable_options() = job.request.options();
  if (!job.operands.empty()) request.set_value(job.operands[0]);
  request.set_no_suggestions(no_suggestions);
  request.set_call_stacks(WantsStacks(job.settings, job.request));
  v1::ExplainResponse response;
  RETURN_IF_ERROR(job.client.Explain(request, response));
  Output output = WarningsOf(response);
  if (job.settings.format == "json") {
    output.text = Json(response);
  } else {
    output.text = request.value().empty() ? FormatOverview(response, job.settings.all)
                                          : FormatSelection(response, job.settings.all);
    absl::StrAppend(&output.text, WhosePlan(response.summary()), "\n");
  }
  return output;
}

}  // namespace

Command ExplainCommand() {
  const auto no_suggestions = std::make_shared<bool>(false);
  const auto flags = [no_suggestions](Settings& settings) {
    std::vector<Flag> all = PlanFlags(settings);
    all.push_back(SwitchFlag("--all", "list every cause, not only the dearest", settings.all));
    all.push_back(SwitchFlag("--no-suggestions", "do not compile other annotations to find savings",
                             *no_suggestions));
    all.push_back(StacksFlag(settings));
    all.push_back(JobsFlag(settings));
    return all;
  };
  return {
      .name = "explain",
      .summary = "Say why values lie as they do, and why collectives exist",
      .examples =
          "  shardc explain step.mlir                  the dearest causes, and what to change\n"
          "  shardc explain step.mlir \"params['w']\"    an argument or a result, by name or glob\n"
          "  shardc explain step.mlir result:0         or by position, as in arg:3\n"
          "  shardc explain step.mlir %12              a value of the text\n"
          "  shardc explain step.mlir model.py:40      a line of your code, or line:N of the text\n"
          "  shardc explain step.mlir collective:3     a collective of the schedule\n",
      .operands = {"[VALUE]"},
      .formats = {"text", "json"},
      .flags = flags,
      .run = [no_suggestions](Job& job) { return Explain(job, *no_suggestions); }};
}

}  // namespace shardc::client
