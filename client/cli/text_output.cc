#include "client/cli/text_output.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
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
  int64_t bytes = 0;  // Only of collectives, like the rest.
  int64_t runs = 0;
  bool unknown = false;
  double seconds = 0;
  double exposed_seconds = 0;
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
  absl::flat_hash_map<int, int> companies;  // Combined collectives share their time.
  for (const v1::Collective& c : collectives) {
    if (c.has_combined_with()) ++companies[c.combined_with()];
  }
  for (int i = 0; i < collectives.size(); ++i) {
    const v1::Collective& c = collectives[i];
    Group& group = groups[numbers[i]];
    group.bytes = SaturatingAdd(group.bytes, SaturatingMultiply(c.received_bytes(), c.count()));
    group.runs = SaturatingAdd(group.runs, c.count());
    group.unknown |= c.count_unknown();
    group.seconds += c.duration_seconds() * static_cast<double>(c.count()) /
                     (c.has_combined_with() ? companies[c.combined_with()] : 1);
    group.exposed_seconds += c.exposed_seconds();
  }
  if (!fold) return groups;
  std::ranges::stable_sort(groups, std::greater<>(), [](const Group& group) {
    return std::pair(group.seconds, group.bytes);
  });
  return groups;
}

// The estimates for a row: its start, its time and how much of that is exposed.
std::array<std::string, 3> Times(const v1::Collective& first, const Group& group, bool fold) {
  if (!first.has_duration_seconds()) return {};
  const std::string start = fold ? "" : FormatSeconds(first.start_seconds());
  if (first.bytes_unknown() || (fold && group.unknown)) return {start, "?", "?"};
  return {start, FormatSeconds(fold ? group.seconds : first.duration_seconds()),
          group.unknown ? "?" : FormatSeconds(group.exposed_seconds)};
}

std::string Notes(const v1::Collective& collective, int index, bool fold) {
  const bool follows =
      !fold && collective.has_combined_with() && collective.combined_with() != index;
  return absl::StrCat(
      collective.uncounted() ? " (cheaper branch)" : "",
      follows ? absl::StrCat(" (combined with ", collective.combined_with(), ")") : "");
}

