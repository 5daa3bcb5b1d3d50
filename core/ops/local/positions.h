// Positions along a split dimension that are known only on the device.
#pragma once

#include <cstdint>

#include "absl/types/span.h"
#include "core/ops/local/local_form.h"

namespace shardc {

// Clamps in the indices' own type, so that no value wraps around, and gives the index type.
ValueId Clamped(Builder& b, ValueId indices, int64_t low, int64_t high);

// The scalar values[i] on the device with index i.
ValueId OfDevice(Builder& b, const SplitDim& split, absl::Span<const int64_t> values);

// The device's tile of `x`, which it has whole along the dimension.
ValueId OwnTile(Builder& b, const SplitDim& split, ValueId x);

// Null unless this dimension of the first operand is a split windowed one.
const SplitDim* FindSplit(const LocalOp& local, int64_t dim);

}  // namespace shardc
