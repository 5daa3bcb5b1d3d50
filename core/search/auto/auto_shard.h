// Automatic sharding: chooses what a program's annotations leave open. See docs/search.md.
//
//   simplify - fold equal layers - candidates - solve, with a bound - unfold - lower
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/search/auto/meshes.h"
#include "core/search/auto/plans.h"
#include "core/search/auto/ports.h"
#include "core/search/partition.h"

namespace shardc::autoshard {

struct Options {
  PartitionOptions plan;
  int64_t devices = 0;  // If not 0, the mesh is chosen too.
  Overrides overrides;  // Applied once the annotations are freed.
  std::vector<FreeRequest> freed;
  std::vector<TieRequest> ties;
  bool alternatives = true;
};

struct Outcome {
  // With the chosen mesh, and closed annotations at its boundary.
  Program program;
  Propagation propagation;
  int mesh = 0;
  FoundPtr best;
  std::optional<Proof> proof;
  bool fits = true;
  int64_t limit_bytes = 0;  // 0 for none.
  std::vector<FoundPtr> alternatives;
  std::vector<Tie> ties;
  std::vector<RankedMesh> meshes;
  std::optional<int64_t> fewest_devices;

  int64_t ops = 0;
  int64_t classes = 0;
  int64_t layers = 1;
  int64_t steps = 0;
};

// Takes a valid program.
absl::StatusOr<Outcome> AutoShard(Program program, const Options& options, Context& context);

// As Partition(), but the layouts between the arguments and the results are the solver's.
absl::StatusOr<CostedPlan> PartitionBySolver(const Program& program, const Propagation& propagation,
                                             const PartitionOptions& options, Context& context);

// The first stages of both. Unless `open`, only the layouts of ops are chosen.
absl::StatusOr<Subject> MakeSubject(const Program& program, const Propagation& propagation,
                                    absl::Span<const Tie> ties, bool open,
                                    const PartitionOptions& options, Context& context);

}  // namespace shardc::autoshard
