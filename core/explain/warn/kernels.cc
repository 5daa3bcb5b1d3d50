// Warnings about what the plan leaves out or assumes where it cannot look into an op.
#include "core/ops/work/kernels.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/cost/work.h"
#include "core/explain/warn/losses.h"
#include "core/ir/compiled.h"
#include "core/ops/op_names.h"
#include "core/ops/table.h"

namespace shardc::warn {
namespace {

std::string StateFlops(const OpView& op) {
  return absl::StrCat("state them with --kernel-flops '", KernelSelector(op), "=FLOPS'");
}

void WarnOfWork(const OpView& op, Context& context) {
  const Figure flops = Flops(op);
  if (flops.exact || op.attributes().Has(kStatedFlops)) return;
  if (const std::string_view assumption = FlopsAssumption(op); !assumption.empty()) {
    context.Warn(
        {.code = "WORK_ESTIMATED",
         .cause = absl::StrCat("the flops of ", OpTitle(op), " are counted ", assumption),
         .fix = Has(op, Trait::kOpaque) ? absl::StrCat("if that is not so, ", StateFlops(op)) : "",
         .place = op.place()});
  } else if (flops.value == 0 && Has(op, Trait::kOpaque)) {
    const std::string_view near = op.kind() == OpKind::kUnknown ? NearOpName(OpName(op)) : "";
    context.Warn({.code = "WORK_NOT_COUNTED",
                  .cause = absl::StrCat("the flops of ", OpTitle(op),
                                        " are not known, so the totals leave them out"),
                  .fix = near.empty() ? StateFlops(op)
                                      : absl::StrCat("write `", near, "` if that is meant, or ",
                                                     StateFlops(op)),
                  .place = op.place()});
  }
}

void WarnOfCallback(const OpView& op, Context& context) {
  context.Warn(
      {.code = "PARTITIONING_ASSUMED",
       .cause = absl::StrCat("a callback inside XLA partitions ", OpTitle(op),
                             ", and is assumed to take its operands as propagated and "
                             "to move no data itself"),
       .fix = absl::StrCat("if that is not so, say how it can be split with --kernel-rule '",
                           KernelSelector(op), "=RULE'"),
       .place = op.place()});
}

}  // namespace

void Kernels(const ProgramFacts& facts, Context& context) {
  const auto is_known = [](const OpFacts& op) {
    return !op.has_own_work && op.flops.exact && !op.assumes_tiles;
  };
  if (std::ranges::all_of(facts.classes().ids(), [&](OpClassId id) { return is_known(facts[id]); }))
    return;
  for (const OpId id : facts.program().op_ids()) {
    if (is_known(facts[id])) continue;
    const OpView op = facts.program().op(id);
    if (!IsFusion(op)) WarnOfWork(op, context);
    if (facts[id].assumes_tiles) WarnOfCallback(op, context);
  }
}

}  // namespace shardc::warn
