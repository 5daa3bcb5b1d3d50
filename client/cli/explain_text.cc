#include "client/cli/explain_text.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/table.h"
#include "client/cli/text_diagnostics.h"
#include "client/cli/text_summary.h"
#include "client/cli/wording.h"
#include "core/base/arithmetic.h"

namespace shardc::client {
namespace {

constexpr size_t kWidth = 100;
constexpr int kCausesShown = 8;
constexpr int kCollectivesShown = 4;
constexpr int kChangesShown = 4;

using Causes = google::protobuf::RepeatedPtrField<v1::Cause>;

// Breaks lines at spaces, but not within a spec or a name, so that those can be copied.
std::string Paragraph(std::string_view first_indent, size_t indent, std::string_view unsafe) {
  const std::string text = Escaped(unsafe);
  std::string out(first_indent);
  size_t column = out.size();
  size_t start = 0;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i < text.size()) {
      quoted ^= text[i] == '`';
      depth += int{text[i] == '(' || text[i] == '['} - int{text[i] == ')' || text[i] == ']'};
      if (text[i] != ' ' || depth > 0 || quoted) continue;
    }
    const std::string_view word = std::string_view(text).substr(start, i - start);
    if (start > 0) {
      const bool fits = column + 1 + word.size() <= kWidth;
      out += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    out += word;
    column += word.size();
    start = i + 1;
  }
  return out + "\n";
}
std::string Paragraph(size_t indent, std::string_view text) {
  return Paragraph(std::string(indent, ' '), indent, text);
}

// What some causes add up to.
struct Traffic {
  double bytes = 0;
  double share = 0;
  bool exact = true;
  bool has_share = true;
  int64_t collectives = 0;

