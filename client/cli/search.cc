// shardc search.
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/cli/checks.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/search_text.h"
#include "client/cli/stacks.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

struct SearchSettings {
  v1::SearchRequest request;  // Only what is its own.
  int64_t devices = 0;
  bool no_alternatives = false;
  CheckSettings checks;
};

std::vector<Flag> SearchFlags(Settings& settings, SearchSettings& own) {
  std::vector<Flag> flags = PlanFlags(settings);
  std::erase_if(flags, [](const Flag& flag) {
    return flag.name == "--no-search" || flag.name == "--solve" ||
           flag.name == "--free-constraints";
  });
  flags.push_back(CountFlag("--devices", "choose a mesh of so many devices", own.devices));
  flags.push_back(JobsFlag(settings));
  flags.push_back({"--free", "SELECTOR",
                   "ignore annotations: N, result:N, constraint:GLOB, or * for all",
                   [&own](std::string_view selector) {
                     own.request.add_free(selector);
                     return !selector.empty();
                   }});
  flags.push_back({"--tie", "ARGS=RESULTS", "make results lie like arguments, as in 0:13=0:13",
                   [&own](std::string_view text) {
                     const size_t at = text.find('=');
                     if (at == std::string_view::npos) return false;
                     v1::Tie& tie = *own.request.add_ties();
                     tie.set_arguments(text.substr(0, at));
                     tie.set_results(text.substr(at + 1));
                     return at > 0 && at + 1 < text.size();
                   }});
  flags.push_back(
      SwitchFlag("--no-alternatives", "do not also try more and less memory", own.no_alternatives));
  flags.push_back(SwitchFlag("--all", "list every rule and every mesh tried", settings.all));
  for (const Flag& flag : CheckFlags(own.checks)) flags.push_back(flag);
  return flags;
}

// It has every other command work on what was found.
std::string FoundRequest(v1::SearchRequest& request, const v1::SearchResponse& found) {
  v1::CompileRequest compile;
  compile.mutable_program()->Swap(request.mutable_program());
  *compile.mutable_overrides() = found.overrides();
  *compile.mutable_options() = request.options();
  compile.mutable_options()->set_solve(true);
  return JsonWithoutZeros(compile);
}

absl::StatusOr<Output> Search(Job& job, const SearchSettings& own) {
  const std::string& format = job.settings.format;
  if (format != "json") job.request.clear_parts();
  if (format == "stablehlo") job.request.add_parts(v1::PART_STABLEHLO);
  if (format != "json") job.request.add_parts(v1::PART_BOUNDARY);
  RETURN_IF_ERROR(AddChecks(own.checks, job));
  v1::SearchRequest request = own.request;
  request.mutable_program()->Swap(job.request.mutable_program());
  *request.mutable_overrides() = job.request.overrides();
  *request.mutable_options() = job.request.options();
  *request.mutable_parts() = job.request.parts();
  *request.mutable_checks() = job.request.checks();
  request.set_devices(own.devices);
  request.set_no_alternatives(own.no_alternatives);
  v1::SearchResponse found;
  RETURN_IF_ERROR(job.client.Search(request, found));

  Output output = WarningsOf(found.plan());
  if (format == "text") output.text = FormatSearch(found, job.settings.all);
  if (format == "json") output.text = Json(found);
  if (format == "stablehlo") output.text = found.plan().stablehlo();
  if (format == "python") output.text = found.code();
  if (format == "request") output.text = FoundRequest(request, found);
  RETURN_IF_ERROR(ReportChecks(own.checks, found.plan(), job, output));
  output.check_failed = found.has_no_fit();
  if (found.has_no_fit() && format != "text" && format != "json") {
    v1::Diagnostic& warning = output.warnings.emplace_back();
    warning.set_severity(v1::SEVERITY_ERROR);
    warning.set_code("MEMORY_LIMIT");
    warning.set_cause(found.no_fit().text());
  }
  return output;
}

}  // namespace

Command SearchCommand() {
  const auto own = std::make_shared<SearchSettings>();
  return {
      .name = "search",
      .summary = "Find the shardings, and the mesh, that a program leaves open",
      .examples =
          "  shardc search step.mlir --devices 64 --hardware h100\n"
          "  shardc search step.mlir --mesh data=8,model=8 --memory-limit 16GiB --format python\n"
          "  shardc search annotated.mlir --free '*' --tie 0:13=0:13\n",
      .formats = {"text", "json", "stablehlo", "python", "request"},
      .flags = [own](Settings& settings) { return SearchFlags(settings, *own); },
      .check = [own](const Settings&,
                     const Words& files) { return PrepareChecks(own->checks, files); },
      .run = [own](Job& job) { return Search(job, *own); }};
}

}  // namespace shardc::client
