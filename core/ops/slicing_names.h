// What a gather and a scatter call their dimension numbers.
#pragma once

#include "core/ir/attribute_keys.h"

namespace shardc {

struct SlicingNames {
  IntsKey windows, collapsed, table_batch, indices_batch, indexed;
};

inline constexpr SlicingNames kGatherNames = {
    attr::kOffsetDims, attr::kCollapsedSliceDims, attr::kOperandBatchingDims,
    attr::kStartIndicesBatchingDims, attr::kStartIndexMap};
inline constexpr SlicingNames kScatterNames = {
    attr::kUpdateWindowDims, attr::kInsertedWindowDims, attr::kInputBatchingDims,
    attr::kScatterIndicesBatchingDims, attr::kScatterDimsToOperandDims};

}  // namespace shardc
