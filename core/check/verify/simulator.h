// Runs a plan on every device, starting from whole arguments.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/check/verify/budget.h"
#include "core/check/verify/devices.h"
#include "core/check/verify/interpreter.h"
#include "core/ir/device_program.h"

namespace shardc {

class Simulator {
 public:
  // All three must outlive it.
  Simulator(const DeviceProgram& plan, const Devices& devices, Budget& budget);

  // Each device's tiles of the results. Padding may hold anything, so it is poisoned wherever a
  // value is said to be a tile, before the observer sees it. The seed decides that poison, and the
  // parts of unreduced arguments.
  absl::StatusOr<std::vector<Lanes>> Run(const std::vector<Lanes>& arguments, uint64_t seed,
                                         const RunOptions& options) const;

  // What the plan says that one of its values is a tile of.
  const TileList& claims(ValueId local) const { return claims_[local]; }
  const Sharding& ShardingOf(TileId id) const {
    return plan_.program.tables()[plan_.tiles[id].sharding];
  }

 private:
  const Tile* PaddedTile(ValueId value) const;

  const DeviceProgram& plan_;
  const Devices& devices_;
  Budget& budget_;
  IdVector<ValueId, TileList> claims_;
  // Whether the value was made inside an earlier step than the one that claims it as a tile. That
  // step may read all of it, so none of it is poisoned as padding.
  IdVector<ValueId, char> made_earlier_;
};

}  // namespace shardc
