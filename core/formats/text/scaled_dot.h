// A dot_general with further operands: scales for blocks of its sides, or a sparse side's indices.
#pragma once

#include "absl/status/statusor.h"
#include "core/formats/text/expand.h"

namespace shardc {

// Adds the ops that scale each side and make it dense, and the plain dot_general of the two.
// `dot` has more than two operands, and one result.
absl::StatusOr<ValueList> AddScaledDot(const WrittenOp& dot, Builder& b);

}  // namespace shardc
