// The values of a program that are patchworks of others.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/cost/placement.h"
#include "core/ops/patchwork.h"
#include "core/plan/simplify/simplify.h"

namespace shardc::restructure {

// Whether the op shifts elements along a dimension that propagation has split.
bool ShiftsSplitDimension(const Simplified& simplified, const OpView& op);

struct Chain {
  Patchwork patches;
  bool composed = false;  // Whether it takes in more than one op.
  bool split = false;     // Whether one of them shifts a split dimension.
};

class Chains {
 public:
  // `ops` are those of PartitionedOps().
  static absl::StatusOr<Chains> Find(const Simplified& simplified, absl::Span<const OpId> ops,
                                     const HostPlacement& placement, Context& context);

  // Null for a value that no chain makes.
  const Chain* Of(ValueId value) const;
  // For a user in `region`. A chain outside it is not taken in, as it would run more often there.
  Patchwork PatchesOf(ValueId value, RegionId region) const;

 private:
  explicit Chains(const Program& program) : program_(&program) {}

  const Program* program_;
  absl::flat_hash_map<ValueId, Chain> chains_;
};

}  // namespace shardc::restructure
