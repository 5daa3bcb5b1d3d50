#include "core/ops/window_shifts.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/rule_set.h"
#include "core/ops/uniform.h"
#include "core/ops/window.h"

namespace shardc {
namespace {

// Sums of two such paddings cannot overflow.
constexpr int64_t kWidest = int64_t{1} << 48;

// What a pad or a slice does to one dimension, as the padding of a window.
std::optional<Window> AsPadding(const OpView& shift, int64_t dim) {
  const auto get = [&](IntsKey name, int64_t fallback) {
    return shift.attributes().IntsOr(name, shift.result_type().rank(), fallback)[dim];
  };
  if (shift.kind() == OpKind::kPad) {
    return Window{.dim = dim,
                  .low = get(attr::kEdgePaddingLow, 0),
                  .high = get(attr::kEdgePaddingHigh, 0),
                  .base_dilation = get(attr::kInteriorPadding, 0) + 1};
  }
  if (get(attr::kStrides, 1) != 1) return std::nullopt;
  return Window{.dim = dim,
                .low = -get(attr::kStartIndices, 0),
                .high = get(attr::kLimitIndices, 0) - shift.operand_type(0).dims[dim]};
}

// Padding after cropping would bring back what was cropped.
bool AddPadding(Window& window, const Window& first) {
  const auto adds_up = [](int64_t earlier, int64_t later) {
    const auto near = [](int64_t width) { return -kWidest < width && width < kWidest; };
    return near(earlier) && near(later) && (earlier >= 0 || later <= 0);
  };
  if (window.base_dilation != 1 || !adds_up(first.low, window.low) ||
      !adds_up(first.high, window.high)) {
    return false;
  }
  window.low += first.low;
  window.high += first.high;
  window.base_dilation = first.base_dilation;
  return true;
}

bool PadsAlike(const OpView& op, ValueId fill) {
  const Program& program = op.program();
  if (op.kind() == OpKind::kConvolution) return IsZero(program, fill);
  const std::optional<Scalar> initial = UniformValue(program, op.operand(1));
  // XLA leaves a window's padding out, so it must be what changes nothing.
  const std::optional<Combiner> combiner = RegionCombiner(program, op.region());
  return combiner && initial == Identity(*combiner, program.type(fill).element) &&
         initial == UniformValue(program, fill);
}

bool Slides(const OpView& op) {
  return op.kind() == OpKind::kConvolution ||
         (op.kind() == OpKind::kReduceWindow && op.result_count() == 1);
}

int64_t ResultDim(const OpView& op, int64_t window) {
  return op.kind() == OpKind::kConvolution
             ? op.attributes().Ints(attr::kOutputSpatialDimensions)[window]
             : window;
}

}  // namespace

std::vector<std::pair<int64_t, int64_t>> LengthenedDims(const OpView& op) {
  std::vector<std::pair<int64_t, int64_t>> dims;
  if (!Slides(op)) return dims;
  const std::vector<Window> windows = WindowsOf(op);
  for (int64_t i = 0; i < std::ssize(windows); ++i) {
    const Window& window = windows[i];
    if ((window.low > 0 || window.high > 0) &&
        op.result_type().dims[ResultDim(op, i)] > op.operand_type(0).dims[window.dim])
      dims.emplace_back(window.dim, ResultDim(op, i));
  }
  return dims;
}

std::optional<Attributes> CropWindows(const OpView& op, const Box& box) {
  Dims shape = op.result_type().dims;
  std::vector<Window> windows = WindowsOf(op);
  for (int64_t i = 0; i < std::ssize(windows); ++i) {
    const int64_t d = ResultDim(op, i);
    windows[i].low -= box.starts[d] * windows[i].stride;
    windows[i].high -= (shape[d] - box.end(d)) * windows[i].stride;
    // A part that leaves out some of the operand is not what the padding added to.
    if (box.sizes[d] < shape[d] && std::min(windows[i].low, windows[i].high) < 0)
      return std::nullopt;
    shape[d] = box.sizes[d];
  }
  return shape == box.sizes ? std::optional(WithWindows(op, windows)) : std::nullopt;
}

std::optional<FoldedWindows> FoldShiftIntoWindows(const OpView& op) {
  if (!Slides(op) || !op.program().value(op.operand(0)).op.valid()) return std::nullopt;
  const OpView shift = op.program().op(op.program().value(op.operand(0)).op);
  if (shift.kind() != OpKind::kSlice && shift.kind() != OpKind::kPad) return std::nullopt;
  if (shift.kind() == OpKind::kPad && !PadsAlike(op, shift.operand(1))) return std::nullopt;
  std::vector<Window> windows = WindowsOf(op);
  for (int64_t d = 0; d < shift.result_type().rank(); ++d) {
    const std::optional<Window> padding = AsPadding(shift, d);
    if (padding && padding->trivial()) continue;
    const auto window = absl::c_find_if(windows, [&](const Window& w) { return w.dim == d; });
    if (!padding || window == windows.end()) return std::nullopt;
    // A running total has a better form than halos.
    const bool scans =
        op.kind() == OpKind::kReduceWindow && window->size == op.operand_type(0).dims[d];
    if (scans || !AddPadding(*window, *padding)) return std::nullopt;
  }
  return FoldedWindows{shift.operand(0), WithWindows(op, windows)};
}

}  // namespace shardc
