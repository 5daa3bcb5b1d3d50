#include "core/explain/warn/fallbacks.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/base/key_table.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/callback.h"
#include "core/ops/table.h"
#include "core/ops/work/kernels.h"
#include "core/plan/simplify/analysis.h"

namespace shardc {
namespace {

class Warner {
 public:
  Warner(const Simplified& simplified, const Plan& plan, const Choices& choices, Context& context)
      : simplified_(simplified),
        program_(*simplified.program),
        plan_(plan),
        choices_(choices),
        context_(context) {}

  void Visit(const Region& region) {
    for (const OpId id : region.ops) {
      const OpView op = program_.op(id);
      if (HasPartitionedRegions(op)) {
        for (const RegionId inner : op.regions()) Visit(program_.region(inner));
      } else if (!HasLanes(op) && op.kind() != OpKind::kShardingConstraint &&
                 (op.result_count() != 1 || simplified_.recomputed[op.result()] == 0)) {
        VisitOp(op);
      }
    }
  }

 private:
  void VisitOp(const OpView& op) {
    if (Has(op, Trait::kPartitionedByCallback) && IsPartitionedByCallback(op)) return;
    const ChoiceId choice = plan_.choice(op.id());
    if (!choice.valid()) return WarnIfWithoutRule(op);
    for (int i = 0; i < op.operand_count(); ++i) {
      if (simplified_.recomputed[op.operand(i)] != 0 ||
          plan_.produced(op.operand(i)) == plan_.wanted(op, i))
        continue;
      const auto [number, is_new] = reshards_.Insert(
          {choice.index(), i, plan_.produced(op.operand(i)).index(), plan_.wanted(op, i).index()});
      if (!is_new && warns_[number] == 0) continue;
      const bool warned = WarnIfGathered(op, i, choices_.space(choices_[choice].space));
      if (is_new) warns_.push_back(static_cast<char>(warned));
      if (warned) return;
    }
  }

  void WarnIfWithoutRule(const OpView& op) {
    const auto split = [&](ValueId value) {
      return !program_.tables()[simplified_.shardings.values[value]].SplitAxes().empty();
    };
    const bool on_many_devices =
        DeviceCount(program_.meshes()) > GroupSize(plan_.manual(op.parent()));
    const bool opaque = Has(op, Trait::kOpaque);
    const auto is_tensor = [&](ValueId value) { return program_.type(value).ElementCount() > 1; };
    // Propagation stops at an opaque op, so whole operands do not show that nothing is lost.
    const bool loses =
        absl::c_any_of(op.operands(), split) || absl::c_any_of(op.results(), split) ||
        ((opaque || HasEffects(op)) &&
         (absl::c_any_of(op.operands(), is_tensor) || absl::c_any_of(op.results(), is_tensor)));
    if (!on_many_devices || !loses) return;
    if (op.attributes().Has(kOnlyDevice)) {
      return context_.Warn(
          {.code = "OP_WITHOUT_RULE",
           .cause =
               absl::StrCat(OpTitle(op), " runs on one device, which needs its operands whole"),
           .fix = "give it less, or call it inside shard_map to run it on every device's tiles",
           .place = op.place()});
    }
    context_.Warn(
        {.code = "OP_WITHOUT_RULE",
         .cause = absl::StrCat(OpTitle(op),
                               " has no sharding rule, so every device runs it on whole operands"),
         .fix = opaque ? absl::StrCat("give it one with --kernel-rule '", KernelSelector(op),
                                      "=RULE', or call it inside shard_map")
                       : "call it inside shard_map to run it on tiles",
         .place = op.place()});
  }

  // Only where the op left no choice: the planner also gathers because that is cheapest.
  bool WarnIfGathered(const OpView& op, int operand, const LayoutSpace& space) {
    const Sharding& had = program_.tables()[plan_.produced(op.operand(operand))];
    const Sharding& needs = program_.tables()[plan_.wanted(op, operand)];
    if (GroupSize(needs.SplitAxes()) >= GroupSize(had.SplitAxes())) return false;
    const Sharding possible = space.ShardingOf(space.Project(operand, had), operand);
    for (int d = 0; d < had.rank(); ++d) {
      const AxisList lost = Without(Without(had.dim(d), possible.dim(d)), needs.SplitAxes());
      // A dimension of size 1 was not shared among the devices in the first place.
      if (lost.empty() || op.operand_type(operand).dims[d] == 1) continue;
      context_.Warn({.code = "OPERAND_GATHERED",
                     .cause = absl::StrCat(OpTitle(op), " cannot run with dimension ", d,
                                           " of its operand ", FormatType(op.operand_type(operand)),
                                           " split, so that is gathered over ",
                                           AxisNames(program_.meshes(), lost)),
                     .fix = "split another dimension of the operand instead",
                     .place = op.place()});
      return true;
    }
    return false;
  }

  const Simplified& simplified_;
  const Program& program_;
  const Plan& plan_;
  const Choices& choices_;
  Context& context_;
  KeyTable reshards_;        // Of operands.
  std::vector<char> warns_;  // By their numbers.
};

}  // namespace

void WarnOfFallbacks(const Simplified& simplified, const Plan& plan, const Choices& choices,
                     Context& context) {
  Warner(simplified, plan, choices, context).Visit(simplified.program->main());
}

}  // namespace shardc
