#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/type.h"

namespace shardc {

// Reads a type as people type it: 8x16xi8, 8x?xf32, f32, tensor<8x16xi8> or int8[8,16].
absl::StatusOr<Type> ParseType(std::string_view text, const Limits& limits);

}  // namespace shardc
