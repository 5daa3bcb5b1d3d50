// Follows each block of a block exchange from its sender to its receiver.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"
#include "core/check/claims.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"

namespace shardc {
namespace {

using enum OpKind;

// A number for each device of a group.
using ByDevice = std::vector<int64_t>;

// The op that gives `value`, if it is of this kind.
std::optional<OpView> Maker(const Program& program, ValueId value, OpKind kind) {
  const OpId op = program.value(value).op;
  if (!op.valid() || program.op(op).kind() != kind) return std::nullopt;
  return program.op(op);
}

bool IsDeviceIndex(const Program& program, ValueId value, const AxisList& axes) {
  if (const std::optional<OpView> convert = Maker(program, value, kConvert))
    value = convert->operand(0);
  const std::optional<OpView> index = Maker(program, value, kCollective);
  return index && index->collective().kind == CollectiveKind::kIndex &&
         index->collective().axes == axes;
}

// The values of a scalar that is a constant, or is looked up by the index over `axes`.
absl::StatusOr<ByDevice> Evaluate(const Program& program, ValueId value, const AxisList& axes) {
  const int64_t count = GroupSize(axes);
  if (const std::optional<OpView> reshape = Maker(program, value, kReshape)) {
    const std::optional<OpView> slice = Maker(program, reshape->operand(0), kDynamicSlice);
    RETURN_IF_ERROR(Require(slice && slice->operand_type(0).dims == Dims{count} &&
                                IsDeviceIndex(program, slice->operand(1), axes),
                            "a block's start is not looked up by the device's index"));
    value = slice->operand(0);
  }
  const std::optional<OpView> constant = Maker(program, value, kConstant);
  RETURN_IF_ERROR(Require(constant.has_value(), "a block's start is not a constant"));
  ASSIGN_OR_RETURN(const std::vector<Scalar> table,
                   DecodeLiteral(constant->attributes().Text(attr::kValue), program.type(value)));
  ByDevice values;
  for (int64_t i = 0; i < count; ++i) values.push_back(table[table.size() == 1 ? 0 : i].integer());
  return values;
}

// Each device's index over `dim`. Axes outside the group count as 0.
ByDevice TileIndices(const AxisList& dim, const AxisList& group) {
  ByDevice indices(GroupSize(group));
  for (const AxisRef part : dim) {
    for (int64_t& index : indices) index *= part.size;
    int64_t minor = 1;
    for (auto axis = group.rbegin(); axis != group.rend(); minor *= axis->size, ++axis) {
      if (!Contains(*axis, part)) continue;
      for (int64_t device = 0; device < std::ssize(indices); ++device)
        indices[device] += device / minor / (axis->end() / part.end()) % part.size;
    }
  }
  return indices;
}

// Whether the axes outside the group shift both tilings of a dimension alike.
bool DiffersOnlyWithin(const AxisList& group, int64_t size, const AxisList& from,
                       const AxisList& to) {
  const AxisList common = CommonPrefix(from, to);
  const auto is_placed = [&](AxisRef part) {
    const auto holds = [&](AxisRef outer) { return Contains(outer, part); };
    return absl::c_any_of(group, holds) ||
           (!Conflict(group, {part}) && absl::c_any_of(common, holds));
  };
  return absl::c_all_of(from, is_placed) && absl::c_all_of(to, is_placed) &&
         (from == to || (size % GroupSize(from) == 0 && size % GroupSize(to) == 0));
}

class BlockChecker {
 public:
  BlockChecker(const Program& local, const Type& global, const Sharding& from, ValueId x,
               const Sharding& to, const AxisList& group, const Dims& block)
      : local_(local),
        global_(global),
        from_(from),
        x_(x),
        to_(to),
        group_(group),
        block_(block),
        new_tile_(to.TileShape(global.dims)),
        placed_(GroupSize(group)) {}