  void Add(const v1::Cause& cause) {
    bytes += static_cast<double>(cause.bytes());
    share += cause.share();
    exact &= cause.exact();
    has_share &= cause.has_share();
    collectives += cause.collectives_size();
  }
  std::string Bytes() const {
    constexpr double kMostBytes = 9e18;
    return absl::StrCat(FormatBytes(static_cast<int64_t>(std::min(bytes, kMostBytes))),
                        exact ? "" : " (inexact)");
  }
  std::string Text() const {
    return absl::StrCat(Bytes(), has_share ? absl::StrCat(" (", FormatShare(share), ")") : "");
  }
};

std::string FormatCause(const v1::Cause& cause, int rank) {
  Traffic traffic;
  traffic.Add(cause);
  const int count = cause.collectives_size();
  const std::string kind =
      EnumWord(v1::CollectiveKind_Name(cause.collective_kind()), "COLLECTIVE_KIND_");
  std::string out =
      Paragraph(absl::StrFormat("%3d. ", rank), 5,
                absl::StrCat(traffic.Text(), ": ", FormatCount(count, kind),
                             cause.axes().empty() ? "" : " over ", absl::StrJoin(cause.axes(), ","),
                             count > 1 ? ", first at " : " at ", Where(cause.location())));
  if (!cause.type().empty()) {
    out += Paragraph(
        5, absl::StrCat(cause.type(), " ", cause.spec_before(), " -> ", cause.spec_after()));
  }
  const auto first = cause.collectives().begin();
  return absl::StrCat(
      out, Paragraph(5, cause.text()), count > 1 ? "     collectives " : "     collective ",
      absl::StrJoin(first, first + std::min(count, kCollectivesShown), ", "),
      count > kCollectivesShown ? ", ...\n" : "\n", FormatStack(cause.location(), 7));
}

std::string FormatCauses(const Causes& causes, bool all) {
  std::string out;
  Traffic rest;
  for (int i = 0; i < causes.size(); ++i) {
    if (all || i < kCausesShown) {
      absl::StrAppend(&out, i == 0 ? "" : "\n", FormatCause(causes[i], i + 1));
    } else {
      rest.Add(causes[i]);
    }
  }
  if (rest.collectives == 0) return out;
  return absl::StrCat(out, "\n  ... and ", causes.size() - kCausesShown, " more, with ",
                      rest.Text(), "; --all lists them\n");
}

std::string FormatKinds(const Causes& causes) {
  std::vector<std::pair<v1::CauseKind, Traffic>> kinds;
  for (const v1::Cause& cause : causes) {
    auto entry =
        std::ranges::find(kinds, cause.kind(), [](const auto& kind) { return kind.first; });
    (entry == kinds.end() ? kinds.emplace_back(cause.kind(), Traffic()) : *entry).second.Add(cause);
  }
  std::ranges::sort(kinds, {},
                    [](const auto& kind) { return std::pair(-kind.second.bytes, kind.first); });
  Table table({"kind of cause", ">received", ">share", ">collectives"});
  for (const auto& [kind, traffic] : kinds) {
    table.Add({absl::StrReplaceAll(EnumWord(v1::CauseKind_Name(kind), "CAUSE_KIND_"), {{"_", " "}}),
               traffic.Bytes(), traffic.has_share ? FormatShare(traffic.share) : "",
               FormatCount(traffic.collectives)});
  }
  return table.Format();
}

std::string Compared(std::string_view name, const std::string& before, const std::string& after,
                     double ratio) {
  const std::string change =
      ratio == 1 || std::isnan(ratio)
          ? absl::StrCat(before, ", unchanged")
          : absl::StrFormat("%s -> %s (%+.1f%%)", before, after, 100 * (ratio - 1));
  return absl::StrFormat("     %-12s %s\n", name, change);
}

std::string FormatEffect(const v1::Summary& before, const v1::Summary& after) {
  const auto row = [](std::string_view name, std::string (*format)(int64_t), int64_t a, int64_t b) {
    if (a == kSaturated || b == kSaturated)
      return absl::StrFormat("     %-12s does not fit 64 bits\n", name);
    return Compared(name, format(a), format(b), static_cast<double>(b) / static_cast<double>(a));
  };
  std::string out = absl::StrCat(
      row("received", FormatBytes, before.bytes_per_device(), after.bytes_per_device()),
      row("peak memory", FormatBytes, before.peak_memory_bytes(), after.peak_memory_bytes()),
      row("flops", FormatCount, before.flops_per_device(), after.flops_per_device()));
  if (before.has_timing()) {
    const double old_time = before.timing().step_seconds();
    const double new_time = after.timing().step_seconds();
    out += Compared("est. time", FormatSeconds(old_time), FormatSeconds(new_time),
                    new_time / old_time);
  }
  return out;
}

std::string RemovedCauses(const v1::Suggestion& suggestion) {
  std::vector<std::string> ranks;
  for (const int32_t cause : suggestion.causes()) {
    if (std::ssize(ranks) < kCausesShown) ranks.push_back(absl::StrCat(cause + 1));
  }
  return absl::StrCat("This is what lies behind cause", ranks.size() > 1 ? "s " : " ",
                      absl::StrJoin(ranks, ", "),
                      suggestion.causes_size() > kCausesShown ? " and more." : ".");
}

std::string FormatSuggestions(const v1::ExplainResponse& response) {
  const v1::Explanation& explanation = response.explanation();
  std::string out = absl::StrCat("\nsuggestions (",
                                 FormatCount(explanation.trial_count(), "change"), " compiled)\n");
  const auto& suggestions = explanation.suggestions();
  if (suggestions.empty() || suggestions[0].unsearched()) {
    out += Paragraph(2,
                     "No change to one annotation was found that makes this plan much cheaper "
                     "without repeating work or taking much more memory.");
  }
  const v1::Summary& summary = response.summary();
  const bool overflows = summary.flops_per_device() == kSaturated && !summary.bytes_unknown();
  if (!suggestions.empty() && !summary.exact() && !overflows) {
    out += Paragraph(2,
                     "These savings take unknown sizes and trip counts as 1, and may not hold for "
                     "the real ones. --size binds a dynamic dimension.");
  }
  for (int i = 0; i < suggestions.size(); ++i) {
    const v1::Suggestion& suggestion = suggestions[i];
    absl::StrAppend(&out, i > 0 || suggestion.unsearched() ? "\n" : "",
                    Paragraph(absl::StrFormat("%3d. ", i + 1), 5, suggestion.text()));
    if (!suggestion.flags().empty())
      absl::StrAppend(&out, "     ", Escaped(suggestion.flags()), "\n");
    if (!suggestion.causes().empty()) out += Paragraph(5, RemovedCauses(suggestion));
    if (suggestion.unsearched()) {
      out += Paragraph(5,
                       "This leads propagation, from which JAX starts, to layouts that the planner "
                       "had to search for. With --no-search:");
    }
    out += FormatEffect(suggestion.unsearched() ? explanation.unsearched() : response.summary(),
                        suggestion.summary());
  }
  return out;
}

// The first few lines, unless `all`.
std::string FirstOf(const std::vector<std::string>& lines, std::string_view indent, bool all) {
  const auto shown = all ? std::ssize(lines) : std::min<int64_t>(std::ssize(lines), kChangesShown);
  std::string out = absl::StrJoin(lines.begin(), lines.begin() + shown, "");
  if (shown < std::ssize(lines)) {
    absl::StrAppend(&out, indent, "... and ", std::ssize(lines) - shown,
                    " more; --all lists them\n");
  }
  return out;
}

std::string_view Outcome(const v1::Remedy& remedy, const v1::Timing& timing) {
  if (remedy.fits()) return "which fits";
  const int64_t capacity = timing.chip_memory_bytes() - timing.reserved_memory_bytes();
  return remedy.peak_bytes() > capacity ? "still too much" : "or more";
}

std::string FormatRemedy(const v1::Remedy& remedy, int rank, const v1::Summary& before, bool all) {
  std::vector<std::string> flags;
  for (const v1::Suggestion& change : remedy.changes()) {
    if (!change.flags().empty())
      flags.push_back(absl::StrCat("     ", Escaped(change.flags()), "\n"));
  }
  std::vector<std::string> activations;
  for (const v1::LiveValue& value : remedy.activations()) {
    activations.push_back(Paragraph(
        "       ", 9,
        absl::StrCat(FormatBytes(value.bytes()), ": ",
                     value.count() > 1 ? absl::StrCat(value.count(), " of ") : "",
                     value.local_type(), " from the ", absl::StripPrefix(value.op(), "stablehlo."),
                     " at ", Where(value.location()))));
  }
  const std::string_view about = remedy.compiled() ? "" : "about ";
  return absl::StrCat(Paragraph(absl::StrFormat("%3d. ", rank), 5, remedy.text()),
                      FirstOf(flags, "     ", all), FirstOf(activations, "       ", all),
                      "     peak memory  ", FormatBytes(before.peak_memory_bytes()), " -> ", about,
                      FormatBytes(remedy.peak_bytes()), ", ", Outcome(remedy, before.timing()),
                      "\n     est. time    ", FormatSeconds(before.timing().step_seconds()), " -> ",
                      about, FormatSeconds(remedy.step_seconds()), "\n");
}

// Empty if the plan fits.
std::string FormatShortfall(const v1::ExplainResponse& response, bool all) {
  if (!response.explanation().has_shortfall()) return "";
  const v1::Shortfall& shortfall = response.explanation().shortfall();
  std::string out = Paragraph(0, shortfall.text()) + "\n";
  if (!shortfall.remedies().empty()) out += "ways to need less memory\n";
  for (int i = 0; i < shortfall.remedies_size(); ++i)
    out += FormatRemedy(shortfall.remedies(i), i + 1, response.summary(), all) + "\n";
  return out + "To have all shardings chosen anew, run shardc search with --free '*'.\n\n";
}

std::string FormatTotals(const v1::ExplainResponse& response) {
  const v1::Summary& summary = response.summary();
  std::string text =
      absl::StrCat("Each device receives ", FormatBytes(summary.bytes_per_device()), " in ",
                   FormatCount(summary.collective_count(), "collective"), ".");
  if (!summary.exact()) absl::StrAppend(&text, " The estimate is ", WhyInexact(summary), ".");
  if (summary.has_timing()) {
    absl::StrAppend(&text, " A step takes an estimated ",
                    FormatSeconds(summary.timing().step_seconds()), ", of which ",
                    FormatSeconds(summary.timing().exposed_seconds()),
                    " is spent waiting for them.");
  }
  const v1::Explanation& explanation = response.explanation();
  if (explanation.unsearched().bytes_per_device() > summary.bytes_per_device()) {
    absl::StrAppend(&text, " With the layouts as propagated it would receive ",
                    FormatBytes(explanation.unsearched().bytes_per_device()),
                    "; --no-search explains that plan.");
  }
  return Paragraph(0, text);
}

std::string FormatAxis(int dim, const v1::AxisExplanation& axis) {
  std::string out = Paragraph(
      "  ", 4, absl::StrCat("dimension ", dim, ", split over '", axis.axis(), "': ", axis.text()));
  for (const v1::Hop& hop : axis.chain()) {
    if (hop.omitted_before() > 0)
      absl::StrAppend(&out, "      ... ", FormatCount(hop.omitted_before(), "more op"), "\n");
    out += Paragraph("      ", 8, hop.text());
  }
  for (const v1::Rival& rival : axis.rivals()) out += Paragraph(4, rival.text());
  return out;
}

std::string FormatValue(const v1::ValueExplanation& value) {
  std::string out = Paragraph(
      "", 2,
      absl::StrCat(value.name(), value.name().empty() ? "" : ", ", value.text(), ": ", value.type(),
                   " ", value.sharding().spec(),
                   value.count() > 1 ? absl::StrCat(", and ", value.count() - 1, " like it") : ""));
  out += FormatStack(value.location(), 4);
  for (int d = 0; d < value.dims_size(); ++d) {
    const v1::DimExplanation& dim = value.dims(d);
    if (dim.axes().empty())
      out += Paragraph("  ", 4, absl::StrCat("dimension ", d, ", not split: ", dim.text()));
    for (const v1::AxisExplanation& axis : dim.axes()) out += FormatAxis(d, axis);
  }
  for (const v1::PlannedLayout& layout : value.planned()) out += Paragraph("  ", 4, layout.text());
  return out;
}

}  // namespace

