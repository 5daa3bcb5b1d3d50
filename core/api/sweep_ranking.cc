#include "core/api/sweep_ranking.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/api/figures.h"
#include "core/api/sweep.h"

namespace shardc::api {
namespace {

constexpr std::array kStandings = {kRanked, kWasteful, kTooLarge, kFailed};

int64_t StandingOf(const v1::SweepTrial& trial) {
  return std::ranges::find(kStandings, trial.standing()) - kStandings.begin();
}

double PerItem(double figure, const v1::SweepTrial& trial) {
  return trial.has_items_per_step() ? figure / trial.items_per_step() : figure;
}

// Of all devices together, so that meshes of different sizes compare.
double WorkOf(const v1::SweepTrial& trial) {
  double work = std::max(1.0, static_cast<double>(trial.flops_per_device()) +
                                  static_cast<double>(trial.elements_per_device()));
  for (const v1::MeshAxis& axis : trial.axes()) work *= static_cast<double>(axis.size());
  return std::min(PerItem(work, trial), std::numeric_limits<double>::max());
}

// What orders the trials of one standing.
double Badness(const v1::SweepTrial& trial) {
  if (trial.standing() == kWasteful) return trial.work();
  if (trial.standing() == kTooLarge) return static_cast<double>(trial.memory_bytes());
  return PerItem(trial.step_seconds(), trial);
}

}  // namespace

// Of equals, the one with the larger major axes comes first.
bool RanksBefore(const v1::SweepTrial& a, const v1::SweepTrial& b) {
  const auto key = [](const v1::SweepTrial& trial) {
    return std::tuple(StandingOf(trial), Badness(trial),
                      PerItem(static_cast<double>(trial.bytes_per_device()), trial),
                      trial.collective_count(), trial.memory_bytes());
  };
  if (key(a) != key(b)) return key(a) < key(b);
  return std::ranges::lexicographical_compare(a.axes(), b.axes(), std::greater<>(),
                                              &v1::MeshAxis::size, &v1::MeshAxis::size);
}

std::string Spelling(const List<v1::MeshAxis>& axes) {
  return absl::StrJoin(axes, ",", [](std::string* text, const v1::MeshAxis& axis) {
    const bool plain =
        std::ranges::all_of(axis.name(), [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
    const std::string escaped = absl::StrReplaceAll(axis.name(), {{"\\", "\\\\"}, {"\"", "\\\""}});
    absl::StrAppend(text, plain ? axis.name() : absl::StrCat("\"", escaped, "\""), "=",
                    axis.size());
  });
}

void WriteFigures(const v1::Summary& summary, v1::SweepTrial& trial) {
  if (summary.has_timing()) {
    trial.set_step_seconds(summary.timing().step_seconds());
    trial.set_exposed_seconds(summary.timing().exposed_seconds());
  }
  trial.set_bytes_per_device(summary.bytes_per_device());
  trial.set_flops_per_device(summary.flops_per_device());
  trial.set_elements_per_device(summary.elements_per_device());
  trial.set_collective_count(summary.collective_count());
  trial.set_memory_bytes(PeakBytes(summary));
  trial.set_exact(summary.exact());
}

absl::Status CheckTrial(const v1::SweepTrial& trial, bool is_timed, bool counts_items) {
  constexpr std::string_view kFix = "give the trials as replies to the same options had them";
  if (StandingOf(trial) == std::ssize(kStandings)) {
    return BadRequest(absl::StrCat("`", trial.standing(), "` is not a standing"), kFix);
  }
  const double items = trial.has_items_per_step() ? trial.items_per_step() : 1;
  const bool is_sound =
      std::isfinite(items) && items > 0 && std::isfinite(trial.step_seconds()) &&
      trial.step_seconds() >= 0 &&
      std::min({trial.bytes_per_device(), trial.flops_per_device(), trial.elements_per_device(),
                trial.memory_bytes()}) >= 0 &&
      std::ranges::all_of(trial.axes(), [](const v1::MeshAxis& axis) { return axis.size() > 0; });
  if (!is_sound) return BadRequest("a figure of the trial is out of range", kFix);
  if (trial.standing() == kFailed) return absl::OkStatus();
  if (trial.has_step_seconds() != is_timed) {
    return BadRequest(is_timed ? "the trial has no time, and the sweep has a hardware profile"
                               : "the trial has a time, and the sweep has no hardware profile",
                      kFix);
  }
  if (trial.has_items_per_step() == counts_items) return absl::OkStatus();
  return BadRequest("only some trials have items_per_step", "give it for all, or for none");
}

void Rank(List<v1::SweepTrial>& trials) {
  double least = std::numeric_limits<double>::infinity();
  for (const v1::SweepTrial& trial : trials) {
    if (Fits(trial)) least = std::min(least, WorkOf(trial));
  }
  for (v1::SweepTrial& trial : trials) {
    trial.set_mesh(Spelling(trial.axes()));
    trial.clear_items_per_second();
    trial.clear_work();
    if (trial.has_items_per_step() && trial.step_seconds() > 0) {
      trial.set_items_per_second(trial.items_per_step() / trial.step_seconds());
    }
    if (!Fits(trial)) continue;
    trial.set_work(WorkOf(trial) / least);
    trial.set_standing(!trial.has_step_seconds() && trial.work() > kMostWork ? kWasteful : kRanked);
  }
  std::stable_sort(
      trials.pointer_begin(), trials.pointer_end(),
      [](const v1::SweepTrial* a, const v1::SweepTrial* b) { return RanksBefore(*a, *b); });
}

std::string_view RankedBy(bool is_timed, bool counts_items) {
  if (counts_items) return is_timed ? "items_per_second" : "bytes_per_item";
  return is_timed ? "step_seconds" : "bytes_per_device";
}

}  // namespace shardc::api
