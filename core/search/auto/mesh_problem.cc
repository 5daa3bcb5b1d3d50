#include "core/search/auto/mesh_problem.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"

namespace shardc::autoshard {
namespace {

constexpr double kFullSteps = 250e6;
constexpr double kGlanceSteps = 40e6;
constexpr double kFullGap = 0.001;
constexpr double kGlanceGap = 0.01;

// So many axes are placed at once, by the number of classes.
size_t AxesAtOnce(int32_t classes, size_t axes) {
  if (classes <= 4000 && axes <= 4) return 3;
  return classes <= 20'000 ? 2 : 1;
}

bool IsWide(int32_t classes, size_t axes) { return axes <= 2 ? classes <= 4000 : classes <= 300; }

}  // namespace

absl::Status MeshProblem::Pose(AxisSpan axes, const Chosen* around) {
  if (solver_ != nullptr) earlier_steps_ += solver_->steps();
  solver_.reset();
  model_.reset();
  const bool wide = effort_ == Effort::kFull && around == nullptr &&
                    IsWide(subject_.folded.classes.size(), axes.size());
  breadth_ = {.axes = AsSet(axes), .around = around, .wide = wide};
  ASSIGN_OR_RETURN(model_, BuildModel(subject_.folded, *subject_.choices, subject_.mesh, breadth_,
                                      machine_, context_));
  breadth_.around = nullptr;
  solver_ = std::make_unique<solver::Solver>(model_->problem, context_);
  if (around != nullptr) solver_->Suggest(model_->Write(*around));
  return absl::OkStatus();
}

absl::Status MeshProblem::Restrict(AxisSpan axes, const Chosen& around) {
  return Pose(axes, &around);
}

// The longest axes go first, and each has two turns. While some have had none, the memory is taken
// to be as much larger as they could save.
absl::Status MeshProblem::PoseInTurns(double memory_bytes) {
  AxisList axes = AllAxes(subject_.program().meshes(), subject_.mesh);
  const size_t at_once = AxesAtOnce(subject_.folded.classes.size(), axes.size());
  if (axes.size() <= at_once) return Pose(axes, nullptr);
  absl::c_stable_sort(axes, [](AxisRef a, AxisRef b) { return a.size > b.size; });
  Chosen chosen;
  for (size_t first = 0;; first += at_once) {
    AxisList turn;
    for (size_t i = first; i < first + at_once; ++i) turn.push_back(axes[i % axes.size()]);
    RETURN_IF_ERROR(Pose(turn, first == 0 ? nullptr : &chosen));
    if (first + at_once >= 2 * axes.size()) return absl::OkStatus();
    const int64_t waiting =
        GroupSize(AxisSpan(axes).subspan(std::min(first + at_once, axes.size())));
    ASSIGN_OR_RETURN(const solver::Answer answer,
                     solver_->Solve(model_->Capacities(memory_bytes * static_cast<double>(waiting)),
                                    {static_cast<int64_t>(kGlanceSteps), kGlanceGap}));
    chosen = model_->Read(answer.states);
  }
}

absl::StatusOr<Solved> MeshProblem::Solve(double memory_bytes, double share) {
  if (model_ == nullptr) RETURN_IF_ERROR(PoseInTurns(memory_bytes));
  const bool full = effort_ == Effort::kFull;
  const solver::Effort effort{static_cast<int64_t>(share * (full ? kFullSteps : kGlanceSteps)),
                              full ? kFullGap : kGlanceGap};
  ASSIGN_OR_RETURN(const solver::Answer answer,
                   solver_->Solve(model_->Capacities(memory_bytes), effort));
  const double unit = machine_ == nullptr ? 1 : machine_->hardware().fast_link.bytes_per_second;
  return Solved{.chosen = model_->Read(answer.states),
                .cost = answer.cost / unit,
                .lower_bound = std::max(answer.lower_bound, 0.0) / unit,
                .peak_bytes = answer.peaks[kMemory],
                .capacity = memory_bytes,
                .fits = answer.fits};
}

}  // namespace shardc::autoshard
