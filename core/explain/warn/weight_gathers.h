// Tells FSDP's gathers of weights, which are meant, from other gathers of whole tensors.
#pragma once

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/ir/device_program.h"
#include "core/ir/reasons.h"

namespace shardc::warn {

// FSDP stores a weight split over the axes that split the batch, and gathers it for each use. So
// the tensor is one that no product has gone into, and the devices that all get it do different
// work with it. It is a loss if it also spans an axis along which they repeat much of their work.
class WeightGathers {
 public:
  // `wasted` are the axes along which much work is repeated.
  WeightGathers(const DeviceProgram& device, AxisList wasted);

  // Takes a collective of a reshard, in the per-device program.
  bool Includes(OpId gather) const;

 private:
  bool IsWeight(ValueId value) const;
  bool SplitsAlong(StepId step, AxisSpan axes) const;
  bool ServesSplitWork(TileId tile, AxisSpan axes) const;

  const DeviceProgram& device_;
  const AxisList wasted_;
  std::vector<std::pair<TileId, Use>> uses_;  // Only of tiles that are not split, by tile.
  // Without repeats. A step with many operands is asked about for each.
  mutable absl::flat_hash_map<StepId, std::vector<AxisRef>> at_work_;
};

}  // namespace shardc::warn
