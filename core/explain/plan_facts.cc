#include "core/explain/plan_facts.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "core/base/status_macros.h"
#include "core/plan/simplify/analysis.h"

namespace shardc::explain {

std::optional<int32_t> DimOf(const Sharding& sharding, AxisRef axis) {
  for (int32_t d = 0; d < sharding.rank(); ++d) {
    if (Conflict(sharding.dim(d), {axis})) return d;
  }
  return std::nullopt;
}

// A plain compilation keeps no records, so propagation runs again.
absl::StatusOr<std::unique_ptr<PlanFacts>> PlanFacts::Create(const Program& program,
                                                             const Simplified& simplified,
                                                             const DeviceProgram& device,
                                                             const Schedule& schedule,
                                                             Context& context) {
  ASSIGN_OR_RETURN(Provenance provenance, Provenance::Trace(program, context));
  auto facts =
      std::make_unique<PlanFacts>(program, simplified, device, schedule, std::move(provenance));
  RETURN_IF_ERROR(context.Poll(device.tiles.size()));
  return facts;
}

PlanFacts::PlanFacts(const Program& program, const Simplified& simplified,
                     const DeviceProgram& device, const Schedule& schedule, Provenance provenance)
    : program_(program),
      device_(device),
      schedule_(schedule),
      provenance_(std::move(provenance)),
      simplified_(simplified),
      analysis_(program),
      sites_(program, provenance_.propagation()),
      axes_of_tiles_(device.tiles.size()) {
  for (const TileId id : device.tiles.ids()) AddTileAxes(id);
  for (int32_t i = 0; i < std::ssize(device.results); ++i) {
    for (const TileAxisId id : axes_of_tiles_[device.results[i]]) {
      TileAxis& tile_axis = tile_axes_[id];
      if (!tile_axis.own.valid()) tile_axis.own = ByPropagation({.result = i}, tile_axis);
    }
  }
  ConnectSteps();
  ShareAnnotations();
}

TensorRef PlanFacts::ByPropagation(TensorRef ref, const TileAxis& tile_axis) const {
  if (!ref.valid()) return {};
  const ArrivalId arrival = provenance_.Find(ref, tile_axis.dim, tile_axis.axis);
  return arrival.valid() ? provenance_[provenance_[arrival].root].ref : TensorRef();
}

void PlanFacts::AddTileAxes(TileId id) {
  const TileAxisId first(tile_axes_.size());
  const Sharding& sharding = ShardingOf(id);
  const Sharding& propagated = tables()[Propagated(tile(id).global)];
  for (int32_t d = 0; d < sharding.rank(); ++d) {
    for (const AxisRef axis : sharding.dim(d)) {
      TileAxis tile_axis{.axis = axis, .dim = d, .parent = TileAxisId(tile_axes_.size())};
      // The axis comes from propagation only if the axes before it are the propagated ones too.
      if (Conflict(CommonPrefix(sharding.dim(d), propagated.dim(d)), {axis}))
        tile_axis.own = ByPropagation(RefOf(tile(id).global), tile_axis);
      tile_axes_.Add(tile_axis);
    }
  }
  axes_of_tiles_[id] = {first, tile_axes_.size() - first.index()};
}

PlanFacts::TileAxisId PlanFacts::FindTileAxis(TileId id, AxisRef axis) const {
  for (const TileAxisId tile_axis : axes_of_tiles_[id]) {
    if (Conflict(tile_axes_[tile_axis].axis, axis)) return tile_axis;
  }
  return {};
}

PlanFacts::TileAxisId PlanFacts::RootOf(TileAxisId id) {
  while (tile_axes_[id].parent != id)
    id = tile_axes_[id].parent = tile_axes_[tile_axes_[id].parent].parent;
  return id;
}

// Within an op an axis splits one factor, so all tiles that have it have it for one reason.
void PlanFacts::Connect(StepId id, absl::Span<const TileId> inputs,
                        absl::Span<const TileId> outputs) {
  const bool reshard = step(id).kind == StepKind::kReshard;
  absl::InlinedVector<TileAxisId, 8> seen;
  for (const absl::Span<const TileId> side : {inputs, outputs}) {
    for (const TileId member : side) {
      // A recomputed value is made in each user's layout, so it passes no axis between users.
      if (Recomputed(tile(member).global)) continue;
      for (const TileAxisId tile_axis : axes_of_tiles_[member]) {
        const TileAxis& ours = tile_axes_[tile_axis];
        const auto* same = absl::c_find_if(seen, [&](TileAxisId other) {
          return Conflict(tile_axes_[other].axis, ours.axis) &&
                 (!reshard || tile_axes_[other].dim == ours.dim);
        });
        if (same == seen.end()) {
          seen.push_back(tile_axis);
        } else {
          const TileAxisId root = RootOf(*same);
          tile_axes_[RootOf(tile_axis)].parent = root;
        }
      }
    }
  }
}

void PlanFacts::ConnectLanes(StepId id, const TileList& inputs, const TileList& outputs) {
  for (size_t i = 0; i < std::min(inputs.size(), outputs.size()); ++i) {
    Connect(id, {inputs[i]}, {outputs[i]});
  }
}

void PlanFacts::ConnectSteps() {
  std::vector<StepId> left;  // The regions whose op is yet to come.
  for (const StepId id : device_.steps.ids()) {
    const Step& now = step(id);
    if (now.kind == StepKind::kLeaveRegion) {
      left.push_back(id);
    } else if (now.kind == StepKind::kEnterRegion) {
      ConnectLanes(id, now.operands, now.results);
    } else if (now.kind == StepKind::kReshard) {
      Connect(id, now.operands, now.results);
    } else if (const OpView op = source().op(now.source); HasPartitionedRegions(op)) {
      for (; !left.empty() && step(left.back()).source == now.source; left.pop_back()) {
        ConnectLanes(left.back(), step(left.back()).operands, now.results);
      }
      if (op.kind() == OpKind::kWhile) ConnectLanes(id, now.operands, now.results);
    } else if (HasLanes(op)) {
      ConnectLanes(id, now.operands, now.results);
    } else {
      Connect(id, now.operands, now.results);
    }
  }
}

void PlanFacts::ShareAnnotations() {
  for (const TileAxisId id : tile_axes_.ids()) {
    const TileAxisId root = RootOf(id);
    tile_axes_[id].parent = root;
    if (!tile_axes_[root].shared.valid()) tile_axes_[root].shared = tile_axes_[id].own;
  }
}

TensorRef PlanFacts::AnnotationBehind(TileId id, AxisRef axis) const {
  const TileAxisId found = FindTileAxis(id, axis);
  if (!found.valid()) return {};
  const TileAxis& tile_axis = tile_axes_[found];
  return tile_axis.own.valid() ? tile_axis.own : tile_axes_[tile_axis.parent].shared;
}

}  // namespace shardc::explain
