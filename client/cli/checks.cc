#include "client/cli/checks.h"

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/either_plan.h"
#include "client/cli/files.h"
#include "client/cli/json.h"
#include "core/api/saved_plan.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

using SavedPlan = absl::StatusOr<std::optional<v1::CompileResponse>>;

// A flag of the kind that `make` makes, which sets a field of `budgets`.
Flag BudgetFlag(Flag (*make)(std::string_view, std::string, int64_t&), std::string_view name,
                std::string help, void (v1::Checks::*set)(int64_t), v1::Checks& budgets) {
  const auto budget = std::make_shared<int64_t>();
  Flag flag = make(name, std::move(help), *budget);
  flag.set = [parse = flag.set, budget, set, &budgets](std::string_view text) {
    if (!parse(text)) return false;
    (budgets.*set)(*budget);
    return true;
  };
  return flag;
}

Flag TimeBudgetFlag(v1::Checks& budgets) {
  return {"--max-step-seconds", "SECONDS", "fail if a step is estimated to take longer",
          [&budgets](std::string_view text) {
            double seconds = 0;
            if (!absl::SimpleAtod(text, &seconds)) return false;
            budgets.set_max_step_seconds(seconds);
            if (std::isinf(seconds)) budgets.clear_max_step_seconds();
            return seconds >= 0;
          }};
}

// A bare number could be a share or a percentage, so the sign is required.
Flag ToleranceFlag(v1::Checks& budgets) {
  return {"--tolerance", "N%", "as --only-worse, and let each total grow by this much",
          [&budgets](std::string_view text) {
            double percent = 0;
            const bool has_sign = absl::ConsumeSuffix(&text, "%");
            if (!absl::SimpleAtod(text, &percent) || (!has_sign && percent != 0)) return false;
            budgets.set_only_worse(true);
            budgets.set_tolerance(percent / 100);
            return std::isfinite(percent) && percent >= 0;
          }};
}

bool NamesDirectory(const std::string& path) { return path.ends_with('/') || IsDirectory(path); }

std::string BaselinePath(const CheckSettings& own, const Job& job) {
  if (!NamesDirectory(own.baseline)) return own.baseline;
  return absl::StrCat(absl::StripSuffix(own.baseline, "/"), "/", OutputName(job.path, "json"));
}

absl::Status NotAPlan(std::string_view path) {
  return UsageError(absl::StrCat("the baseline ", path, " is not a saved plan"),
                    "name a plan, or a new file with --update-baseline");
}

// A damaged plan may be replaced, but not a file that was named by mistake. Any other JSON reads as
// a damaged plan too, so it takes a key of ours to tell.
bool MayBeReplaced(std::string_view old, const Limits& limits) {
  const SavedPlan saved = api::ReadSavedPlan(old, limits);
  if (saved.ok()) return saved->has_value() || absl::StripAsciiWhitespace(old).empty();
  return absl::StrContains(old, R"("meshes")") || absl::StrContains(old, R"("format_version")");
}

absl::Status UpdateBaseline(const std::string& path, const v1::CompileResponse& plan,
                            const Limits& limits, Output& output) {
  std::string text = JsonWithoutZeros(api::BaselineOf(plan));
  if (IsRegularFile(path)) {
    ASSIGN_OR_RETURN(const std::string old, ReadFile(path, limits.max_request_bytes));
    if (old == text) return absl::OkStatus();
    if (!MayBeReplaced(old, limits)) return NotAPlan(path);
  }
  output.other_files.push_back({path, std::move(text)});
  return absl::OkStatus();
}

absl::Status ReadBaseline(const std::string& path, Job& job) {
  if (!Exists(path)) {
    return UsageError(absl::StrCat("there is no baseline ", path),
                      "create it with --update-baseline");
  }
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, job.limits.max_request_bytes));
  SavedPlan saved = api::ReadSavedPlan(bytes, job.limits);
  if (!saved.ok()) {
    job.file = path;
    return saved.status();
  }
  if (!saved->has_value()) return NotAPlan(path);
  *job.request.mutable_checks()->mutable_baseline() = **std::move(saved);
  return absl::OkStatus();
}

}  // namespace

