// Solves a folded program on one mesh, for any amount of memory.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/cost/hardware/machine.h"
#include "core/plan/solver/solver.h"
#include "core/search/auto/model.h"

namespace shardc::autoshard {

// A program with what does not depend on its mesh. A MeshProblem may be used only while the
// mesh is the one that it was made on.
struct Subject {
  Program& program() const { return *simplified.program; }

  Simplified simplified;
  std::unique_ptr<Choices> choices;
  Folded folded;
  int mesh = 0;  // The one whose axes are placed.
};

struct Solved {
  Chosen chosen;
  double cost = 0;  // In bytes or seconds.
  double lower_bound = 0;
  double peak_bytes = 0;  // By the solver's model, like the next.
  double capacity = 0;    // What it was held to.
  bool fits = false;
};

enum class Effort : uint8_t {
  kGlance,  // Enough to rank meshes.
  kFull,
};

// Candidates multiply with each axis. Where the mesh has too many axes to place at once, it places
// a few at a time, and the last such problem is the one that it keeps.
class MeshProblem {
 public:
  // With a `machine`, costs are times. It must outlive this, as `subject` must.
  MeshProblem(Subject& subject, const hardware::Machine* machine, Effort effort, Context& context)
      : subject_(subject), machine_(machine), effort_(effort), context_(context) {}

  // Has it place only these axes, and leave the others as `around` has them.
  absl::Status Restrict(AxisSpan axes, const Chosen& around);
  // `memory_bytes` may be infinite. `share` scales the steps that it may take.
  absl::StatusOr<Solved> Solve(double memory_bytes, double share = 1);

  // The same, but the reshards that could be hidden behind products cost only half. The answer has
  // its cost at the full prices, and no bound.
  absl::StatusOr<Solved> SolveForOverlap(double memory_bytes, const Chosen& start);

  // These describe the problem that was last solved.
  const Model& model() const { return *model_; }
  const Breadth& breadth() const { return breadth_; }
  int64_t steps() const { return earlier_steps_ + solver_->steps(); }

 private:
  // Returns false, and poses nothing, if its links would have over `most_pairs` pairs of layouts.
  absl::StatusOr<bool> Pose(const Breadth& breadth, double most_pairs);
  absl::Status PoseInTurns(double memory_bytes);
  Solved Describe(const solver::Answer& answer, double memory_bytes) const;

  Subject& subject_;
  const hardware::Machine* const machine_;
  const Effort effort_;
  Context& context_;
  Breadth breadth_;
  std::unique_ptr<Model> model_;
  std::unique_ptr<solver::Solver> solver_;
  int64_t earlier_steps_ = 0;
};

}  // namespace shardc::autoshard
