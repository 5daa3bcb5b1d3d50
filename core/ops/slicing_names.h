// What a gather and a scatter call their dimension numbers.
#pragma once

#include <string_view>

namespace shardc {

struct SlicingNames {
  std::string_view windows, collapsed, table_batch, indices_batch, indexed;
};

inline constexpr SlicingNames kGatherNames = {"offset_dims", "collapsed_slice_dims",
                                              "operand_batching_dims",
                                              "start_indices_batching_dims", "start_index_map"};
inline constexpr SlicingNames kScatterNames = {
    "update_window_dims", "inserted_window_dims", "input_batching_dims",
    "scatter_indices_batching_dims", "scatter_dims_to_operand_dims"};

}  // namespace shardc
