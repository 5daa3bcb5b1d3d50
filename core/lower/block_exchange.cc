#include "core/lower/block_exchange.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/attribute_keys.h"

namespace shardc {
namespace {

// `operands`, and then a scalar for each dimension: a constant, or a look-up by the device's index.
Values WithStarts(Builder& b, Values operands, AxisSpan axes, absl::Span<const Dims> by_device) {
  for (size_t d = 0; d < by_device[0].size(); ++d) {
    std::vector<int64_t> starts;
    for (const Dims& start : by_device) starts.push_back(start[d]);
    if (absl::c_count(starts, starts[0]) == std::ssize(starts)) {
      operands.push_back(b.Index(starts[0]));
      continue;
    }
    const ValueId table = b.Constant({.element = b.index_type(), .dims = {std::ssize(starts)}},
                                     absl::StrCat("[", absl::StrJoin(starts, ", "), "]"));
    operands.push_back(b.Reshape(b.DynamicSlice(table, 0, b.DeviceIndex(axes), 1), {}));
  }
  return operands;
}

}  // namespace

ValueId EmitBlockExchange(Builder& b, const BlockExchange& exchange, ValueId x, const Type& tile) {
  ValueId result = b.Broadcast(b.Zero(tile.element), tile.dims);
  for (const BlockExchange::Permute& permute : exchange.permutes) {
    const ValueId sent = b.Add(
        OpKind::kDynamicSlice, WithStarts(b, {x}, exchange.axes, permute.sent),
        tile.WithDims(exchange.block), Attributes().SetInts(attr::kSliceSizes, exchange.block));
    const bool stays = std::ranges::equal(
        permute.sources, std::views::iota(0, static_cast<int32_t>(permute.sources.size())));
    const ValueId received = stays ? sent
                                   : b.Run({.kind = CollectiveKind::kPermute,
                                            .axes = exchange.axes,
                                            .sources = permute.sources},
                                           sent);
    result = b.Add(OpKind::kDynamicUpdateSlice,
                   WithStarts(b, {result, received}, exchange.axes, permute.received), tile);
  }
  return result;
}

}  // namespace shardc
