#include "core/plan/reshard/blocks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ops/local/exchange.h"

namespace shardc::reshard {
namespace {

// Each block of a tile takes a permute, and each permute has tables as long as its group.
constexpr int64_t kMostBlocks = 8;
constexpr int64_t kLargestGroup = 1024;

// The whole axes of which the two shardings place some part differently.
AxisList MovingAxes(MeshSpan meshes, const Sharding& from, const Sharding& to) {
  AxisList axes;
  for (int d = 0; d < from.rank(); ++d) {
    const AxisList common = CommonPrefix(from.dim(d), to.dim(d));
    for (const AxisList& moving : {Without(from.dim(d), common), Without(to.dim(d), common)}) {
      for (const AxisRef part : moving)
        Append(axes, Without({WholeAxis(meshes, part.mesh, part.axis)}, axes));
    }
  }
  return AsSet(axes);
}

// The largest block that lies within one tile of each. Nothing if a changed dimension has padding.
std::optional<Dims> SharedBlock(const Type& global, const Sharding& from, const Sharding& to) {
  Dims block = to.TileShape(global.dims);
  for (int d = 0; d < global.rank(); ++d) {
    if (from.dim(d) == to.dim(d)) continue;
    const int64_t count = std::lcm(GroupSize(from.dim(d)), GroupSize(to.dim(d)));
    if (global.dims[d] % count != 0) return std::nullopt;
    block[d] = global.dims[d] / count;
  }
  return block;
}

// Saturates.
int64_t BlockCount(DimSpan tile, DimSpan block) {
  int64_t count = 1;
  for (size_t d = 0; d < tile.size(); ++d) count = SaturatingMultiply(count, tile[d] / block[d]);
  return count;
}

// Nothing if no block exchange joins the two.
std::optional<int64_t> ExchangeBytes(MeshSpan meshes, const Type& global, const Sharding& from,
                                     const Sharding& to, AxisSpan manual) {
  if (from.mesh() != to.mesh() || from.unreduced() != to.unreduced()) return std::nullopt;
  const std::optional<Dims> block = SharedBlock(global, from, to);
  if (!block.has_value()) return std::nullopt;
  const int64_t count = BlockCount(to.TileShape(global.dims), *block);
  if (count > kMostBlocks) return std::nullopt;
  const AxisList axes = MovingAxes(meshes, from, to);
  if (axes.empty() || GroupSize(axes) > kLargestGroup || Conflict(axes, from.unreduced()) ||
      Conflict(axes, manual)) {
    return std::nullopt;
  }
  return SaturatingMultiply(count, global.WithDims(*block).Bytes());
}

// Where the tile of the device with this index over the whole `axes` starts. It has coordinate 0 on
// the other axes.
Dims TileStart(const Sharding& sharding, DimSpan tile, AxisSpan axes, int64_t device) {
  Dims start;
  for (int d = 0; d < sharding.rank(); ++d) {
    int64_t index = 0;
    for (const AxisRef part : sharding.dim(d)) {
      index *= part.size;
      int64_t stride = GroupSize(axes);
      for (const AxisRef axis : axes) {
        if (Contains(axis, part)) index += device / (stride / part.end()) % part.size;
        stride /= axis.size;
      }
    }
    start.push_back(index * tile[d]);
  }
  return start;
}

// Where the block with this number starts in a tile.
Dims BlockStart(DimSpan tile, DimSpan block, int64_t number) {
  Dims start(tile.size());
  for (size_t d = tile.size(); d-- > 0;) {
    start[d] = number % (tile[d] / block[d]) * block[d];
    number /= tile[d] / block[d];
  }
  return start;
}

class ExchangePlanner {
 public:
  ExchangePlanner(MeshSpan meshes, const Type& global, const Sharding& from, const Sharding& to)
      : from_(from),
        old_tile_(from.TileShape(global.dims)),
        new_tile_(to.TileShape(global.dims)),
        axes_(MovingAxes(meshes, from, to)),
        block_(SharedBlock(global, from, to).value_or(new_tile_)),
        device_count_(static_cast<int32_t>(GroupSize(axes_))),
        block_count_(BlockCount(new_tile_, block_)) {
    for (int32_t device = 0; device < device_count_; ++device)
      new_starts_.push_back(TileStart(to, new_tile_, axes_, device));
    for (int64_t number = 0; number < block_count_; ++number)
      block_starts_.push_back(BlockStart(new_tile_, block_, number));
  }

