// What a chain of slices, pads, concatenations and updates makes: a tensor of boxes, each copied
// from some other value. In this form the chain is one step, which moves each element at most once.
//
// concatenate(x[5:8], x[0:5])[1:7] has two patches: [0, 2) from x at 6, and [2, 6) from x at 0.
#pragma once

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/ir/program.h"
#include "core/ops/box.h"
#include "core/ops/builder.h"

namespace shardc {

struct Patch {
  // Whether `source` is a scalar that stands at every position of the box.
  bool IsFill() const { return from.empty(); }

  Box box;
  ValueId source;
  Dims from = {};          // Where the box starts in `source`.
  bool adds_zero = false;  // To each element, which turns -0 into 0.
};

// No two patches overlap. Elements that none covers may hold anything.
using Patchwork = std::vector<Patch>;

// The value as it is.
Patchwork WholePatchwork(const Program& program, ValueId value);

// The dimensions along which a slice, a pad, a concatenation or a reversal moves elements. None for
// any other op.
Dims ShiftedDims(const OpView& op);

// Whether PatchworkOf() could give anything for the op. An addition counts if `is_patchwork` holds
// for both its operands.
bool MayBePatchwork(const OpView& op, absl::FunctionRef<bool(ValueId)> is_patchwork);
// The result of such an op, from the patchworks of its operands. Nothing if it takes too many
// patches. The op's types must be static, and have elements.
std::optional<Patchwork> PatchworkOf(const OpView& op,
                                     absl::FunctionRef<Patchwork(ValueId)> of_operand);

// What the patches have within the box, as a patchwork of the box.
Patchwork Cropped(const Patchwork& patches, const Box& box);
// The same patches, each `offsets` further on.
Patchwork Shifted(Patchwork patches, DimSpan offsets);

// Adds ops that make a value of this type.
ValueId EmitPatchwork(Builder& b, const Patchwork& patches, const Type& type);

}  // namespace shardc
