// Other forms of a simplified program, which compute the same results and may have cheaper plans.
//
// A sharding gives each device one range of a dimension. These forms change how values are stored,
// so that such a range is what the device holds anyway. In all of them, arguments, results and
// constraints keep their shardings.
#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/plan/simplify/simplify.h"

namespace shardc {

// A dimension that a reshape folded from split ones has its elements in order of device. Nothing if
// there is no such dimension.
absl::StatusOr<std::optional<Simplified>> WithFoldsReordered(const Simplified& simplified,
                                                             Context& context);

// Calls `take` with up to four forms. In each, a chain of slices, pads, concatenations and updates
// is one exchange, or part of a halo. In some, ops on a slice also run where it lies in its parent,
// and in some, a padded value is computed only where it is used.
absl::Status ForEachFormOfShifts(const Simplified& simplified, Context& context,
                                 absl::FunctionRef<absl::Status(Simplified)> take);

}  // namespace shardc
