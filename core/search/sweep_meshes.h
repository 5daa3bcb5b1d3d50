// The ways to share devices among a mesh's axes, and the order in which a sweep tries them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"

namespace shardc::sweep {

// The sizes of the axes that may change.
using Sizes = std::vector<int64_t>;

// How many lists of `axes` sizes have this product. It saturates.
int64_t CountFactorisations(int64_t product, size_t axes);

// The next lists of sizes to try, which have this product and are as long as `start`. Empty when
// the sweep is done. `tried` has such lists, the best first, and may repeat one.
//
// If there are no more than `budget`, they are all given at once. Otherwise that many are given, in
// batches: `start` if it has the product, the most even and the most uneven lists, and then the
// neighbours of the best so far.
absl::StatusOr<std::vector<Sizes>> NextMeshes(int64_t product, const Sizes& start, int64_t budget,
                                              absl::Span<const Sizes> tried, Context& context);

}  // namespace shardc::sweep
