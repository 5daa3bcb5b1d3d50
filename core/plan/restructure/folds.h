// Splits a folded dimension on its minor factors.
//
// Reshaping [batch=2, heads=8] to [16], with heads split four ways, leaves a device elements 0, 1,
// 8 and 9, which no sharding describes. So the folded dimension is stored in the order [4, 2, 2]:
// the device first, then the batch and the device's own heads. Ops that tie that dimension run on
// it as it is, and the reshape that unfolds it puts the order back. On each device all this is a
// reshape.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/plan/simplify/simplify.h"

namespace shardc::restructure {

// As Copier::Run() gives it, or nothing if no dimension is worth reordering.
absl::StatusOr<std::optional<Simplified>> ReorderFolds(const Simplified& simplified,
                                                       Context& context);

}  // namespace shardc::restructure
