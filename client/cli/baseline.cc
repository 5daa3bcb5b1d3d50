#include "client/cli/baseline.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cli/diff_plans.h"
#include "client/cli/files.h"
#include "client/cli/json.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

using SavedPlan = absl::StatusOr<std::optional<v1::CompileResponse>>;

bool NamesDirectory(const Baseline& baseline) {
  return baseline.path.ends_with('/') || IsDirectory(baseline.path);
}

std::string PathFor(const Baseline& baseline, std::string_view program) {
  if (!NamesDirectory(baseline)) return baseline.path;
  return absl::StrCat(absl::StripSuffix(baseline.path, "/"), "/", OutputName(program, "json"));
}

// A reviewer should see only what changed in the plan. So this leaves out what moves when a line
// is added to the program, and what ties one collective to the positions or times of the others.
v1::CompileResponse StablePart(const v1::CompileResponse& plan) {
  v1::CompileResponse stable;
  stable.set_format_version(plan.format_version());
  *stable.mutable_meshes() = plan.meshes();
  *stable.mutable_arguments() = plan.arguments();
  *stable.mutable_results() = plan.results();
  v1::Summary& summary = *stable.mutable_summary() = plan.summary();
  if (summary.has_memory()) {
    summary.mutable_memory()->clear_live();
    summary.mutable_memory()->clear_peak_seconds();
  }
  v1::Schedule& schedule = *stable.mutable_schedule() = plan.schedule();
  for (v1::Loop& loop : *schedule.mutable_loops()) {
    loop.clear_location();
    loop.clear_start_seconds();
  }
  for (v1::Collective& collective : *schedule.mutable_collectives()) {
    collective.clear_location();
    collective.clear_value();
    collective.clear_waits_for();
    collective.clear_waits_for_more();
    collective.clear_cause();
    collective.clear_start_seconds();
    collective.clear_exposed_seconds();
    collective.clear_combined_with();
  }
  for (v1::HostCopy& copy : *schedule.mutable_host_copies()) {
    copy.clear_location();
    copy.clear_start_seconds();
    copy.clear_exposed_seconds();
  }
  return stable;
}

absl::Status NotAPlan(std::string_view path) {
  return UsageError(absl::StrCat("the baseline ", path, " is not a saved plan"),
                    "name a plan, or a new file with --update-baseline");
}

// A damaged plan may be replaced, but not a file that was named by mistake. Any other JSON reads as
// a damaged plan too, so it takes a key of ours to tell.
bool MayBeReplaced(std::string_view old, const Limits& limits) {
  const SavedPlan saved = ReadSavedPlan(old, limits);
  if (saved.ok()) return saved->has_value() || absl::StripAsciiWhitespace(old).empty();
  return absl::StrContains(old, R"("meshes")") || absl::StrContains(old, R"("format_version")");
}

absl::Status Update(const std::string& path, const v1::CompileResponse& plan, const Limits& limits,
                    Output& output) {
  ASSIGN_OR_RETURN(std::string text, JsonWithoutZeros(StablePart(plan)));
  if (IsRegularFile(path)) {
    ASSIGN_OR_RETURN(const std::string old, ReadFile(path, limits.max_request_bytes));
    if (old == text) return absl::OkStatus();
    if (!MayBeReplaced(old, limits)) return NotAPlan(path);
  }
  output.other_files.push_back({path, std::move(text)});
  return absl::OkStatus();
}

absl::Status Compare(const std::string& path, const v1::CompileResponse& plan, Job& job,
                     Output& output) {
  if (!Exists(path)) {
    return UsageError(absl::StrCat("there is no baseline ", path),
                      "create it with --update-baseline");
  }
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, job.limits.max_request_bytes));
  const SavedPlan saved = ReadSavedPlan(bytes, job.limits);
  if (!saved.ok()) {
    job.file = path;
    return saved.status();
  }
  if (!saved->has_value()) return NotAPlan(path);
  const PlanDiff diff = ComparePlans(**saved, plan);
  if (!diff.changed_visibly()) return absl::OkStatus();
  absl::StrAppend(&output.objections,
                  Objection(job.file, "BASELINE_DIFFERS",
                            absl::StrCat("the plan differs from the baseline ", path),
                            "if the change is meant, add --update-baseline"),
                  "\n", FormatDiff(diff, job.settings.all));
  return absl::OkStatus();
}

}  // namespace

std::vector<Flag> BaselineFlags(Baseline& baseline) {
  return {
      TextFlag("--baseline", "FILE|DIR", "fail if the plan differs from this saved one",
               baseline.path),
      SwitchFlag("--update-baseline", "save the plan as the baseline instead", baseline.update),
  };
}

absl::Status PrepareBaseline(const Baseline& baseline, const Words& files) {
  if (baseline.path.empty()) {
    return baseline.update ? UsageError("--update-baseline has no file", "add --baseline FILE")
                           : absl::OkStatus();
  }
  if (baseline.path == "-") return UsageError("a baseline cannot be -", "name a file");
  if (!NamesDirectory(baseline)) {
    if (files.size() == 1) return absl::OkStatus();
    return UsageError("several programs cannot share one baseline",
                      "name a directory, as in --baseline plans/");
  }
  RETURN_IF_ERROR(CheckDistinctNames(files, "json"));
  return baseline.update ? MakeDirectory(baseline.path) : absl::OkStatus();
}

absl::Status ApplyBaseline(const Baseline& baseline, const v1::CompileResponse& plan, Job& job,
                           Output& output) {
  if (baseline.path.empty()) return absl::OkStatus();
  const std::string path = PathFor(baseline, job.path);
  return baseline.update ? Update(path, plan, job.limits, output)
                         : Compare(path, plan, job, output);
}

}  // namespace shardc::client
