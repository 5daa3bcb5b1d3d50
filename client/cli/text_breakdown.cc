#include "client/cli/text_breakdown.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/row_groups.h"
#include "client/cli/table.h"
#include "client/cli/wording.h"
#include "core/base/names.h"

namespace shardc::client {
namespace {

// A scope is listed if it has this much of the time, the flops, the traffic or the memory.
constexpr double kLeastShare = 0.02;
// Deep enough to tell weights from the optimizer's state. Below that, all repeat the model.
constexpr size_t kDeepestArguments = 3;

// "1.50 T", to be followed by "FLOP".
std::string Scaled(double amount) {
  constexpr std::array<std::string_view, 7> kPrefixes = {"", "k", "M", "G", "T", "P", "E"};
  size_t prefix = 0;
  for (; amount >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) amount /= 1000;
  const int decimals = prefix == 0 || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return absl::StrFormat("%.*f %s", decimals, amount, kPrefixes[prefix]);
}

// Cells. Each is empty for nothing, so that a column of nothing is left out.
std::string Seconds(double seconds) { return seconds == 0 ? "" : FormatSeconds(seconds); }
std::string Bytes(int64_t bytes) { return bytes == 0 ? "" : FormatBytes(bytes); }
std::string Flops(int64_t flops) {
  return flops == 0 ? "" : Scaled(static_cast<double>(flops)) + "FLOP";
}

// What shares are of: time if there is any, and otherwise flops.
double Work(const v1::Cost& cost) {
  return cost.has_seconds() ? cost.seconds() : static_cast<double>(cost.flops());
}
std::string ShareOfWork(const v1::Cost& part, const v1::Cost& whole) {
  return Work(part) == 0 ? "" : FormatShare(Work(part) / Work(whole));
}

bool IsLarge(const v1::Cost& part, const v1::Cost& whole) {
  const auto large = [](auto a, auto b) {
    return a > 0 && static_cast<double>(a) >= kLeastShare * static_cast<double>(b);
  };
  return large(part.seconds(), whole.seconds()) || large(part.flops(), whole.flops()) ||
         large(part.received_bytes(), whole.received_bytes()) ||
         large(part.live_bytes(), whole.live_bytes());
}

bool HasPasses(const v1::ScopeCost& program) {
  return Work(program.backward()) > 0 || Work(program.recomputed()) > 0;
}

// A row of either table. `passes` are three more cells.
Table::Row Row(std::string name, const v1::Cost& cost, const v1::Cost& whole,
               const std::array<std::string, 3>& passes = {}) {
  return {std::move(name),
          Seconds(cost.seconds()),
          ShareOfWork(cost, whole),
          passes[0],
          passes[1],
          passes[2],
          Seconds(cost.exposed_seconds()),
          Flops(cost.flops()),
          Bytes(cost.received_bytes()),
          Bytes(cost.live_bytes())};
}

Table NewTable(std::string first, const v1::Cost& whole) {
  return Table({std::move(first), ">est. time", whole.has_seconds() ? ">share" : ">of flops",
                ">forward", ">backward", ">recomputed", ">exposed", ">flops", ">received",
                ">live at peak"});
}

std::string ByPass(const v1::ScopeCost& program) {
  if (!HasPasses(program)) return "";
  const v1::Cost& whole = program.total();
  Table table = NewTable("pass", whole);
  table.Add(Row("forward", program.forward(), whole));
  table.Add(Row("backward", program.backward(), whole));
  if (Work(program.recomputed()) > 0) table.Add(Row("recomputed", program.recomputed(), whole));
  table.Add(Row("other", program.other(), whole));
  return table.Format() + "\n";
}

struct Line {
  const v1::ScopeCost* scope = nullptr;
  size_t depth = 0;
};

// Each is below its parent. A rest is worth a line only beside a sibling.
std::vector<Line> LinesOf(const v1::Breakdown& breakdown, bool all) {
  std::vector<Line> lines;
  std::vector<size_t> depths;
  for (const v1::ScopeCost& scope : breakdown.scopes()) {
    const bool nested = scope.has_parent() && static_cast<size_t>(scope.parent()) < depths.size();
    const size_t depth = nested ? depths[scope.parent()] + 1 : 0;
    depths.push_back(depth);
    if (nested && !all) {
      if (!IsLarge(scope.total(), breakdown.scopes(0).total())) continue;
      if (scope.kind() == v1::SCOPE_KIND_ARGUMENTS && depth > kDeepestArguments) continue;
      if (scope.kind() == v1::SCOPE_KIND_REST && lines.back().depth < depth) continue;
    }
    lines.push_back({&scope, depth});
  }
  return lines;
}

std::string ByScope(const v1::Breakdown& breakdown, bool all) {
  const v1::ScopeCost& program = breakdown.scopes(0);
  const v1::Cost& whole = program.total();
  const std::vector<Line> lines = LinesOf(breakdown, all);
  std::vector<std::string> names;
  names.reserve(lines.size());
  for (const Line& line : lines) {
    names.push_back(line.depth == 0 ? "whole program" : line.scope->name());
  }
  if (!all) names = Shortened(names, kScopeWidth);
  Table table = NewTable("scope", whole);
  for (size_t i = 0; i < lines.size(); ++i) {
    const v1::ScopeCost& scope = *lines[i].scope;
    std::string name = std::string(2 * lines[i].depth, ' ') + names[i];
    if (scope.count() > 1) absl::StrAppend(&name, " (", FormatCount(scope.count()), ")");
    std::array<std::string, 3> passes;
    if (HasPasses(program)) {
      passes = {ShareOfWork(scope.forward(), whole), ShareOfWork(scope.backward(), whole),
                ShareOfWork(scope.recomputed(), whole)};
    }
    table.Add(Row(std::move(name), scope.total(), whole, passes));
  }
  const int64_t hidden = breakdown.scopes_size() - std::ssize(lines);
  if (hidden == 0) return table.Format();
  return absl::StrCat(table.Format(), "  ... and ", FormatCount(hidden, "lesser scope"),
                      "; --all lists each\n");
}

// Only an op's location says that it is recomputed.
std::string_view WhatModelFlopsHold(const v1::ScopeCost& program, v1::Planner planner) {
  const bool passes_known = program.other().flops() < program.total().flops();
  if (planner == v1::PLANNER_XLA) {
    return passes_known ? "without recomputed work, but with any that devices repeat"
                        : "with any work that is recomputed or that devices repeat";
  }
  return passes_known ? "without recomputed or repeated work"
                      : "without repeated work, but with any that is recomputed";
}

std::string Utilization(const v1::Breakdown& breakdown, v1::Planner planner) {
  if (breakdown.model_flops_per_device() == 0) return "";
  std::string text = absl::StrCat("\n  model flops   ", Flops(breakdown.model_flops_per_device()),
                                  ", ", WhatModelFlopsHold(breakdown.scopes(0), planner), "\n");
  if (!breakdown.has_utilization()) return text;
  const v1::Utilization& use = breakdown.utilization();
  return absl::StrCat(
      text, "  MFU           ", FormatShare(use.mfu()), " of ", Scaled(use.peak_flops_per_second()),
      "FLOP/s in ", Escaped(use.element_type()),
      use.hfu() > use.mfu() ? "; " + FormatShare(use.hfu()) + " with all flops" : "", "\n");
}

}  // namespace

bool HasScopes(const v1::Breakdown& breakdown) {
  return std::ranges::count(breakdown.scopes(), v1::SCOPE_KIND_SCOPE, &v1::ScopeCost::kind) > 0;
}

std::string FormatBreakdown(const v1::Breakdown& breakdown, const v1::Summary& summary, bool all) {
  if (breakdown.scopes().empty()) return "";
  return absl::StrCat("\nwhere it goes",
                      summary.exact() ? "" : " (from figures that are not exact)", "\n",
                      ByPass(breakdown.scopes(0)), ByScope(breakdown, all),
                      Utilization(breakdown, summary.planner()),
                      breakdown.has_hint() ? "\n  " + Escaped(breakdown.hint()) + "\n" : "");
}

}  // namespace shardc::client
