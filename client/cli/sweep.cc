// shardc sweep: the best way to share a number of devices among a program's mesh axes.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/types/span.h"
#include "client/cli/commands.h"
#include "client/cli/files.h"
#include "client/cli/json.h"
#include "client/cli/sweep_meshes.h"
#include "client/cli/table.h"
#include "client/cli/wording.h"
#include "core/api/api.h"
#include "core/api/figures.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

constexpr int64_t kMostDevices = int64_t{1} << 31;  // Keeps factorising instant.
constexpr int64_t kMostMeshes = 100'000;
constexpr int64_t kMostRows = 10;

struct FixedAxis {
  std::string name;
  std::optional<int64_t> size;  // By default, the one that it has.
};

struct SweepSettings {
  int64_t devices = 0;
  int64_t max_meshes = 500;
  std::vector<FixedAxis> fixed;
};

// The meshes to choose from.
struct Space {
  v1::Mesh own;           // The program's.
  v1::Mesh base;          // The same with fixed axes at their sizes.
  std::vector<int> free;  // The other axes.
  int64_t product = 1;    // Of their sizes.

  v1::Mesh With(const Sizes& sizes) const {
    v1::Mesh mesh = base;
    for (size_t i = 0; i < free.size(); ++i) mesh.mutable_axes(free[i])->set_size(sizes[i]);
    return mesh;
  }
};

