#include "core/ops/slicing.h"

#include <cstdint>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/rules/rules.h"
#include "core/ops/slicing_names.h"

namespace shardc {

Slicing Slicing::Of(const OpView& op) {
  const SlicingNames& names = op.kind() == OpKind::kScatter ? kScatterNames : kGatherNames;
  const Attributes& attributes = op.attributes();
  Slicing slicing{.collapsed = attributes.Ints(names.collapsed),
                  .indexed = attributes.Ints(names.indexed),
                  .indices_operand = op.result_count(),
                  .index_vector_dim = attributes.Int(attr::kIndexVectorDim)};
  const DimSpan windows = attributes.Ints(names.windows);
  const DimSpan table_batch = attributes.Ints(names.table_batch);
  const DimSpan indices_batch = attributes.Ints(names.indices_batch);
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

int64_t Slicing::Thickness(const OpView& op, int64_t table_dim) const {
  if (op.kind() != OpKind::kScatter) return op.attributes().Ints(attr::kSliceSizes)[table_dim];
  for (size_t d = 0; d < slice_dims.size(); ++d) {
    if (slice_dims[d].table_dim == table_dim && slice_dims[d].indices_dim == kAbsent)
      return op.operand_type(op.operand_count() - 1).dims[d];
  }
  return 1;
}

}  // namespace shardc
