// Einstein summation, expressed by dot_general, reduce and transpose.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/ir/program.h"
#include "core/ops/builder.h"

namespace shardc {

// Takes NumPy's equations, such as "bij,bjk->bik" and "...ij,jk", and contracts from left to
// right. A label has one size throughout, and stands at most once in an operand. The result has
// `element`, or else the first operand's. Each dot_general also gets `dot_attributes`.
// The result is an operand itself if the equation changes nothing.
absl::StatusOr<ValueId> AddEinsum(Builder& builder, std::string_view equation, ValueSpan operands,
                                  std::optional<ElementType> element = std::nullopt,
                                  const Attributes& dot_attributes = {});

}  // namespace shardc
