#include "core/formats/export/crops.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/builder.h"

namespace shardc {
namespace {

bool IsCroppingPad(const OpView& op) {
  if (op.kind() != OpKind::kPad) return false;
  const auto is_negative = [](int64_t edge) { return edge < 0; };
  return std::ranges::any_of(op.attributes().Ints(attr::kEdgePaddingLow), is_negative) ||
         std::ranges::any_of(op.attributes().Ints(attr::kEdgePaddingHigh), is_negative);
}

ValueId SliceAndPad(Builder& b, const OpView& pad) {
  const Type& result = pad.result_type();
  const Dims low = pad.attributes().IntsOr(attr::kEdgePaddingLow, result.rank(), 0);
  const Dims high = pad.attributes().IntsOr(attr::kEdgePaddingHigh, result.rank(), 0);
  const Dims interior = pad.attributes().IntsOr(attr::kInteriorPadding, result.rank(), 0);
  const ValueId fill = pad.operand(1);
  ValueId x = pad.operand(0);
  for (int64_t d = 0; d < result.rank(); ++d) {
    // An edge crops after the interior padding is in, and may end within that.
    const int64_t stride = interior[d] + 1;
    const int64_t first = CeilDivide(std::max<int64_t>(-low[d], 0), stride);
    const int64_t last = CeilDivide(std::max<int64_t>(-high[d], 0), stride);
    const int64_t limit = b.type(x).dims[d] - last;
    if (first >= limit) return b.Broadcast(fill, result.dims);
    x = b.Pad(b.Slice(x, d, first, limit), fill, d, low[d] + first * stride,
              high[d] + last * stride, interior[d]);
  }
  return x;
}

}  // namespace

absl::Status ReplaceCroppingPads(Program& program, Context& context) {
  absl::flat_hash_map<ValueId, ValueId> replacements;
  for (const RegionId region : program.region_ids()) {
    for (const OpId id : std::exchange(program.region(region).ops, {})) {
      RETURN_IF_ERROR(context.Poll());
      const OpView op = program.op(id);
      if (!IsCroppingPad(op)) {
        program.region(region).ops.push_back(id);
        continue;
      }
      Builder b(program, region, op.location());
      replacements.emplace(op.result(), SliceAndPad(b, op));
    }
  }
  if (replacements.empty()) return absl::OkStatus();

  const auto replaced = [&](ValueId value) {
    const auto found = replacements.find(value);
    return found == replacements.end() ? value : found->second;
  };
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    for (int i = 0; i < op.operand_count(); ++i) program.SetOperand(id, i, replaced(op.operand(i)));
  }
  for (const RegionId region : program.region_ids()) {
    for (ValueId& result : program.region(region).results) result = replaced(result);
  }
  return absl::OkStatus();
}

}  // namespace shardc
