// The local ops of a block exchange.
#pragma once

#include "core/ops/builder.h"
#include "core/plan/reshard/resharder.h"

namespace shardc {

// Takes the tile `x` to one of type `tile`. For each permute, a dynamic slice cuts the block out
// and a dynamic update puts it in place. The layout check knows this form.
ValueId EmitBlockExchange(Builder& b, const BlockExchange& exchange, ValueId x, const Type& tile);

}  // namespace shardc
