#include "client/cli/text_planner.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "client/cli/table.h"
#include "client/cli/wording.h"

namespace shardc::client {
namespace {

std::string Memory(const v1::Summary& summary) {
  const bool too_large = summary.timing().has_fits() && !summary.timing().fits();
  return FormatBytes(summary.peak_memory_bytes()) + (too_large ? " (does not fit)" : "");
}

}  // namespace

std::string_view PlannerName(const v1::Summary& summary) {
  return summary.planner() == v1::PLANNER_XLA ? "XLA" : "shardc";
}

std::string_view WhosePlan(const v1::Summary& summary) {
  return summary.planner() == v1::PLANNER_XLA
             ? "This is XLA's plan, as read from its compiled module."
             : "This is shardc's plan, which shardc.jit runs. For that of jax.jit, use shardc "
               "audit.";
}

std::string FormatUnsearched(const v1::CompileResponse& plan) {
  if (!plan.has_unsearched()) return "";
  const v1::Summary& before = plan.unsearched();
  const v1::Summary& after = plan.summary();
  Table table({"", "this plan", "as propagated"});
  table.Add(
      {"received", FormatBytes(after.bytes_per_device()), FormatBytes(before.bytes_per_device())});
  table.Add({"peak memory", Memory(after), Memory(before)});
  if (after.has_timing()) {
    table.Add({"step time", FormatSeconds(after.timing().step_seconds()),
               FormatSeconds(before.timing().step_seconds())});
  }
  return absl::StrCat(
      "\nshardc's search changed the layouts that jax.jit starts from\n", table.Format(),
      "  To get this plan, run with shardc.jit, or try the constraints that shardc explain "
      "suggests.\n");
}

}  // namespace shardc::client
