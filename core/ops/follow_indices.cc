#include "core/ops/follow_indices.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/bands.h"
#include "core/ops/eval/bounds.h"
#include "core/ops/planner_attributes.h"
#include "core/ops/regions.h"
#include "core/ops/rewrites.h"
#include "core/ops/rules/rules.h"
#include "core/ops/slicing.h"
#include "core/ops/slicing_names.h"

namespace shardc {
namespace {

constexpr int64_t kMostTiles = 1 << 14;

bool IsPosition(const Bounds& bounds, int64_t dim) {
  if (bounds.position_dim != kAbsent) return bounds.position_dim == dim;
  double position = 0;
  return absl::c_all_of(bounds.Along(dim),
                        [&](Interval x) { return x.single() && x.low == position++; });
}

// The most rows that a device receives for these windows of a row of `size`.
int64_t RowsReceived(const Program& program, const AxisList& axes, int64_t size,
                     const Windows& windows) {
  Program trial(program.shared_tables());
  Builder b(trial, ElementType::kI64);
  b.set_region(trial.AddRegion());
  const Type tile{.element = ElementType::kI8, .dims = {CeilDivide(size, GroupSize(axes))}};
  FetchAround(b, {0, axes}, {trial.AddArgument(b.region(), b.tables().Intern(tile)), size},
              windows);
  int64_t rows = 0;
  for (const OpId id : trial.op_ids()) {
    const OpView op = trial.op(id);
    if (op.kind() == OpKind::kCollective && op.collective().MovesData())
      rows += op.collective().ReceivedBytes(op.operand_type(0));
  }
  return rows;
}

// The longest axis that has no more devices than `most`, if there is one.
AxisList LongestAxis(MeshSpan meshes, int64_t most) {
  AxisList longest;
  for (int mesh = 0; mesh < std::ssize(meshes); ++mesh) {
    for (const AxisRef axis : AllAxes(meshes, mesh)) {
      if (axis.size > GroupSize(longest) && axis.size <= most) longest = {axis};
    }
  }
  return longest;
}

class Follower {
 public:
  Follower(const RewriteSite& site, const OpView& op)
      : site_(site),
        op_(op),
        gather_(op.kind() == OpKind::kGather),
        names_(gather_ ? kGatherNames : kScatterNames),
        slicing_(Slicing::Of(op)),
        table_(gather_ ? op.operand(0) : op.result()),
        slices_(gather_ ? op.result() : op.operand(2)),
        attributes_(op.attributes()) {}

  // Whether it found anything.
  bool Follow() {
    const int64_t count = std::ssize(slicing_.indexed);
    for (int64_t i = 0; i < count; ++i) {
      const bool is_last = kept_.empty() && i + 1 == count;
      if (!FollowComponent(i, /*may_drop=*/!is_last)) kept_.push_back(i);
    }
    return !taken_.empty();
  }

  ValueId Write() {
    Dims indexed;
    for (const int64_t i : kept_) indexed.push_back(slicing_.indexed[i]);
    attributes_.SetInts(names_.indexed, indexed);
    const bool drops = kept_.size() < slicing_.indexed.size();
    if (drops) attributes_.Remove(attr::kIndicesAreSorted);
    Values operands = {site_.use(op_.operand(0)),
                       drops ? KeptIndices() : site_.use(op_.operand(1))};
    if (gather_) return site_.b.Add(op_.kind(), operands, op_.result_type(), attributes_);
    operands.push_back(site_.use(op_.operand(2)));
    const RegionId region = site_.b.CopyRegion(op_.program(), op_.regions()[0], site_.use);
    return site_.b.Add(op_.kind(), operands, op_.result_type(), attributes_, {region});
  }

 private:
  const Dims& ShapeOf(ValueId value) const { return op_.program().type(value).dims; }

  // Whether the component is no longer needed. XLA needs at least one.
  bool FollowComponent(int64_t component, bool may_drop) {
    const int64_t table_dim = slicing_.indexed[component];
    const int64_t rows = ShapeOf(table_)[table_dim];
    const int64_t thickness = slicing_.Thickness(op_, table_dim);
    if (thickness == 0 || thickness == rows) return false;
    const bool scalars = slicing_.index_vector_dim == op_.operand_type(1).rank();
    const Bounds bounds =
        BoundsOf(op_.program(), op_.operand(1),
                 scalars ? Plane() : Plane{slicing_.index_vector_dim, component}, site_.original);
    for (int64_t d = 0; d < std::ssize(slicing_.slice_dims); ++d) {
      const auto [shared_dim, indices_dim] = slicing_.slice_dims[d];
      if (shared_dim != kAbsent || Lists(taken_, d) || bounds.shape[indices_dim] == 1) continue;
      const bool batches = may_drop && Lists(slicing_.collapsed, table_dim) &&
                           bounds.shape[indices_dim] == rows && IsPosition(bounds, indices_dim);
      if (batches) MakeBatch(table_dim, indices_dim);
      if (!batches && !TryBand(table_dim, d, bounds.Along(indices_dim), thickness)) continue;
      taken_.push_back(d);
      return batches;
    }
    return false;
  }

