#include "core/api/baseline.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/api/diagnostics.h"
#include "core/api/diff.h"
#include "core/api/figures.h"
#include "core/base/amounts.h"
#include "core/base/status_macros.h"

namespace shardc::api {
namespace {

constexpr std::string_view kSaveIt = "if the change is meant, save this plan as the baseline";

// A total that means the same in both plans. A long double holds every int64_t.
struct Total {
  std::string_view field;  // Of SummaryChange.
  std::string_view noun;
  long double before = 0;
  long double after = 0;
  bool became_inexact = false;
};

template <typename Change>
Total TotalOf(std::string_view field, std::string_view noun, const Change& change,
              bool became_inexact) {
  return {field, noun, static_cast<long double>(change.old()),
          static_cast<long double>(change.new_()), became_inexact};
}

std::vector<Total> ComparableTotals(const v1::SummaryChange& change) {
  const v1::Summary& a = change.old();
  const v1::Summary& b = change.new_();
  const bool same_model = SameCostModel(a, b);
  std::vector<Total> totals = {TotalOf("bytes_per_device", "bytes received",
                                       change.bytes_per_device(),
                                       HasExactBytes(a) && !HasExactBytes(b))};
  // As for the planner, they only break a tie.
  const bool is_faster = same_model && change.step_seconds().change() < 0;
  if (change.bytes_per_device().change() >= 0 && !is_faster) {
    totals.push_back(TotalOf("collective_count", "collectives", change.collective_count(), false));
  }
  if (CountFlopsAlike(a, b)) {
    totals.push_back(TotalOf("flops_per_device", "flops", change.flops_per_device(),
                             HasExactFlops(a) && !HasExactFlops(b)));
  }
  const bool host_unknown = !a.host().bytes_unknown() && b.host().bytes_unknown();
  if (a.has_cost_model() && b.has_cost_model()) {
    totals.push_back(
        TotalOf("to_host_bytes", "bytes to the host", change.to_host_bytes(), host_unknown));
    totals.push_back(
        TotalOf("from_host_bytes", "bytes from the host", change.from_host_bytes(), host_unknown));
  }
  if (!same_model) return totals;
  totals.push_back(TotalOf("peak_memory_bytes", "peak memory", change.peak_memory_bytes(),
                           HasExactMemory(a) && !HasExactMemory(b)));
  totals.push_back(
      TotalOf("host_peak_bytes", "host memory", change.host_peak_bytes(), host_unknown));
  if (change.has_step_seconds()) {
    totals.push_back(TotalOf("step_seconds", "step time", change.step_seconds(),
                             !a.timing().seconds_unknown() && b.timing().seconds_unknown()));
  }
  return totals;
}

// Leaves the violation without a code if nothing is at fault.
void JudgeTotals(const v1::Checks& checks, v1::Violation& violation) {
  std::vector<std::string> worse;
  std::vector<std::string_view> inexact;
  for (const Total& total : ComparableTotals(violation.diff().summary())) {
    // In doubles, so that 2 in 100 is within a tolerance of 0.02.
    const auto growth = static_cast<double>(total.after - total.before);
    const auto before = static_cast<double>(total.before);
    if (growth > 0 && (before == 0 || growth / before > checks.tolerance())) {
      worse.push_back(absl::StrCat(total.noun, " up ",
                                   before == 0 ? "from 0" : "by " + FormatShare(growth / before)));
    } else if (total.became_inexact && !checks.allow_inexact()) {
      inexact.push_back(total.noun);
    } else {
      continue;
    }
    violation.add_totals(total.field);
  }
  if (!worse.empty()) {
    violation.set_code("WORSE_THAN_BASELINE");
    violation.set_cause(absl::StrCat(
        "the plan is worse than the baseline: ", absl::StrJoin(worse, ", "),
        checks.tolerance() > 0 ? absl::StrFormat(" (%g%% is allowed)", 100 * checks.tolerance())
                               : ""));
  } else if (!inexact.empty()) {
    violation.set_code("INEXACT_FIGURE");
    violation.set_cause(absl::StrCat("the plan has no exact ", absl::StrJoin(inexact, " or "),
                                     " to compare with the baseline"));
    violation.set_fix("supply what is unknown with --size or --trip-count, or add --allow-inexact");
  }
}

}  // namespace

absl::Status CheckBaseline(const v1::Checks& checks, Context& context, v1::CompileResponse& plan) {
  const v1::Summary& saved = checks.baseline().summary();
  if (!SameCostModel(saved, plan.summary())) {
    WriteDiagnostic(
        {.code = "STALE_BASELINE",
         .cause = absl::StrCat("the baseline is from a version of shardc that defines its figures "
                               "otherwise, so it gates neither memory nor time",
                               CountFlopsAlike(saved, plan.summary()) ? "" : ", nor flops"),
         .fix = "save it again, as with --update-baseline"},
        v1::SEVERITY_WARNING, *plan.add_diagnostics());
  }
  v1::Violation violation;
  violation.set_check("baseline");
  violation.set_fix(kSaveIt);
  RETURN_IF_ERROR(ComparePlans(checks.baseline(), plan, context, *violation.mutable_diff()));
  if (checks.only_worse() || checks.tolerance() > 0) {
    JudgeTotals(checks, violation);
  } else if (DiffersVisibly(violation.diff())) {
    violation.set_code("BASELINE_DIFFERS");
    violation.set_cause("the plan differs from the baseline");
  }
  if (!violation.code().empty()) *plan.add_violations() = std::move(violation);
  return absl::OkStatus();
}

}  // namespace shardc::api
