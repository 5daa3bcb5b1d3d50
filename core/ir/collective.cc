#include "core/ir/collective.h"

#include <array>
#include <cstdint>
#include <string_view>

#include "core/base/arithmetic.h"

namespace shardc {
namespace {

// bytes * (n-1) / n, rounded down.
int64_t OthersShare(int64_t bytes, int64_t n) {
  return bytes == kSaturated && n > 1 ? kSaturated : bytes - CeilDivide(bytes, n);
}

}  // namespace

std::string_view CollectiveName(CollectiveKind kind) {
  static constexpr std::array<std::string_view, 8> kNames = {
      "axis_index",         "slice",          "unreduce",  "all_gather", "all_to_all",
      "collective_permute", "reduce_scatter", "all_reduce"};
  return kNames[static_cast<int>(kind)];
}

Type Collective::ResultType(const Type& operand) const {
  Type result = operand;
  for (int d = 0; d < result.rank(); ++d) {
    int64_t& size = result.dims[d];
    if (size == kDynamic) continue;
    if (!joins.empty()) size = SaturatingMultiply(size, GroupSize(joins[d]));
    if (!splits.empty()) size /= GroupSize(splits[d]);
  }
  return result;
}

int64_t Collective::ReceivedBytes(const Type& operand) const {
  return shardc::ReceivedBytes(kind, operand.Bytes(), GroupSize(axes));
}

int64_t ReceivedBytes(CollectiveKind kind, int64_t operand_bytes, int64_t group_size) {
  switch (kind) {
    case CollectiveKind::kIndex:
    case CollectiveKind::kSlice:
    case CollectiveKind::kUnreduce:
      return 0;
    case CollectiveKind::kAllGather:
      return SaturatingMultiply(operand_bytes, group_size - 1);
    case CollectiveKind::kAllToAll:
    case CollectiveKind::kReduceScatter:
      return OthersShare(operand_bytes, group_size);
    case CollectiveKind::kAllReduce:
      return OthersShare(SaturatingMultiply(operand_bytes, 2), group_size);
    case CollectiveKind::kPermute:
      break;
  }
  return operand_bytes;
}

}  // namespace shardc
