// shardc compile; shardc audit, which prints XLA's plan as compile prints ours; and shardc digest,
// which names the request that either would send.
#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "client/cli/checks.h"
#include "client/cli/commands.h"
#include "client/cli/diff_output.h"
#include "client/cli/files.h"
#include "client/cli/json.h"
#include "client/cli/older_servers.h"
#include "client/cli/stacks.h"
#include "client/cli/text_breakdown.h"
#include "client/cli/text_output.h"
#include "client/cli/text_summary.h"
#include "client/cli/tiles.h"
#include "client/cli/trace.h"
#include "core/api/api.h"
#include "core/base/status_macros.h"
#include "google/protobuf/arena.h"

namespace shardc::client {
namespace {

struct CompileSettings {
  std::vector<std::string> tiles;
  CheckSettings checks;
  std::string server_version;
  bool audits = false;
};

Flag ValuesFlag(Settings& settings) {
  return SwitchFlag("--values", "add each value's sharding, and the axes it varies over",
                    settings.values);
}

Flag BreakdownFlag(Settings& settings) {
  return SwitchFlag("--breakdown", "add time, flops and memory by scope and by pass",
                    settings.breakdown);
}

Flag DeviceProgramFlag(Settings& settings) {
  return SwitchFlag("--device-program", "add the per-device program to the JSON, as data",
                    settings.device_program);
}

std::vector<Flag> CompileFlags(Settings& settings, CompileSettings& own) {
  std::vector<Flag> flags = PlanFlags(settings);
  flags.push_back(SwitchFlag("--all", "list everything in order, with whole names", settings.all));
  flags.push_back(ValuesFlag(settings));
  flags.push_back(BreakdownFlag(settings));
  flags.push_back(DeviceProgramFlag(settings));
  flags.push_back(StacksFlag(settings));
  flags.push_back({"--tiles", "N", "draw the tiles of argument N, or of result:N",
                   [&own](std::string_view selector) {
                     own.tiles.emplace_back(selector);
                     return !selector.empty();
                   }});
  for (const Flag& flag : CheckFlags(own.checks)) flags.push_back(flag);
  flags.push_back(TextFlag("--server-version", "VERSION|same",
                           "refuse a plan from another version of shardc", own.server_version));
  return flags;
}

// Those of compile, without what changes a plan. Some then mean a little less.
std::vector<Flag> AuditFlags(Settings& settings, CompileSettings& own) {
  static constexpr auto kOfPlanning = std::to_array<std::string_view>(
      {"--entry", "--size", "--kernel-rule", "--no-search", "--memory-limit", "--minimize-bytes",
       "--keep-special-values", "--device-program", "--values", "--solve", "--free-constraints"});
  std::vector<Flag> flags = CompileFlags(settings, own);
  std::erase_if(flags,
                [](const Flag& flag) { return std::ranges::count(kOfPlanning, flag.name) > 0; });
  for (Flag& flag : flags) {
    if (flag.name == "--mesh") flag.help = "the mesh that it was compiled for, to name its axes";
    if (flag.name == "--arg") flag.help = "how argument N lies, if the module does not say";
    if (flag.name == "--result") flag.help = "how result N lies";
    if (flag.name == "--hardware") flag.help = "estimate times on a profile, such as h100";
  }
  return flags;
}

absl::Status CheckUsage(const Settings& settings, const CompileSettings& own, const Words& files) {
  if (settings.device_program && settings.format != "json") {
    return UsageError("--device-program adds only to JSON", "give --format json");
  }
  if (!own.tiles.empty() && settings.format != "text") {
    return UsageError("--tiles draws only in text", "leave out --format");
  }
  // As JSON, the plan that passes may take its baseline's place.
  if (settings.format != "json") {
    RETURN_IF_ERROR(CheckNotOverwritten({own.checks.baseline}, {settings.output}));
  }
  return PrepareChecks(own.checks, files);
}

// JSON shows the parts that a request file asks for; other formats ask for what they print.
void ChooseParts(const Settings& settings, v1::CompileRequest& request) {
  const std::string& format = settings.format;
  SetParts(settings, format == "json" ? PartsOf(request) : std::vector<v1::Part>(), request);
  if (format == "stablehlo" || format == "shard") {
    request.add_parts(format == "shard" ? v1::PART_SHARD : v1::PART_STABLEHLO);
    return;
  }
  if (format == "trace") {
    for (const v1::Part part : {v1::PART_SCHEDULE, v1::PART_CAUSES, v1::PART_TIMELINE})
      request.add_parts(part);
    return;
  }
  if (PartsOf(request).empty()) {
    request.add_parts(v1::PART_BOUNDARY);
    request.add_parts(v1::PART_SCHEDULE);
    if (format == "json") request.add_parts(v1::PART_DIGEST);
    request.add_parts(v1::PART_UNSEARCHED);
  }
  if (settings.values) request.add_parts(v1::PART_VALUES);
  if (settings.device_program) request.add_parts(v1::PART_DEVICE_PROGRAM);
  if (settings.breakdown || (format == "text" && request.options().has_hardware())) {
    request.add_parts(v1::PART_BREAKDOWN);
  }
}

// The plan itself says who made it, so this holds while replicas of two versions serve.
absl::Status CheckVersion(const v1::CompileResponse& plan, std::string_view wanted) {
  if (wanted == "same") wanted = api::kVersion;
  const std::string& version = plan.compiler_version();
  if (wanted.empty() || version == wanted) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("the plan is from shardc ", version.empty() ? "0.1.0" : version, ", not ",
                   wanted, "; use a server of that version, or change --server-version"));
}

// What changed since the baseline, or else the totals.
absl::StatusOr<std::string> Markdown(const Job& job, const v1::CompileResponse& plan) {
  ASSIGN_OR_RETURN(const std::optional<v1::DiffResponse> change, ChangeSinceBaseline(job, plan));
  if (!change.has_value()) return SummaryMarkdown(plan.summary());
  if (change->differs()) return DiffMarkdown(*change, job.settings.all);
  return "The plan is that of the baseline.\n\n" + SummaryMarkdown(plan.summary());
}

absl::StatusOr<std::string> Format(const Job& job, const CompileSettings& own,
                                   v1::CompileResponse& plan) {
  const Settings& settings = job.settings;
  if (settings.format == "json") return Json(plan);
  if (settings.format == "stablehlo") return std::move(*plan.mutable_stablehlo());
  if (settings.format == "shard") return std::move(*plan.mutable_shard());
  if (settings.format == "trace") return FormatTrace(plan, job.file);
  if (settings.format == "markdown") return Markdown(job, plan);
  std::string text = FormatPlan(plan, settings.all);
  // With times it is shown unasked, if the program has names to go by.
  if (settings.breakdown || HasScopes(plan.breakdown())) {
    text += FormatBreakdown(plan.breakdown(), plan.summary(), settings.all);
  }
  for (const std::string& selector : own.tiles) {
    ASSIGN_OR_RETURN(const std::string drawing, FormatTiles(plan, selector));
    text += drawing;
  }
  return text;
}

absl::StatusOr<Output> Compile(Job& job, const CompileSettings& own) {
  // A request file may bring its own profile, so this cannot be told from the flags alone.
  if (job.settings.format == "trace" && !job.request.options().has_hardware()) {
    return NeedsHardware("--format trace");
  }
  ChooseParts(job.settings, job.request);
  RETURN_IF_ERROR(AddChecks(own.checks, job));
  google::protobuf::Arena arena;
  auto& plan = *google::protobuf::Arena::Create<v1::CompileResponse>(&arena);
  RETURN_IF_ERROR(own.audits ? AuditOnAnyServer(job, job.request, plan)
                             : CompileOnAnyServer(job, plan));
  RETURN_IF_ERROR(CheckVersion(plan, own.server_version));
  const std::string& format = job.settings.format;
  if (job.settings.breakdown && (format == "text" || format == "json") && !plan.has_breakdown()) {
    return absl::UnavailableError("the server is too old for --breakdown; use a newer one");
  }
  if (job.settings.device_program && !plan.has_device_program()) {
    return absl::UnavailableError("the server is too old for --device-program; use a newer one");
  }
  Output output = WarningsOf(plan);
  ASSIGN_OR_RETURN(output.text, Format(job, own, plan));
  RETURN_IF_ERROR(ReportChecks(own.checks, plan, job, output));
  return output;
}

absl::StatusOr<Output> Digest(Job& job, const CheckSettings& checks) {
  v1::GetCapabilitiesResponse capabilities;
  RETURN_IF_ERROR(job.client.GetCapabilities(capabilities));
  // Another version may have fields or a canonical form that this one does not know.
  if (capabilities.version() != api::kVersion) {
    return absl::UnavailableError(absl::StrCat("the server is shardc ", capabilities.version(),
                                               "; find its digests with that version"));
  }
  ChooseParts(job.settings, job.request);
  RETURN_IF_ERROR(AddChecks(checks, job));
  Context context(job.limits);
  ASSIGN_OR_RETURN(const std::string digest, api::RequestDigest(job.request, context));
  return Output{.text = digest + "\n"};
}

}  // namespace

