#include "core/ops/regions.h"

#include <optional>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "core/ops/table.h"

namespace shardc {

bool RegionsCanBeCopied(const OpView& op) {
  const Program& program = op.program();
  return absl::c_all_of(op.regions(), [&](RegionId id) {
    const Region& region = program.region(id);
    absl::flat_hash_set<ValueId> used(region.results.begin(), region.results.end());
    for (const OpId inner : region.ops)
      used.insert(program.op(inner).operands().begin(), program.op(inner).operands().end());
    return absl::c_all_of(region.ops, [&](OpId inner) {
      const OpView step = program.op(inner);
      return step.result_count() == 1 && used.contains(step.result()) && step.regions().empty() &&
             !Has(step, Trait::kPassesOn);
    });
  });
}

std::optional<OpView> UnannotatedOp(const Program& program, ValueId value, OpKind kind) {
  const Value& defined = program.value(value);
  if (!defined.op.valid() || defined.annotation.valid()) return std::nullopt;
  const OpView op = program.op(defined.op);
  return op.kind() == kind ? std::optional(op) : std::nullopt;
}

}  // namespace shardc
