// The errors of a program that is past one of the Limits.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/base/diagnostic.h"

namespace shardc {

// One op may have any number of operands and results, so Limits::max_ops bounds those too.
inline constexpr int64_t kValuesPerOp = 16;
absl::Status NestedTooDeeply(const Limits& limits);
absl::Status TooManyOps(const Limits& limits);
absl::Status RankTooHigh(const Limits& limits);

}  // namespace shardc
