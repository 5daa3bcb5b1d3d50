#include "core/ops/work/grouped.h"

#include <string_view>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/scalar.h"
#include "core/ops/work/flops.h"
#include "core/ops/work/sources.h"

namespace shardc {
namespace {

FlopsEstimate AtEvenRouting(Figure all, int64_t part, int64_t whole) {
  const auto flops = static_cast<int64_t>(__int128{all.value} * part / whole);
  return {{flops, false, all.most()}, "as if tokens were routed evenly"};
}

// The factors are the operand `first` and the next. In the gradient of the weights both have rows.
FlopsEstimate OnFilledRows(const OpView& op, int first, int64_t rows, Figure all) {
  for (const int factor : {first, first + 1}) {
    if (!absl::c_linear_search(op.operand_type(factor).dims, rows)) continue;
    const std::optional<int64_t> filled = FilledRows(op.program(), op.operand(factor), rows);
    if (filled.has_value()) return AtEvenRouting(all, *filled, rows);
  }
  return {all};
}

}  // namespace

// Each row belongs to one group, whichever dimension is ragged. So every element of the left side
// meets every free index of the right side once.
FlopsEstimate RaggedDot(const OpView& op) {
  const Type& rhs = op.operand_type(1);
  Figure flops = Figure{2} * ElementsOf(op.operand_type(0));
  for (int64_t d = 0; d < rhs.rank(); ++d) {
    const auto lists = [&](IntsKey name) {
      return absl::c_linear_search(op.attributes().Ints(name), d);
    };
    if (!lists(attr::kRhsBatchingDimensions) && !lists(attr::kRhsContractingDimensions) &&
        !lists(attr::kRhsGroupDimensions)) {
      flops = flops * SizeOf(rhs.dims[d]);
    }
  }
  const int64_t rows = op.operand_type(0).dims[op.attributes().Int(attr::kLhsRaggedDimensions)];
  const int64_t grouped = op.attributes().Int(kGroupedRows);
  if (grouped > 0 && grouped < rows) return AtEvenRouting(flops, grouped, rows);
  return OnFilledRows(op, 0, rows, flops);
}

Figure RaggedDotFlops(const OpView& op) { return RaggedDot(op).flops; }

// The tables are the number of tiles, where each group starts, the group and the rows of each tile,
// and the first group whose weights are here.
std::optional<FlopsEstimate> GroupedMatmul(const OpView& op, std::optional<Figure> stated) {
  const auto is_table = [&](int i) {
    return op.operand_type(i).element == ElementType::kI32 && op.operand_type(i).rank() <= 1;
  };
  int first = 0;
  while (first < op.operand_count() && is_table(first)) ++first;
  if (first == 0 || op.operand_count() < first + 2 || op.result_count() == 0) return std::nullopt;
  // Other kernels have such shapes too, and may multiply each row by every group's weights.
  constexpr int kMegabloxTables = 5;
  if (first != kMegabloxTables && !stated.has_value()) return std::nullopt;
  const Type& lhs = op.operand_type(first);
  const Type& rhs = op.operand_type(first + 1);
  const Type& result = op.result_type();
  if (lhs.rank() != 2 || !lhs.IsStatic() || !rhs.IsStatic() || !result.IsStatic()) {
    return std::nullopt;
  }
  const int64_t rows = lhs.dims[0];
  const bool takes_weights = rhs.rank() == 3 && result.rank() == 2 && result.dims[0] == rows;
  const bool gives_weights = rhs.rank() == 2 && result.rank() == 3 && rhs.dims[0] == rows;
  if (!takes_weights && !gives_weights) return std::nullopt;
  const Dims& weights = (takes_weights ? rhs : result).dims;
  const int64_t columns = (takes_weights ? result : rhs).dims[1];
  if (!absl::c_is_permutation(DimSpan(weights).subspan(1), Dims{lhs.dims[1], columns})) {
    return std::nullopt;
  }
  const Figure all = stated.value_or(Figure{2} * ElementsOf(lhs) * Figure{columns});
  const FlopsEstimate filled = OnFilledRows(op, first, rows, all);
  if (!filled.assumption.empty() || first != kMegabloxTables) return filled;
  // It skips the rows of groups whose weights are on other devices.
  const int64_t groups = op.operand_type(1).ElementCount() - 1;
  return weights[0] < groups ? AtEvenRouting(all, weights[0], groups) : filled;
}

}  // namespace shardc
