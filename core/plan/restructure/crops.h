// Computes only the parts of a padded value that are used.
//
// The gradient of a stencil adds up padded copies of a tensor, and slices the padding off the sum.
// The sum is longer than what it is made of, so it would have tiles of its own. Taking the slice of
// each term instead leaves only shifts.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/plan/simplify/simplify.h"

namespace shardc::restructure {

// As Copier::Run() gives it, or nothing if there is no such value.
absl::StatusOr<std::optional<Simplified>> CropEarly(const Simplified& simplified, Context& context);

}  // namespace shardc::restructure
