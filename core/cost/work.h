// The one definition of an op's work. Each takes an op of a valid program, global or per device, or
// of a compiled one. A fusion has the work of the ops in it.
#pragma once

#include "absl/functional/function_ref.h"
#include "core/base/figure.h"
#include "core/ir/program.h"

namespace shardc {

// Of a fusion, the op in it with the most flops, if any has some. Otherwise the op itself.
OpView MainOp(const OpView& op);

// What its row counts: twice the multiply-adds of a product, or the like for a kernel or a routine.
Figure Flops(const OpView& op);
// The elements that decide how fast those flops run.
ElementType FlopType(const OpView& op);

// The elements that it computes, and those that it reduces. A product has flops instead, and an op
// that only names or rearranges a tensor has none.
Figure Elements(const OpView& op);
// The same on other types, such as tiles. `type` takes the position of an operand, or after the
// last of those, of a result.
Figure Elements(const OpView& op, absl::FunctionRef<Type(int)> type);

}  // namespace shardc
