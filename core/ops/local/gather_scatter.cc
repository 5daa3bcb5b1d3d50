// Local forms of a gather and a scatter whose table is split along a dimension that they index.
//
// Indices are clamped against the whole dimension, and then made relative to the tile. A gather
// gives zeros where another device holds the element, which leaves a partial sum. A scatter drops
// such elements. A slice that could lie on two devices is first cut into slices one element thick.
//
// Along a band, each device first fetches the rows that it reads, or the updates that it receives.
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/bands.h"
#include "core/ops/eval/tensor.h"
#include "core/ops/local/local_form.h"
#include "core/ops/local/positions.h"
#include "core/ops/planner_attributes.h"
#include "core/ops/rules/rules.h"
#include "core/ops/slicing.h"
#include "core/ops/slicing_names.h"

namespace shardc {
namespace {

// Padding and shifted positions break what the first two promise.
Attributes LocalAttributes(const OpView& op) {
  Attributes attributes = op.attributes();
  if (!attributes.Ints(kBands).empty()) attributes.Remove(kBands);
  return attributes.Remove(attr::kIndicesAreSorted).Remove(attr::kUniqueIndices);
}

// The indices of the local op, taken apart, and its dimension numbers.
class LocalIndices {
 public:
  // Each split dimension gets a component, which is 0 if the op does not index it. Components are
  // clamped to `margin` past each end: a gather's stay inside, and a scatter's that are outside
  // stay outside.
  LocalIndices(Builder& b, const LocalOp& local, ValueId indices, int64_t margin)
      : b_(b),
        op_(local.op),
        names_(op_.kind() == OpKind::kGather ? kGatherNames : kScatterNames),
        slicing_(Slicing::Of(op_)),
        attributes_(LocalAttributes(op_)),
        indexed_(slicing_.indexed.begin(), slicing_.indexed.end()),
        vector_dim_(slicing_.index_vector_dim),
        shape_(b.type(indices).dims),
        order_(DimRange(0, std::ssize(slicing_.slice_dims))) {
    for (const SplitDim& split : local.windows) {
      if (!Lists(indexed_, split.dim)) indexed_.push_back(split.dim);
    }
    if (scalars() && indexed_.size() > 1) {
      shape_.push_back(1);
      indices = b.Reshape(indices, shape_);
    }
    if (!scalars()) shape_[vector_dim_] = 1;
    for (int64_t i = 0; i < std::ssize(slicing_.indexed); ++i) {
      const int64_t last = op_.operand_type(0).dims[indexed_[i]] - 1;
      const ValueId index = scalars() ? indices : b.Slice(indices, vector_dim_, i, i + 1);
      components_.push_back(Clamped(b, index, -margin, last + margin));
    }
    while (components_.size() < indexed_.size())
      components_.push_back(b.Broadcast(b.Index(0), shape_));
  }

  const Slicing& slicing() const { return slicing_; }
  Attributes& attributes() { return attributes_; }
  // For each dimension of the local op's slices, that of the op's own.
  const Dims& order() const { return order_; }
  // The component that indexes this dimension of the table.
  ValueId& along(int64_t dim) {
    return components_[absl::c_find(indexed_, dim) - indexed_.begin()];
  }

  // Each slice that is thick along some of `splits` becomes a batch of thin ones. That batch is the
  // innermost, which keeps the order of a scatter's updates.
  void MakeThin(absl::Span<const SplitDim> splits) {
    Dims batch;
    Dims thick;
    for (int64_t d = 0; d < std::ssize(order_); ++d) {
      const auto [table_dim, indices_dim] = slicing_.slice_dims[d];
      const auto is_it = [&](const SplitDim& split) { return split.dim == table_dim; };
      if (indices_dim != kAbsent) {
        batch.push_back(d);
      } else if (absl::c_any_of(splits, is_it) && slicing_.Thickness(op_, table_dim) > 1) {
        thick.push_back(d);
      }
    }
    if (thick.empty()) return;
    Dims collapsed(slicing_.collapsed.begin(), slicing_.collapsed.end());
    for (const int64_t d : thick)
      AddBatchDim(collapsed.emplace_back(slicing_.slice_dims[d].table_dim));
    absl::c_sort(collapsed);
    const Dims windows = OtherDims(std::ssize(order_), batch, thick);
    order_ = batch;
    order_.insert(order_.end(), thick.begin(), thick.end());
    attributes_.SetInts(names_.collapsed, collapsed)
        .SetInts(names_.windows,
                 DimRange(std::ssize(order_), std::ssize(order_) + std::ssize(windows)));
    order_.insert(order_.end(), windows.begin(), windows.end());
  }

  ValueId Join() {
    attributes_.SetInts(names_.indexed, indexed_).SetInt(attr::kIndexVectorDim, vector_dim_);
    return b_.Concatenate(components_, vector_dim_);
  }

