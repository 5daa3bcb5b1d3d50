#include "core/plan/restructure/restructure.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "core/base/status_macros.h"
#include "core/ops/callback.h"
#include "core/plan/restructure/chains.h"
#include "core/plan/restructure/crops.h"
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

using MaybeForm = absl::StatusOr<std::optional<Simplified>>;

MaybeForm Finished(MaybeForm edited, Context& context) {
  if (!edited.ok() || !edited->has_value()) return edited;
  ASSIGN_OR_RETURN(Simplified form, SimplifyAgain(**std::move(edited), context));
  RETURN_IF_ERROR(PropagateAgain(form, context));
  return form;
}

MaybeForm Composed(const Simplified& simplified, bool in_place, Context& context) {
  return Finished(restructure::ComposeShifts(simplified, in_place, context), context);
}

}  // namespace

MaybeForm WithFoldsReordered(const Simplified& simplified, Context& context) {
  return Finished(restructure::ReorderFolds(simplified, context), context);
}

absl::Status ForEachFormOfShifts(const Simplified& simplified, Context& context,
                                 absl::FunctionRef<absl::Status(Simplified)> take) {
  const Program& program = *simplified.program;
  const auto shifts = [&](OpId op) {
    return restructure::ShiftsSplitDimension(simplified, program.op(op));
  };
  if (!std::ranges::any_of(program.op_ids(), shifts)) return absl::OkStatus();
  const auto offer = [&](MaybeForm form) -> absl::Status {
    return form.ok() && form->has_value() ? take(**std::move(form)) : form.status();
  };
  ASSIGN_OR_RETURN(std::optional<Simplified> composed,
                   Composed(simplified, /*in_place=*/false, context));
  ASSIGN_OR_RETURN(
      std::optional<Simplified> cropped,
      Finished(restructure::CropEarly(composed ? *composed : simplified, context), context));
  RETURN_IF_ERROR(offer(std::move(composed)));
  RETURN_IF_ERROR(offer(Composed(simplified, /*in_place=*/true, context)));
  if (!cropped) return absl::OkStatus();
  RETURN_IF_ERROR(offer(Composed(*cropped, /*in_place=*/true, context)));
  return offer(std::move(cropped));
}

}  // namespace shardc
