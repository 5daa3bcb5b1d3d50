// Sorts, and the top-k that XLA has as a custom call.
#pragma once

#include <cstdint>
#include <optional>

#include "core/ops/builder.h"

namespace shardc {

int64_t SortedDim(const OpView& sort);

// A stable sort.
Values AddSort(Builder& b, ValueSpan operands, int64_t dim, RegionId comparator);

// The dimension that an `ApproxTopK` searches, if it is well formed and gives just k elements. Its
// operands are then those of a sort and an initial value for each, and its region compares as a
// sort's does.
std::optional<int64_t> SearchedDim(const OpView& op);
// Whether such a call asks for the exact answer.
bool IsExactTopK(const OpView& op);

}  // namespace shardc
