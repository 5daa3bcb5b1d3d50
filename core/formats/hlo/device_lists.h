// The devices that HLO's collectives name, in all of XLA's spellings:
//
//   {{0,2},{1,3}}        [2,2]<=[2,2]T(1,0)        mesh['x'=2,'y'=2] {'x'}
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/formats/hlo/module.h"
#include "core/formats/text/cursor.h"
#include "core/ir/mesh.h"

namespace shardc::hlo {

// Groups, or pairs of a source and a target. No id stands twice in groups, or twice on one side of
// pairs. No groups at all mean one of all devices.
struct DeviceList {
  std::vector<int64_t> ids;  // One row after another. -1 fills a group that is smaller.
  int64_t row_size = 0;
  int64_t id_count = 0;  // One more than the largest id.
  int64_t members = 0;   // How many of `ids` are not -1.
  bool pairs = false;
};

// Reads `mesh['x'=2,'y'=4]` and any `, device_ids=(...)`. It is valid unless the cursor fails.
Mesh ReadMesh(Cursor& cursor, const Limits& limits);

// Reads each spelling once. A short one can stand for a million devices.
class DeviceLists {
 public:
  // `cursor` runs over the module's text.
  DeviceLists(Cursor& cursor, Context& context) : cursor_(cursor), context_(context) {}

  // Null if the instruction has no groups and no pairs.
  absl::StatusOr<const DeviceList*> Of(const Instruction& instruction);
  // Counts more ids that a later stage will list against the limit for them all.
  absl::Status Charge(int64_t ids);

  // The distinct meshes that groups were written on.
  const std::vector<Mesh>& meshes() const { return meshes_; }

 private:
  DeviceList ReadRows();
  DeviceList ReadIota();
  DeviceList ReadAxes();

  Cursor& cursor_;
  Context& context_;
  int64_t listed_ = 0;
  absl::node_hash_map<std::pair<bool, std::string_view>, DeviceList> known_;
  std::vector<Mesh> meshes_;
};

}  // namespace shardc::hlo
