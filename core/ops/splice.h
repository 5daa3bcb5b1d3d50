// A splice is a concatenation that takes only a range of each operand, and may leave gaps.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "core/ir/program.h"
#include "core/ops/builder.h"

namespace shardc {

// Beside `starts` and `sizes`: where each range stands in the result, and how long that is.
// Elements in a gap may hold anything.
inline constexpr IntsKey kSplicePositions("positions");
inline constexpr IntsKey kSpliceLength("length");

// Elements [from, from + length) of `value` stand at [at, at + length) of the result.
struct SplicePart {
  ValueId value;
  int64_t from = 0;
  int64_t at = 0;
  int64_t length = 0;
};

// One for each operand of a splice or a concatenation.
std::vector<SplicePart> SplicePartsOf(const OpView& op);

// Takes any op.
bool LeavesGaps(const OpView& op);

// The result has `size` elements along `dim`. There is at least one part, and they are in order.
ValueId Splice(Builder& b, absl::Span<const SplicePart> parts, int64_t dim, int64_t size);

}  // namespace shardc
