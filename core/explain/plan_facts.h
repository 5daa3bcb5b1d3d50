// A plan, and for each axis of each of its tiles the annotation that the axis comes from.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/cost/schedule/schedule.h"
#include "core/explain/sites.h"
#include "core/ir/device_program.h"
#include "core/ir/reasons.h"
#include "core/plan/simplify/analysis.h"
#include "core/plan/simplify/simplify.h"
#include "core/propagate/provenance.h"

namespace shardc::explain {

// A TensorRef is of program(), which was read. Other values and ops are of source(), which is the
// simplified one.
class PlanFacts {
 public:
  // All must outlive the result.
  static absl::StatusOr<std::unique_ptr<PlanFacts>> Create(const Program& program,
                                                           const Simplified& simplified,
                                                           const DeviceProgram& device,
                                                           const Schedule& schedule,
                                                           Context& context);
  PlanFacts(const Program& program, const Simplified& simplified, const DeviceProgram& device,
            const Schedule& schedule, Provenance provenance);
  PlanFacts(const PlanFacts&) = delete;

  const Program& program() const { return program_; }
  const Program& source() const { return *device_.source; }
  const DeviceProgram& device() const { return device_; }
  const Schedule& schedule() const { return schedule_; }
  const Provenance& provenance() const { return provenance_; }
  const Sites& sites() const { return sites_; }
  Tables& tables() const { return program_.tables(); }

  // Invalid for a value that only the simplified program has.
  TensorRef RefOf(ValueId value) const { return {.value = simplified_.originals[value]}; }
  // The value of the program that stands for this one and those equal to it.
  ValueId Original(ValueId value) const { return analysis_.Original(value); }
  ShardingId Propagated(ValueId value) const { return simplified_.shardings.values[value]; }
  bool Recomputed(ValueId value) const { return simplified_.recomputed[value] != 0; }

  const Step& step(StepId id) const { return device_.steps[id]; }
  const Tile& tile(TileId id) const { return device_.tiles[id]; }
  const Sharding& ShardingOf(TileId id) const { return tables()[tile(id).sharding]; }
  const CollectiveReasons& reasons() const { return *device_.reasons; }

  // The annotation that makes `axis` split the tile. If the axis is where propagation put it, that
  // is the one that it was propagated from. Otherwise it is the one behind a connected tile: one
  // that the plan reaches through ops without moving the axis. Invalid if the planner chose the
  // axis.
  TensorRef AnnotationBehind(TileId id, AxisRef axis) const;

 private:
  using TileAxisId = Id<struct TileAxis>;
  // One axis that splits one tile.
  struct TileAxis {
    AxisRef axis;
    int32_t dim = 0;
    TileAxisId parent;  // For union-find: the axes of connected tiles form a set.
    TensorRef own;      // The annotation that it was propagated from.
    TensorRef shared;   // At the root of a set: the first `own` in it.
  };

  void AddTileAxes(TileId id);
  TensorRef ByPropagation(TensorRef ref, const TileAxis& tile_axis) const;
  TileAxisId FindTileAxis(TileId id, AxisRef axis) const;
  TileAxisId RootOf(TileAxisId id);
  void Connect(StepId id, absl::Span<const TileId> inputs, absl::Span<const TileId> outputs);
  void ConnectLanes(StepId id, const TileList& inputs, const TileList& outputs);
  void ConnectSteps();
  void ShareAnnotations();

  const Program& program_;
  const DeviceProgram& device_;
  const Schedule& schedule_;
  const Provenance provenance_;
  const Simplified& simplified_;
  const Analysis analysis_;
  const Sites sites_;
  IdVector<TileId, IdRange<TileAxisId>> axes_of_tiles_;
  IdVector<TileAxisId, TileAxis> tile_axes_;
};

// The dimension that a part of `axis` splits.
std::optional<int32_t> DimOf(const Sharding& sharding, AxisRef axis);

}  // namespace shardc::explain
