// The work of kernels: custom calls and unknown ops, which shardc cannot look into.
//
// Their flops come from the first of these that gives any: what the user states, the call's own
// cost estimate, and the shapes of a kernel that is known.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/figure.h"
#include "core/ir/program.h"

namespace shardc {

// Flops, and why they are not exact if that is for another reason than a dynamic size.
struct FlopsEstimate {
  Figure flops;
  std::string_view assumption = {};  // Completes "the flops of X are counted ...".
  double needed_share = 1;           // See NeededShare().
};

// The attribute that holds what the user states: see ParseFlops().
inline constexpr IntsKey kStatedFlops("shardc.flops");
// Marks a written rule as the user's word on how the op runs, and not only on how it propagates.
inline constexpr IntsKey kStatedRule("shardc.stated_rule");

// The value on this op of a product of numbers and dimensions, such as "2*a0*a1*b1", where b1 is
// dimension 1 of the second operand. A "/" divides.
absl::StatusOr<Figure> ParseFlops(std::string_view formula, const OpView& op);
// What the user states, if anything.
absl::StatusOr<std::optional<Figure>> StatedFlops(const OpView& op);
// The attributes for running one of `parts` equal parts of an opaque op. What holds only for whole
// tensors is dropped or scaled: its written rule, and flops that do not follow from its shapes.
Attributes AttributesOfPart(const OpView& op, int64_t parts);

// Such as "splash_mha_fwd_residuals" or "cudnn_attention_fwd". Empty if it has none.
std::string_view KernelName(const OpView& op);
// That, or else its call target, or else the name of an unknown op.
std::string_view KernelSelector(const OpView& op);

// Why the flops of this op are not exact, as in FlopsEstimate. Empty if nothing was assumed, or
// nothing counted.
std::string_view FlopsAssumption(const OpView& op);

// The share of its flops that the model needs. It is below 1 for a kernel that recomputes, as the
// backward pass of flash attention does with the scores.
double NeededShare(const OpView& op);

}  // namespace shardc