  // Takes the update that places the last block.
  absl::Status Run(std::optional<OpView> update) {
    int64_t count = 1;
    for (int d = 0; d < global_.rank(); ++d) {
      RETURN_IF_ERROR(Require(DiffersOnlyWithin(group_, global_.dims[d], from_.dim(d), to_.dim(d)),
                              "the layouts differ along axes that no block crosses"));
      RETURN_IF_ERROR(Require(block_[d] > 0 && new_tile_[d] % block_[d] == 0,
                              "the blocks do not divide the tile"));
      count *= new_tile_[d] / block_[d];
    }
    for (int64_t i = 0; i < count; ++i) {
      RETURN_IF_ERROR(Require(update.has_value(), "the blocks are too few to fill the tile"));
      RETURN_IF_ERROR(CheckPermute(*update));
      update = Maker(local_, update->operand(0), kDynamicUpdateSlice);
    }
    for (std::vector<int64_t>& numbers : placed_) {
      absl::c_sort(numbers);
      RETURN_IF_ERROR(Require(absl::c_adjacent_find(numbers) == numbers.end(),
                              "two blocks go to the same place"));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CheckPermute(const OpView& update) {
    const std::optional<OpView> op = Maker(local_, update.operand(1), kCollective);
    // Without a permute, each device keeps a block of its own.
    Collective permute{.kind = CollectiveKind::kPermute, .axes = group_};
    permute.sources.resize(placed_.size());
    absl::c_iota(permute.sources, 0);
    if (op) permute = op->collective();
    RETURN_IF_ERROR(
        Require(permute.kind == CollectiveKind::kPermute, "a block does not come from a permute"));
    const auto is_sender = [&](int32_t source) {
      return source >= 0 && source < GroupSize(group_);
    };
    const std::optional<OpView> slice =
        Maker(local_, op ? op->operand(0) : update.operand(1), kDynamicSlice);
    RETURN_IF_ERROR(Require(permute.axes == group_ && permute.source_axes.empty() &&
                                permute.sources.size() == placed_.size() &&
                                absl::c_all_of(permute.sources, is_sender) && slice &&
                                slice->operand(0) == x_ && slice->result_type().dims == block_,
                            "a permute does not bring every device a block of the tile"));
    for (std::vector<int64_t>& numbers : placed_) numbers.push_back(0);
    for (int d = 0; d < global_.rank(); ++d) {
      ASSIGN_OR_RETURN(const ByDevice sent, Evaluate(local_, slice->operand(1 + d), group_));
      ASSIGN_OR_RETURN(const ByDevice received, Evaluate(local_, update.operand(2 + d), group_));
      RETURN_IF_ERROR(CheckDimension(d, permute.sources, sent, received));
    }
    return absl::OkStatus();
  }

  absl::Status CheckDimension(int d, absl::Span<const int32_t> sources, const ByDevice& sent,
                              const ByDevice& received) {
    const int64_t old_size = local_.type(x_).dims[d];
    const ByDevice old_tiles = TileIndices(from_.dim(d), group_);
    const ByDevice new_tiles = TileIndices(to_.dim(d), group_);
    for (size_t device = 0; device < sources.size(); ++device) {
      const int64_t out = sent[sources[device]];
      const int64_t in = received[device];
      const bool inside = out >= 0 && out <= old_size - block_[d] && in >= 0 && in < new_tile_[d] &&
                          in % block_[d] == 0;
      RETURN_IF_ERROR(Require(inside && old_tiles[sources[device]] * old_size + out ==
                                            new_tiles[device] * new_tile_[d] + in,
                              "a permute delivers the wrong block"));
      int64_t& number = placed_[device].back();
      number = number * (new_tile_[d] / block_[d]) + in / block_[d];
    }
    return absl::OkStatus();
  }

  const Program& local_;
  const Type& global_;
  const Sharding& from_;
  const ValueId x_;
  const Sharding& to_;
  const AxisList& group_;
  const Dims& block_;
  const Dims new_tile_;
  std::vector<std::vector<int64_t>> placed_;  // By device: the numbers of its blocks so far.
};

}  // namespace

absl::Status CheckBlockExchange(const Program& local, const Type& global, const Sharding& from,
                                ValueId x, const Sharding& to, ValueId result, AxisSpan manual) {
  const std::optional<OpView> update = Maker(local, result, kDynamicUpdateSlice);
  std::optional<OpView> permute;
  for (std::optional<OpView> each = update; each && !permute;
       each = Maker(local, each->operand(0), kDynamicUpdateSlice))
    permute = Maker(local, each->operand(1), kCollective);
  RETURN_IF_ERROR(
      Require(permute && global.IsStatic(), "its ops are not those of a block exchange"));
  const AxisList& group = permute->collective().axes;
  RETURN_IF_ERROR(Require(!Conflict(group, manual), "it spans a manual axis"));
  RETURN_IF_ERROR(Require(from.mesh() == to.mesh(), "its blocks go to another mesh"));
  RETURN_IF_ERROR(Require(from.unreduced() == to.unreduced() && from.combiner() == to.combiner() &&
                              !Conflict(from.unreduced(), group),
                          "the permute disturbs a pending reduction"));
  return BlockChecker(local, global, from, x, to, group, permute->result_type().dims).Run(update);
}

}  // namespace shardc
