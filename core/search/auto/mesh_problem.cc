#include "core/search/auto/mesh_problem.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/base/status_macros.h"

namespace shardc::autoshard {
namespace {

constexpr double kFullSteps = 600e6;
constexpr double kGlanceSteps = 40e6;
constexpr double kGapInBytes = 0.0002;
// Most of a time is work that no layout saves, and no estimate is that good.
constexpr double kGapInTime = 0.002;
constexpr double kGlanceGap = 0.01;

// A pass of messages takes about a step for each pair of layouts on each link.
constexpr double kMostPairs = 16e6;
constexpr double kMostPairsIfWide = 4e6;
constexpr double kMostPairsAtGlance = 3e6;
constexpr double kUnlimited = std::numeric_limits<double>::infinity();
constexpr size_t kMostAxesAtOnce = 3;

double CountPairs(const Folded& folded, const Candidates& candidates) {
  absl::flat_hash_map<std::pair<Candidates::ListId, int32_t>, double> known;
  const auto layouts = [&](Slot slot) {
    double& count = known[std::pair(candidates.list_ids[slot.owner], slot.index)];
    if (count > 0) return count;
    absl::flat_hash_set<ShardingId> distinct;
    for (const Candidate& candidate : candidates.of(slot.owner))
      distinct.insert(candidate.at(slot.index));
    return count = static_cast<double>(distinct.size());
  };
  double pairs = 0;
  for (const Link& link : folded.links) pairs += layouts(link.from) * layouts(link.to);
  return pairs;
}

}  // namespace

absl::StatusOr<bool> MeshProblem::Pose(const Breadth& breadth, double most_pairs) {
  ASSIGN_OR_RETURN(Candidates candidates,
                   ListCandidates(subject_.folded, *subject_.choices, breadth, context_));
  if (CountPairs(subject_.folded, candidates) > most_pairs) return false;
  if (solver_ != nullptr) earlier_steps_ += solver_->steps();
  solver_.reset();
  model_.reset();
  breadth_ = {.axes = breadth.axes, .wide = breadth.wide};
  ASSIGN_OR_RETURN(model_, BuildModel(subject_.folded, *subject_.choices, subject_.mesh,
                                      std::move(candidates), breadth, machine_, context_));
  solver_ = std::make_unique<solver::Solver>(model_->problem, context_);
  if (breadth.around != nullptr) solver_->Suggest(model_->Write(*breadth.around));
  return true;
}

absl::Status MeshProblem::Restrict(AxisSpan axes, const Chosen& around) {
  return Pose({.axes = AsSet(axes), .around = &around}, kUnlimited).status();
}

// The longest axes go first, and each has two turns. While some have had none, the memory is taken
// to be as much larger as they could save.
absl::Status MeshProblem::PoseInTurns(double memory_bytes) {
  AxisList axes = AllAxes(subject_.program().meshes(), subject_.mesh);
  const bool full = effort_ == Effort::kFull;
  const bool few = axes.size() <= kMostAxesAtOnce;
  if (full && few && (axes.size() < kMostAxesAtOnce || subject_.folded.classes.size() < 300)) {
    ASSIGN_OR_RETURN(const bool posed, Pose({.axes = axes, .wide = true}, kMostPairsIfWide));
    if (posed) return absl::OkStatus();
  }
  absl::c_stable_sort(axes, [](AxisRef a, AxisRef b) { return a.size > b.size; });
  const auto turn = [&](size_t first, size_t count) {
    AxisList some;
    for (size_t i = first; i < first + count; ++i) some.push_back(axes[i % axes.size()]);
    return AsSet(some);
  };
  size_t at_once = few ? axes.size() : kMostAxesAtOnce - 1;
  for (;; --at_once) {
    const double most_pairs = at_once <= 1 ? kUnlimited : full ? kMostPairs : kMostPairsAtGlance;
    ASSIGN_OR_RETURN(const bool posed, Pose({.axes = turn(0, at_once)}, most_pairs));
    if (posed) break;
  }
  for (size_t next = at_once; at_once < axes.size() && next < 2 * axes.size(); next += at_once) {
    const int64_t waiting = GroupSize(AxisSpan(axes).subspan(std::min(next, axes.size())));
    ASSIGN_OR_RETURN(const solver::Answer answer,
                     solver_->Solve(model_->Capacities(memory_bytes * static_cast<double>(waiting)),
                                    {static_cast<int64_t>(kGlanceSteps), kGlanceGap}));
    RETURN_IF_ERROR(Restrict(turn(next, at_once), model_->Read(answer.states)));
  }
  return absl::OkStatus();
}

absl::StatusOr<Solved> MeshProblem::Solve(double memory_bytes, double share) {
  if (model_ == nullptr) RETURN_IF_ERROR(PoseInTurns(memory_bytes));
  const bool full = effort_ == Effort::kFull;
  const solver::Effort effort{static_cast<int64_t>(share * (full ? kFullSteps : kGlanceSteps)),
                              !full                 ? kGlanceGap
                              : machine_ == nullptr ? kGapInBytes
                                                    : kGapInTime};
  ASSIGN_OR_RETURN(const solver::Answer answer,
                   solver_->Solve(model_->Capacities(memory_bytes), effort));
  return Describe(answer, memory_bytes);
}

absl::StatusOr<Solved> MeshProblem::SolveForOverlap(double memory_bytes, const Chosen& start) {
  const auto scale = [&](double factor) {
    for (const solver::EdgeId edge : model_->edges_with_slack)
      model_->problem.edges[edge].weight *= factor;
  };
  scale(0.5);
  solver::Solver solver(model_->problem, context_);
  solver.Suggest(model_->Write(start));
  absl::StatusOr<solver::Answer> answer = solver.Solve(
      model_->Capacities(memory_bytes), {static_cast<int64_t>(kFullSteps / 2), kGapInTime});
  scale(2);
  RETURN_IF_ERROR(answer.status());
  earlier_steps_ += solver.steps();
  answer->cost = model_->problem.Cost(answer->states);
  answer->lower_bound = 0;
  return Describe(*answer, memory_bytes);
}

Solved MeshProblem::Describe(const solver::Answer& answer, double memory_bytes) const {
  const double unit = machine_ == nullptr ? 1 : machine_->hardware().fast_link.bytes_per_second;
  return Solved{.chosen = model_->Read(answer.states),
                .cost = answer.cost / unit,
                .lower_bound = std::max(answer.lower_bound, 0.0) / unit,
                .peak_bytes = answer.peaks[kMemory],
                .capacity = memory_bytes,
                .fits = answer.fits};
}

}  // namespace shardc::autoshard
