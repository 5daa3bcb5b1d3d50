#include "client/cli/diff_output.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/json.h"
#include "client/cli/row_groups.h"
#include "client/cli/table.h"
#include "client/cli/text_diagnostics.h"
#include "client/cli/text_host.h"
#include "client/cli/text_planner.h"
#include "client/cli/text_summary.h"
#include "client/cli/wording.h"
#include "core/api/figures.h"

namespace shardc::client {
namespace {

template <typename Message>
using List = google::protobuf::RepeatedPtrField<Message>;

// A total of both plans.
struct Figure {
  const char* title;  // Null if only JSON has it.
  const char* field;
  std::string (*format)(int64_t);
  const v1::CountChange* counts;
};

std::vector<Figure> Figures(const v1::SummaryChange& totals) {
  std::vector<Figure> figures = {
      {"received", "bytes_per_device", FormatBytes, &totals.bytes_per_device()},
      {"collectives", "collective_count", FormatCount, &totals.collective_count()},
      {"flops", "flops_per_device", FormatCount, &totals.flops_per_device()},
      {"peak memory", "peak_memory_bytes", FormatBytes, &totals.peak_memory_bytes()},
  };
  if (totals.old().has_memory() && totals.new_().has_memory()) {
    figures.push_back({nullptr, "estimated_memory_bytes", FormatBytes, figures.back().counts});
  }
  if (!totals.has_host_peak_bytes()) return figures;
  figures.insert(figures.end(),
                 {{"host memory", "host_peak_bytes", FormatBytes, &totals.host_peak_bytes()},
                  {"to the host", "to_host_bytes", FormatBytes, &totals.to_host_bytes()},
                  {"from the host", "from_host_bytes", FormatBytes, &totals.from_host_bytes()}});
  return figures;
}

std::string Meshes(const List<v1::Mesh>& list, bool all) {
  std::vector<std::string> meshes;
  for (const v1::Mesh& mesh : list) {
    auto [parts, left_out] = AxesOf(mesh, all);
    if (!mesh.device_ids().empty()) {
      parts.push_back(absl::StrCat("device_ids=[", absl::StrJoin(mesh.device_ids(), ","), "]"));
    }
    meshes.push_back(parts.empty() ? "no axes" : absl::StrJoin(parts, ","));
    if (!left_out.empty()) absl::StrAppend(&meshes.back(), " (", left_out, ")");
  }
  return meshes.empty() ? "no mesh" : absl::StrJoin(meshes, "; ");
}

// Text and Markdown.

struct Section {
  std::string title;
  Table table;
  std::string note;  // May be empty.
};

std::string AndMore(int64_t hidden) {
  return hidden == 0 ? ""
                     : absl::StrCat("... and ", FormatCount(hidden), " more; --all lists each");
}

const v1::Tensor& Latest(const v1::TensorChange& change) {
  return change.has_new_() ? change.new_() : change.old();
}

// The cells of a change but for its position and name.
Table::Row Cells(const v1::TensorChange& change, bool several_meshes) {
  const auto cell = [&](absl::FunctionRef<std::string(const v1::Tensor&)> part) {
    const std::string latest = part(Latest(change));
    const std::string before = change.has_old() ? part(change.old()) : latest;
    return before == latest ? latest : absl::StrCat(before, " -> ", latest);
  };
  return {!change.has_old()    ? "+"
          : !change.has_new_() ? "-"
                               : "",
          cell([](const v1::Tensor& tensor) { return tensor.type(); }),
          cell([&](const v1::Tensor& tensor) {
            const v1::Sharding& sharding = tensor.sharding();
            return several_meshes ? absl::StrCat(sharding.spec(), " on ", sharding.mesh())
                                  : sharding.spec();
          }),
          cell([](const v1::Tensor& tensor) { return TileOf(tensor); })};
}

Section Tensors(std::string title, const List<v1::TensorChange>& changes, bool several_meshes,
                bool all) {
  const bool fold = !all && changes.size() > kMostRows;
  const auto name_of = [&](int i) { return changes[i].name(); };
  std::vector<Group> groups = GroupsOf(NumberAlike(changes.size(), fold, [&](int i) {
    return NamePattern(name_of(i)) + absl::StrJoin(Cells(changes[i], several_meshes), "\n");
  }));
  if (fold) {
    std::ranges::stable_sort(groups, std::greater<>(), [&](const Group& group) {
      return ElementCount(Latest(changes[group.first]).type()) * group.size;
    });
  }
  int64_t hidden = 0;
  for (; fold && std::ssize(groups) > kMostRows; groups.pop_back()) hidden += groups.back().size;
  Table table({"", ">#", "name", ">count", "type", "spec", "per device"});
  for (const Group& group : groups) {
    Table::Row row = Cells(changes[group.first], several_meshes);
    row.insert(row.begin() + 1,
               {absl::StrCat(changes[group.first].position()), CommonText(group, name_of),
                group.size > 1 ? FormatCount(group.size) : ""});
    table.Add(std::move(row));
  }
  if (!all) table.Shorten("name", kNameWidth);
  return {std::move(title), std::move(table), AndMore(hidden)};
}

// In a loop of unknown length, the bytes are those of one trip.
std::string ReceivedIn(const v1::CollectiveChange& change) {
  const std::string bytes = Received(change.example(), change.bytes());
  return change.example().count_unknown() && bytes != "?" ? bytes + " a trip" : bytes;
}

Section Collectives(std::string title, const char* sign, const List<v1::CollectiveChange>& changes,
                    bool all) {
  const int shown = all ? changes.size() : std::min(changes.size(), kMostRows);
  Table table(
      {"", "collective", "axes", "per device", ">runs", ">received", "why", "where", "scope"});
  for (int i = 0; i < shown; ++i) {
    const v1::CollectiveChange& change = changes[i];
    const v1::Collective& c = change.example();
    table.Add({sign, KindOf(c), AxesOf(c, change.group_size()), TilesOf(c),
               c.count_unknown() ? "?" : FormatCount(change.runs()), ReceivedIn(change),
               absl::StrCat(Why(c), c.uncounted() ? " (cheaper branch)" : ""), LineOf(c.location()),
               ScopeOf(c.location())});
    table.AddBelow(FormatStack(c.location(), kStackIndent));
  }
  if (!all) table.Shorten("scope", kScopeWidth);
  return {std::move(title), std::move(table), AndMore(changes.size() - shown)};
}

// "+1.00 KiB (+50.0%)", or nothing.
template <typename Change, typename Format>
std::string Difference(const Change& figure, Format format) {
  if (figure.change() == 0) return "";
  const auto before = static_cast<double>(figure.old());
  const double percent = before > 0 ? 100 * static_cast<double>(figure.change()) / before : 0;
  return absl::StrCat(figure.change() < 0 ? "-" : "+", format(std::abs(figure.change())),
                      before > 0 ? absl::StrFormat(" (%+.1f%%)", percent) : "");
}

std::string StepTime(const v1::Summary& summary) {
  if (!summary.has_timing()) return "no --hardware";
  return absl::StrCat(FormatSeconds(summary.timing().step_seconds()), " on ",
                      summary.timing().hardware());
}

Section Totals(const v1::SummaryChange& totals) {
  const v1::Summary& before = totals.old();
  const v1::Summary& after = totals.new_();
  Table table({"", ">old", ">new", ">change"});
  for (const auto& [title, field, format, counts] : Figures(totals)) {
    if (title == nullptr) continue;
    table.Add({title, format(counts->old()), format(counts->new_()), Difference(*counts, format)});
  }
  if (before.has_timing() || after.has_timing()) {
    table.Add({"estimated time", StepTime(before), StepTime(after),
               Difference(totals.step_seconds(), FormatSeconds)});
  }
  table.Add({"planned by", std::string(PlannerName(before)), std::string(PlannerName(after)), ""});
  std::string title = "per device";
  if (!totals.exact()) {
    const char* inexact = before.exact() ? "new" : after.exact() ? "old" : "old and new";
    absl::StrAppend(&title, " (", inexact, " ", WhyInexact(after.exact() ? before : after), ")");
  }
  return {std::move(title), std::move(table),
          api::SameCostModel(before, after)
              ? ""
              : "the plans are from versions of shardc that count flops, memory and time "
                "differently"};
}

std::vector<Section> Sections(const v1::DiffResponse& diff, bool all) {
  const bool several_meshes = diff.mesh().old_size() > 1 || diff.mesh().new__size() > 1;
  std::vector<Section> sections;
  if (!diff.arguments().empty())
    sections.push_back(Tensors("arguments", diff.arguments(), several_meshes, all));
  if (!diff.results().empty())
    sections.push_back(Tensors("results", diff.results(), several_meshes, all));
  if (!diff.added().empty())
    sections.push_back(Collectives("collectives added", "+", diff.added(), all));
  if (!diff.removed().empty())
    sections.push_back(Collectives("collectives removed", "-", diff.removed(), all));
  sections.push_back(Totals(diff.summary()));
  return sections;
}

// Of plans that differ in no shardings, collectives or totals.
std::string NothingToList(const v1::DiffResponse& diff) {
  if (!diff.differs()) return "the plans are the same\n";
  return "the plans have the same shardings, collectives and totals, but their digests differ: "
         "local ops or their order changed\n";
}

// "x=2 -> x=4".
std::string MeshChange(const v1::MeshChange& mesh, bool all) {
  all |= Meshes(mesh.old(), /*all=*/false) == Meshes(mesh.new_(), /*all=*/false);
  return Escaped(absl::StrCat(Meshes(mesh.old(), all), " -> ", Meshes(mesh.new_(), all)));
}

// JSON.

void WriteTensor(bool exists, const v1::Tensor& tensor, JsonWriter& json) {
  if (!exists) {
    json.Null();
    return;
  }
  json.BeginObject().Key("type").Text(tensor.type()).Key("local_type").Text(tensor.local_type());
  json.Key("mesh").Text(tensor.sharding().mesh()).Key("spec").Text(tensor.sharding().spec());
  if (tensor.has_memory_kind()) json.Key("memory_kind").Text(tensor.memory_kind());
  json.End();
}

void WriteTensors(const List<v1::TensorChange>& changes, JsonWriter& json) {
  json.BeginList();
  for (const v1::TensorChange& change : changes) {
    json.BeginObject().Key("position").Integer(change.position()).Key("name").Text(change.name());
    WriteTensor(change.has_old(), change.old(), json.Key("old"));
    WriteTensor(change.has_new_(), change.new_(), json.Key("new"));
    json.End();
  }
  json.End();
}

void WriteCollectives(const List<v1::CollectiveChange>& changes, JsonWriter& json) {
  json.BeginList();
  for (const v1::CollectiveChange& change : changes) {
    const v1::Collective& c = change.example();
    json.BeginObject().Key("kind").Text(v1::CollectiveKind_Name(c.kind())).Key("axes").BeginList();
    for (const std::string& axis : c.axes()) json.Text(axis);
    json.End().Key("operand_type").Text(c.operand_type()).Key("result_type").Text(c.result_type());
    json.Key("runs").QuotedInteger(change.runs()).Key("bytes").QuotedInteger(change.bytes());
    json.Key("exact").Bool(change.exact()).Key("uncounted").Bool(c.uncounted());
    json.Key("why").Text(Why(c)).Key("where").Text(LineOf(c.location()));
    if (const std::string scope = ScopeOf(c.location()); !scope.empty())
      json.Key("scope").Text(scope);
    json.End();
  }
  json.End();
}

// A plan of 0.3.0 or earlier names none, and is shardc's.
std::string PlannerEnum(const v1::Summary& summary) {
  return v1::Planner_Name(summary.planner() == v1::PLANNER_XLA ? v1::PLANNER_XLA
                                                               : v1::PLANNER_SHARDC);
}

void WriteTotals(const v1::SummaryChange& totals, JsonWriter& json) {
  json.BeginObject().Key("exact").Bool(totals.exact());
  json.Key("planner").BeginObject().Key("old").Text(PlannerEnum(totals.old()));
  json.Key("new").Text(PlannerEnum(totals.new_())).End();
  for (const Figure& figure : Figures(totals)) json.Key(figure.field).Message(*figure.counts);
  if (totals.has_step_seconds()) json.Key("step_seconds").Message(totals.step_seconds());
  json.End();
}

}  // namespace

std::string DiffText(const v1::DiffResponse& diff, bool all) {
  if (!api::DiffersVisibly(diff)) return NothingToList(diff);
  std::vector<std::string> parts;
  if (diff.mesh().changed()) parts.push_back("mesh: " + MeshChange(diff.mesh(), all) + "\n");
  for (const auto& [title, table, note] : Sections(diff, all)) {
    parts.push_back(
        absl::StrCat(title, "\n", table.Format(), note.empty() ? "" : "  " + note + "\n"));
  }
  return absl::StrJoin(parts, "\n");
}

// A reviewer wants the totals first.
std::string DiffMarkdown(const v1::DiffResponse& diff, bool all) {
  if (!api::DiffersVisibly(diff)) return NothingToList(diff);
  std::vector<Section> sections = Sections(diff, all);
  std::ranges::rotate(sections, sections.end() - 1);
  std::vector<std::string> parts;
  if (diff.mesh().changed()) {
    parts.push_back("**mesh**: " + AsMarkdown(MeshChange(diff.mesh(), all)) + "\n");
  }
  for (const auto& [title, table, note] : sections) {
    parts.push_back(absl::StrCat("**", title, "**\n\n", table.Markdown(),
                                 note.empty() ? "" : "\n" + note + "\n"));
  }
  return absl::StrJoin(parts, "\n");
}

std::string DiffJson(const v1::DiffResponse& diff) {
  JsonWriter json(/*indented_depth=*/4);
  json.BeginObject().Key("differs").Bool(diff.differs());
  json.Key("digest_changed").Bool(diff.digest_changed());
  json.Key("mesh").BeginObject().Key("changed").Bool(diff.mesh().changed());
  json.Key("old").Text(Meshes(diff.mesh().old(), /*all=*/true));
  json.Key("new").Text(Meshes(diff.mesh().new_(), /*all=*/true)).End();
  WriteTensors(diff.arguments(), json.Key("arguments"));
  WriteTensors(diff.results(), json.Key("results"));
  WriteCollectives(diff.added(), json.Key("added"));
  WriteCollectives(diff.removed(), json.Key("removed"));
  WriteTotals(diff.summary(), json.Key("summary"));
  json.End();
  return std::move(json).Finish();
}

}  // namespace shardc::client
