#include "core/ops/slicing.h"

#include <cstdint>

#include "absl/algorithm/container.h"
#include "core/ops/rules/rules.h"

namespace shardc {

Slicing Slicing::Of(const OpView& op) {
  const bool scatter = op.kind() == OpKind::kScatter;
  const auto ints = [&](const char* gather_name, const char* scatter_name) {
    return op.attributes().Ints(scatter ? scatter_name : gather_name);
  };
  Slicing slicing{.collapsed = ints("collapsed_slice_dims", "inserted_window_dims"),
                  .indexed = ints("start_index_map", "scatter_dims_to_operand_dims"),
                  .indices_operand = op.result_count(),
                  .index_vector_dim = op.attributes().Int("index_vector_dim")};
  const DimSpan windows = ints("offset_dims", "update_window_dims");
  const DimSpan table_batch = ints("operand_batching_dims", "input_batching_dims");
  const DimSpan indices_batch =
      ints("start_indices_batching_dims", "scatter_indices_batching_dims");
  const Dims table_dims = OtherDims(op.operand_type(0).rank(), slicing.collapsed, table_batch);
  const Dims indices_dims =
      OtherDims(op.operand_type(slicing.indices_operand).rank(), {slicing.index_vector_dim});

  const int64_t* table_dim = table_dims.begin();
  const int64_t* indices_dim = indices_dims.begin();
  for (int64_t d = 0; d < std::ssize(table_dims) + std::ssize(indices_dims); ++d) {
    if (Lists(windows, d)) {
      slicing.slice_dims.push_back({*table_dim++, kAbsent});
    } else {
      const int64_t* batch = absl::c_find(indices_batch, *indices_dim);
      slicing.slice_dims.push_back(
          {batch == indices_batch.end() ? kAbsent : table_batch[batch - indices_batch.begin()],
           *indices_dim++});
    }
  }
  return slicing;
}

}  // namespace shardc
