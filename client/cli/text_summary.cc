#include "client/cli/text_summary.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/row_groups.h"
#include "client/cli/table.h"
#include "client/cli/text_diagnostics.h"
#include "client/cli/text_host.h"
#include "client/cli/text_planner.h"
#include "client/cli/wording.h"
#include "core/api/figures.h"
#include "core/base/arithmetic.h"

namespace shardc::client {
namespace {

// Nothing where it would only repeat the total.
std::string ByAxis(const v1::Summary& summary) {
  const auto used = std::ranges::count_if(
      summary.axes(), [](const v1::AxisTraffic& axis) { return axis.received_bytes() > 0; });
  if (used == 0 || (used == 1 && !summary.has_timing())) return "";
  std::vector<std::string> parts;
  for (const v1::AxisTraffic& axis : summary.axes()) {
    if (axis.received_bytes() == 0 && !axis.bytes_unknown()) continue;
    parts.push_back(absl::StrCat(
        axis.axis().empty() ? "other groups" : axis.axis(), " ", axis.bytes_unknown() ? "~" : "",
        FormatBytes(axis.received_bytes()),
        axis.links().empty() ? "" : absl::StrCat(" (", absl::StrJoin(axis.links(), " and "), ")")));
  }
  return absl::StrCat("  by axis       ", Escaped(absl::StrJoin(parts, ", ")), "\n");
}

std::string PeakMemory(const v1::Summary& summary) {
  return absl::StrCat("  peak memory   ", FormatExactBytes(api::PeakBytes(summary)), "\n",
                      FormatHostUse(summary));
}

std::string Estimates(const v1::Summary& summary) {
  if (!summary.has_timing()) return "";
  const v1::Timing& timing = summary.timing();
  const std::string_view fit = timing.fits() ? "fits in" : "does not fit in";
  return absl::StrCat(
      "\nestimates for ", Escaped(timing.hardware()),
      timing.seconds_unknown() ? " (from figures that are not exact)" : "", "\n  step time     ",
      FormatStepTime(timing), "\n  compute       ", FormatSeconds(timing.compute_seconds()),
      "\n  communication ", FormatSeconds(timing.communication_seconds()), ", of which ",
      FormatSeconds(std::max(timing.exposed_seconds() - summary.host().exposed_seconds(), 0.0)),
      " is exposed\n", FormatHostTime(summary), "  memory        ",
      timing.has_fits() ? absl::StrCat(FormatBytes(summary.memory().peak_bytes()), " ", fit)
                        : "unknown sizes decide if it fits in",
      " the chip's ", FormatBytes(timing.chip_memory_bytes()),
      timing.reserved_memory_bytes() > 0
          ? absl::StrCat(", less ", FormatBytes(timing.reserved_memory_bytes()), " for the runtime")
          : "",
      "\n");
}

// Where a few tiles are all that is live, the tables of arguments and results have said enough.
std::string LiveAtPeak(const v1::MemoryEstimate& memory, bool all) {
  constexpr int kRows = 8;
  constexpr int64_t kSmallPeak = int64_t{1} << 20;
  const bool few = memory.live_size() <= kRows / 2 && memory.peak_bytes() < kSmallPeak;
  if (memory.live().empty() || (few && !all)) return "";
  Table table({"name", ">count", "per device", ">in all", "what", "where", "scope"});
  for (int i = 0; i < memory.live_size() && (all || i < kRows); ++i) {
    const v1::LiveValue& value = memory.live(i);
    const bool temporary = value.role() == v1::VALUE_ROLE_TEMPORARY;
    table.Add({value.count() > 1 ? absl::StrCat(value.name(), ", ...") : value.name(),
               value.count() > 1 ? FormatCount(value.count()) : "", value.local_type(),
               absl::StrContains(value.local_type(), '?') ? "?" : FormatBytes(value.bytes()),
               temporary
                   ? absl::StrCat(WithoutDialect(value.op()), value.stacked() ? ", stacked" : "")
                   : EnumWord(v1::ValueRole_Name(value.role()), "VALUE_ROLE_"),
               LineOf(value.location()), ScopeOf(value.location())});
    table.AddBelow(FormatStack(value.location(), kStackIndent));
  }
  if (!all) {
    table.Shorten("name", kNameWidth);
    table.Shorten("scope", kScopeWidth);
  }
  return absl::StrCat("\nlive at the estimated peak (arguments ",
                      FormatBytes(memory.argument_bytes()), ", results ",
                      FormatBytes(memory.result_bytes()), ", temporaries ",
                      FormatBytes(memory.temporary_bytes()), ")\n", table.Format());
}

}  // namespace

std::string FormatStepTime(const v1::Timing& timing) {
  if (!timing.has_low_seconds()) return FormatSeconds(timing.step_seconds());
  return absl::StrCat(FormatSeconds(timing.step_seconds()), " (likely ",
                      FormatSeconds(timing.low_seconds()), " to ",
                      FormatSeconds(timing.high_seconds()), ")");
}

std::string WhyInexact(const v1::Summary& summary) {
  if (summary.bytes_per_device() == kSaturated || summary.peak_memory_bytes() == kSaturated) {
    return "not exact: the bytes do not fit 64 bits";
  }
  if (summary.flops_per_device() == kSaturated && !summary.bytes_unknown() &&
      !summary.memory().bytes_unknown()) {
    return summary.has_timing()
               ? "not exact in its flops, which do not fit 64 bits, so its times are too low"
               : "not exact in its flops alone, which do not fit 64 bits";
  }
  return "not exact: unknown sizes and trip counts count as 1; other unknowns are estimated or "
         "left out";
}

std::string FormatReceived(const v1::Summary& summary) {
  return absl::StrCat(
      "\nper device", summary.exact() ? "" : absl::StrCat(" (", WhyInexact(summary), ")"),
      "\n  received      ", FormatExactBytes(summary.bytes_per_device()), " in ",
      FormatCount(summary.collective_count(), "collective"),
      summary.has_max_bytes_per_device()
          ? absl::StrCat("; at most ", FormatExactBytes(summary.max_bytes_per_device()))
          : "",
      "\n");
}

std::string FormatSummary(const v1::Summary& summary, bool all) {
  return absl::StrCat(LiveAtPeak(summary.memory(), all), FormatReceived(summary), ByAxis(summary),
                      "  flops         ", FormatCount(summary.flops_per_device()),
                      summary.has_max_flops_per_device()
                          ? absl::StrCat("; at most ", FormatCount(summary.max_flops_per_device()))
                          : "",
                      "\n", PeakMemory(summary), Estimates(summary));
}

std::string SummaryMarkdown(const v1::Summary& summary) {
  Table table({summary.exact() ? "per device" : "per device (not exact)", ">"});
  table.Add({"received", FormatBytes(summary.bytes_per_device())});
  table.Add({"collectives", FormatCount(summary.collective_count())});
  table.Add({"flops", FormatCount(summary.flops_per_device())});
  const v1::Timing& timing = summary.timing();
  table.Add({"peak memory", FormatBytes(api::PeakBytes(summary)) +
                                (timing.has_fits() && !timing.fits() ? " (does not fit)" : "")});
  if (summary.has_host()) table.Add({"host memory", FormatBytes(summary.host().peak_bytes())});
  if (summary.has_timing()) {
    table.Add({"estimated time", absl::StrCat(FormatStepTime(timing), " on ", timing.hardware())});
  }
  table.Add({"planned by", std::string(PlannerName(summary))});
  return table.Markdown();
}

}  // namespace shardc::client