  void MakeBatch(int64_t table_dim, int64_t indices_dim) {
    Dims collapsed = attributes_.IntsOr(names_.collapsed, 0, 0);
    Dims table_batch = attributes_.IntsOr(names_.table_batch, 0, 0);
    Dims indices_batch = attributes_.IntsOr(names_.indices_batch, 0, 0);
    const int64_t place = absl::c_lower_bound(table_batch, table_dim) - table_batch.begin();
    collapsed.erase(absl::c_find(collapsed, table_dim));
    table_batch.insert(table_batch.begin() + place, table_dim);
    indices_batch.insert(indices_batch.begin() + place, indices_dim);
    attributes_.SetInts(names_.collapsed, collapsed)
        .SetInts(names_.table_batch, table_batch)
        .SetInts(names_.indices_batch, indices_batch);
  }

  // A gather clamps a slice into the table, and a scatter drops one that does not fit.
  bool TryBand(int64_t table_dim, int64_t slices_dim, const std::vector<Interval>& indices,
               int64_t thickness) {
    const auto last = static_cast<double>(ShapeOf(table_)[table_dim] - thickness);
    Dims lows;
    Dims highs;
    for (const auto [low, high] : indices) {
      const bool dropped = !gather_ && (high < 0 || low > last);
      lows.push_back(static_cast<int64_t>(std::clamp(low, 0.0, last)));
      highs.push_back(dropped ? lows.back()
                              : static_cast<int64_t>(std::clamp(high, 0.0, last)) + thickness);
    }
    const Band band{table_dim, slices_dim, lows, highs};
    if (!Pays(band)) return false;
    AddBand(band, attributes_);
    return true;
  }

  // With a band, the two dimensions can only be split alike. So its exchange must cost well under
  // the gather or the reduction of either tensor, which other layouts take.
  bool Pays(const Band& band) const {
    const AxisList axes = LikelyAxes(band);
    const int64_t count = GroupSize(axes);
    if (count == 1 || count > std::min(kMostTiles, std::ssize(band.lows))) return false;
    const auto elements = [&](ValueId value, int64_t dim) {
      const Sharding others = site_.sharding_of(value).WithDim(dim, {});
      return static_cast<double>(op_.program().type(value).Tile(others).ElementCount());
    };
    const double table = elements(table_, band.table_dim);
    const double slices = elements(slices_, band.slices_dim);
    const int64_t size = gather_ ? ShapeOf(table_)[band.table_dim] : std::ssize(band.lows);
    const int64_t rows = RowsReceived(op_.program(), axes, size, WindowsOfBand(op_, band, count));
    const double moved =
        (gather_ ? table : slices) * static_cast<double>(rows) / static_cast<double>(size);
    return 2 * moved <= std::min(table, slices) * (1 - 1 / static_cast<double>(count));
  }

  // Shardings do not propagate between the two dimensions, so the search may split them although
  // neither has axes.
  AxisList LikelyAxes(const Band& band) const {
    const AxisList& of_table = site_.sharding_of(table_).dim(band.table_dim);
    const AxisList& of_slices = site_.sharding_of(slices_).dim(band.slices_dim);
    if (of_table.empty() && of_slices.empty()) {
      return LongestAxis(op_.program().meshes(),
                         std::min(ShapeOf(table_)[band.table_dim], std::ssize(band.lows)));
    }
    if (of_table.empty()) return of_slices;
    return of_slices.empty() || Conflict(of_table, of_slices) ? of_table : AxisList();
  }

  // Components are taken from before their concatenation, so that the others need not be computed.
  ValueId KeptIndices() const {
    const int64_t dim = slicing_.index_vector_dim;
    const Sharding sharding = site_.sharding_of(op_.operand(1)).WithDim(dim, {});
    const std::optional<OpView> joined =
        UnannotatedOp(op_.program(), site_.original(op_.operand(1)), OpKind::kConcatenate);
    const bool apart =
        joined && joined->attributes().Int(attr::kDimension) == dim &&
        absl::c_all_of(joined->operands(), [&](ValueId part) { return ShapeOf(part)[dim] == 1; });
    Values parts;
    for (const int64_t i : kept_) {
      parts.push_back(
          apart ? site_.use(joined->operand(i))
                : site_.shard(site_.b.Slice(site_.use(op_.operand(1)), dim, i, i + 1), sharding));
    }
    return parts.size() == 1 ? parts[0] : site_.shard(site_.b.Concatenate(parts, dim), sharding);
  }

  const RewriteSite& site_;
  const OpView& op_;
  const bool gather_;
  const SlicingNames& names_;
  const Slicing slicing_;
  const ValueId table_;
  const ValueId slices_;
  Attributes attributes_;
  Dims kept_;   // Components of the index vector.
  Dims taken_;  // Dimensions of the slices that have become a batch or a band.
};

}  // namespace

std::optional<ValueId> FollowIndices(const RewriteSite& site, const OpView& op) {
  const auto empty = [&](ValueId value) { return op.program().type(value).ElementCount() == 0; };
  if (DeviceCount(op.program().meshes()) == 1 || !op.attributes().Ints(kBands).empty() ||
      absl::c_any_of(op.operands(), empty) || !RegionsCanBeCopied(op)) {
    return std::nullopt;
  }
  Follower follower(site, op);
  return follower.Follow() ? std::optional(follower.Write()) : std::nullopt;
}

std::optional<ValueId> RewriteScatterOrFollowIndices(const RewriteSite& site, const OpView& op) {
  const std::optional<ValueId> shift = RewriteScatter(site, op);
  return shift ? shift : FollowIndices(site, op);
}

}  // namespace shardc
