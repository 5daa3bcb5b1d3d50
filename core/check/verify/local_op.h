// Runs an op that needs no other device.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/ir/program.h"
#include "core/ops/eval/evaluation.h"

namespace shardc {

// Takes operands that fit the op's types. Dynamic shapes are worked out and checked here.
absl::StatusOr<std::vector<Tensor>> RunLocalOp(const OpView& op,
                                               absl::Span<const Tensor* const> operands,
                                               Evaluation::Host& host);

// The type of the tensor that holds a value of this type. A quantized value is held as the real
// numbers that it stands for, so an op on it is the op on floats, followed by Quantize().
Type HeldType(const Type& type);
// Moves each element to the nearest number that `type` can stand for, if that is quantized.
absl::Status Quantize(const Type& type, Tensor& tensor, Pace& pace);

}  // namespace shardc