 private:
  bool scalars() const { return vector_dim_ == std::ssize(shape_); }

  void AddBatchDim(int64_t table_dim) {
    const int64_t rank = std::ssize(shape_);
    if (scalars()) ++vector_dim_;
    shape_.push_back(slicing_.Thickness(op_, table_dim));
    for (ValueId& index : components_) index = b_.Broadcast(index, shape_, DimRange(0, rank));
    along(table_dim) = b_.Binary(OpKind::kAdd, along(table_dim), b_.Iota(shape_, rank));
  }

  Builder& b_;
  OpView op_;
  const SlicingNames& names_;
  Slicing slicing_;
  Attributes attributes_;
  Dims indexed_;
  int64_t vector_dim_;
  Dims shape_;  // Of each component.
  Dims order_;
  Values components_;
};

// The dimension of the indices that goes with a band, split as the band is.
SplitDim OfIndices(const OpView& op, const Band& band, const SplitDim& split) {
  return {Slicing::Of(op).slice_dims[band.slices_dim].indices_dim, split.axes};
}

Dims TileSliceSizes(const LocalOp& local) {
  const Slicing slicing = Slicing::Of(local.op);
  Dims sizes = local.op.attributes().IntsOr(attr::kSliceSizes, 0, 0);
  for (int64_t d = 0; d < local.result_type().rank(); ++d) {
    if (slicing.slice_dims[d].indices_dim == kAbsent)
      sizes[slicing.slice_dims[d].table_dim] = local.result_type().dims[d];
  }
  return sizes;
}

// Fetches the rows that the device reads along a band, and makes `index` relative to them.
ValueId FetchRows(Builder& b, const SplitDim& split, const Row& row, const Windows& windows,
                  ValueId& index) {
  index = b.Binary(OpKind::kSubtract, index, OfDevice(b, split, windows.starts));
  if (WrapsAround(windows, row.size)) {
    const ValueId wrapped = b.Binary(OpKind::kAdd, index, b.Index(row.size));
    index = b.Select(b.Compare("LT", index, b.Index(0)), wrapped, index);
  }
  return FetchAround(b, split, row, windows);
}

// Reads from the tile `table`, and gives zeros for what other devices hold along `summed`.
ValueId ReadOwnPart(Builder& b, const LocalOp& local, ValueId table, LocalIndices& indices,
                    absl::Span<const SplitDim> summed) {
  indices.MakeThin(summed);
  Dims sizes = TileSliceSizes(local);
  ValueId own;
  for (const SplitDim& split : summed) {
    const int64_t tile = b.type(table).dims[split.dim];
    ValueId& index = indices.along(split.dim);
    index = b.Binary(OpKind::kSubtract, index, TileStart(b, split, tile));
    const ValueId inside = b.Compare("EQ", index, Clamped(b, index, 0, tile - 1));
    own = own.valid() ? b.Binary(OpKind::kAnd, own, inside) : inside;
    sizes[split.dim] = 1;
  }
  const ValueId joined = indices.Join();
  const Attributes& attributes = indices.attributes().SetInts(attr::kSliceSizes, sizes);
  const Type slices = local.result_type().WithDims(Pick(local.result_type().dims, indices.order()));
  ValueId read =
      local.Emit(b, {table, joined}, b.tables().Intern(attributes), {b.tables().Intern(slices)})[0];
  if (!own.valid()) return read;
  const Dims batch = OtherDims(slices.rank(), attributes.Ints(attr::kOffsetDims));
  const ValueId mask = b.Broadcast(b.Reshape(own, Pick(slices.dims, batch)), slices.dims, batch);
  read = b.Select(mask, read, NothingToAdd(b, slices.element));
  Dims back(slices.rank());
  for (int64_t d = 0; d < slices.rank(); ++d) back[indices.order()[d]] = d;
  return b.Transpose(read, back);
}

Values EmitGather(Builder& b, const LocalOp& local) {
  const std::vector<Band> bands = BandsOf(local.op);
  if (local.layout.SplitAxes().empty() && bands.empty()) return kPlainForm.emit(b, local);
  if (local.windows.empty()) {
    return local.Emit(b, local.operands,
                      LocalAttributes(local.op).SetInts(attr::kSliceSizes, TileSliceSizes(local)));
  }
  ValueId given = local.operands[1];
  for (const SplitDim& split : local.windows) {
    const Band* band = FindBand(bands, split.dim);
    if (band != nullptr && Holds(local.layout.whole_operands, 1))
      given = OwnTile(b, OfIndices(local.op, *band, split), given);
  }
  LocalIndices indices(b, local, given, /*margin=*/0);
  ValueId table = local.operands[0];
  std::vector<SplitDim> summed;
  for (const SplitDim& split : local.windows) {
    Row row = local.RowOf(0, split.dim);
    row.local = table;
    ValueId& index = indices.along(split.dim);
    if (const int64_t thickness = indices.slicing().Thickness(local.op, split.dim); thickness > 1)
      index = b.Binary(OpKind::kMinimum, index, b.Index(row.size - thickness));
    if (const Band* band = FindBand(bands, split.dim)) {
      table = FetchRows(b, split, row, WindowsOfBand(local.op, *band, split.count()), index);
    } else {
      if (!row.split) table = OwnTile(b, split, table);
      summed.push_back(split);
    }
  }
  return {ReadOwnPart(b, local, table, indices, summed)};
}

// Of the updates that a device has fetched along a band, only the first `count` are real.
struct Fetched {
  int64_t table_dim;
  int64_t indices_dim;
  ValueId count;
};

// Fetches the updates that land in the device's tile, and their indices. A scatter with a band has
// one table.
std::vector<Fetched> FetchUpdates(Builder& b, const LocalOp& local, Values& operands) {
  std::vector<Fetched> fetched;
  for (const Band& band : BandsOf(local.op)) {
    const SplitDim* split = FindSplit(local, band.table_dim);
    if (split == nullptr) continue;
    const Windows windows = WindowsOfBand(local.op, band, split->count());
    const auto fetch = [&](int operand, const SplitDim& along) {
      Row row = local.RowOf(operand, along.dim);
      row.local = operands[operand];
      operands[operand] = FetchAround(b, along, row, windows);
    };
    const SplitDim of_indices = OfIndices(local.op, band, *split);
    fetch(1, of_indices);
    fetch(2, {band.slices_dim, split->axes});
    if (absl::c_count(windows.lengths, windows.width) < split->count())
      fetched.push_back({band.table_dim, of_indices.dim, OfDevice(b, *split, windows.lengths)});
  }
  return fetched;
}

// A scatter drops by itself what falls outside the tile.
Values EmitScatter(Builder& b, const LocalOp& local) {
  const bool banded = !local.op.attributes().Ints(kBands).empty();
  if (local.layout.SplitAxes().empty() && !banded) return kPlainForm.emit(b, local);
  Values operands = local.operands;
  if (local.windows.empty()) return local.Emit(b, operands, LocalAttributes(local.op));
  const std::vector<Fetched> fetched = FetchUpdates(b, local, operands);
  const int count = local.op.result_count();
  LocalIndices indices(b, local, operands[count], /*margin=*/1);
  const auto drop_unless = [&](ValueId kept, int64_t dim) {
    const ValueId outside = b.Index(-indices.slicing().Thickness(local.op, dim));
    const Dims& shape = b.type(indices.along(dim)).dims;
    indices.along(dim) = b.Select(kept, indices.along(dim), b.Broadcast(outside, shape));
  };
  for (const auto& [dim, indices_dim, real] : fetched)
    drop_unless(b.InRange(b.type(indices.along(dim)).dims, indices_dim, b.Index(0), real), dim);
  for (const SplitDim& split : local.windows) {
    const int64_t thickness = indices.slicing().Thickness(local.op, split.dim);
    if (thickness == 1) continue;
    // A slice that does not fit the table is dropped whole.
    const int64_t last = local.op.operand_type(0).dims[split.dim] - thickness;
    const ValueId index = indices.along(split.dim);
    drop_unless(b.Compare("EQ", index, Clamped(b, index, 0, last)), split.dim);
  }
  indices.MakeThin(local.windows);
  for (const SplitDim& split : local.windows) {
    const ValueId start = TileStart(b, split, b.type(operands[0]).dims[split.dim]);
    indices.along(split.dim) = b.Binary(OpKind::kSubtract, indices.along(split.dim), start);
  }
  operands[count] = indices.Join();
  for (int i = count + 1; i < local.op.operand_count(); ++i)
    operands[i] = b.Transpose(operands[i], indices.order());
  return local.Emit(b, operands, indices.attributes());
}

bool SlicesHaveElements(const OpView& op, int64_t dim, int64_t /*count*/) {
  return Slicing::Of(op).Thickness(op, dim) > 0;
}

constexpr LocalForm kBandedGatherForm{.emit = EmitGather,
                                      .can_split = SlicesHaveElements,
                                      .sums_windows = true,
                                      .may_be_whole = 0b11,
                                      .exchanges = Exchanged::kHalos};
constexpr LocalForm kBandedScatterForm{.emit = EmitScatter,
                                       .can_split = SlicesHaveElements,
                                       .may_be_whole = 0b110,
                                       .exchanges = Exchanged::kHalos};

}  // namespace

const LocalForm kGatherForm{.emit = EmitGather,
                            .can_split = SlicesHaveElements,
                            .sums_windows = true,
                            .with_bands = &kBandedGatherForm};

const LocalForm kScatterForm{
    .emit = EmitScatter, .can_split = SlicesHaveElements, .with_bands = &kBandedScatterForm};

}  // namespace shardc
