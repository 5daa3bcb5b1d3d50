// The dimension numbers that a gather and a scatter have in common.
#pragma once

#include <cstdint>
#include <vector>

#include "core/ir/program.h"

namespace shardc {

// A gather reads *slices* of a *table* at some *indices*; a scatter writes them.
struct Slicing {
  // Where a dimension of the slices comes from: the table (a window), the indices (a batch), or
  // both (a batch that the table shares). The other is kAbsent.
  struct SliceDim {
    int64_t table_dim;
    int64_t indices_dim;
  };

  static Slicing Of(const OpView& op);
  // How many elements of this dimension of the table each of the op's slices has.
  int64_t Thickness(const OpView& op, int64_t table_dim) const;

  std::vector<SliceDim> slice_dims;
  DimSpan collapsed;  // Dimensions of the table that the slices lack.
  DimSpan indexed;    // The table's dimension for each component of an index.
  int indices_operand = 1;
  int64_t index_vector_dim = 0;  // May equal the rank of the indices: then they are scalars.
};

}  // namespace shardc
