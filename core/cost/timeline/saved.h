// The activations that a forward pass saves for the backward pass, and the peak without them.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/cost/hardware/machine.h"
#include "core/cost/schedule/schedule.h"
#include "core/cost/timeline/tasks.h"
#include "core/ir/program.h"

namespace shardc::timeline {

struct Relief {
  // Only each layer's input is kept, and one layer's activations exist at a time.
  bool recompute = false;
  // What is kept lies on the host, but for the layer in use and the next.
  bool offload = false;
};

// What a plan would need with a Relief. Nothing is fetched ahead, and nothing new is hidden.
struct Relieved {
  int64_t peak_bytes = 0;
  double added_seconds = 0;
  std::vector<Buffer> buffers;  // That are no longer kept on the chip.
  int64_t bytes = 0;            // Of those.
  bool all = false;             // Whether they are all that is saved.
};

// They are known by how they are used, so the program needs no names. In unrolled layers, a saved
// buffer leads on at once, then lies idle while several products run, and then leads to a product
// again. In scanned layers it is a stack that one loop fills and another reads.
class SavedActivations {
 public:
  // Takes a per-device program and its schedule. The result keeps neither.
  static absl::StatusOr<SavedActivations> Find(const Program& program, const Schedule& schedule,
                                               const hardware::Machine& machine, Context& context);

  // Gives up the largest types of activation until the peak is within `capacity`, or else all.
  // If there are none, the result has no buffers, and a peak that nothing holds.
  Relieved Relieve(Relief relief, int64_t capacity) const;

 private:
  class Finder;

  // Positions are those of a block's base order. Both ends count.
  struct Interval {
    int32_t begin = 0;
    int32_t end = -1;
  };
  struct Saved {
    Buffer buffer;
    Interval life;
    int32_t rank = 0;  // Of its type, by the bytes of all that have it.
    int64_t layers = 1;
    bool computed = true;  // Otherwise it follows from arguments alone, as a gathered weight does.
    bool repeats = false;  // It holds what another does: it is a copy, or a stack's first value.
    Interval rest;         // In which only layers of later stages are at work.
  };
  struct Inner {
    int32_t position = 0;
    Bytes added = 0;    // While the loop or branch runs.
    Bytes written = 0;  // The least that that can be.
    std::vector<RegionId> regions;
  };
  struct Pass {
    std::vector<Bytes> levels;  // By position.
    std::vector<Inner> inner;
    std::vector<Saved> saved;
    Interval turn;           // Between the two passes, where no layer is at work.
    Bytes layer_inputs = 0;  // Of all layers together.
    double forward_seconds = 0;
    double runs = 1;
  };

  Bytes PeakOf(RegionId block, Relief relief, int32_t ranks, Relieved& out) const;
  void Lower(const Pass& pass, Relief relief, int32_t ranks, std::vector<Bytes>& levels,
             Relieved& out) const;

  RegionId main_;
  IdVector<RegionId, Pass> passes_;
  int32_t ranks_ = 0;
  double host_seconds_per_byte_ = 0;  // There and back.
};

}  // namespace shardc::timeline
