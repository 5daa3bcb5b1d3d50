// The flops of grouped products, as in a mixture of experts: each run of rows has its own weights.
#pragma once

#include <cstdint>
#include <optional>

#include "core/base/figure.h"
#include "core/ir/program.h"
#include "core/ops/work/kernels.h"

namespace shardc {

// Of a ragged dot that has only some of the groups: how many rows those have if tokens are routed
// evenly.
inline constexpr IntsKey kGroupedRows("shardc.grouped_rows");

// Of a chlo.ragged_dot.
FlopsEstimate RaggedDot(const OpView& op);

// Of a kernel with the operands of megablox's gmm or tgmm, whatever its name: tables of integers,
// then two factors. `stated` is its own estimate for all rows, if it has one.
std::optional<FlopsEstimate> GroupedMatmul(const OpView& op, std::optional<Figure> stated);

}  // namespace shardc
