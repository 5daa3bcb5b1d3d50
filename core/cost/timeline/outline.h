// A plan's memory, traffic and timeline, cut down to what a reader can take in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "core/cost/schedule/schedule.h"
#include "core/cost/timeline/timeline.h"
#include "core/ir/device_program.h"

namespace shardc::timeline {

// What outputs call an op of a per-device program, such as "stablehlo.add" or "all_gather".
std::string_view LocalOpName(const OpView& op);

struct Writer {
  OpId op;  // Invalid for an argument of the program.
  // Whether a loop fills the buffer piece by piece. `op` then makes one piece.
  bool stacked = false;
};

// One for each buffer.
//
// A loop, a barrier and the zeros that a loop starts from only stand for data that other ops make.
// This looks through them. What a scan saves for the backward pass is
//
//   %zeros = broadcast 0
//   %saved = while (%stack = %zeros) { %y = tanh %x; yield update %stack, (reshape %y), %i }
//
// and the writer of %zeros, %stack and %saved is the tanh.
std::vector<Writer> WritersOf(const Program& program, absl::Span<const Buffer> buffers);

// Buffers of one role and type, from the same kind of op on the same line of the user's code.
struct LiveGroup {
  Buffer first;
  Writer writer;   // Of `first`.
  ValueId source;  // What `first` is a tile of, in DeviceProgram::source. Invalid if it is no tile.
  int64_t count = 1;
  int64_t bytes = 0;
};
// The largest first. Buffers are grouped only if there are more than `most`.
std::vector<LiveGroup> LargestLive(const DeviceProgram& device, const Timeline& timeline,
                                   size_t most);

struct AxisBytes {
  AxisRef axis;  // A whole one. Its mesh is -1 for groups that fit no axes.
  Figure bytes;
};
// One for each axis of each mesh, and then one for other groups if there are any. They add up to
// the schedule's bytes. A transfer over several axes is taken to run in stages, from the major axis
// to the minor, and each gets the bytes of its stage.
std::vector<AxisBytes> BytesByAxis(MeshSpan meshes, const Schedule& schedule);

// Merges neighbours until at most `most` are left, the shortest first.
std::vector<ComputeSpan> MergeSpans(const std::vector<ComputeSpan>& spans,
                                    const std::vector<Loop>& loops, size_t most);

// At most `most` samples, each the highest of a run of them.
std::vector<MemorySample> ThinSamples(const std::vector<MemorySample>& samples, size_t most);

}  // namespace shardc::timeline