Command CompileCommand() {
  const auto own = std::make_shared<CompileSettings>();
  return {.name = "compile",
          .summary = "Shard a program, and list what its devices must exchange",
          .examples =
              "  shardc compile step.mlir\n"
              "  shardc compile step.mlir --mesh data=64,model=8 --format json\n"
              "  shardc compile plain.mlir --mesh x=4 --arg \"0=P('x', None)\"\n"
              "  shardc compile *.mlir --max-memory 80GiB --format json --output-dir plans\n",
          .takes_many_files = true,
          .formats = {"text", "json", "stablehlo", "shard", "trace", "markdown", "junit", "github"},
          .flags = [own](Settings& settings) { return CompileFlags(settings, *own); },
          .check = [own](const Settings& settings,
                         const Words& files) { return CheckUsage(settings, *own, files); },
          .run = [own](Job& job) { return Compile(job, *own); }};
}

Command AuditCommand() {
  const auto own = std::make_shared<CompileSettings>(CompileSettings{.audits = true});
  return {.name = "audit",
          .summary = "List what the devices exchange in HLO that XLA has compiled",
          .examples =
              "  shardc audit step.hlo --mesh data=64,model=8 --hardware h100\n"
              "  shardc audit dump/*after_optimizations.txt --max-bytes 40GiB\n"
              "  shardc diff step.hlo step.mlir\n",
          .takes_many_files = true,
          .formats = {"text", "json", "trace", "markdown", "junit", "github"},
          .flags = [own](Settings& settings) { return AuditFlags(settings, *own); },
          .check = [own](const Settings& settings,
                         const Words& files) { return CheckUsage(settings, *own, files); },
          .run = [own](Job& job) { return Compile(job, *own); }};
}

Command DigestCommand() {
  const auto checks = std::make_shared<CheckSettings>();
  return {.name = "digest",
          .summary = "Print the cache key of `compile` with the same flags, without compiling",
          .examples = "  shardc digest step.mlir --mesh data=64,model=8\n",
          .formats = {"json", "stablehlo", "shard"},
          .flags =
              [checks](Settings& settings) {
                std::vector<Flag> flags = PlanFlags(settings);
                flags.push_back(ValuesFlag(settings));
                flags.push_back(BreakdownFlag(settings));
                flags.push_back(DeviceProgramFlag(settings));
                flags.push_back(StacksFlag(settings));
                for (const Flag& flag : CheckFlags(*checks)) flags.push_back(flag);
                return flags;
              },
          .run = [checks](Job& job) { return Digest(job, *checks); }};
}

}  // namespace shardc::client
