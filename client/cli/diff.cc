// shardc diff: what changed between two programs or saved plans.
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "client/cli/diff_output.h"
#include "client/cli/either_plan.h"
#include "client/cli/files.h"
#include "client/cli/stacks.h"
#include "core/api/compiled_module.h"
#include "core/api/saved_plan.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

// A compiled module, which waits for the other side's mesh.
struct Module {
  v1::CompileRequest request;
  std::string file;
  v1::CompileResponse* plan = nullptr;
};

absl::Status ReadSide(std::string_view path, Job& job, v1::CompileResponse& plan,
                      std::vector<Module>& modules) {
  ASSIGN_OR_RETURN(std::string bytes, job.Read(path));
  ASSIGN_OR_RETURN(std::optional<v1::CompileResponse> saved, api::ReadSavedPlan(bytes, job.limits));
  if (saved) {
    plan = *std::move(saved);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(v1::CompileRequest request, job.Parse(std::move(bytes)));
  SetParts(job.settings, {}, request);
  request.clear_checks();
  Context context(job.limits);
  if (!api::HoldsHlo(request.program(), context)) return job.client.Compile(request, plan);
  modules.push_back({std::move(request), job.file, &plan});
  return absl::OkStatus();
}

absl::Status ReadSides(Job& job, v1::CompileResponse& before, v1::CompileResponse& after) {
  std::vector<Module> modules;
  RETURN_IF_ERROR(ReadSide(job.operands[0], job, before, modules));
  RETURN_IF_ERROR(ReadSide(job.operands[1], job, after, modules));
  for (auto& [request, file, plan] : modules) {
    job.file = file;
    RETURN_IF_ERROR(AuditBeside(plan == &before ? after : before, job.client, request, *plan));
  }
  return absl::OkStatus();
}

absl::StatusOr<Output> Diff(Job& job) {
  if (job.operands[0] == "-" && job.operands[1] == "-") {
    return UsageError("OLD and NEW are both standard input", "give a path for one of them");
  }
  v1::DiffRequest request;
  RETURN_IF_ERROR(ReadSides(job, *request.mutable_old(), *request.mutable_new_()));
  ASSIGN_OR_RETURN(const v1::DiffResponse diff, CompareHere(request, job.limits));
  const Settings& settings = job.settings;
  return Output{.text = settings.format == "json"       ? DiffJson(diff)
                        : settings.format == "markdown" ? DiffMarkdown(diff, settings.all)
                                                        : DiffText(diff, settings.all),
                .check_failed = diff.differs()};
}

std::vector<Flag> DiffFlags(Settings& settings) {
  std::vector<Flag> flags = PlanFlags(settings);
  flags.push_back(SwitchFlag("--all", "list every change, with no grouping", settings.all));
  flags.push_back(StacksFlag(settings));
  return flags;
}

}  // namespace

Command DiffCommand() {
  return {.name = "diff",
          .summary = "Compare two programs or saved plans, and exit with 1 if their plans differ",
          .examples =
              "  shardc diff before.mlir after.mlir --hardware h100\n"
              "  shardc compile step.mlir --format json -o plan.json\n"
              "  shardc diff plan.json step.mlir --mesh data=16,model=4\n",
          .takes_file = false,
          .operands = {"OLD", "NEW"},
          .formats = {"text", "json", "markdown"},
          .flags = DiffFlags,
          .run = Diff};
}

}  // namespace shardc::client
