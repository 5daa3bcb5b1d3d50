// Which mesh to make of a number of devices, and how many devices a program needs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/search/auto/plans.h"

namespace shardc::autoshard {

struct RankedMesh {
  Dims sizes;  // Major to minor.
  double cost = 0;
  double peak_bytes = 0;
  bool fits = false;
};

// Gives the subject's mesh axes of these sizes, which no annotation may use.
void SetAxes(Subject& subject, DimSpan sizes);

// Glances at one axis, at each way to make two, and at the ways to cut the best of those once more.
// The best come first, and a mesh with more axes must be clearly better.
absl::StatusOr<std::vector<RankedMesh>> RankMeshes(const Subject& subject, int64_t devices,
                                                   const PartitionOptions& options,
                                                   int64_t limit_bytes, Context& context);

// The first of twice, four times, eight times ... the devices on which the solver expects a fit,
// when it may add one axis to the plan that needs `least`. Absent if more devices stop helping.
absl::StatusOr<std::optional<int64_t>> FewestDevices(Subject& subject, const Found& least,
                                                     int64_t limit_bytes, Context& context);

}  // namespace shardc::autoshard
