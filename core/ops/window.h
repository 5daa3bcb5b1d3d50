// The sliding windows of convolutions, reduce_window and select_and_scatter.
#pragma once

#include <cstdint>
#include <vector>

#include "core/ir/program.h"

namespace shardc {

// Along one dimension, the operand is spread out by `base_dilation` and padded. Window i then
// starts at i * stride, and reads `size` elements that lie `dilation` apart.
struct Window {
  int64_t dim = 0;  // Of the first operand.
  int64_t size = 1;
  int64_t stride = 1;
  int64_t low = 0;
  int64_t high = 0;
  int64_t base_dilation = 1;
  int64_t dilation = 1;

  int64_t span() const { return (size - 1) * dilation + 1; }
  // Whether window i is just element i.
  bool trivial() const { return *this == Window{.dim = dim}; }

  friend bool operator==(const Window&, const Window&) = default;
};

// One for each spatial dimension of a convolution, and for each dimension of the other two ops.
std::vector<Window> WindowsOf(const OpView& op);

// The op's attributes, with these windows in place of its own.
Attributes WithWindows(const OpView& op, const std::vector<Window>& windows);

}  // namespace shardc
