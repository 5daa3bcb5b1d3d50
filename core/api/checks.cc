#include "core/api/checks.h"

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "core/api/baseline.h"
#include "core/api/diagnostics.h"
#include "core/api/figures.h"
#include "core/api/saved_plan.h"
#include "core/base/amounts.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"

namespace shardc::api {
namespace {

// A figure of the plan beside its budget.
struct Reading {
  std::string_view check;  // The field of Checks.
  double figure = 0;
  double budget = 0;
  std::string claim;  // Such as "a device receives 512 bytes".
  std::string budget_text;
  bool is_over = false;
  bool is_exact = true;
};

Reading OfBytes(std::string_view check, std::string_view verb, int64_t figure, int64_t budget,
                bool is_exact) {
  return {.check = check,
          .figure = static_cast<double>(figure),
          .budget = static_cast<double>(budget),
          .claim = absl::StrCat("a device ", verb, " ", FormatExactBytes(figure)),
          .budget_text = FormatExactBytes(budget),
          .is_over = figure > budget,
          .is_exact = is_exact};
}

// Bytes can be checked if only the work is in doubt, or if even their bound is within budget.
Reading OfTraffic(const v1::Summary& summary, int64_t budget) {
  const bool bound_passes =
      summary.has_max_bytes_per_device() && summary.max_bytes_per_device() <= budget;
  return OfBytes("max_bytes", "receives", summary.bytes_per_device(), budget,
                 HasExactBytes(summary) || bound_passes);
}

Reading OfMemory(std::string_view check, const v1::Summary& summary, int64_t budget) {
  return OfBytes(check, "holds", PeakBytes(summary), budget, HasExactMemory(summary));
}

// Collectives are counted as they are written, so no size or trip count bears on their number.
Reading OfCollectives(int64_t count, int64_t budget) {
  return {.check = "max_collectives",
          .figure = static_cast<double>(count),
          .budget = static_cast<double>(budget),
          .claim = absl::StrCat("the plan has ", FormatCount(count, "collective")),
          .budget_text = FormatCount(budget),
          .is_over = count > budget};
}

Reading OfTime(const v1::Timing& timing, double budget) {
  const absl::Duration step = absl::Seconds(timing.step_seconds());
  return {.check = "max_step_seconds",
          .figure = timing.step_seconds(),
          .budget = budget,
          .claim = absl::StrCat("a step takes an estimated ", absl::FormatDuration(step)),
          .budget_text = absl::FormatDuration(absl::Seconds(budget)),
          .is_over = step > absl::Seconds(budget),
          .is_exact = !timing.seconds_unknown()};
}

std::vector<Reading> Readings(const v1::Checks& checks, const v1::Summary& summary) {
  std::vector<Reading> all;
  if (checks.has_max_bytes()) all.push_back(OfTraffic(summary, checks.max_bytes()));
  if (checks.has_max_memory()) all.push_back(OfMemory("max_memory", summary, checks.max_memory()));
  if (checks.has_max_fused_memory()) {
    all.push_back(OfMemory("max_fused_memory", summary, checks.max_fused_memory()));
  }
  if (checks.has_max_collectives()) {
    all.push_back(OfCollectives(summary.collective_count(), checks.max_collectives()));
  }
  if (checks.has_max_step_seconds()) {
    all.push_back(OfTime(summary.timing(), checks.max_step_seconds()));
  }
  return all;
}

// Refuses what could make a gate pass without having looked.
absl::Status CheckUsable(const v1::Checks& checks, const v1::Summary& summary) {
  const std::pair<std::string_view, bool> budgets[] = {
      {"max_bytes", checks.max_bytes() >= 0},
      {"max_memory", checks.max_memory() >= 0},
      {"max_fused_memory", checks.max_fused_memory() >= 0},
      {"max_collectives", checks.max_collectives() >= 0},
      {"max_step_seconds", checks.max_step_seconds() >= 0}};
  for (const auto& [field, is_valid] : budgets) {
    if (is_valid) continue;
    return InField(field, BadRequest("the budget is not a number of 0 or more",
                                     "give such a number, or leave the field out"));
  }
  if (checks.has_max_step_seconds() && !summary.has_timing()) {
    return InField("max_step_seconds", BadRequest("a budget of time needs a hardware profile",
                                                  "set options.hardware, such as to h100"));
  }
  if (!std::isfinite(checks.tolerance()) || checks.tolerance() < 0) {
    return InField("tolerance", BadRequest("the tolerance is not a number of 0 or more",
                                           "give a share, such as 0.02 for 2%"));
  }
  if (checks.has_baseline()) return InField("baseline", CheckSavedPlan(checks.baseline()));
  if (!checks.only_worse() && checks.tolerance() == 0) return absl::OkStatus();
  return InField("baseline", BadRequest("there is no baseline that the plan could be worse than",
                                        "give one, or leave out only_worse and tolerance"));
}

v1::Violation Violation(std::string_view check, std::string_view code, std::string_view cause,
                        std::string_view fix) {
  v1::Violation violation;
  violation.set_check(check);
  violation.set_code(code);
  violation.set_cause(cause);
  violation.set_fix(fix);
  return violation;
}

// Of a reading that is over its budget, or else not exact. A module that XLA compiled has no
// explanation, and no sizes to bind.
v1::Violation BudgetViolation(const Reading& reading, bool is_audited, bool overflows) {
  const std::string flag = absl::StrCat("--", absl::StrReplaceAll(reading.check, {{"_", "-"}}));
  const std::string claim = absl::StrCat(
      reading.claim, reading.is_exact ? ""
                     : overflows      ? " or more, as a count does not fit 64 bits"
                                 : " if unknown sizes and trip counts are 1, and estimates hold");
  v1::Violation violation =
      reading.is_over
          ? Violation(reading.check, "OVER_BUDGET",
                      absl::StrCat(claim, ", but ", flag, " is ", reading.budget_text),
                      absl::StrCat("find the cause with ", is_audited ? "" : "`shardc explain` or ",
                                   "`shardc report`, or raise the budget"))
          : Violation(reading.check, "INEXACT_FIGURE",
                      absl::StrCat(flag, " cannot be checked: ", claim),
                      overflows ? "check the sizes of the program, or add --allow-inexact"
                                : absl::StrCat("supply it with ", is_audited ? "" : "--size or ",
                                               "--trip-count, or add --allow-inexact"));
  violation.set_figure(reading.figure);
  violation.set_budget(reading.budget);
  return violation;
}

}  // namespace

absl::Status ApplyChecks(const v1::Checks& checks, Context& context, v1::CompileResponse& plan) {
  RETURN_IF_ERROR(InField("checks", CheckUsable(checks, plan.summary())));
  plan.clear_violations();
  const bool is_audited = plan.summary().planner() == v1::PLANNER_XLA;
  for (const Reading& reading : Readings(checks, plan.summary())) {
    const bool passes = !reading.is_over && (reading.is_exact || checks.allow_inexact());
    const bool overflows = plan.summary().flops_per_device() == kSaturated ||
                           plan.summary().bytes_per_device() == kSaturated;
    if (!passes) *plan.add_violations() = BudgetViolation(reading, is_audited, overflows);
  }
  if (checks.has_baseline()) RETURN_IF_ERROR(CheckBaseline(checks, context, plan));
  const std::vector<v1::Diagnostic> warnings(plan.diagnostics().begin(), plan.diagnostics().end());
  if (std::optional<v1::Violation> violation = CheckWarnings(checks, warnings)) {
    *plan.add_violations() = *std::move(violation);
  }
  return absl::OkStatus();
}

std::optional<v1::Violation> CheckWarnings(const v1::Checks& checks,
                                           absl::Span<const v1::Diagnostic> warnings) {
  if (!checks.strict()) return std::nullopt;
  absl::flat_hash_set<std::string_view> passed_over(checks.allow().begin(), checks.allow().end());
  std::vector<std::string> codes;
  for (const v1::Diagnostic& warning : warnings) {
    if (passed_over.insert(warning.code()).second) codes.push_back(warning.code());
  }
  if (codes.empty()) return std::nullopt;
  v1::Violation violation =
      Violation("strict", "STRICT_WARNINGS", "--strict allows no warnings",
                absl::StrCat("mend them, or add --allow ", absl::StrJoin(codes, ",")));
  violation.mutable_warning_codes()->Assign(codes.begin(), codes.end());
  return violation;
}

}  // namespace shardc::api
