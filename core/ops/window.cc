#include "core/ops/window.h"

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/ir/attribute_keys.h"

namespace shardc {
namespace {

IntsKey BaseDilationName(const OpView& op) {
  return op.kind() == OpKind::kConvolution ? attr::kLhsDilation : attr::kBaseDilations;
}
IntsKey DilationName(const OpView& op) {
  return op.kind() == OpKind::kConvolution ? attr::kRhsDilation : attr::kWindowDilations;
}

}  // namespace

std::vector<Window> WindowsOf(const OpView& op) {
  const Attributes& attributes = op.attributes();
  const bool convolution = op.kind() == OpKind::kConvolution;
  const int64_t count = op.operand_type(0).rank() - (convolution ? 2 : 0);
  const Dims sizes = attributes.IntsOr(attr::kWindowDimensions, count, 1);
  const Dims strides = attributes.IntsOr(attr::kWindowStrides, count, 1);
  const Dims padding = attributes.IntsOr(attr::kPadding, 2 * count, 0);
  const Dims base_dilations = attributes.IntsOr(BaseDilationName(op), count, 1);
  const Dims dilations = attributes.IntsOr(DilationName(op), count, 1);
  std::vector<Window> windows;
  for (int64_t i = 0; i < count; ++i) {
    windows.push_back({i, sizes[i], strides[i], padding[2 * i], padding[2 * i + 1],
                       base_dilations[i], dilations[i]});
    if (convolution) {
      windows.back().dim = attributes.Ints(attr::kInputSpatialDimensions)[i];
      windows.back().size =
          op.operand_type(1).dims[attributes.Ints(attr::kKernelSpatialDimensions)[i]];
    }
  }
  return windows;
}

Attributes WithWindows(const OpView& op, const std::vector<Window>& windows) {
  Attributes attributes = op.attributes();
  const auto set = [&](IntsKey name, int64_t Window::* field) {
    Dims values;
    for (const Window& window : windows) values.push_back(window.*field);
    attributes.SetInts(name, values);
  };
  set(attr::kWindowStrides, &Window::stride);
  if (op.kind() != OpKind::kConvolution) set(attr::kWindowDimensions, &Window::size);
  if (op.kind() != OpKind::kSelectAndScatter) {
    set(BaseDilationName(op), &Window::base_dilation);
    set(DilationName(op), &Window::dilation);
  }
  Dims padding;
  for (const Window& window : windows) padding.insert(padding.end(), {window.low, window.high});
  return attributes.SetInts(attr::kPadding, padding);
}

}  // namespace shardc
