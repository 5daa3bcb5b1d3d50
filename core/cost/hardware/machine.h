// A program's devices laid out on hardware, and what collectives among them take.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/cost/hardware/hardware.h"
#include "core/ir/collective.h"
#include "core/ir/mesh.h"

namespace shardc::hardware {

// A bit for each class of links: the fast ones, the network, then each dedicated one. The last two
// are the two directions of the link to the host.
using LinkSet = uint64_t;

// What `seconds` of work take where the rate is reached only slowly: see Hardware.ramp_seconds.
inline double Ramped(double seconds, double ramp_seconds) {
  return seconds + std::sqrt(seconds * ramp_seconds);
}

// The cost of a collective or a copy. It holds its links all that time.
struct TransferCost {
  double Seconds(double operand_bytes) const {
    const double data = seconds_per_byte * operand_bytes;
    return latency_seconds + Ramped(data, ramp_seconds) + std::min(data, ring_seconds);
  }

  double latency_seconds = 0;
  double seconds_per_byte = 0;
  LinkSet links = 0;
  double ramp_seconds = 0;
  // If the latency is that of a tree, which has half the rate: what a ring would add to it.
  double ring_seconds = 0;
};

// Each device has a *seat*: a mixed-radix number with a digit for each *level* of the hardware.
// From major to minor, the levels are the dedicated links, the network between domains, and the
// switch or the torus dimensions within one. Without pinned axes, a device's seat is its id.
//
// With 8 chips to a domain and the mesh {x=4, y=4}, y spans 4 chips of one domain. x spans 2 chips
// in each of 2 domains, so it has 2 chips' shares of the network.
//
// Used by one thread, as it remembers its answers.
class Machine {
 public:
  // Fails if a pinned axis is unknown or does not fit, or if domains lack a network. `meshes` must
  // outlive the machine. Their devices are there `copies` times, as if along a major axis.
  static absl::StatusOr<Machine> Create(const Hardware& hardware, MeshSpan meshes,
                                        int64_t copies = 1);

  const Hardware& hardware() const { return hardware_; }

  // Each is for the slowest group, and takes a kind that moves data.
  TransferCost Of(const Collective& collective) const;
  // Not of a permute. `ids` has one group after another; -1 fills one that is smaller.
  TransferCost Among(CollectiveKind kind, DimSpan ids, int64_t group_size) const;
  // Of a permute, from a flat list of source and target ids.
  TransferCost Between(DimSpan pairs) const;
  // Of a copy between the chip and its host. It takes no time if the hardware has no such link.
  TransferCost OfHostCopy(bool to_host) const;

  // "fast", "network", "axis x".
  std::vector<std::string> LinkNames(LinkSet links) const;

 private:
  struct Level {
    int64_t Digit(int64_t seat) const { return seat / stride % length; }

    int64_t stride = 1;
    int64_t length = 1;
    Link link;
    int link_index = 0;  // Its bit in a LinkSet.
    bool torus = false;
    bool wraps = false;
  };
  // How one group lies along one level.
  struct Spread {
    double above = 1;   // The distinct seats of the group, counting only the levels above.
    double within = 1;  // The same with this level.
    double extent = 0;  // The distance between its furthest digits.
  };
  using Spreads = std::vector<Spread>;  // By level.

  Machine(const Hardware& hardware, MeshSpan meshes) : hardware_(hardware), meshes_(meshes) {}

  absl::Status FindPinnedMesh();
  // The axes of the pinned mesh, from the major digit of a seat to the minor.
  std::vector<int> SeatingOrder() const;
  const AxisLink* PinOf(int axis) const;
  int64_t PinnedSize(LinkKind kind) const;
  absl::StatusOr<int64_t> DomainSize(int64_t devices) const;
  Dims TorusShape(int64_t chips) const;
  void AddLevel(Level level);
  absl::Status AddLevels();

  int64_t Seat(int64_t id) const;
  int64_t IdAt(AxisSpan others, int64_t group, AxisSpan axes, int64_t index) const;
  TransferCost Measure(const Collective& collective) const;
  // Whether the seats of the axes' mesh follow a list, and not from coordinates.
  bool ListsDevices(AxisSpan axes) const;
  std::vector<int64_t> PairsOf(const Collective& permute, AxisSpan others) const;
  Spreads SpreadsOfAxes(AxisSpan axes) const;
  Spreads SpreadsOfSeats(DimSpan sorted) const;
  double RateOf(const Level& level, double chips) const;
  TransferCost OfGroup(CollectiveKind kind, const Spreads& spreads) const;

  Hardware hardware_;
  MeshSpan meshes_;
  int64_t copies_ = 1;
  int64_t copy_stride_ = 0;    // Between the seats of two copies, if a mesh is pinned.
  std::vector<Level> levels_;  // From minor to major.
  std::vector<std::string> link_names_ = {"fast", "network"};
  int pinned_mesh_ = -1;
  Dims seat_strides_;               // By axis of the pinned mesh.
  std::vector<int64_t> positions_;  // In the pinned mesh by id, if it lists its devices.
  mutable absl::flat_hash_map<Collective, TransferCost> known_;
};

}  // namespace shardc::hardware
