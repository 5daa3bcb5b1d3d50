#include "core/plan/restructure/restructure.h"

#include <cstddef>
#include <optional>
#include <utility>

#include "core/base/status_macros.h"
#include "core/ops/callback.h"
#include "core/plan/restructure/folds.h"
#include "core/plan/restructure/shifts.h"
#include "core/propagate/propagate.h"

namespace shardc {
namespace {

// The values whose propagated shardings the planner takes as fixed.
IdVector<ValueId, char> FixedValues(const Program& program) {
  IdVector<ValueId, char> fixed;
  for (const ValueId value : program.value_ids())
    fixed.Add(program.value(value).annotation.valid());
  for (const ValueId argument : program.main().arguments) fixed[argument] = 1;
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    if (!IsPartitionedByCallback(op)) continue;
    for (const ValueId operand : op.operands()) fixed[operand] = 1;
    for (const ValueId result : op.results()) fixed[result] = 1;
  }
  return fixed;
}

// Shardings now pass where they could not before, and the planner starts from them.
absl::Status PropagateAgain(Simplified& simplified, Context& context) {
  Program pinned = *simplified.program;
  Propagation& shardings = simplified.shardings;
  const auto closed = [&](ShardingId id) {
    const Sharding& sharding = pinned.tables()[id];
    return pinned.tables().Intern(Annotation::Closed(sharding, sharding.mesh().value_or(0)));
  };
  for (const ValueId argument : pinned.main().arguments)
    pinned.value(argument).annotation = closed(shardings.values[argument]);
  for (size_t i = 0; i < shardings.results.size(); ++i)
    pinned.interface().results[i].annotation = closed(shardings.results[i]);
  ASSIGN_OR_RETURN(const Propagation again, Propagate(pinned, context));
  const IdVector<ValueId, char> fixed = FixedValues(*simplified.program);
  for (const ValueId value : fixed.ids()) {
    if (fixed[value] == 0) shardings.values[value] = again.values[value];
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<Simplified>> Restructure(const Simplified& simplified,
                                                      Restructuring how, Context& context) {
  ASSIGN_OR_RETURN(const std::optional<Simplified> edited,
                   how == Restructuring::kReorderFolds
                       ? restructure::ReorderFolds(simplified, context)
                       : restructure::ComposeShifts(
                             simplified, how == Restructuring::kKeepSlicesInPlace, context));
  if (!edited) return std::nullopt;
  ASSIGN_OR_RETURN(Simplified form, SimplifyAgain(*edited, context));
  RETURN_IF_ERROR(PropagateAgain(form, context));
  return form;
}

}  // namespace shardc