std::vector<Flag> CheckFlags(CheckSettings& own) {
  v1::Checks& budgets = own.budgets;
  return {
      BudgetFlag(BytesFlag, "--max-bytes", "fail if a device receives more",
                 &v1::Checks::set_max_bytes, budgets),
      BudgetFlag(BytesFlag, "--max-memory", "fail if a device holds more at its peak",
                 &v1::Checks::set_max_memory, budgets),
      BudgetFlag(BytesFlag, "--max-fused-memory", "the same as --max-memory",
                 &v1::Checks::set_max_fused_memory, budgets),
      BudgetFlag(CountFlag, "--max-collectives", "fail if the plan has more",
                 &v1::Checks::set_max_collectives, budgets),
      TimeBudgetFlag(budgets),
      {"--allow-inexact", "", "let budgets pass on figures that are not exact",
       [&budgets](std::string_view) {
         budgets.set_allow_inexact(true);
         return true;
       }},
      TextFlag("--baseline", "FILE|DIR", "fail if the plan differs from this saved one",
               own.baseline),
      {"--only-worse", "", "fail a baseline only if bytes, flops, memory or time went up",
       [&budgets](std::string_view) {
         budgets.set_only_worse(true);
         return true;
       }},
      ToleranceFlag(budgets),
      SwitchFlag("--update-baseline", "save the plan as the baseline instead", own.update_baseline),
  };
}

absl::Status PrepareChecks(const CheckSettings& own, const Words& files) {
  if (own.baseline.empty()) {
    return own.update_baseline ? UsageError("--update-baseline has no file", "add --baseline FILE")
                               : absl::OkStatus();
  }
  if (own.baseline == "-") return UsageError("a baseline cannot be -", "name a file");
  if (!NamesDirectory(own.baseline)) {
    if (files.size() == 1) return absl::OkStatus();
    return UsageError("several programs cannot share one baseline",
                      "name a directory, as in --baseline plans/");
  }
  RETURN_IF_ERROR(CheckDistinctNames(files, "json"));
  return own.update_baseline ? MakeDirectory(own.baseline) : absl::OkStatus();
}

absl::Status AddChecks(const CheckSettings& own, Job& job) {
  v1::CompileRequest& request = job.request;
  v1::Checks& checks = *request.mutable_checks();
  if (own.budgets.only_worse()) checks.clear_tolerance();  // A merge would not carry a 0.
  checks.MergeFrom(own.budgets);
  checks.MergeFrom(job.settings.strictness);
  // A request file may bring its own profile, so this cannot be told from the flags alone.
  if (own.budgets.has_max_step_seconds() && !request.options().has_hardware()) {
    return NeedsHardware("--max-step-seconds");
  }
  if (!own.baseline.empty() || checks.has_baseline()) {
    request.add_parts(v1::PART_BOUNDARY);
    request.add_parts(v1::PART_SCHEDULE);
  }
  if (!own.baseline.empty()) {
    checks.clear_baseline();
    if (!own.update_baseline) RETURN_IF_ERROR(ReadBaseline(BaselinePath(own, job), job));
  }
  if (own.update_baseline) {
    checks.clear_only_worse();
    checks.clear_tolerance();
  } else if (own.budgets.only_worse() && !checks.has_baseline()) {
    return UsageError("--only-worse and --tolerance have no baseline", "add --baseline FILE");
  }
  // An older server would refuse even an empty message.
  if (checks.ByteSizeLong() == 0) request.clear_checks();
  return absl::OkStatus();
}

absl::Status ReportChecks(const CheckSettings& own, const v1::CompileResponse& plan, const Job& job,
                          Output& output) {
  output.warnings_checked = true;
  output.violations = {plan.violations().begin(), plan.violations().end()};
  for (v1::Violation& violation : output.violations) {
    if (!violation.has_diff() || own.baseline.empty()) continue;
    absl::StrReplaceAll({{"the baseline", "the baseline " + BaselinePath(own, job)}},
                        violation.mutable_cause());
    absl::StrReplaceAll({{"save this plan as the baseline", "add --update-baseline"}},
                        violation.mutable_fix());
  }
  if (!own.update_baseline) return absl::OkStatus();
  return UpdateBaseline(BaselinePath(own, job), plan, job.limits, output);
}

absl::StatusOr<std::optional<v1::DiffResponse>> ChangeSinceBaseline(
    const Job& job, const v1::CompileResponse& plan) {
  if (!job.request.checks().has_baseline()) return std::nullopt;
  v1::DiffRequest request;
  *request.mutable_old() = job.request.checks().baseline();
  *request.mutable_new_() = plan;
  request.mutable_old()->clear_plan_digest();  // A baseline is not held to it.
  return CompareHere(request, job.limits);
}

}  // namespace shardc::client