std::string Collectives(const v1::Schedule& schedule, bool all) {
  if (schedule.collectives().empty()) return "\nschedule\n  no collectives\n";
  const bool fold = !all && schedule.collectives_size() > kMostRows;
  std::vector<Group> groups = GroupCollectives(schedule, fold);
  const std::string rest = fold ? CutShort(groups) : "";
  const bool repeats = std::ranges::any_of(
      groups, [](const Group& group) { return group.runs != 1 || group.unknown; });
  Table table({">#", "collective", "axes", "per device", ">received", ">runs", ">in all",
               ">est. start", fold ? ">est. time" : ">est. duration", ">est. exposed", "why",
               fold ? "first at" : "where"});
  for (const Group& group : groups) {
    const v1::Collective& c = schedule.collectives(group.first);
    const std::string runs = group.unknown ? "?" : FormatCount(group.runs);
    const std::string total = group.unknown || c.bytes_unknown() ? "?" : FormatBytes(group.bytes);
    const auto [start, duration, exposed] = Times(c, group, fold);
    table.Add({fold ? "" : absl::StrCat(group.first), KindOf(c), AxesOf(c, schedule), TilesOf(c),
               c.bytes_unknown() ? "?" : FormatBytes(c.received_bytes()), repeats ? runs : "",
               repeats ? total : "", start, duration, exposed, Why(c) + Notes(c, group.first, fold),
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

// Nothing where it would only repeat the total.
std::string ByAxis(const v1::Summary& summary) {
  const auto used = std::ranges::count_if(
      summary.axes(), [](const v1::AxisTraffic& axis) { return axis.received_bytes() > 0; });
  if (used == 0 || (used == 1 && !summary.has_timing())) return "";
  std::vector<std::string> parts;
  for (const v1::AxisTraffic& axis : summary.axes()) {
    parts.push_back(absl::StrCat(
        axis.axis().empty() ? "other groups" : axis.axis(), " ",
        axis.bytes_unknown() ? "?" : FormatBytes(axis.received_bytes()),
        axis.links().empty() ? "" : absl::StrCat(" (", absl::StrJoin(axis.links(), " and "), ")")));
  }
  return absl::StrCat("  by axis       ", Escaped(absl::StrJoin(parts, ", ")), "\n");
}

std::string PeakMemory(const v1::Summary& summary) {
  const std::string unfused = ExactBytes(summary.peak_memory_bytes());
  if (!summary.has_memory() || summary.memory().peak_bytes() == summary.peak_memory_bytes()) {
    return absl::StrCat("  peak memory   ", unfused, "\n");
  }
  return absl::StrCat("  peak memory   ", unfused, " without fusion, an estimated ",
                      FormatBytes(summary.memory().peak_bytes()), " with it\n");
}

std::string Estimates(const v1::Summary& summary) {
  if (!summary.has_timing()) return "";
  const v1::Timing& timing = summary.timing();
  const std::string_view fit = timing.fits() ? "fits in" : "does not fit in";
  return absl::StrCat(
      "\nestimates for ", Escaped(timing.hardware()),
      timing.seconds_unknown() ? " (unknown sizes and trip counts count as 1)" : "",
      "\n  step time     ", FormatSeconds(timing.step_seconds()), "\n  compute       ",
      FormatSeconds(timing.compute_seconds()), "\n  communication ",
      FormatSeconds(timing.communication_seconds()), ", of which ",
      FormatSeconds(timing.exposed_seconds()), " is exposed\n  memory        ",
      timing.has_fits() ? absl::StrCat(FormatBytes(summary.memory().peak_bytes()), " ", fit)
                        : "unknown sizes decide if it fits in",
      " the chip's ", FormatBytes(timing.chip_memory_bytes()), "\n");
}

// Where a few tiles are all that is live, the tables of arguments and results have said enough.
std::string LiveAtPeak(const v1::MemoryEstimate& memory, bool all) {
  constexpr int kRows = 8;
  constexpr int64_t kSmallPeak = int64_t{1} << 20;
  const bool few = memory.live_size() <= kRows / 2 && memory.peak_bytes() < kSmallPeak;
  if (memory.live().empty() || (few && !all)) return "";
  Table table({"name", ">count", "per device", ">in all", "what", "where"});
  for (int i = 0; i < memory.live_size() && (all || i < kRows); ++i) {
    const v1::LiveValue& value = memory.live(i);
    const bool temporary = value.role() == v1::VALUE_ROLE_TEMPORARY;
    table.Add({value.count() > 1 ? absl::StrCat(value.name(), ", ...") : value.name(),
               value.count() > 1 ? FormatCount(value.count()) : "", value.local_type(),
               absl::StrContains(value.local_type(), '?') ? "?" : FormatBytes(value.bytes()),
               temporary ? std::string(WithoutDialect(value.op()))
                         : EnumWord(v1::ValueRole_Name(value.role()), "VALUE_ROLE_"),
               Where(value.location())});
  }
  return absl::StrCat("\nlive at the estimated peak (arguments ",
                      FormatBytes(memory.argument_bytes()), ", results ",
                      FormatBytes(memory.result_bytes()), ", temporaries ",
                      FormatBytes(memory.temporary_bytes()), ")\n", table.Format());
}

std::string Profiles(const List<v1::Hardware>& profiles) {
  Table table({"name", ">16-bit TFLOP/s", ">memory GB", ">memory GB/s", ">fast link GB/s",
               ">domain", "joined by", ">network GB/s"});
  const auto giga = [](double figure) { return absl::StrCat(figure / 1e9); };
  for (const v1::Hardware& chip : profiles) {
    table.Add({chip.name(), giga(chip.flops_per_second() / 1e3),
               giga(static_cast<double>(chip.memory_bytes())), giga(chip.memory_bytes_per_second()),
               giga(chip.fast_link().bytes_per_second()), FormatCount(chip.domain_size()),
               chip.has_torus() ? absl::StrCat(chip.torus().dimensions(), "-D torus") : "switch",
               giga(chip.network().bytes_per_second())});
  }
  return profiles.empty() ? "" : absl::StrCat("\nhardware\n", table.Format());
}

std::string LimitsOf(const v1::Limits& limits) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& values = *v1::Limits::GetReflection();
  Table table({"name", ">value"});
  for (int i = 0; i < v1::Limits::descriptor()->field_count(); ++i) {
    const Field* field = v1::Limits::descriptor()->field(i);
    if (field->has_presence() && !values.HasField(limits, field)) continue;
    table.Add({std::string(field->name()), field->cpp_type() == Field::CPPTYPE_DOUBLE
                                               ? absl::StrCat(values.GetDouble(limits, field))
                                               : FormatCount(values.GetInt64(limits, field))});
  }
  return table.Format();
}

// "file:3:14" or "file:program.functions[0]".
std::string PlaceIn(std::string_view file, const v1::Location& location) {
  if (location.line() > 0) return absl::StrCat(file, ":", location.line(), ":", location.column());
  return absl::StrCat(file, location.field().empty() ? "" : ":", location.field());
}

// "cause; fix [CODE]".
std::string Explanation(const v1::Diagnostic& diagnostic) {
  std::string text = diagnostic.cause();
  if (!diagnostic.location().origin().file().empty()) {
    absl::StrAppend(&text, " (from ", Where(diagnostic.location()), ")");
  }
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
      return absl::StrCat(op, " takes a dimension whole");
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
  const v1::Summary& summary = plan.summary();
  absl::StrAppend(&text, Tensors("arguments", plan.arguments(), several_meshes, all),
                  Tensors("results", plan.results(), several_meshes, all),
                  Values(plan.values(), several_meshes), Collectives(plan.schedule(), all),
                  LiveAtPeak(summary.memory(), all), Received(summary), ByAxis(summary),
                  "  flops         ", FormatCount(summary.flops_per_device()), "\n",
                  PeakMemory(summary), Estimates(summary));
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
  return absl::StrCat(
      "shardc ", Escaped(capabilities.version()), "\n\nops\n", ops.Format(), "\nelement types\n  ",
      Escaped(absl::StrJoin(capabilities.element_types(), " ")), "\n",
      Profiles(capabilities.hardware()), "\nlimits\n", LimitsOf(capabilities.limits()));
}

std::string FormatDiagnostic(std::string_view file, const v1::Diagnostic& diagnostic) {
  return Escaped(absl::StrCat(PlaceIn(file, diagnostic.location()), ": ",
                              EnumWord(v1::Severity_Name(diagnostic.severity()), "SEVERITY_"), ": ",
                              Explanation(diagnostic))) +
         "\n";
}

}  // namespace shardc::client
