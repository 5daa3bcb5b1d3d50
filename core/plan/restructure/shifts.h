// Writes each chain of shifts along a split dimension as one step: see ops/patchwork.h.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/plan/simplify/simplify.h"

namespace shardc::restructure {

// As Copier::Run() gives it. With `in_place`, ops also run in frames: see frames.h. Nothing if
// there is no such chain, or with `in_place`, no frame.
absl::StatusOr<std::optional<Simplified>> ComposeShifts(const Simplified& simplified, bool in_place,
                                                        Context& context);

}  // namespace shardc::restructure
