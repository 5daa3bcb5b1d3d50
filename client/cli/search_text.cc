#include "client/cli/search_text.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/row_groups.h"
#include "client/cli/table.h"
#include "client/cli/text_summary.h"
#include "client/cli/text_tensors.h"
#include "client/cli/wording.h"

namespace shardc::client {
namespace {

constexpr size_t kMostRules = 24;
constexpr int kMostMeshes = 5;

std::string Cost(const v1::SearchResponse& found, double cost) {
  return found.bound().unit() == "seconds"
             ? FormatSeconds(cost)
             : FormatBytes(static_cast<int64_t>(std::min(cost, 9e18)));
}

// If there are many, it shows the largest.
std::string FormatRules(const v1::SearchResponse& found, bool all) {
  std::vector<const v1::ShardingRule*> rules;
  std::set<std::pair<std::string, std::string>> weights;
  for (const v1::ShardingRule& rule : found.rules()) {
    if (rule.role() == v1::ARGUMENT_ROLE_WEIGHT)
      weights.emplace(rule.type(), rule.sharding().spec());
  }
  int64_t like_weights = 0;
  for (const v1::ShardingRule& rule : found.rules()) {
    if (!all && rule.role() == v1::ARGUMENT_ROLE_OPTIMIZER_STATE &&
        weights.contains({rule.type(), rule.sharding().spec()})) {
      like_weights += rule.arguments_size();
    } else {
      rules.push_back(&rule);
    }
  }
  const size_t count = rules.size();
  const size_t shown = all ? rules.size() : std::min(rules.size(), kMostRules);
  std::ranges::stable_sort(rules, {}, [](const v1::ShardingRule* rule) {
    return std::pair(rule->role() != v1::ARGUMENT_ROLE_INPUT,
                     -ElementCount(rule->type()) * rule->arguments_size());
  });
  rules.resize(shown);
  std::ranges::sort(rules, {}, [](const v1::ShardingRule* rule) { return rule->arguments(0); });
  Table table({"name", ">count", "type", "spec", "role"});
  for (const v1::ShardingRule* rule : rules) {
    table.Add({rule->name(), rule->arguments_size() > 1 ? FormatCount(rule->arguments_size()) : "",
               rule->type(), rule->sharding().spec(),
               absl::StrReplaceAll(EnumWord(v1::ArgumentRole_Name(rule->role()), "ARGUMENT_ROLE_"),
                                   {{"_", " "}})});
  }
  if (!all) table.Shorten("name", kNameWidth + 16);
  const auto left = static_cast<int64_t>(count - shown);
  const std::string state =
      like_weights > 0 ? absl::StrCat("  and ", FormatCount(like_weights, "tensor"),
                                      " of optimizer state, each like a weight of its type\n")
                       : "";
  return rules.empty()
             ? ""
             : absl::StrCat("\narguments\n", table.Format(), state,
                            left > 0 ? absl::StrCat("  and ", FormatCount(left, "smaller rule"),
                                                    "; see --all\n")
                                     : "");
}

std::string FormatResults(const v1::SearchResponse& found, bool all) {
  std::set<int> tied;
  for (const v1::TiedPair& tie : found.ties()) tied.insert(tie.result());
  Table table({">#", "name", "type", "spec"});
  size_t rows = 0;
  for (int i = 0; i < found.plan().results_size(); ++i) {
    const v1::Tensor& result = found.plan().results(i);
    if (!tied.contains(i) && (++rows <= kMostRules || all))
      table.Add({absl::StrCat(i), result.name(), result.type(), result.sharding().spec()});
  }
  std::string text = rows > 0 ? table.Format() : "";
  if (rows > kMostRules && !all)
    absl::StrAppend(&text, "  and ", rows - kMostRules, " more; see --all\n");
  if (!tied.empty()) {
    absl::StrAppend(&text, "  ",
                    FormatCount(std::ssize(tied), rows > 0 ? "other result" : "result"),
                    tied.size() == 1 ? " lies like its argument\n" : " lie like their arguments\n");
  }
  return text.empty() ? "" : "\nresults\n" + text;
}

std::string FormatBound(const v1::SearchResponse& found) {
  if (!found.has_bound()) return "";
  const v1::SearchBound& bound = found.bound();
  return absl::StrCat(
      "\nhow near the best\n  solver's cost ", Cost(found, bound.cost()),
      bound.unit() == "seconds" ? " with nothing overlapped" : "", "\n  lower bound   ",
      Cost(found, bound.lower_bound()), ", so the gap is ", FormatShare(bound.gap()),
      "\n  holds over    ", Escaped(bound.holds_over()), "\n  problem       ",
      FormatCount(bound.ops(), "op"),
      bound.classes() < bound.ops() ? absl::StrCat(" folded into ", FormatCount(bound.classes()))
                                    : "",
      bound.layers() > 1 ? absl::StrCat(" over ", FormatCount(bound.layers(), "equal layer")) : "",
      ", with ", FormatCount(bound.candidates(), "candidate"), "\n");
}

std::string FormatAlternatives(const v1::SearchResponse& found) {
  if (found.alternatives().empty()) return "";
  Table table({">peak memory", ">step time", ">received", "", "strategy"});
  for (const v1::Alternative& other : found.alternatives()) {
    const v1::Summary& summary = other.summary();
    table.Add({FormatBytes(summary.peak_memory_bytes()),
               summary.has_timing() ? FormatSeconds(summary.timing().step_seconds()) : "",
               FormatBytes(summary.bytes_per_device()), other.fits() ? "" : "too large",
               other.strategy().text() == found.strategy().text() ? "the same, with other layouts"
                                                                  : other.strategy().text()});
  }
  return absl::StrCat("\nalternatives (ask for one with --memory-limit)\n", table.Format());
}

std::string FormatMeshes(const v1::SearchResponse& found, bool all) {
  if (found.meshes_size() < 2 || !found.has_bound()) return "";
  Table table({"mesh", ">solver's cost", ""});
  for (int i = 0; i < found.meshes_size() && (all || i < kMostMeshes); ++i) {
    const v1::TriedMesh& mesh = found.meshes(i);
    table.Add({absl::StrJoin(mesh.sizes(), "x"), Cost(found, mesh.cost()),
               i == 0        ? "chosen"
               : mesh.fits() ? ""
                             : "too large"});
  }
  return absl::StrCat("\nthe best of ", found.meshes_size(),
                      " meshes, at a glance (each further axis must save 1%)\n", table.Format());
}

}  // namespace

std::string FormatSearch(const v1::SearchResponse& found, bool all) {
  std::string text;
  if (found.has_no_fit())
    absl::StrAppend(&text, Escaped(found.no_fit().text()), "\n\nThis is that plan.\n\n");
  for (const v1::Mesh& mesh : found.plan().meshes()) text += FormatMesh(mesh, all);
  text += "\nstrategy\n";
  for (const v1::AxisUse& use : found.strategy().axes())
    absl::StrAppend(&text, "  over ", Escaped(use.axis()), ": ", Escaped(use.text()), "\n");
  if (found.strategy().axes().empty())
    absl::StrAppend(&text, "  ", Escaped(found.strategy().text()), "\n");
  absl::StrAppend(&text, FormatRules(found, all), FormatResults(found, all));
  v1::Summary summary = found.plan().summary();
  if (!found.has_no_fit() && !all) summary.mutable_memory()->clear_live();
  absl::StrAppend(&text, FormatSummary(summary, all), FormatBound(found), FormatAlternatives(found),
                  FormatMeshes(found, all));
  return text +
         "\nThese figures are of shardc's plan, which shardc.jit runs. For code that gives the "
         "shardings\n"
         "to JAX, add --format python.\n";
}

}  // namespace shardc::client