// As --mesh takes it.
std::string Spelling(const v1::Mesh& mesh) {
  return absl::StrJoin(mesh.axes(), ",", [](std::string* text, const v1::MeshAxis& axis) {
    const bool plain =
        std::ranges::all_of(axis.name(), [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
    const std::string escaped = absl::StrReplaceAll(axis.name(), {{"\\", "\\\\"}, {"\"", "\\\""}});
    absl::StrAppend(text, plain ? axis.name() : absl::StrCat("\"", escaped, "\""), "=",
                    axis.size());
  });
}

// Quoted for a shell where it must be.
std::string MeshFlag(const v1::Mesh& mesh) {
  const std::string spelling = Spelling(mesh);
  if (spelling.find('"') == std::string::npos) return "--mesh " + spelling;
  return absl::StrCat("--mesh '", absl::StrReplaceAll(spelling, {{"'", "'\\''"}}), "'");
}

// The mesh that --mesh would replace, without its name and its order of devices.
absl::StatusOr<v1::Mesh> OwnMesh(const Job& job) {
  v1::CompileRequest request = job.request;
  request.clear_options();
  request.mutable_options()->set_no_search(true);
  v1::CompileResponse plan;
  RETURN_IF_ERROR(job.client.Compile(request, plan));
  v1::Mesh own;
  for (const v1::Mesh& mesh : plan.meshes()) {
    if (mesh.axes().empty()) continue;
    if (own.axes().empty() || mesh.name() == "mesh") *own.mutable_axes() = mesh.axes();
  }
  if (!own.axes().empty()) return own;
  return UsageError("the program has no mesh axes to share the devices among",
                    "name them as in --mesh data=1,model=1, and shard arguments with --arg");
}

absl::StatusOr<Space> SpaceOf(const v1::Mesh& own, const SweepSettings& settings) {
  Space space = {.own = own, .base = own};
  std::vector<char> held(own.axes_size());
  for (const FixedAxis& fixed : settings.fixed) {
    const auto axis = std::ranges::find(own.axes(), fixed.name, &v1::MeshAxis::name);
    if (axis == own.axes().end()) {
      return UsageError(absl::StrCat("the mesh ", Spelling(own), " has no axis `", fixed.name, "`"),
                        "give --fix one of its axes");
    }
    const auto index = static_cast<int>(axis - own.axes().begin());
    held[index] = 1;
    space.base.mutable_axes(index)->set_size(fixed.size.value_or(axis->size()));
  }
  int64_t taken = 1;
  for (int i = 0; i < own.axes_size(); ++i) {
    if (held[i] == 0) space.free.push_back(i);
    if (held[i] != 0) taken = SaturatingMultiply(taken, space.base.axes(i).size());
  }
  space.product = settings.devices / taken;
  if (settings.devices % taken == 0 && (!space.free.empty() || space.product == 1)) return space;
  return UsageError(
      absl::StrCat("the fixed axes span ", FormatCount(taken, "device"),
                   ", and the other axes cannot make that ", FormatCount(settings.devices)),
      "change --devices or --fix");
}

// An error that says nothing of the mesh, and that another run need not meet.
bool IsPassing(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status);
}

// Compiles exactly what `shardc compile --mesh` would, and returns the error if there is no plan.
absl::Status Try(const Job& job, const Space& space, Trial& trial) {
  v1::CompileRequest request = job.request;
  *request.mutable_overrides()->mutable_mesh() = space.With(trial.sizes);
  const bool limited = request.options().memory_limit_bytes() > 0;
  v1::CompileResponse plan;
  absl::Status status = job.client.Compile(request, plan);
  if (!status.ok() && limited && api::DiagnosticOf(status).code() == "MEMORY_LIMIT") {
    // To say how far it is from fitting.
    trial.standing = Standing::kTooLarge;
    request.mutable_options()->clear_memory_limit_bytes();
    status = job.client.Compile(request, plan);
  }
  if (!status.ok()) {
    trial.standing = Standing::kFailed;
    trial.diagnostics = {api::DiagnosticOf(status)};
    return status;
  }
  trial.summary = plan.summary();
  trial.memory_bytes = api::PeakBytes(plan.summary());
  trial.diagnostics = {plan.diagnostics().begin(), plan.diagnostics().end()};
  const v1::Timing& timing = plan.summary().timing();
  if (!limited && timing.has_fits() && !timing.fits()) trial.standing = Standing::kTooLarge;
  return absl::OkStatus();
}

// A finished sweep.
struct Ranking {
  Space space;
  int64_t devices = 0;
  int64_t mesh_count = 0;
  int64_t memory_bytes = 0;   // What a plan must fit in; 0 if there is no bound.
  std::vector<Trial> trials;  // The best first. The first did not fail.

  std::string MeshOf(const Trial& trial) const { return Spelling(space.With(trial.sizes)); }
  const Trial& best() const { return trials.front(); }
};

absl::StatusOr<Ranking> RankMeshes(const Job& job, const SweepSettings& settings) {
  ASSIGN_OR_RETURN(const v1::Mesh own, OwnMesh(job));
  ASSIGN_OR_RETURN(const Space space, SpaceOf(own, settings));
  absl::Status first_error;
  const auto try_meshes = [&](absl::Span<Trial> trials) {
    std::vector<absl::Status> errors(trials.size());
    std::atomic<bool> give_up = false;
    job.ForEach(std::ssize(trials), [&](int64_t i) {
      if (!give_up) errors[i] = Try(job, space, trials[i]);
      if (IsPassing(errors[i])) give_up = true;
    });
    for (const absl::Status& error : errors) {
      if (IsPassing(error)) return error;
      first_error.Update(error);
    }
    return absl::OkStatus();
  };
  Sizes start;
  for (const int axis : space.free) start.push_back(own.axes(axis).size());
  ASSIGN_OR_RETURN(std::vector<Trial> trials,
                   SweepMeshes(space.product, start, settings.max_meshes, try_meshes));
  if (trials.front().standing == Standing::kFailed) return first_error;
  const int64_t limit = job.request.options().memory_limit_bytes();
  const v1::Timing& timing = trials.front().summary.timing();
  const int64_t memory =
      limit > 0 ? limit : timing.chip_memory_bytes() - timing.reserved_memory_bytes();
  return Ranking{space, settings.devices, CountFactorisations(space.product, start.size()), memory,
                 std::move(trials)};
}

// Text.

std::string Meshes(int64_t count) {
  return absl::StrCat(FormatCount(count), count == 1 ? " mesh" : " meshes");
}

// With few axes, the rows are easier to compare if each has them all.
bool HidesIdleAxes(const Ranking& ranking) {
  constexpr int kFewAxes = 4;
  return ranking.space.own.axes_size() > kFewAxes;
}

std::string Heading(const Ranking& ranking) {
  const v1::Summary& best = ranking.best().summary;
  std::string text =
      absl::StrCat(Meshes(std::ssize(ranking.trials)), " of ",
                   FormatCount(ranking.devices, "device"), ", ranked by ",
                   best.has_timing() ? "estimated time on " + Escaped(best.timing().hardware())
                                     : "bytes received",
                   "\n");
  text += "the figures are of shardc's plans, which shardc.jit runs; jax.jit runs XLA's\n";
  if (std::ssize(ranking.trials) < ranking.mesh_count) {
    absl::StrAppend(&text, "searched among ", ranking.mesh_count == kSaturated ? "more than " : "",
                    FormatCount(ranking.mesh_count),
                    ", so the best may be missing; use --fix or raise --max-meshes\n");
  }
  if (HidesIdleAxes(ranking)) {
    absl::StrAppend(&text, "of the ", ranking.space.own.axes_size(),
                    " axes, those of size 1 are left out\n");
  }
  if (!best.exact())
    text +=
        "not exact: unknown sizes and trip counts count as 1; other unknowns are estimated or left "
        "out\n";
  return text;
}

Table::Row RowOf(const Ranking& ranking, int64_t index) {
  const Trial& trial = ranking.trials[index];
  const std::string mesh =
      absl::StrJoin(AxesOf(ranking.space.With(trial.sizes), !HidesIdleAxes(ranking)).shown, ",");
  std::vector<std::string> notes;
  if (ranking.MeshOf(trial) == Spelling(ranking.space.own)) notes.emplace_back("the program's own");
  if (trial.standing == Standing::kTooLarge) notes.emplace_back("does not fit");
  if (trial.fits() && trial.work > kMostWork) notes.emplace_back("pads or repeats work");
  if (trial.standing == Standing::kFailed) {
    notes.push_back(trial.diagnostics.front().code());
    return {"", mesh, "", "", "", "", "", absl::StrJoin(notes, "; ")};
  }
  const v1::Summary& summary = trial.summary;
  return {trial.fits() ? absl::StrCat(index + 1) : "",
          mesh,
          summary.has_timing() ? FormatSeconds(summary.timing().step_seconds()) : "",
          summary.has_timing() ? FormatSeconds(summary.timing().exposed_seconds()) : "",
          FormatBytes(summary.bytes_per_device()),
          FormatBytes(trial.memory_bytes),
          trial.fits() ? absl::StrFormat("%.2fx", trial.work) : "",
          absl::StrJoin(notes, "; ")};
}

// The best that fit, or if none does, those that come nearest; and the program's own mesh.
std::string Rows(const Ranking& ranking, bool all) {
  Table table({">#", "mesh", ">time", ">exposed", ">received", ">memory", ">work", ""});
  int64_t hidden = 0;
  for (int64_t i = 0; i < std::ssize(ranking.trials); ++i) {
    const Trial& trial = ranking.trials[i];
    const bool contends =
        trial.standing != Standing::kFailed && trial.fits() == ranking.best().fits();
    if (all || (contends && i < kMostRows) ||
        ranking.MeshOf(trial) == Spelling(ranking.space.own)) {
      table.Add(RowOf(ranking, i));
    } else if (contends) {
      ++hidden;
    }
  }
  return absl::StrCat(
      "\n", table.Format(),
      hidden == 0 ? ""
                  : absl::StrCat("  ... and ", FormatCount(hidden), " more; --all lists each\n"));
}

// A line for each reason.
std::string LeftOut(const Ranking& ranking) {
  std::vector<std::string> reasons;
  std::vector<std::pair<const Trial*, int64_t>> groups;  // The first with each reason, and a count.
  for (const Trial& trial : ranking.trials) {
    if (trial.fits()) continue;
    const std::string reason =
        trial.standing == Standing::kTooLarge ? "" : trial.diagnostics.front().code();
    const size_t group = std::ranges::find(reasons, reason) - reasons.begin();
    if (group == reasons.size()) {
      reasons.push_back(reason);
      groups.emplace_back(&trial, 0);
    }
    ++groups[group].second;
  }
  std::string text = groups.empty() ? "" : "\nleft out\n";
  for (const auto& [first, count] : groups) {
    const std::string why =
        first->standing == Standing::kTooLarge
            ? absl::StrCat(" cannot fit in ", FormatBytes(ranking.memory_bytes), "; the nearest, ",
                           ranking.MeshOf(*first), ", needs ", FormatBytes(first->memory_bytes))
            : absl::StrCat(" cannot be compiled, such as ", ranking.MeshOf(*first), ": ",
                           first->diagnostics.front().cause(), " [",
                           first->diagnostics.front().code(), "]");
    absl::StrAppend(&text, "  ", Meshes(count), Escaped(why), "\n");
  }
  return text;
}

std::string FormatRanking(const Ranking& ranking, bool all) {
  const std::string verdict =
      ranking.best().fits()
          ? "best: " + MeshFlag(ranking.space.With(ranking.best().sizes))
          : "no mesh fits; use more devices, or split the largest tensors further";
  return absl::StrCat(Heading(ranking), Rows(ranking, all), LeftOut(ranking), "\n",
                      Escaped(verdict), "\n");
}

// JSON.

void WriteTrial(const Ranking& ranking, const Trial& trial, JsonWriter& json) {
  constexpr std::array<std::string_view, 4> kStandings = {"ranked", "wasteful", "too_large",
                                                          "failed"};
  json.BeginObject().Key("mesh").Text(ranking.MeshOf(trial));
  json.Key("standing").Text(kStandings[static_cast<size_t>(trial.standing)]);
  if (trial.standing == Standing::kFailed) {
    const v1::Diagnostic& error = trial.diagnostics.front();
    json.Key("code").Text(error.code()).Key("cause").Text(error.cause()).End();
    return;
  }
  const v1::Summary& summary = trial.summary;
  if (summary.has_timing()) {
    json.Key("step_seconds").Real(summary.timing().step_seconds());
    json.Key("exposed_seconds").Real(summary.timing().exposed_seconds());
  }
  json.Key("bytes_per_device").QuotedInteger(summary.bytes_per_device());
  json.Key("flops_per_device").QuotedInteger(summary.flops_per_device());
  json.Key("memory_bytes").QuotedInteger(trial.memory_bytes);
  if (trial.fits()) json.Key("work").Real(trial.work);
  json.Key("exact").Bool(summary.exact()).End();
}

std::string RankingJson(const Ranking& ranking) {
  JsonWriter json(/*indented_depth=*/3);
  json.BeginObject().Key("device_count").QuotedInteger(ranking.devices);
  json.Key("planner").Text(v1::Planner_Name(v1::PLANNER_SHARDC));
  json.Key("factorisations").QuotedInteger(ranking.mesh_count);
  json.Key("ranked_by")
      .Text(ranking.best().summary.has_timing() ? "step_seconds" : "bytes_per_device");
  if (ranking.memory_bytes > 0) json.Key("memory_limit_bytes").QuotedInteger(ranking.memory_bytes);
  if (ranking.best().fits()) json.Key("best").Text(ranking.MeshOf(ranking.best()));
  json.Key("meshes").BeginList();
  for (const Trial& trial : ranking.trials) WriteTrial(ranking, trial, json);
  json.End().End();
  return std::move(json).Finish();
}

// The command.

absl::StatusOr<Output> Sweep(Job& job, const SweepSettings& settings) {
  job.request.clear_checks();
  job.request.clear_parts();
  job.request.add_parts(v1::PART_SUMMARY);
  ASSIGN_OR_RETURN(const Ranking ranking, RankMeshes(job, settings));
  Output output = {.text = job.settings.format == "json" ? RankingJson(ranking)
                                                         : FormatRanking(ranking, job.settings.all),
                   .check_failed = !ranking.best().fits()};
  if (ranking.best().fits()) output.warnings = ranking.best().diagnostics;
  return output;
}

std::function<bool(std::string_view)> CountUpTo(int64_t most, int64_t& target) {
  return [most, &target](std::string_view text) {
    return absl::SimpleAtoi(text, &target) && target >= 1 && target <= most;
  };
}

bool AddFixedAxis(std::string_view text, std::vector<FixedAxis>& fixed) {
  const size_t equals = text.rfind('=');
  FixedAxis& axis =
      fixed.emplace_back(FixedAxis{std::string(text.substr(0, equals)), std::nullopt});
  return equals == std::string_view::npos ||
         CountUpTo(kMostDevices, axis.size.emplace())(text.substr(equals + 1));
}

std::vector<Flag> SweepFlags(Settings& settings, SweepSettings& own) {
  std::vector<Flag> flags = {
      {"--devices", "N", "how many devices to share among the axes",
       CountUpTo(kMostDevices, own.devices), /*required=*/true},
      {"--fix", "AXIS[=SIZE]", "hold an axis at this size, or at the one that it has",
       [&own](std::string_view text) { return AddFixedAxis(text, own.fixed); }},
      {"--max-meshes", "N",
       absl::StrCat("if there are more meshes, search among them (default ", own.max_meshes, ")"),
       CountUpTo(kMostMeshes, own.max_meshes)},
      SwitchFlag("--all", "list every mesh that was tried", settings.all),
      JobsFlag(settings),
  };
  for (Flag& flag : PlanFlags(settings)) flags.push_back(std::move(flag));
  return flags;
}

}  // namespace

Command SweepCommand() {
  const auto own = std::make_shared<SweepSettings>();
  return {.name = "sweep",
          .summary = "Rank the ways to share a number of devices among a program's mesh axes",
          .examples =
              "  shardc sweep step.mlir --devices 1024 --hardware h100\n"
              "  shardc sweep step.mlir --devices 256 --fix tensor=8 --memory-limit 80GB\n",
          .formats = {"text", "json"},
          .flags = [own](Settings& settings) { return SweepFlags(settings, *own); },
          .run = [own](Job& job) { return Sweep(job, *own); }};
}

}  // namespace shardc::client
