// Folds a pad or a slice into the windows of the op after it, or a slice into those of the op
// before it, so that one halo exchange does both.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/ir/program.h"
#include "core/ops/box.h"

namespace shardc {

// The same op gives the same results with `input` for its first operand, and these attributes.
struct FoldedWindows {
  ValueId input;
  Attributes attributes;
};

// Takes any op with static types.
std::optional<FoldedWindows> FoldShiftIntoWindows(const OpView& op);

// The dimensions along which padding gives the op more windows than it has elements to slide over:
// each as the first operand numbers it, and as the result does. Takes any op with static types.
std::vector<std::pair<int64_t, int64_t>> LengthenedDims(const OpView& op);
// The attributes with which an op that has such dimensions gives only this box of its result.
std::optional<Attributes> CropWindows(const OpView& op, const Box& box);

}  // namespace shardc
