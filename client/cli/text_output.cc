#include "client/cli/text_output.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/cli/table.h"
#include "core/base/arithmetic.h"

namespace shardc::client {
namespace {

template <typename Message>
using List = google::protobuf::RepeatedPtrField<Message>;

// A longer list is grouped, and at most this many groups are shown.
constexpr int kMostRows = 24;

// Items that are alike.
struct Group {
  int first = 0;
  int size = 0;
  int64_t bytes = 0;  // Only of collectives, like the two below.
  int64_t runs = 0;
  bool unknown = false;
};

// Numbers the distinct keys of `count` items in order of first appearance. Without `fold`, every
// item has a number of its own.
std::vector<int> NumberAlike(int count, bool fold, absl::FunctionRef<std::string(int)> key) {
  absl::flat_hash_map<std::string, int> numbers;
  std::vector<int> result(count);
  for (int i = 0; i < count; ++i) {
    result[i] = fold ? numbers.try_emplace(key(i), numbers.size()).first->second : i;
  }
  return result;
}

std::vector<Group> GroupsOf(const std::vector<int>& numbers) {
  std::vector<Group> groups;
  for (int i = 0; i < std::ssize(numbers); ++i) {
    if (numbers[i] == std::ssize(groups)) groups.push_back({.first = i});
    ++groups[numbers[i]].size;
  }
  return groups;
}

// Drops the groups that do not fit, and returns the line that says so.
std::string CutShort(std::vector<Group>& groups) {
  int64_t hidden = 0;
  for (; std::ssize(groups) > kMostRows; groups.pop_back()) hidden += groups.back().size;
  return hidden == 0 ? "" : absl::StrCat("  ... and ", FormatCount(hidden), " more\n");
}

std::string Heading(std::string_view title, int count, bool folded) {
  return absl::StrCat(
      "\n", title,
      folded ? absl::StrCat(" (", FormatCount(count), ", like ones grouped; --all lists each)")
             : "",
      "\n");
}

// "COLLECTIVE_KIND_ALL_GATHER" gives "all_gather".
std::string EnumWord(std::string_view name, std::string_view prefix) {
  return absl::AsciiStrToLower(absl::StripPrefix(name, prefix));
}

std::string_view WithoutDialect(std::string_view op) { return op.substr(op.rfind('.') + 1); }

std::string MeshLine(const v1::Mesh& mesh) {
  std::vector<std::string> axes;
  int64_t devices = 1;
  for (const v1::MeshAxis& axis : mesh.axes()) {
    axes.push_back(absl::StrCat(axis.name(), "=", axis.size()));
    devices *= axis.size();
  }
  if (axes.empty() && mesh.device_ids_size() == 1) {
    axes.push_back(absl::StrCat("device ", mesh.device_ids(0)));
  }
  return Escaped(absl::StrCat(mesh.name() == "mesh" ? "" : "mesh ", mesh.name(), ": ",
                              axes.empty() ? "no axes" : absl::StrJoin(axes, ", "), " (",
                              FormatCount(devices, "device"), ")")) +
         "\n";
}

// The mesh is worth naming only where there are several.
std::string SpecOf(const v1::Sharding& sharding, bool several_meshes) {
  return several_meshes ? absl::StrCat(sharding.spec(), " on ", sharding.mesh()) : sharding.spec();
}

std::string LocalType(const v1::Tensor& tensor) {
  return absl::StrCat(tensor.local_type(), tensor.has_padded_type() ? " (padded)" : "");
}

std::string Tensors(std::string_view title, const List<v1::Tensor>& tensors, bool several_meshes,
                    bool all) {
  if (tensors.empty()) return "";
  const bool fold = !all && tensors.size() > kMostRows;
  std::vector<Group> groups = GroupsOf(NumberAlike(tensors.size(), fold, [&](int i) {
    return absl::StrCat(NamePattern(tensors[i].name()), "\n", tensors[i].type(),
                        SpecOf(tensors[i].sharding(), several_meshes));
  }));
  const std::string rest = fold ? CutShort(groups) : "";
  Table table({">#", "name", ">count", "type", "spec", "per device"});
  for (const Group& group : groups) {
    const v1::Tensor& tensor = tensors[group.first];
    table.Add({absl::StrCat(group.first),
               group.size > 1 ? NamePattern(tensor.name()) : tensor.name(),
               group.size > 1 ? FormatCount(group.size) : "", tensor.type(),
               SpecOf(tensor.sharding(), several_meshes), LocalType(tensor)});
  }
  return absl::StrCat(Heading(title, tensors.size(), fold), table.Format(), rest);
}

std::string Values(const List<v1::ValueSharding>& values, bool several_meshes) {
  if (values.empty()) return "";
  Table table({"name", "op", "type", "spec", "varies over", "where"});
  for (const v1::ValueSharding& value : values) {
    table.Add({value.name(), std::string(WithoutDialect(value.op())), value.type(),
               SpecOf(value.sharding(), several_meshes), absl::StrJoin(value.varying_axes(), ","),
               Where(value.location())});
  }
  return absl::StrCat("\nvalues\n", table.Format());
}

// In order of execution, or if folded, the dearest first.
std::vector<Group> GroupCollectives(const v1::Schedule& schedule, bool fold) {
  const List<v1::Collective>& collectives = schedule.collectives();
  const std::vector<int> numbers = NumberAlike(collectives.size(), fold, [&](int i) {
    const v1::Collective& c = collectives[i];
    return absl::StrCat(c.kind(), " ", c.combiner(), " ", c.replica_groups(), " ", TilesOf(c),
                        Why(c), c.uncounted());
  });
  std::vector<Group> groups = GroupsOf(numbers);
  for (int i = 0; i < collectives.size(); ++i) {
    const v1::Collective& c = collectives[i];
    Group& group = groups[numbers[i]];
    group.bytes = SaturatingAdd(group.bytes, SaturatingMultiply(c.received_bytes(), c.count()));
    group.runs = SaturatingAdd(group.runs, c.count());
    group.unknown |= c.count_unknown();
  }
  if (fold) std::ranges::stable_sort(groups, std::greater<>(), &Group::bytes);
  return groups;
}

std::string Collectives(const v1::Schedule& schedule, bool all) {
  if (schedule.collectives().empty()) return "\nschedule\n  no collectives\n";
  const bool fold = !all && schedule.collectives_size() > kMostRows;
  std::vector<Group> groups = GroupCollectives(schedule, fold);
  const std::string rest = fold ? CutShort(groups) : "";
  const bool repeats = std::ranges::any_of(
      groups, [](const Group& group) { return group.runs != 1 || group.unknown; });
  Table table({">#", "collective", "axes", "per device", ">received", ">runs", ">in all", "why",
               fold ? "first at" : "where"});
  for (const Group& group : groups) {
    const v1::Collective& c = schedule.collectives(group.first);
    const std::string runs = group.unknown ? "?" : FormatCount(group.runs);
    const std::string total = group.unknown || c.bytes_unknown() ? "?" : FormatBytes(group.bytes);
    table.Add({fold ? "" : absl::StrCat(group.first), KindOf(c), AxesOf(c, schedule), TilesOf(c),
               c.bytes_unknown() ? "?" : FormatBytes(c.received_bytes()), repeats ? runs : "",
               repeats ? total : "", absl::StrCat(Why(c), c.uncounted() ? " (cheaper branch)" : ""),
               Where(c.location())});
  }
  return absl::StrCat(Heading("schedule", schedule.collectives_size(), fold), table.Format(), rest);
}

std::string ExactBytes(int64_t bytes) {
  constexpr int64_t kFirstRounded = 1024;
  return absl::StrCat(FormatCount(bytes, "byte"),
                      bytes < kFirstRounded ? "" : absl::StrCat(" (", FormatBytes(bytes), ")"));
}

std::string Received(const v1::Summary& summary) {
  return absl::StrCat(
      "\nper device",
      summary.exact() ? "" : " (not exact: unknown sizes and trip counts count as 1)",
      "\n  received      ", ExactBytes(summary.bytes_per_device()), " in ",
      FormatCount(summary.collective_count(), "collective"), "\n");
}

// "file:3:14" or "file:program.functions[0]".
std::string PlaceIn(std::string_view file, const v1::Location& location) {
  if (location.line() > 0) return absl::StrCat(file, ":", location.line(), ":", location.column());
  return absl::StrCat(file, location.field().empty() ? "" : ":", location.field());
}

// "cause; fix [CODE]".
std::string Explanation(const v1::Diagnostic& diagnostic) {
  std::string text = diagnostic.cause();
  if (diagnostic.count() > 1) {
    absl::StrAppend(&text, " (and ", FormatCount(diagnostic.count() - 1), " more like it)");
  }
  if (!diagnostic.fix().empty()) absl::StrAppend(&text, "; ", diagnostic.fix());
  if (!diagnostic.code().empty()) absl::StrAppend(&text, " [", diagnostic.code(), "]");
  return text;
}

}  // namespace

std::string NamePattern(std::string_view name) {
  std::string pattern;
  bool in_word = false;
  for (const char c : name) {
    if (!absl::ascii_isdigit(c) || (in_word && pattern != "%arg")) {
      pattern += c;
      in_word = absl::ascii_isalnum(c);
    } else if (!pattern.ends_with('*')) {
      pattern += '*';
      in_word = false;
    }
  }
  return pattern;
}

std::string Where(const v1::Location& location) {
  const v1::Origin& origin = location.origin();
  if (!origin.file().empty()) {
    return absl::StrCat(origin.file().substr(origin.file().rfind('/') + 1), ":", origin.line());
  }
  if (location.line() > 0) return absl::StrCat("line ", location.line());
  return std::string(absl::StripPrefix(location.field(), "program."));
}

std::string Why(const v1::Collective& collective) {
  const std::string_view op = WithoutDialect(collective.op());
  switch (collective.reason()) {
    case v1::REASON_FINISH_REDUCTION:
      return absl::StrCat("partial result of ", op);
    case v1::REASON_OPERAND_LAYOUT:
      return absl::StrCat("operand ", collective.index(), " of ", op);
    case v1::REASON_CONSTRAINT:
      return collective.op().starts_with("sdy.") ? std::string(op)
                                                 : absl::StrCat("sharding given to ", op);
    case v1::REASON_RESULT_LAYOUT:
      return "layout of a result";
    case v1::REASON_OWN_EXCHANGE:
      return absl::StrCat("exchange within ", op);
    case v1::REASON_NO_LOCAL_FORM:
      return absl::StrCat(op, " cannot run on these tiles");
    case v1::REASON_REQUESTED:
      return absl::StrCat(collective.spec_before(), " -> ", collective.spec_after());
    default: {
      std::string words = EnumWord(v1::Reason_Name(collective.reason()), "REASON_");
      std::ranges::replace(words, '_', ' ');
      return words;
    }
  }
}

std::string KindOf(const v1::Collective& collective) {
  const bool plain = !collective.has_combiner() || collective.combiner() == v1::COMBINER_SUM;
  return absl::StrCat(
      EnumWord(v1::CollectiveKind_Name(collective.kind()), "COLLECTIVE_KIND_"),
      plain ? "" : " " + EnumWord(v1::Combiner_Name(collective.combiner()), "COMBINER_"));
}

std::string AxesOf(const v1::Collective& collective, const v1::Schedule& schedule) {
  if (!collective.axes().empty()) return absl::StrJoin(collective.axes(), ",");
  const int groups = collective.replica_groups();
  if (groups < 0 || groups >= schedule.replica_groups_size()) return "";
  return absl::StrCat("groups of ", schedule.replica_groups(groups).size());
}

std::string TilesOf(const v1::Collective& collective) {
  if (collective.operand_type() == collective.result_type()) return collective.result_type();
  return absl::StrCat(collective.operand_type(), " -> ", collective.result_type());
}

std::string FormatSeconds(double seconds) {
  if (seconds == 0) return "0 s";
  for (const char* unit : {"s", "ms", "us"}) {
    if (seconds >= 99.95) return absl::StrFormat("%.0f %s", seconds, unit);
    if (seconds >= 0.9995) return absl::StrFormat("%#.3g %s", seconds, unit);
    seconds *= 1000;
  }
  return absl::StrFormat("%.3g ns", seconds);
}

std::string FormatPlan(const v1::CompileResponse& plan, bool all) {
  std::string text = plan.meshes().empty() ? "no mesh (1 device)\n" : "";
  for (const v1::Mesh& mesh : plan.meshes()) text += MeshLine(mesh);
  const bool several_meshes = plan.meshes_size() > 1;
  absl::StrAppend(&text, Tensors("arguments", plan.arguments(), several_meshes, all),
                  Tensors("results", plan.results(), several_meshes, all),
                  Values(plan.values(), several_meshes), Collectives(plan.schedule(), all),
                  Received(plan.summary()), "  flops         ",
                  FormatCount(plan.summary().flops_per_device()), "\n  peak memory   ",
                  ExactBytes(plan.summary().peak_memory_bytes()), "\n");
  return text;
}

std::string FormatReshard(const v1::PlanReshardResponse& plan) {
  Table ends({"", "type", "spec", "per device"});
  const auto add_end = [&](const char* name, const v1::Tensor& tensor) {
    ends.Add({name, tensor.type(), tensor.sharding().spec(), LocalType(tensor)});
  };
  add_end("from", plan.source());
  add_end("to", plan.target());
  return absl::StrCat(MeshLine(plan.mesh()), "\n", ends.Format(),
                      Collectives(plan.schedule(), /*all=*/true), Received(plan.summary()),
                      "  largest tile  ", ExactBytes(plan.largest_tile_bytes()), "\n");
}

std::string FormatVerdict(std::string_view file, const v1::VerifyResponse& outcome) {
  if (outcome.verdict() == v1::VERDICT_PASSED) {
    return absl::StrFormat(
        "passed: %s on %s agree with the program (largest error %.2g, allowed %.2g)\n",
        FormatCount(outcome.elements_compared(), "element"),
        FormatCount(outcome.device_count(), "device"), outcome.largest_error(),
        outcome.tolerance());
  }
  const v1::Diagnostic& reason = outcome.reason();
  return Escaped(absl::StrCat(EnumWord(v1::Verdict_Name(outcome.verdict()), "VERDICT_"), ": ",
                              PlaceIn(file, reason.location()), ": ", Explanation(reason))) +
         "\n";
}

std::string FormatCapabilities(const v1::GetCapabilitiesResponse& capabilities) {
  Table ops({"name", "factor rule", "elementwise", "effects"});
  const auto mark = [](bool holds) { return holds ? "yes" : ""; };
  for (const v1::OpCapability& op : capabilities.ops()) {
    ops.Add({op.name(), mark(op.has_rule()), mark(op.elementwise()), mark(op.has_effects())});
  }
  Table limits({"name", ">value"});
  const google::protobuf::Descriptor& fields = *v1::Limits::descriptor();
  for (int i = 0; i < fields.field_count(); ++i) {
    limits.Add(
        {std::string(fields.field(i)->name()), FormatCount(v1::Limits::GetReflection()->GetInt64(
                                                   capabilities.limits(), fields.field(i)))});
  }
  return absl::StrCat(
      "shardc ", Escaped(capabilities.version()), "\n\nops\n", ops.Format(), "\nelement types\n  ",
      Escaped(absl::StrJoin(capabilities.element_types(), " ")), "\n\nlimits\n", limits.Format());
}

std::string FormatDiagnostic(std::string_view file, const v1::Diagnostic& diagnostic) {
  return Escaped(absl::StrCat(PlaceIn(file, diagnostic.location()), ": ",
                              EnumWord(v1::Severity_Name(diagnostic.severity()), "SEVERITY_"), ": ",
                              Explanation(diagnostic))) +
         "\n";
}

}  // namespace shardc::client
