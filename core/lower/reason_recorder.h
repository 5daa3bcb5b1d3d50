#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "core/ir/device_program.h"
#include "core/ir/reasons.h"
#include "core/ops/rule.h"

namespace shardc {

// Finds the CollectiveReasons of a lowered program from its steps.
class ReasonRecorder {
 public:
  explicit ReasonRecorder(const DeviceProgram& device) : device_(device) {}

  std::shared_ptr<const CollectiveReasons> Run() &&;

 private:
  const Sharding& ShardingOf(TileId id) const {
    return device_.program.tables()[device_.tiles[id].sharding];
  }

  void Record(StepId id);
  void RecordPartialAxes(StepId id, int result);
  PartialOrigin OriginOf(StepId id, absl::Span<const TileId> inputs, TileId output,
                         AxisRef axis) const;
  void RecordReshards();
  OpId ReducingOp(TileId partial, AxisSpan axes) const;
  Purpose ReshardPurpose(StepId id, const Collective& collective);
  Reason ReasonFor(const Use& use, const Sharding& before);
  bool LacksLocalForm(const OpView& op, int operand, const Sharding& before, const Sharding& used);

  const DeviceProgram& device_;
  CollectiveReasons reasons_;
  std::vector<StepId> left_regions_;  // Those whose op has yet to be recorded.
  absl::flat_hash_map<OpId, std::optional<FactorRule>> rules_;  // Of ops that follow a reshard.
};

}  // namespace shardc
