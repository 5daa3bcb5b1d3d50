// Folds a pad or a slice into the windows of the op after it, so that one halo exchange does both.
#pragma once

#include <optional>

#include "core/ir/program.h"

namespace shardc {

// The same op gives the same results with `input` for its first operand, and these attributes.
struct FoldedWindows {
  ValueId input;
  Attributes attributes;
};

// Takes any op with static types.
std::optional<FoldedWindows> FoldShiftIntoWindows(const OpView& op);

}  // namespace shardc