  BlockExchange Run(ShardingId to) const {
    BlockExchange exchange{.axes = axes_, .block = block_, .to = to};
    for (const Round& round : FewestRounds(Messages(), device_count_)) {
      BlockExchange::Permute& permute = exchange.permutes.emplace_back();
      permute.sources.resize(device_count_);
      permute.sent.resize(device_count_);
      permute.received.resize(device_count_);
      for (const Message& message : round) {
        permute.sources[message.receiver] = message.sender;
        permute.received[message.receiver] = block_starts_[message.offset];
        Dims& sent = permute.sent[message.sender] = Position(message);
        for (size_t d = 0; d < sent.size(); ++d) sent[d] %= old_tile_[d];
      }
    }
    return exchange;
  }

 private:
  // Of the message's block, in the whole tensor.
  Dims Position(const Message& message) const {
    Dims position = new_starts_[message.receiver];
    const Dims& within = block_starts_[message.offset];
    for (size_t d = 0; d < position.size(); ++d) position[d] += within[d];
    return position;
  }

  // One for each block of each new tile, with the block's number as its offset. All old tiles are
  // wanted equally often, so every device can send as many blocks as it receives.
  std::vector<Message> Messages() const {
    std::map<Dims, std::vector<int32_t>> holders;
    std::map<Dims, std::vector<Message>> requests;
    for (int32_t device = 0; device < device_count_; ++device) {
      holders[TileStart(from_, old_tile_, axes_, device)].push_back(device);
      for (int64_t number = 0; number < block_count_; ++number) {
        const Message message{.sender = -1, .receiver = device, .offset = number, .length = 1};
        Dims start = Position(message);
        for (size_t d = 0; d < start.size(); ++d) start[d] -= start[d] % old_tile_[d];
        requests[start].push_back(message);
      }
    }
    std::vector<Message> messages;
    for (auto& [start, wanted] : requests) {
      ChooseSenders(holders[start], wanted);
      messages.insert(messages.end(), wanted.begin(), wanted.end());
    }
    return messages;
  }

  // A device that holds a block takes it from itself. `holders` are sorted.
  void ChooseSenders(absl::Span<const int32_t> holders, std::vector<Message>& wanted) const {
    std::vector<int64_t> sent(holders.size());
    for (Message& message : wanted) {
      const auto* holder = absl::c_lower_bound(holders, message.receiver);
      if (holder == holders.end() || *holder != message.receiver) continue;
      message.sender = *holder;
      ++sent[holder - holders.begin()];
    }
    size_t next = 0;
    for (Message& message : wanted) {
      if (message.sender >= 0) continue;
      while (sent[next] == block_count_) ++next;
      message.sender = holders[next];
      ++sent[next];
    }
  }

  const Sharding& from_;
  const Dims old_tile_;
  const Dims new_tile_;
  const AxisList axes_;
  const Dims block_;
  const int32_t device_count_;
  const int64_t block_count_;
  std::vector<Dims> new_starts_;    // Of each device's new tile, in the whole tensor.
  std::vector<Dims> block_starts_;  // Of each block, in a new tile.
};

ShardingId Before(ShardingId from, const ReshardPlan& plan, size_t step) {
  return step == 0 ? from : plan.steps[step - 1].to;
}

}  // namespace

Detour WorstDetour(const Tables& tables, const Type& global, ShardingId from,
                   const ReshardPlan& plan, AxisSpan manual) {
  Detour worst;
  if (!global.IsStatic() || !global.quantization.empty() || plan.bytes == kSaturated) return worst;
  for (size_t first = 0; first < plan.steps.size(); ++first) {
    const Sharding& start = tables[Before(from, plan, first)];
    int64_t bytes = 0;
    for (size_t last = first; last < plan.steps.size(); ++last) {
      const Sharding& end = tables[plan.steps[last].to];
      if (end.unreduced() != start.unreduced()) break;
      bytes += plan.steps[last].bytes;
      // An exchange brings the whole new tile.
      if (bytes - global.Tile(end).Bytes() <= worst.saving) continue;
      const std::optional<int64_t> direct =
          ExchangeBytes(tables.meshes(), global, start, end, manual);
      if (direct.has_value() && bytes - *direct > worst.saving)
        worst = {first, last + 1, bytes - *direct};
    }
  }
  return worst;
}

Shortcut CutShort(const Tables& tables, const Type& global, ShardingId from,
                  const ReshardPlan& plan, const Detour& detour) {
  const ShardingId end = Before(from, plan, detour.end);
  const ExchangePlanner planner(tables.meshes(), global, tables[Before(from, plan, detour.first)],
                                tables[end]);
  const absl::Span<const ReshardStep> before = absl::MakeSpan(plan.steps).first(detour.first);
  const absl::Span<const ReshardStep> after = absl::MakeSpan(plan.steps).subspan(detour.end);
  return {.before = {before.begin(), before.end()},
          .exchange = planner.Run(end),
          .after = {after.begin(), after.end()},
          .bytes = plan.bytes - detour.saving};
}

}  // namespace shardc::reshard
