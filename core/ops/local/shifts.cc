// Local forms of ops that shift elements along a dimension by amounts known at compile time.
#include <cstdint>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/local/local_form.h"
#include "core/ops/splice.h"

namespace shardc {
namespace {

// What shrinks the tile comes before any exchange.
Values EmitSlice(Builder& b, const LocalOp& local) {
  const Type& whole = local.op.operand_type(0);
  const Attributes& attributes = local.op.attributes();
  const Dims starts = attributes.IntsOr(attr::kStartIndices, whole.rank(), 0);
  const DimSpan limits = attributes.Ints(attr::kLimitIndices);
  const Dims strides = attributes.IntsOr(attr::kStrides, whole.rank(), 1);
  Row row{local.operands[0], 0, !Holds(local.layout.whole_operands, 0)};

  const Type& tile = b.type(row.local);
  Dims local_starts = starts;
  Dims local_limits(limits.begin(), limits.end());
  Dims local_strides = strides;
  Dims shape = local.result_type().dims;
  const auto keep = [&](int64_t d) {
    local_starts[d] = 0;
    local_strides[d] = 1;
    local_limits[d] = shape[d] = tile.dims[d];
  };
  for (int64_t d = 0; d < whole.rank(); ++d) {
    if (whole.dims[d] != kDynamic && whole.dims[d] == local.op.result_type().dims[d]) keep(d);
  }
  for (const SplitDim& split : local.windows) keep(split.dim);
  if (shape != tile.dims || !tile.IsStatic()) {
    row.local = b.Add(OpKind::kSlice, {row.local}, tile.WithDims(shape),
                      Attributes()
                          .SetInts(attr::kStartIndices, local_starts)
                          .SetInts(attr::kLimitIndices, local_limits)
                          .SetInts(attr::kStrides, local_strides));
  }

  for (const SplitDim& split : local.windows) {
    const int64_t d = split.dim;
    const int64_t size = local.op.result_type().dims[d];
    row.size = whole.dims[d];
    const ValueId window =
        local.layout.whole_results
            ? OwnPart(b, split, row, b.Index(starts[d]), (size - 1) * strides[d] + 1)
            : Fetch(b, split, {{.row = row, .length = row.size}},
                    Windows::ForTiles(split, size, starts[d], strides[d]));
    row.local = b.Slice(window, d, 0, b.type(window).dims[d], strides[d]);
  }
  return {row.local};
}

// What grows the tile comes after every exchange.
Values EmitPad(Builder& b, const LocalOp& local) {
  const int rank = local.result_type().rank();
  Dims low = local.op.attributes().IntsOr(attr::kEdgePaddingLow, rank, 0);
  Dims high = local.op.attributes().IntsOr(attr::kEdgePaddingHigh, rank, 0);
  Dims interior = local.op.attributes().IntsOr(attr::kInteriorPadding, rank, 0);
  const ValueId fill = local.operands[1];
  ValueId x = local.operands[0];
  for (const SplitDim& split : local.windows) {
    const int64_t d = split.dim;
    Row row = local.RowOf(0, d);
    row.local = x;
    const Windows windows = Windows::ForTiles(split, local.op.result_type().dims[d], -low[d]);
    x = FetchPadded(b, split, row, windows, fill, interior[d] + 1);
    low[d] = high[d] = interior[d] = 0;
  }
  for (int64_t d = 0; d < rank; ++d) x = b.Pad(x, fill, d, low[d], high[d], interior[d]);
  return {x};
}

// Also the form of a splice.
Values EmitConcatenate(Builder& b, const LocalOp& local) {
  if (local.windows.empty() && local.op.kind() != OpKind::kSplice) return kPlainForm.emit(b, local);
  const int64_t dim = local.op.attributes().Int(attr::kDimension);
  const int64_t size = local.op.result_type().dims[dim];
  std::vector<Segment> segments;
  for (const SplicePart& part : SplicePartsOf(local.op)) {
    const Row row = local.RowOf(static_cast<int>(segments.size()), dim);
    segments.push_back({row, part.from, part.at, part.length});
  }
  if (!local.windows.empty()) {
    const SplitDim& split = local.windows[0];
    return {Fetch(b, split, segments, Windows::ForTiles(split, size, 0), local.pace)};
  }
  const auto zero = [&] { return b.Zero(local.result_type().element); };
  Values parts;
  int64_t end = 0;
  for (const auto& [row, from, at, length] : segments) {
    const ValueId range = b.Slice(row.local, dim, from, from + length);
    parts.push_back(at == end ? range : b.Pad(range, zero(), dim, at - end, 0));
    end = at + length;
  }
  const ValueId joined = b.Concatenate(parts, dim);
  return {end == size ? joined : b.Pad(joined, zero(), dim, 0, size - end)};
}

// Each device fetches the mirror image of its tile, and reverses that. Along all dimensions without
// padding the image is another device's tile, which one permute brings.
Values EmitReverse(Builder& b, const LocalOp& local) {
  constexpr int64_t kLargestGroup = 1 << 14;
  ValueId x = local.operands[0];
  Collective mirror{.kind = CollectiveKind::kPermute};
  for (const SplitDim& split : local.windows) {
    Row row = local.RowOf(0, split.dim);
    if (row.split && row.size % split.count() == 0 &&
        GroupSize(mirror.axes) * split.count() <= kLargestGroup) {
      Append(mirror.axes, split.axes);
      continue;
    }
    row.local = x;
    Windows windows{.width = CeilDivide(row.size, split.count())};
    for (int64_t i = 0; i < split.count(); ++i) {
      windows.starts.push_back(row.size - (i + 1) * windows.width);
      windows.lengths.push_back(windows.width);
    }
    x = Fetch(b, split, {{.row = row, .length = row.size}}, windows);
  }
  for (auto source = static_cast<int32_t>(GroupSize(mirror.axes)); source-- > 0;)
    mirror.sources.push_back(source);
  if (!mirror.axes.empty()) x = b.Run(mirror, x);
  return local.Emit(b, {x}, local.op.attributes());
}

}  // namespace

const LocalForm kSliceForm{.emit = EmitSlice,
                           .can_split = AlwaysSplits,
                           .sums_windows = true,
                           .may_be_whole = 0b1,
                           .may_give_whole = true,
                           .without_windows = Emitted::kAtMostOneOp};
const LocalForm kPadForm{.emit = EmitPad,
                         .can_split = AlwaysSplits,
                         .may_be_whole = 0b1,
                         .without_windows = Emitted::kItself};
const LocalForm kConcatenateForm{
    .emit = EmitConcatenate, .can_split = AlwaysSplits, .may_be_whole = kAllOperands};
const LocalForm kReverseForm{.emit = EmitReverse, .can_split = AlwaysSplits, .may_be_whole = 0b1};

}  // namespace shardc
