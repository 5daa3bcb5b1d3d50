#include "core/ops/work/sources.h"

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using enum OpKind;
using Sources = absl::InlinedVector<ValueId, 2>;

constexpr size_t kMostValuesVisited = 256;
constexpr int64_t kLargestMask = 1 << 14;  // It is decoded each time that it is asked for.
constexpr size_t kLongestMaskText = 16 * kLargestMask;

// What a loop, a branch, a barrier or a manual region hands on as `value`. Empty for other values.
Sources HandedOnAs(const Program& program, ValueId value) {
  const Value& made = program.value(value);
  const Region& region = program.region(made.region);
  const OpId owner = made.op.valid() ? made.op : region.parent;
  if (!owner.valid()) return {};
  const OpView op = program.op(owner);
  // Arguments are made in order, so their ids rise.
  const int64_t lane =
      made.op.valid() ? value.index() - op.result().index()
                      : absl::c_lower_bound(region.arguments, value) - region.arguments.begin();
  Sources sources;
  if (op.kind() == kWhile) {
    const ValueId next = op.region(1).results[lane];
    sources.push_back(op.operand(lane));
    if (next != op.region(1).arguments[lane]) sources.push_back(next);
  } else if (made.op.valid() && Has(op, Trait::kPartitionedRegions)) {
    for (const RegionId inner : op.regions())
      sources.push_back(program.region(inner).results[lane]);
  } else if (op.kind() == kManualComputation || op.kind() == kOptimizationBarrier) {
    sources.push_back(op.operand(lane));
  }
  return sources;
}

// Whether every element of its result is one of its first operand's.
bool OnlyMovesElements(const OpView& op) {
  const OpKind kind = op.kind();
  return op.operand_count() > 0 &&
         (Has(op, Trait::kFree | Trait::kPicksElements) || kind == kCollective ||
          kind == kShardingConstraint || kind == kReshard || kind == kConvert);
}

std::optional<double> NonZeroShare(const OpView& constant) {
  const std::string_view literal = constant.attributes().Text(attr::kValue);
  if (constant.result_type().ElementCount() > kLargestMask || literal.size() > kLongestMaskText)
    return std::nullopt;
  const absl::StatusOr<std::vector<Scalar>> entries =
      DecodeLiteral(literal, constant.result_type());
  if (!entries.ok() || entries->empty()) return std::nullopt;
  const auto set = absl::c_count_if(*entries, [](Scalar entry) { return entry.integer() != 0; });
  return static_cast<double>(set) / static_cast<double>(entries->size());
}

}  // namespace

std::optional<Density> DensityOf(const Program& program, ValueId mask) {
  bool whole = true;
  for (size_t visited = 0; visited < kMostValuesVisited; ++visited) {
    const int64_t entries = program.type(mask).ElementCount();
    const Sources handed = HandedOnAs(program, mask);
    const OpId maker = program.value(mask).op;
    if (handed.size() == 1) {
      mask = handed[0];
    } else if (!handed.empty() || !maker.valid()) {
      break;
    } else if (program.op(maker).kind() == kConstant) {
      if (IsInexact(program.type(mask).element)) break;
      const std::optional<double> share = NonZeroShare(program.op(maker));
      if (!share.has_value()) break;
      return Density{*share, whole || *share == 1};
    } else if (OnlyMovesElements(program.op(maker))) {
      mask = program.op(maker).operand(0);
    } else {
      break;
    }
    whole = whole && program.type(mask).ElementCount() <= entries;
  }
  return std::nullopt;
}

// The rows keep their number through whatever sorts, scales or stores them, so the search follows
// only values that have a dimension of that size. A slice may have cut the buffer down to it.
std::optional<int64_t> FilledRows(const Program& program, ValueId buffer, int64_t rows) {
  std::vector<std::pair<ValueId, int64_t>> queue = {{buffer, rows}};
  absl::flat_hash_set<ValueId> seen = {buffer};
  const auto follow = [&](ValueSpan values, int64_t size) {
    for (const ValueId value : values.first(std::min(values.size(), kMostValuesVisited))) {
      const Type& type = program.type(value);
      const bool holds_rows =
          type.rank() > 1 && type.ElementCount() > size && absl::c_linear_search(type.dims, size);
      if (holds_rows && seen.insert(value).second) queue.emplace_back(value, size);
    }
  };
  for (size_t next = 0; next < std::min(queue.size(), kMostValuesVisited); ++next) {
    const auto [value, size] = queue[next];
    const Sources handed = HandedOnAs(program, value);
    const OpId maker = program.value(value).op;
    if (!handed.empty() || !maker.valid()) {
      follow(handed, size);
      continue;
    }
    const OpView op = program.op(maker);
    const bool leads = program.type(value).dims[0] == size;
    if (op.kind() == kRaggedAllToAll && op.operand_type(0).rank() > 0) {
      const int64_t sent = op.operand_type(0).dims[0];
      if (leads && sent >= 0 && sent < rows) return sent;
    } else {
      follow(op.operands(), op.kind() == kSlice && leads ? op.operand_type(0).dims[0] : size);
    }
  }
  return std::nullopt;
}

}  // namespace shardc
