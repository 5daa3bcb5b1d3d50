#include "core/lower/reason_recorder.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "core/ops/rule.h"
#include "core/ops/table.h"

namespace shardc {

// Whether the op had to have a dimension whole that was split.
bool ReasonRecorder::LacksLocalForm(const OpView& op, int operand, const Sharding& before,
                                    const Sharding& used) {
  if (Has(op, Trait::kElementwise) || op.kind() == OpKind::kDotGeneral) return false;
  const auto [known, is_new] = rules_.try_emplace(op.id());
  if (is_new) known->second = RuleOf(op);
  const std::optional<FactorRule>& rule = known->second;
  if (!rule.has_value()) return true;
  const auto needs_form = [&](int32_t factor) {
    return rule->factors[factor].kind >= FactorKind::kWindowed;
  };
  for (int d = 0; d < before.rank(); ++d) {
    if (before.dim(d).empty() || !used.dim(d).empty()) continue;
    if (std::ranges::all_of(rule->operands[operand][d], needs_form)) return true;
  }
  return false;
}

void ReasonRecorder::Record(StepId id) {
  const Step& step = device_.steps[id];
  for (const OpId op : step.ops) {
    const bool written = step.kind == StepKind::kCompute &&
                         device_.source->op(step.source).kind() == device_.program.op(op).kind();
    reasons_.purposes_[op] = {id, written ? Reason::kWrittenByUser : Reason::kOwnExchange,
                              step.source};
  }
  for (int32_t i = 0; i < std::ssize(step.operands); ++i) {
    Use& use = reasons_.tiles_[step.operands[i]].use;
    if (!use.step.valid() || use.step == id) use = {id, i};
  }
  for (int i = 0; i < std::ssize(step.results); ++i) {
    reasons_.tiles_[step.results[i]].maker = id;
    if (!ShardingOf(step.results[i]).unreduced().empty()) RecordPartialAxes(id, i);
  }
  if (step.kind == StepKind::kLeaveRegion) left_regions_.push_back(id);
  while (step.kind == StepKind::kCompute && !left_regions_.empty() &&
         device_.steps[left_regions_.back()].source == step.source) {
    left_regions_.pop_back();
  }
}

void ReasonRecorder::RecordPartialAxes(StepId id, int result) {
  const Step& step = device_.steps[id];
  // Loops, branches, manual regions and barriers hand each tile on by its position.
  TileList inputs;
  const auto add_same_position = [&](const TileList& tiles) {
    if (result < std::ssize(tiles)) inputs.push_back(tiles[result]);
  };
  bool handed_on = step.kind != StepKind::kCompute;
  if (handed_on) {
    add_same_position(step.operands);
  } else if (const OpView op = device_.source->op(step.source);
             Has(op, Trait::kPartitionedRegions | Trait::kLanes)) {
    handed_on = true;
    for (auto left = left_regions_.rbegin();
         left != left_regions_.rend() && device_.steps[*left].source == step.source; ++left) {
      add_same_position(device_.steps[*left].operands);
    }
    if (op.kind() == OpKind::kWhile || op.regions().empty()) add_same_position(step.operands);
  }
  const TileId output = step.results[result];
  const AxisList& axes = ShardingOf(output).unreduced();
  reasons_.tiles_[output].partial = {
      Id<CollectiveReasons::PartialAxis>(reasons_.partial_axes_.size()),
      static_cast<int32_t>(axes.size())};
  for (const AxisRef axis : axes) {
    reasons_.partial_axes_.Add({axis, handed_on ? OriginOf(StepId(), inputs, output, axis)
                                                : OriginOf(id, step.operands, output, axis)});
  }
}

// `id` is the step that computes the output, and is invalid if that is only moved or handed on.
PartialOrigin ReasonRecorder::OriginOf(StepId id, absl::Span<const TileId> inputs, TileId output,
                                       AxisRef axis) const {
  std::optional<PartialOrigin> inherited;
  for (const TileId input : inputs) {
    if (id.valid() && Conflict(ShardingOf(input).SplitAxes(), {axis})) return {id, input};
    if (!inherited.has_value()) inherited = reasons_.WhyPartial(input, axis);
  }
  const bool annotated = device_.source->value(device_.tiles[output].global).annotation.valid();
  return inherited.value_or(PartialOrigin{.tile = annotated ? output : TileId()});
}

// The first source op that left a tile partial over one of the axes. Invalid for an argument.
OpId ReasonRecorder::ReducingOp(TileId partial, AxisSpan axes) const {
  StepId first;
  TileId annotated = partial;
  for (const AxisRef axis : axes) {
    const std::optional<PartialOrigin> origin = reasons_.WhyPartial(partial, axis);
    if (!origin.has_value()) continue;
    if (!origin->step.valid()) {
      annotated = origin->tile;
    } else if (!first.valid() || origin->step < first) {
      first = origin->step;
    }
  }
  return first.valid() ? device_.steps[first].source
                       : device_.source->value(device_.tiles[annotated].global).op;
}

Purpose ReasonRecorder::ReshardPurpose(StepId id, const Collective& collective) {
  const Step& step = device_.steps[id];
  const TileId operand = step.operands[0];
  if (collective.kind == CollectiveKind::kAllReduce ||
      collective.kind == CollectiveKind::kReduceScatter) {
    return {id, Reason::kFinishReduction, ReducingOp(operand, collective.axes)};
  }
  // A gather of what was just reduce-scattered is the second half of an all-reduce.
  const Step& earlier = device_.steps[reasons_.MakerOf(operand)];
  if (collective.kind == CollectiveKind::kAllGather && earlier.kind == StepKind::kReshard &&
      Conflict(ShardingOf(earlier.operands[0]).unreduced(), collective.axes)) {
    return {id, Reason::kFinishReduction, ReducingOp(earlier.operands[0], collective.axes)};
  }
  const Use use = reasons_.FirstUse(step.results[0]);
  return {id, ReasonFor(use, ShardingOf(operand)),
          use.step.valid() ? device_.steps[use.step].source : step.source, use.index};
}

Reason ReasonRecorder::ReasonFor(const Use& use, const Sharding& before) {
  if (!use.step.valid()) return Reason::kConstraint;
  const Step& user = device_.steps[use.step];
  if (!user.source.valid()) return Reason::kResultLayout;
  const OpView op = device_.source->op(user.source);
  if (Has(op, Trait::kSetsLayout)) return Reason::kConstraint;
  switch (op.kind()) {
    case OpKind::kWhile:
      return Reason::kLoopCarry;
    case OpKind::kCase:
      return user.kind == StepKind::kLeaveRegion ? Reason::kBranchResult : Reason::kOperandLayout;
    case OpKind::kManualComputation:
      return Reason::kManualBoundary;
    case OpKind::kOptimizationBarrier:
      return Reason::kOperandLayout;
    default:
      return LacksLocalForm(op, use.index, before, ShardingOf(user.operands[use.index]))
                 ? Reason::kNoLocalForm
                 : Reason::kOperandLayout;
  }
}

// A reshard is made before its user, so it gets its reason once all steps are recorded.
void ReasonRecorder::RecordReshards() {
  // A reshard's result is newer than its operand, so its use is settled first.
  for (int32_t index = device_.tiles.size() - 1; index >= 0; --index) {
    Use& use = reasons_.tiles_[TileId(index)].use;
    if (use.step.valid() && device_.steps[use.step].kind == StepKind::kReshard)
      use = reasons_.FirstUse(device_.steps[use.step].results[0]);
  }
  for (const StepId id : device_.steps.ids()) {
    if (device_.steps[id].kind != StepKind::kReshard) continue;
    for (const OpId local : device_.steps[id].ops) {
      const OpView op = device_.program.op(local);
      if (op.kind() == OpKind::kCollective && op.collective().MovesData())
        reasons_.purposes_[local] = ReshardPurpose(id, op.collective());
    }
  }
}

std::shared_ptr<const CollectiveReasons> ReasonRecorder::Run() && {
  reasons_.tiles_.resize(device_.tiles.size());
  reasons_.purposes_.resize(device_.program.op_ids().size());
  for (const StepId id : device_.steps.ids()) Record(id);
  RecordReshards();
  return std::make_shared<const CollectiveReasons>(std::move(reasons_));
}

}  // namespace shardc
