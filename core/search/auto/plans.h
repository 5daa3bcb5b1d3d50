// Turns the solver's answers into plans, and holds them to the full model of memory and time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/search/auto/mesh_problem.h"
#include "core/search/partition.h"

namespace shardc::autoshard {

// What the solver says of one of its answers.
struct Proof {
  double cost = 0;
  double lower_bound = 0;
  double capacity = 0;    // Of memory, by its own model. It may be infinite.
  double most_flops = 0;  // These two are as in Model.
  double bytes_per_element = 0;
  Breadth breadth;
  int64_t candidates = 0;
};

// A lowered plan.
struct Found {
  int64_t peak_bytes() const { return plan.estimate.timeline.peak.bytes; }
  const Totals& totals() const { return plan.estimate.schedule.totals; }

  CostedPlan plan;
  std::vector<Diagnostic> warnings;
  Solved solved;  // The answer that it was made from, or that it has its boundary from.
  bool planned_by_moves = false;  // Whether it is the plan that Partition() makes of that boundary.
};
using FoundPtr = std::shared_ptr<Found>;

// The shardings of a plan's arguments and results.
struct Boundary {
  std::vector<ShardingId> arguments;
  std::vector<ShardingId> results;

  friend bool operator==(const Boundary&, const Boundary&) = default;
};
Boundary BoundaryOf(const DeviceProgram& device);
// A copy of the program, with closed annotations on `mesh` that ask for just that.
Program WithBoundary(const Program& program, const Boundary& boundary, int mesh);

// Searches on the mesh that the subject has now.
class PlanFinder {
 public:
  // `program` is the subject before it was simplified. `limit_bytes` is 0 for no limit.
  static absl::StatusOr<std::unique_ptr<PlanFinder>> Create(const Program& program,
                                                            Subject& subject,
                                                            const PartitionOptions& options,
                                                            int64_t limit_bytes, Context& context);

  // The best within the limit, or else the one that needs least.
  absl::Status FindBest();
  // Goes on from there in a small program: with more capacities, with moves, and with seeds.
  absl::Status Polish();
  // Also looks with less memory than that plan takes, and with more than the limit.
  absl::Status FindAlternatives();

  const FoundPtr& best() const { return found_.front(); }
  // Each needs clearly less memory than the one before, and costs more. The best is not among them.
  std::vector<FoundPtr> alternatives() const;
  // Of the cheapest answer whose plan fits, than which the best plan is no worse. Absent if there
  // is no such answer.
  std::optional<Proof> proof() const;
  bool Fits(const Found& found) const {
    return limit_bytes_ == 0 || found.peak_bytes() <= limit_bytes_;
  }
  // Seconds or bytes.
  double CostOf(const Found& found) const;
  bool IsBetter(const Found& a, const Found& b) const;
  int64_t steps() const { return problem_->steps(); }

 private:
  PlanFinder(const Program& program, Subject& subject, const PartitionOptions& options,
             int64_t limit_bytes, Context& context);

  bool IsSmall() const;
  absl::Status FitCapacity(int most_tries);
  // Returns the real peak of the answer's plan.
  absl::StatusOr<int64_t> Try(const Solved& solved, int64_t limit_bytes);
  absl::StatusOr<FoundPtr> Lowered(const Solved& solved, bool polish, int64_t limit_bytes);
  absl::Status PlanByMoves(Boundary boundary, const Found& origin);
  absl::Status TrySeeds();
  absl::Status TryForOverlap();
  bool KeepsFlops(const CostedPlan& plan, const Found& origin) const;
  void Add(FoundPtr found);

  const Program& program_;
  Subject& subject_;
  const PartitionOptions& options_;
  const int64_t limit_bytes_;
  Context& context_;
  std::optional<hardware::Machine> machine_;
  bool for_time_ = false;
  Resharder resharder_;
  std::optional<MeshProblem> problem_;
  std::optional<Solved> cheapest_;  // Of the answers whose plans fit.
  double bound_at_limit_ = 0;
  std::vector<FoundPtr> found_;  // The best first. None has both more memory and more cost.
  struct Tried {
    Solved solved;
    int64_t peak_bytes = 0;
    FoundPtr found;  // Kept only in a small program.
  };
  std::vector<Tried> tried_;
  std::vector<Boundary> moved_;  // Those that have been planned by moves.
};

}  // namespace shardc::autoshard
