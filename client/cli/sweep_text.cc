#include "client/cli/sweep_text.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/table.h"
#include "client/cli/wording.h"
#include "core/api/sweep.h"
#include "core/base/arithmetic.h"

namespace shardc::client {
namespace {

using api::Fits;

constexpr int kMostRows = 10;

// Quoted for a shell where it must be.
std::string MeshFlag(const std::string& spelling) {
  if (spelling.find('"') == std::string::npos) return "--mesh " + spelling;
  return absl::StrCat("--mesh '", absl::StrReplaceAll(spelling, {{"'", "'\\''"}}), "'");
}

std::string Meshes(int64_t count) {
  return absl::StrCat(FormatCount(count), count == 1 ? " mesh" : " meshes");
}

// With few axes, the rows are easier to compare if each has them all.
bool HidesIdleAxes(const v1::SweepTrial& trial) {
  constexpr int kFewAxes = 4;
  return trial.axes_size() > kFewAxes;
}

std::string ShortMesh(const v1::SweepTrial& trial) {
  v1::Mesh mesh;
  *mesh.mutable_axes() = trial.axes();
  return absl::StrJoin(AxesOf(mesh, !HidesIdleAxes(trial)).shown, ",");
}

std::string Heading(const v1::SweepResponse& ranking) {
  const v1::SweepTrial& first = ranking.meshes(0);
  std::string text = absl::StrCat(
      Meshes(ranking.meshes_size()), " of ", FormatCount(ranking.device_count(), "device"),
      ", ranked by ",
      ranking.has_hardware() ? "estimated time on " + Escaped(ranking.hardware())
                             : "bytes received",
      "\nthe figures are of shardc's plans, which shardc.jit runs; jax.jit runs XLA's\n");
  if (ranking.meshes_size() < ranking.factorisations()) {
    absl::StrAppend(&text, "searched among ",
                    ranking.factorisations() == kSaturated ? "more than " : "",
                    FormatCount(ranking.factorisations()),
                    ", so the best may be missing; use --fix or raise --max-meshes\n");
  }
  if (HidesIdleAxes(first)) {
    absl::StrAppend(&text, "of the ", first.axes_size(), " axes, those of size 1 are left out\n");
  }
  if (first.flops_per_device() == kSaturated || first.bytes_per_device() == kSaturated) {
    text += "not exact: the flops or bytes do not fit 64 bits, so the figures are too low\n";
  } else if (!first.exact()) {
    text +=
        "not exact: unknown sizes and trip counts count as 1; other unknowns are estimated or left "
        "out\n";
  }
  return text;
}

Table::Row RowOf(const v1::SweepResponse& ranking, int index) {
  const v1::SweepTrial& trial = ranking.meshes(index);
  std::vector<std::string> notes;
  if (trial.own()) notes.emplace_back("the program's own");
  if (trial.standing() == api::kTooLarge) notes.emplace_back("does not fit");
  if (trial.work() > api::kMostWork) notes.emplace_back("pads or repeats work");
  if (trial.doubtful()) notes.emplace_back("may differ if lowered again");
  if (trial.standing() == api::kFailed) {
    notes.push_back(trial.code());
    return {"", ShortMesh(trial), "", "", "", "", "", "", absl::StrJoin(notes, "; ")};
  }
  return {Fits(trial) && ranking.has_best() ? absl::StrCat(index + 1) : "",
          ShortMesh(trial),
          trial.has_items_per_second() ? absl::StrFormat("%.0f", trial.items_per_second()) : "",
          trial.has_step_seconds() ? FormatSeconds(trial.step_seconds()) : "",
          trial.has_step_seconds() ? FormatSeconds(trial.exposed_seconds()) : "",
          FormatBytes(trial.bytes_per_device()),
          FormatBytes(trial.memory_bytes()),
          Fits(trial) ? absl::StrFormat("%.2fx", trial.work()) : "",
          absl::StrJoin(notes, "; ")};
}

// The best that fit, or if none does, those that come nearest; and the program's own mesh.
std::string Rows(const v1::SweepResponse& ranking, bool all) {
  Table table({">#", "mesh", ">items/s", ">time", ">exposed", ">received", ">memory", ">work", ""});
  int64_t hidden = 0;
  for (int i = 0; i < ranking.meshes_size(); ++i) {
    const v1::SweepTrial& trial = ranking.meshes(i);
    const bool contends =
        trial.standing() != api::kFailed && Fits(trial) == Fits(ranking.meshes(0));
    if (all || (contends && i < kMostRows) || trial.own()) {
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
std::string LeftOut(const v1::SweepResponse& ranking) {
  std::vector<std::string> codes;  // Empty for those that are too large.
  std::vector<std::pair<const v1::SweepTrial*, int64_t>> groups;  // The first of each, and a count.
  for (const v1::SweepTrial& trial : ranking.meshes()) {
    if (Fits(trial)) continue;
    const size_t group = std::ranges::find(codes, trial.code()) - codes.begin();
    if (group == codes.size()) {
      codes.push_back(trial.code());
      groups.emplace_back(&trial, 0);
    }
    ++groups[group].second;
  }
  std::string text = groups.empty() ? "" : "\nleft out\n";
  for (const auto& [first, count] : groups) {
    const std::string why =
        first->standing() == api::kTooLarge
            ? absl::StrCat(" cannot fit in ", FormatBytes(ranking.memory_limit_bytes()),
                           "; the nearest, ", ShortMesh(*first), ", needs ",
                           FormatBytes(first->memory_bytes()))
            : absl::StrCat(" cannot be compiled, such as ", ShortMesh(*first), ": ", first->cause(),
                           " [", first->code(), "]");
    absl::StrAppend(&text, "  ", Meshes(count), Escaped(why), "\n");
  }
  return text;
}

std::string Verdict(const v1::SweepResponse& ranking) {
  if (ranking.has_best()) return Escaped("best: " + MeshFlag(ranking.best())) + "\n";
  if (ranking.doubts().empty()) {
    return "no mesh fits; use more devices, or split the largest tensors further\n";
  }
  std::string text = "no winner: this saved program cannot be trusted on other meshes\n";
  for (const v1::Diagnostic& doubt : ranking.doubts())
    absl::StrAppend(&text, "  ", Escaped(doubt.cause()), "\n");
  return absl::StrCat(text, "to rank them, ", Escaped(ranking.doubts(0).fix()), "\n");
}

}  // namespace

std::string FormatRanking(const v1::SweepResponse& ranking, bool all) {
  return absl::StrCat(Heading(ranking), Rows(ranking, all), LeftOut(ranking), "\n",
                      Verdict(ranking));
}

}  // namespace shardc::client
