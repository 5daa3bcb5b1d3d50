#include "core/ops/reordering.h"

#include <algorithm>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "core/ir/attribute_keys.h"

namespace shardc {
namespace {

// How many dimensions before `dim` have more than one element.
int64_t PlaceOf(const Type& type, int64_t dim) {
  return std::count_if(type.dims.begin(), type.dims.begin() + dim,
                       [](int64_t size) { return size != 1; });
}

}  // namespace

Reordering ReorderingOf(const OpView& op) {
  if (op.kind() != OpKind::kTranspose) return Reordering::kNone;
  const Type& type = op.operand_type(0);
  absl::InlinedVector<int64_t, 4> runs;  // Where each starts in the operand.
  int64_t next = -1;
  for (const int64_t dim : op.attributes().Ints(attr::kPermutation)) {
    if (type.dims[dim] == 1) continue;
    const int64_t place = PlaceOf(type, dim);
    if (place != next) runs.push_back(place);
    next = place + 1;
  }
  if (runs.size() <= 1) return Reordering::kNone;
  return runs.size() == 2 || (runs.size() == 3 && runs[0] == 0) ? Reordering::kMatrix
                                                                : Reordering::kGeneral;
}

bool GathersInnerDimension(const OpView& op) {
  if (op.kind() == OpKind::kAllGather)
    return PlaceOf(op.operand_type(0), op.attributes().Int(attr::kAllGatherDim)) > 0;
  if (op.kind() != OpKind::kCollective || op.collective().kind != CollectiveKind::kAllGather)
    return false;
  const auto& joins = op.collective().joins;
  for (int64_t dim = 0; dim < std::ssize(joins); ++dim) {
    if (!joins[dim].empty() && PlaceOf(op.operand_type(0), dim) > 0) return true;
  }
  return false;
}

}  // namespace shardc
