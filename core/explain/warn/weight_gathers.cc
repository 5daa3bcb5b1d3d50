#include "core/explain/warn/weight_gathers.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/explain/step_axes.h"
#include "core/ops/table.h"

namespace shardc::warn {
namespace {

// How many values a search looks at, before and after a gather.
constexpr size_t kMostValues = 256;

template <typename T>
void AddOnce(std::vector<T>& queue, T item) {
  if (queue.size() <= kMostValues && std::ranges::find(queue, item) == queue.end())
    queue.push_back(item);
}

// Adds the values that `value` is made from. One that enters or leaves a region is made from those
// in the same position.
void AddInputs(const Program& program, ValueId value, std::vector<ValueId>& queue) {
  const Value& held = program.value(value);
  const Region& region = program.region(held.region);
  if (!held.op.valid() && !region.parent.valid()) return;
  const OpView op = program.op(held.op.valid() ? held.op : region.parent);
  if (!Has(op, Trait::kLanes | Trait::kPartitionedRegions)) {
    for (const ValueId operand : op.operands().subspan(0, 2 * kMostValues)) AddOnce(queue, operand);
    return;
  }
  const int64_t position =
      held.op.valid() ? value.index() - op.result().index()
                      : std::ranges::find(region.arguments, value) - region.arguments.begin();
  const bool loop = op.kind() == OpKind::kWhile;
  if (loop || !held.op.valid() || op.regions().empty()) AddOnce(queue, op.operand(position));
  if (loop) {
    AddOnce(queue, op.region(1).results[position]);
  } else if (held.op.valid()) {
    for (const RegionId id : op.regions()) AddOnce(queue, program.region(id).results[position]);
  }
}

}  // namespace

WeightGathers::WeightGathers(const DeviceProgram& device, AxisList wasted)
    : device_(device), wasted_(std::move(wasted)) {
  const Tables& tables = device.program.tables();
  IdVector<ShardingId, char> whole;
  for (const ShardingId id : tables.sharding_ids())
    whole.Add(static_cast<char>(tables[id].IsReplicated()));
  for (const StepId id : device.steps.ids()) {
    const TileList& operands = device.steps[id].operands;
    for (int32_t i = 0; i < std::ssize(operands); ++i) {
      if (whole[device.tiles[operands[i]].sharding] != 0) uses_.push_back({operands[i], {id, i}});
    }
  }
  std::ranges::stable_sort(uses_, {}, &std::pair<TileId, Use>::first);
}

bool WeightGathers::Includes(OpId gather) const {
  const CollectiveReasons& reasons = *device_.reasons;
  const TileId gathered = device_.steps[reasons.PurposeOf(gather).step].results[0];
  const Tile& stored = device_.tiles[reasons.StartOf(device_, gathered)];
  return IsWeight(stored.global) &&
         ServesSplitWork(gathered, device_.program.tables()[stored.sharding].SplitAxes());
}

// A weight may have been cast, scaled, or sliced from a stack of layers. Scalars say nothing: a
// scale may well come from the loss.
bool WeightGathers::IsWeight(ValueId value) const {
  const Program& source = *device_.source;
  std::vector<ValueId> queue = {value};
  for (size_t next = 0; next < queue.size(); ++next) {
    const Type& type = source.type(queue[next]);
    if (type.IsStatic() && type.ElementCount() == 1) continue;
    const OpId maker = source.value(queue[next]).op;
    if (maker.valid() && Has(source.op(maker), Trait::kContraction)) return false;
    AddInputs(source, queue[next], queue);
  }
  return queue.size() <= kMostValues;
}

// The planner may repeat a small op along some of the axes, where that saves traffic.
bool WeightGathers::SplitsAlong(StepId step, AxisSpan axes) const {
  const auto [at_work, is_new] = at_work_.try_emplace(step);
  if (is_new) {
    for (const AxisRef axis : AxesAtWork(device_, device_.steps[step]))
      AddOnce(at_work->second, axis);
  }
  AxisList idle(axes.begin(), axes.end());
  for (const AxisRef axis : at_work->second) idle = Without(idle, {axis});
  return GroupSize(idle) < GroupSize(axes) && !Conflict(idle, wasted_);
}

// Follows the whole tensor through casts and the like, and into loops, to the ops that use it.
bool WeightGathers::ServesSplitWork(TileId tile, AxisSpan axes) const {
  bool served = false;
  std::vector<TileId> queue = {tile};
  for (size_t next = 0; next < queue.size(); ++next) {
    for (const auto& [used, use] :
         std::ranges::equal_range(uses_, queue[next], {}, &std::pair<TileId, Use>::first)) {
      const auto [id, index] = use;
      const Step& step = device_.steps[id];
      if (step.kind == StepKind::kReshard || step.kind == StepKind::kLeaveRegion) continue;
      const OpView op = device_.source->op(step.source);
      if (Has(op, Trait::kLanes)) {
        if (index < std::ssize(step.results)) AddOnce(queue, step.results[index]);
      } else if (step.kind == StepKind::kEnterRegion) {
        continue;  // Of a manual region, whose own step has its results too.
      } else if (SplitsAlong(id, axes)) {
        served = true;
      } else if (Has(op, Trait::kContraction)) {
        return false;
      } else if (Has(op, Trait::kElementwise | Trait::kCheap) ||
                 op.kind() == OpKind::kShardingConstraint) {
        AddOnce(queue, step.results[0]);
      }
    }
  }
  return served;
}

}  // namespace shardc::warn
