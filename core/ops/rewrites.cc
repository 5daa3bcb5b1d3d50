#include "core/ops/rewrites.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/box.h"
#include "core/ops/eval/fold.h"
#include "core/ops/follow_indices.h"
#include "core/ops/rule_set.h"
#include "core/ops/rules/rules.h"
#include "core/ops/slicing.h"
#include "core/ops/splice.h"

namespace shardc {
namespace {

bool SplitsWhatDiffers(const Sharding& sharding, DimSpan whole, DimSpan part) {
  for (int d = 0; d < sharding.rank(); ++d) {
    if (whole[d] != part[d] && !sharding.dim(d).empty()) return true;
  }
  return false;
}

// The op of this kind that defines `value`, unless the user gave its result a sharding.
std::optional<OpView> DefinedBy(const RewriteSite& site, const Program& program, ValueId value,
                                OpKind kind) {
  const Value& original = program.value(site.original(value));
  if (!original.op.valid() || original.annotation.valid()) return std::nullopt;
  const OpView op = program.op(original.op);
  return op.kind() == kind && op.operand_type(0).IsStatic() ? std::optional(op) : std::nullopt;
}

// Where a dynamic slice or update of `part` starts, after clamping.
std::optional<Dims> ConstantStarts(const OpView& op, int first_index, DimSpan part) {
  Dims starts;
  for (int d = 0; d < std::ssize(part); ++d) {
    const int64_t room = op.operand_type(0).dims[d] - part[d];
    const std::optional<Dims> index =
        room == 0 ? Dims{0} : FoldIntegers(op.program(), op.operand(first_index + d));
    if (!index) return std::nullopt;
    starts.push_back(std::clamp<int64_t>(index->front(), 0, room));
  }
  return starts;
}

// Pads the update to full size, and selects by position between the old value and the update, or
// their combination.
ValueId UpdateAt(const RewriteSite& site, ValueId old, ValueId update, DimSpan starts,
                 const Sharding& sharding, std::optional<Combiner> combiner = std::nullopt) {
  Builder& b = site.b;
  const Type& whole = b.type(old);
  Dims after;
  const Box box{{starts.begin(), starts.end()}, b.type(update).dims};
  for (int64_t d = 0; d < whole.rank(); ++d) after.push_back(whole.dims[d] - box.end(d));
  const ValueId inside = BoxMask(b, whole.dims, box);
  const ValueId padded = b.Add(OpKind::kPad, {update, b.Zero(whole.element)}, whole,
                               Attributes()
                                   .SetInts(attr::kEdgePaddingLow, starts)
                                   .SetInts(attr::kEdgePaddingHigh, after)
                                   .SetInts(attr::kInteriorPadding, Dims(whole.rank(), 0)));
  site.shard(padded, sharding);
  return b.Select(inside,
                  combiner ? site.shard(b.Combine(*combiner, old, padded), sharding) : padded, old);
}

// The one window that a gather reads or a scatter writes, if its index is a constant. A gather's is
// moved inside the table, and a scatter's must lie there.
std::optional<Box> ConstantBox(const OpView& op) {
  const Slicing slicing = Slicing::Of(op);
  const bool gather = op.kind() == OpKind::kGather;
  const Type& table = op.operand_type(0);
  Box box{Dims(table.rank(), 0), Dims(table.rank(), 1)};
  for (size_t d = 0; d < slicing.slice_dims.size(); ++d) {
    const int64_t size = (gather ? op.result_type() : op.operand_type(2)).dims[d];
    if (slicing.slice_dims[d].indices_dim == kAbsent) {
      box.sizes[slicing.slice_dims[d].table_dim] = size;
    } else if (size != 1) {
      return std::nullopt;
    }
  }
  const std::optional<Dims> index = FoldIntegers(op.program(), op.operand(1));
  if (!index) return std::nullopt;
  for (size_t i = 0; i < slicing.indexed.size(); ++i) {
    const int64_t d = slicing.indexed[i];
    if (box.sizes[d] > table.dims[d]) return std::nullopt;
    box.starts[d] = std::clamp<int64_t>((*index)[i], 0, table.dims[d] - box.sizes[d]);
    if (!gather && box.starts[d] != (*index)[i]) return std::nullopt;
  }
  return box;
}

Sharding ShardingOfPart(const Sharding& whole, const Box& box) {
  std::vector<AxisList> dims = whole.dims();
  for (size_t d = 0; d < dims.size(); ++d) {
    if (box.sizes[d] == 1) dims[d].clear();
  }
  return Sharding(dims);
}

// Where `part` starts in the value that it is a plain range of along `dim`, and that value.
std::pair<ValueId, int64_t> RangeOf(const RewriteSite& site, const Program& program, ValueId part,
                                    int64_t dim) {
  for (const OpKind kind : {OpKind::kSlice, OpKind::kPad}) {
    const std::optional<OpView> op = DefinedBy(site, program, part, kind);
    if (!op) continue;
    const int rank = op->result_type().rank();
    const auto ints = [&](IntsKey name, int64_t fallback) {
      return op->attributes().IntsOr(name, rank, fallback);
    };
    const bool slice = kind == OpKind::kSlice;
    Dims shape = op->operand_type(0).dims;
    shape[dim] = op->result_type().dims[dim];
    Dims starts = ints(slice ? attr::kStartIndices : attr::kEdgePaddingLow, 0);
    const int64_t start = (slice ? 1 : -1) * std::exchange(starts[dim], 0);
    const bool dense = slice ? ints(attr::kStrides, 1) == Dims(rank, 1)
                             : ints(attr::kInteriorPadding, 0) == Dims(rank, 0);
    if (dense && shape == op->result_type().dims && starts == Dims(rank, 0) && start >= 0 &&
        start + shape[dim] <= op->operand_type(0).dims[dim]) {
      return {op->operand(0), start};
    }
  }
  return {part, 0};
}

// An FFT acts on the last dimension, so `dim` is swapped with it and back.
ValueId FftAlong(const RewriteSite& site, ValueId x, int64_t dim, std::string_view kind,
                 int64_t length, const Type& result, const Sharding& sharding) {
  const int64_t last = result.rank() - 1;
  Dims swap(result.rank());
  std::iota(swap.begin(), swap.end(), 0);
  std::swap(swap[dim], swap[last]);
  Type type = result;
  std::swap(type.dims[dim], type.dims[last]);
  const Sharding swapped =
      sharding.WithDim(dim, sharding.dim(last)).WithDim(last, sharding.dim(dim));
  if (dim != last) x = site.shard(site.b.Transpose(x, swap), swapped);
  x = site.b.Add(OpKind::kFft, {x}, type,
                 Attributes()
                     .SetText(attr::kFftType, AttributeKind::kWord, kind)
                     .SetInt(attr::kFftLength, length));
  return site.shard(site.b.Transpose(site.shard(x, swapped), swap), sharding);
}

bool IsPlain(const Type& type) { return type.IsStatic() && type.quantization.empty(); }

}  // namespace

std::optional<ValueId> RewriteDynamicSlice(const RewriteSite& site, const OpView& op) {
  const Dims& sizes = op.result_type().dims;
  if (!SplitsWhatDiffers(site.sharding_of(op.operand(0)), op.operand_type(0).dims, sizes)) {
    return std::nullopt;
  }
  const std::optional<Dims> starts = ConstantStarts(op, 1, sizes);
  if (!starts) return std::nullopt;
  return SliceBox(site.b, site.use(op.operand(0)), {*starts, sizes});
}

std::optional<ValueId> RewriteUpdate(const RewriteSite& site, const OpView& op) {
  const Sharding& sharding = site.sharding_of(op.result());
  const Dims& sizes = op.operand_type(1).dims;
  if (!SplitsWhatDiffers(sharding, op.result_type().dims, sizes)) return std::nullopt;
  const std::optional<Dims> starts = ConstantStarts(op, 2, sizes);
  if (!starts) return std::nullopt;
  const ValueId old = site.use(op.operand(0));
  return UpdateAt(site, old, site.use(op.operand(1)), *starts, sharding);
}

std::optional<ValueId> RewriteGather(const RewriteSite& site, const OpView& op) {
  const Sharding& sharding = site.sharding_of(op.operand(0));
  const std::optional<Box> box = sharding.IsReplicated() || op.operand_type(0).ElementCount() == 0
                                     ? std::nullopt
                                     : ConstantBox(op);
  if (!box || !SplitsWhatDiffers(sharding, op.operand_type(0).dims, box->sizes))
    return FollowIndices(site, op);
  const ValueId part = SliceBox(site.b, site.use(op.operand(0)), *box);
  return site.b.Reshape(site.shard(part, ShardingOfPart(sharding, *box)), op.result_type().dims);
}

std::optional<ValueId> RewriteScatter(const RewriteSite& site, const OpView& op) {
  const Sharding& sharding = site.sharding_of(op.result());
  const Region& region = op.region();
  const std::optional<Combiner> combiner = RegionCombiner(op.program(), region);
  const bool replaces = site.original(region.results[0]) == region.arguments[1];
  if (sharding.IsReplicated() || op.operand_type(0) != op.result_type() ||
      (!combiner && !replaces)) {
    return std::nullopt;
  }
  const std::optional<Box> box = ConstantBox(op);
  if (!box || !SplitsWhatDiffers(sharding, op.result_type().dims, box->sizes)) return std::nullopt;
  const ValueId old = site.use(op.operand(0));
  ValueId update = site.use(op.operand(2));
  if (site.b.type(update).dims != box->sizes)
    update = site.shard(site.b.Reshape(update, box->sizes), ShardingOfPart(sharding, *box));
  return UpdateAt(site, old, update, box->starts, sharding, combiner);
}

std::optional<ValueId> RewriteConcatenate(const RewriteSite& site, const OpView& op) {
  const int64_t dim = op.attributes().Int(attr::kDimension);
  if (site.sharding_of(op.result()).dim(dim).empty()) return std::nullopt;
  std::vector<SplicePart> parts = SplicePartsOf(op);
  bool changed = std::erase_if(parts, [](const SplicePart& part) { return part.length == 0; }) > 0;
  for (SplicePart& part : parts) {
    const ValueId operand = part.value;
    std::tie(part.value, part.from) = RangeOf(site, op.program(), operand, dim);
    changed |= part.value != operand;
  }
  if (!changed) return std::nullopt;
  for (SplicePart& part : parts) part.value = site.use(part.value);
  return Splice(site.b, parts, dim, op.result_type().dims[dim]);
}

// A real transform takes the last dimension first, and its inverse takes it last.
std::optional<ValueId> RewriteFft(const RewriteSite& site, const OpView& op) {
  const DimSpan lengths = op.attributes().Ints(attr::kFftLength);
  const Sharding& sharding = site.sharding_of(op.operand(0));
  const int64_t last = sharding.rank() - 1;
  const int64_t first = sharding.rank() - std::ssize(lengths);
  const auto split = [](const AxisList& axes) { return !axes.empty(); };
  if (first == last ||
      std::none_of(sharding.dims().begin() + first, sharding.dims().end(), split)) {
    return std::nullopt;
  }
  const std::string_view kind = op.attributes().Text(attr::kFftType);
  ValueId x = site.use(op.operand(0));
  const auto along_last = [&] {
    x = FftAlong(site, x, last, kind, lengths.back(), op.result_type(), sharding.Reduced());
  };
  if (kind != "IRFFT") along_last();
  for (int64_t d = first; d < last; ++d) {
    x = FftAlong(site, x, d, kind.starts_with('I') ? "IFFT" : "FFT", lengths[d - first],
                 site.b.type(x), sharding.Reduced());
  }
  if (kind == "IRFFT") along_last();
  return x;
}

std::optional<ValueId> RewriteInnerProduct(const RewriteSite& site, const OpView& op) {
  if (op.result_type().rank() != 0 || op.operand_type(0).rank() != 1) return std::nullopt;
  const std::optional<OpView> lhs = DefinedBy(site, op.program(), op.operand(0), OpKind::kReshape);
  const std::optional<OpView> rhs = DefinedBy(site, op.program(), op.operand(1), OpKind::kReshape);
  if (!lhs || !rhs || lhs->operand_type(0).dims != rhs->operand_type(0).dims) return std::nullopt;
  const Dims all = OtherDims(lhs->operand_type(0).rank(), {});
  return site.b.Add(OpKind::kDotGeneral, {site.use(lhs->operand(0)), site.use(rhs->operand(0))},
                    op.result_type(),
                    Attributes(op.attributes())
                        .SetInts(attr::kLhsContractingDimensions, all)
                        .SetInts(attr::kRhsContractingDimensions, all));
}

bool KeepsType(const OpView& op) {
  return op.program().value(op.operand(0)).type == op.program().value(op.result()).type;
}

bool TakesAll(const OpView& op) { return KeepsType(op) && op.result_type().IsStatic(); }

bool KeepsOrder(const OpView& op) {
  return KeepsType(op) && absl::c_is_sorted(op.attributes().Ints(attr::kBroadcastDimensions));
}

std::optional<ValueId> Rewrite(const RewriteSite& site, const OpView& op) {
  const Type& type = op.result_type();
  if (type.ElementCount() == 0 && IsPlain(type) && op.operand_count() > 0 &&
      op.kind() != OpKind::kBroadcastInDim) {
    return site.b.Broadcast(site.b.Zero(type.element), type.dims);
  }
  RewriteFunction* rewrite = Info(op).rewrite;
  const auto plain = [&](ValueId value) { return IsPlain(op.program().type(value)); };
  if (rewrite == nullptr || !IsPlain(type) || !absl::c_all_of(op.operands(), plain))
    return std::nullopt;
  return rewrite(site, op);
}

}  // namespace shardc
