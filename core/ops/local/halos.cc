// Local forms of ops that slide a window along a split dimension.
//
// Each device fetches what its windows read, with the op's padding and dilation already in it, and
// runs the op on that without either.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/local/local_form.h"
#include "core/ops/rule_set.h"
#include "core/ops/rules/rules.h"
#include "core/ops/window.h"

namespace shardc {
namespace {

size_t WindowIndex(const std::vector<Window>& windows, int64_t dim) {
  return absl::c_find_if(windows, [&](const Window& w) { return w.dim == dim; }) - windows.begin();
}

void ClearPadding(Window& window) {
  window.low = window.high = 0;
  window.base_dilation = 1;
}

// The sizes along spatial dimension `i` decide which of two factors the rule gives it.
bool SumsOverSpace(const OpView& op, size_t i, const Window& window) {
  return op.result_type().dims[op.attributes().Ints(attr::kOutputSpatialDimensions)[i]] <
         window.size;
}

bool ConvolutionSplits(const OpView& op, int64_t dim, int64_t count) {
  const std::vector<Window> windows = WindowsOf(op);
  const size_t i = WindowIndex(windows, dim);
  const bool reversed =
      op.attributes().IntsOr(attr::kWindowReversal, std::ssize(windows), 0)[i] != 0;
  return !SumsOverSpace(op, i, windows[i]) || (!reversed && windows[i].size % count == 0);
}

// What the input must give when it is the kernel that is split, for `outputs` windows.
Windows WindowsForKernelTiles(const SplitDim& split, const Window& window, int64_t outputs) {
  return Windows::ForTiles(split, window.size, -window.low, window.dilation,
                           (outputs - 1) * window.stride + 1);
}

// Splitting the groups divides their count.
void DivideGroupCounts(Builder& b, const LocalOp& local, Attributes& attributes) {
  const auto input_tile = [&](IntsKey dim) {
    return b.type(local.operands[0]).dims[attributes.Int(dim)];
  };
  if (attributes.Int(attr::kFeatureGroupCount, 1) > 1) {
    const int64_t per_group =
        b.type(local.operands[1]).dims[attributes.Int(attr::kKernelInputFeatureDimension)];
    attributes.SetInt(attr::kFeatureGroupCount,
                      input_tile(attr::kInputFeatureDimension) / per_group);
  }
  if (attributes.Int(attr::kBatchGroupCount, 1) > 1) {
    const int64_t per_group = local.result_type().dims[attributes.Int(attr::kOutputBatchDimension)];
    attributes.SetInt(attr::kBatchGroupCount, input_tile(attr::kInputBatchDimension) / per_group);
  }
}

Values EmitConvolution(Builder& b, const LocalOp& local) {
  if (local.layout.SplitAxes().empty()) return kPlainForm.emit(b, local);
  std::vector<Window> windows = WindowsOf(local.op);
  ValueId input = local.operands[0];
  for (const SplitDim& split : local.windows) {
    const size_t i = WindowIndex(windows, split.dim);
    Window& window = windows[i];
    const int64_t outputs =
        local.op.result_type().dims[local.op.attributes().Ints(attr::kOutputSpatialDimensions)[i]];
    const Windows wanted =
        SumsOverSpace(local.op, i, window)
            ? WindowsForKernelTiles(split, window, outputs)
            : Windows::ForTiles(split, outputs, -window.low, window.stride, window.span());
    Row row = local.RowOf(0, split.dim);
    row.local = input;
    input = FetchPadded(b, split, row, wanted, b.Zero(b.type(input).element), window.base_dilation);
    ClearPadding(window);
  }
  Attributes attributes = WithWindows(local.op, windows);
  DivideGroupCounts(b, local, attributes);
  return local.Emit(b, {input, local.operands[1]}, attributes);
}

// The combiner, if the op is a running total along its one split dimension, as cumsum is.
std::optional<Combiner> ScanCombiner(const LocalOp& local, const std::vector<Window>& windows) {
  if (local.windows.size() != 1 || !local.RowOf(0, local.windows[0].dim).split ||
      local.op.operand_type(0).element != local.op.result_type().element) {
    return std::nullopt;
  }
  for (const Window& window : windows) {
    const int64_t size = local.op.operand_type(0).dims[window.dim];
    const bool scans = window == Window{.dim = window.dim, .size = size, .low = size - 1} ||
                       window == Window{.dim = window.dim, .size = size, .high = size - 1};
    if (window.dim == local.windows[0].dim ? !scans : !window.trivial()) return std::nullopt;
  }
  return RegionCombiner(local.op.program(), local.op.region());
}

// Each device scans its tile, and combines that with the totals of the tiles before it.
Values EmitScan(Builder& b, const LocalOp& local, std::vector<Window> windows, Combiner combiner) {
  const SplitDim& split = local.windows[0];
  Window& window = windows[split.dim];
  const bool forward = window.high == 0;
  const Type& tile = b.type(local.operands[0]);
  const ValueId identity = b.Identity(combiner, tile.element);
  const ValueId x = MaskPadding(b, split, local.operands[0], window.size, identity);
  window.size = tile.dims[split.dim];
  (forward ? window.low : window.high) = window.size - 1;
  const ValueId scanned = local.Emit(b, {x, local.operands[1]}, WithWindows(local.op, windows))[0];

  Dims one_total = tile.dims;
  one_total[split.dim] = 1;
  const ValueId totals =
      GatherAlong(b, split, b.Reshape(b.Reduce(x, combiner, {split.dim}), one_total));
  const ValueId index = b.DeviceIndex(split.axes);
  const ValueId from = forward ? b.Index(0) : b.Binary(OpKind::kAdd, index, b.Index(1));
  const ValueId to = forward ? index : b.Index(split.count());
  const ValueId earlier =
      b.Select(b.InRange(b.type(totals).dims, split.dim, from, to), totals, identity);
  const ValueId before = b.Broadcast(b.Reduce(earlier, combiner, {split.dim}), tile.dims,
                                     OtherDims(tile.rank(), {split.dim}));
  return {b.Combine(combiner, before, scanned)};
}

Values EmitReduceWindow(Builder& b, const LocalOp& local) {
  if (local.windows.empty()) return kPlainForm.emit(b, local);
  std::vector<Window> windows = WindowsOf(local.op);
  if (const std::optional<Combiner> combiner = ScanCombiner(local, windows)) {
    return EmitScan(b, local, windows, *combiner);
  }
  const int count = local.op.result_count();
  Values operands = local.operands;
  for (const SplitDim& split : local.windows) {
    Window& window = windows[split.dim];
    const Windows wanted = Windows::ForTiles(split, local.op.result_type().dims[split.dim],
                                             -window.low, window.stride, window.span());
    for (int i = 0; i < count; ++i) {
      Row row = local.RowOf(i, split.dim);
      row.local = operands[i];
      operands[i] = FetchPadded(b, split, row, wanted, operands[count + i], window.base_dilation);
    }
    ClearPadding(window);
  }
  return local.Emit(b, operands, WithWindows(local.op, windows));
}

}  // namespace

const LocalForm kConvolutionForm{.emit = EmitConvolution,
                                 .can_split = ConvolutionSplits,
                                 .sums_windows = true,
                                 .may_be_whole = 0b1,
                                 .exchanges = Exchanged::kHalos};
const LocalForm kReduceWindowForm{.emit = EmitReduceWindow,
                                  .can_split = AlwaysSplits,
                                  .may_be_whole = 0b1,
                                  .exchanges = Exchanged::kHalos};

}  // namespace shardc