std::string FormatOverview(const v1::ExplainResponse& response, bool all) {
  const v1::Explanation& explanation = response.explanation();
  const std::string shortfall = FormatShortfall(response, all);
  if (explanation.causes().empty()) return shortfall + "The plan has no collectives.\n";
  return absl::StrCat(
      shortfall, FormatTotals(response), "\n",
      explanation.causes_size() > 1 ? FormatKinds(explanation.causes()) + "\n" : "",
      "causes, dearest first\n", FormatCauses(explanation.causes(), all),
      explanation.has_trial_count() ? FormatSuggestions(response) : "",
      "\nFor more, name a VALUE: collective:N, an argument, FILE:LINE or line:N.\n");
}

std::string FormatSelection(const v1::ExplainResponse& response, bool all) {
  const v1::Explanation& explanation = response.explanation();
  std::string out = FormatShortfall(response, all);
  for (const v1::ValueExplanation& value : explanation.values()) out += FormatValue(value) + "\n";
  if (explanation.values_omitted() > 0) {
    absl::StrAppend(&out, "... and ", FormatCount(explanation.values_omitted(), "more value"),
                    "\n\n");
  }
  if (explanation.causes().empty()) return out + "No collective moves it or is due to it.\n";
  return absl::StrCat(out, "collectives\n", FormatCauses(explanation.causes(), all));
}

}  // namespace shardc::client
