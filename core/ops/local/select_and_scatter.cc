// The local form of select_and_scatter: each device runs all the windows that touch its tile, and
// keeps the tile.
//
// No value can stand for padding, which is never selected. So the local op keeps its padding, and
// runs on a *buffer*: a range of the operand that is equally long on all devices, and that starts
// or ends with the operand wherever a window reaches past it. The buffer's other windows may read
// anything, as they scatter outside the tile.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/ir/literal.h"
#include "core/ops/local/local_form.h"
#include "core/ops/local/positions.h"
#include "core/ops/planner_attributes.h"
#include "core/ops/window.h"

namespace shardc {
namespace {

// What devices fetch of a tensor, and where each finds its buffer in that.
struct Halo {
  void Add(int64_t start, int64_t end) {
    windows.starts.push_back(start);
    windows.lengths.push_back(std::max<int64_t>(end - start, 0));
    windows.width = std::max(windows.width, end - start);
  }

  Windows windows{.width = 1};
  std::vector<int64_t> offsets;
  int64_t buffer_size = 0;
};

struct Buffers {
  Halo input;
  Halo source;
  std::vector<int64_t> tile_offsets;  // In the input's buffer.
};

// A row of `size` elements, of which those in [begin, end) are the operand's. The others are
// padding that holds a value.
struct Extent {
  int64_t size, begin, end;
};

Buffers PlaceBuffers(const Window& w, const Extent& row, int64_t window_count, int64_t devices) {
  const int64_t tile = CeilDivide(row.end - row.begin, devices);
  Buffers buffers;
  std::vector<int64_t> starts;  // Of the buffers, in strides.
  int64_t longest = std::max<int64_t>(w.size - w.low - w.high, 1);
  for (int64_t i = 0; i < devices; ++i) {
    const int64_t low = std::min(row.begin + i * tile, row.end);
    const int64_t high = std::min(low + tile, row.end);
    // Windows before the first are counted too, up to a tile's worth: then all halos are alike.
    const int64_t first = std::max(CeilDivide(low + w.low - w.size + 1, w.stride), -tile);
    const int64_t end = std::min(CeilDivide(high + w.low, w.stride), window_count);
    const bool touched = low < high && std::max<int64_t>(first, 0) < end;
    const int64_t from = touched ? std::max(first * w.stride - w.low, -tile) : low;
    const int64_t to = touched ? std::min((end - 1) * w.stride - w.low + w.size, row.size) : low;
    buffers.input.Add(from - row.begin, to - row.begin);
    buffers.source.Add(touched ? first : 0, touched ? end : 0);
    starts.push_back(std::max<int64_t>(touched ? std::min(from / w.stride, first) : 0, 0));
    const int64_t reach = std::min(to + std::max<int64_t>(-w.high, 0), row.size);
    if (touched) longest = std::max(longest, reach - starts.back() * w.stride);
    if (!touched) starts.back() = low / w.stride;
  }
  const int64_t last_start = (row.size - longest) / w.stride;
  buffers.input.buffer_size = row.size - last_start * w.stride;
  buffers.source.buffer_size = window_count - last_start;
  for (int64_t i = 0; i < devices; ++i) {
    const int64_t start = std::min(starts[i], last_start);
    const int64_t position = start * w.stride - row.begin;
    const bool touched = buffers.source.windows.lengths[i] > 0;
    buffers.input.offsets.push_back(touched ? position - buffers.input.windows.starts[i] : 0);
    buffers.source.offsets.push_back(touched ? start - buffers.source.windows.starts[i] : 0);
    buffers.tile_offsets.push_back(std::min(i * tile, row.end - row.begin) - position);
  }
  return buffers;
}

ValueId PaddingValue(Builder& b, const OpView& op) {
  if (op.attributes().Ints(kPaddingValue).empty()) return {};
  const ElementType element = op.operand_type(0).element;
  const Scalar value = FromBits(static_cast<uint64_t>(op.attributes().Int(kPaddingValue)), element);
  return b.Constant({.element = element}, ScalarLiteral(value, element));
}

Values EmitSelectAndScatter(Builder& b, const LocalOp& local) {
  const ValueId fill = PaddingValue(b, local.op);
  if (local.windows.empty() && !fill.valid()) return kPlainForm.emit(b, local);
  const std::vector<Window> given = WindowsOf(local.op);
  std::vector<Window> windows = given;
  for (Window& window : windows) {
    if (fill.valid()) window.low = window.high = 0;
  }
  ValueId input = local.operands[0];
  ValueId source = local.operands[1];
  std::vector<Buffers> all;
  for (const SplitDim& split : local.windows) {
    const int64_t d = split.dim;
    const Row row{input, local.op.operand_type(0).dims[d]};
    const Row sources{source, local.op.operand_type(1).dims[d]};
    const Extent extent = fill.valid() ? Extent{given[d].low + row.size + given[d].high,
                                                given[d].low, given[d].low + row.size}
                                       : Extent{row.size, 0, row.size};
    const Buffers& buffers =
        all.emplace_back(PlaceBuffers(windows[d], extent, sources.size, split.count()));
    input = fill.valid()
                ? FetchPadded(b, split, row, buffers.input.windows, fill)
                : Fetch(b, split, {{.row = row, .length = row.size}}, buffers.input.windows);
    source = Fetch(b, split, {{.row = sources, .length = sources.size}}, buffers.source.windows);
  }
  // What grows the tiles comes after every exchange.
  for (size_t i = 0; i < all.size(); ++i) {
    const SplitDim& split = local.windows[i];
    input = LocalWindow(b, split, input, all[i].input.offsets, all[i].input.buffer_size, {});
    source = LocalWindow(b, split, source, all[i].source.offsets, all[i].source.buffer_size, {});
  }
  const auto is_filled = [&](const Window& w) {
    return fill.valid() && FindSplit(local, w.dim) == nullptr;
  };
  for (const Window& w : given) {
    if (is_filled(w)) input = b.Pad(input, fill, w.dim, w.low, w.high);
  }
  Attributes attributes = WithWindows(local.op, windows);
  if (fill.valid()) attributes.Remove(kPaddingValue);
  const Type& tile = local.result_type();
  ValueId x = local.Emit(b, {input, source, local.operands[2]}, b.tables().Intern(attributes),
                         {b.tables().Intern(tile.WithDims(b.type(input).dims))})[0];
  for (const Window& w : given) {
    if (is_filled(w)) x = b.Slice(x, w.dim, w.low, w.low + tile.dims[w.dim]);
  }
  for (size_t i = 0; i < all.size(); ++i) {
    const SplitDim& split = local.windows[i];
    x = LocalWindow(b, split, x, all[i].tile_offsets, tile.dims[split.dim], local.operands[2]);
  }
  return {x};
}

// The initial value stands for what no window touches.
bool KeepsElementType(const OpView& op, int64_t /*dim*/, int64_t /*count*/) {
  return op.operand_type(0).element == op.result_type().element;
}

}  // namespace

const LocalForm kSelectAndScatterForm{
    .emit = EmitSelectAndScatter, .can_split = KeepsElementType, .exchanges = Exchanged::kHalos};

}  // namespace shardc
