#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace shardc {

// The positions, in order, that a selector (see annotate.h) picks from values with these names.
// `noun` is "argument" or "result", for errors.
absl::StatusOr<std::vector<int>> Select(std::string_view selector,
                                        absl::Span<const std::string_view> names,
                                        std::string_view noun);

}  // namespace shardc
