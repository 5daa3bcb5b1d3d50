// When each part of a plan would run on one device, and what memory would hold. All are estimates.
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

// In seconds.
struct Durations {
  double step() const { return compute + exposed; }

  double compute = 0;
  double exposed = 0;        // In which compute waits for collectives and host copies.
  double communication = 0;  // Of all collectives, hidden or not. Combined ones count once.
};

// Starts are those of the first run.
struct TransferTime {
  double start = 0;
  double duration = 0;
  double exposed = 0;  // Over all its runs.
  hardware::LinkSet links = 0;
  int32_t combined_with = -1;  // The first of the transfers that it runs with, if there are any.
};

struct LoopTime {
  double start = 0;
  double trip = 0;
  double duration = 0;
};

// One kernel, or neighbours that were merged.
struct ComputeSpan {
  double start = 0;
  double duration = 0;
  double busy = 0;
  int32_t kernels = 1;
  OpId op;  // Of the longest kernel. Invalid for the copy of a result.
  int32_t loop = -1;
};

struct MemorySample {
  int32_t position = 0;  // How many tasks have started.
  double time = 0;
  int64_t bytes = 0;
};

// What lies in the host's memory, and what is copied there and back.
struct HostUse {
  bool used() const { return peak_bytes > 0 || !copies.empty(); }

  int64_t peak_bytes = 0;
  HostTraffic traffic;
  std::vector<HostCopy> copies;
  std::vector<TransferTime> times;  // One for each copy.
  double seconds = 0;               // Of all their runs, hidden or not.
  double exposed = 0;
  std::vector<OpId> compute;  // The ops that the host's own processor runs. They take no time here.
};

// Loops show their first trip, and branches their longest arm. Without a machine all times are 0.
struct Timeline {
  Durations durations;
  bool exact_times = true;              // As in Figure.
  std::vector<TransferTime> transfers;  // By Schedule::transfers.
  std::vector<LoopTime> loops;          // By Schedule::loops.
  std::vector<ComputeSpan> compute;     // In order of time, like the next.
  std::vector<MemorySample> memory;
  MemorySample peak;
  bool exact_memory = true;
  std::vector<Buffer> live_at_peak;
  HostUse host;  // No other figure of memory includes it.
};

// Takes the facts of a per-device program, and its schedule. `machine` may be null.
//
// Transfers start early only while memory stays within the chip's and `memory_limit_bytes` (if that
// is not 0), or within what the program needs anyway. So overlap never makes a plan not fit.
//
// With a `compilation`, nothing is fused, moved or combined but as the program says.
absl::StatusOr<Timeline> BuildTimeline(const ProgramFacts& facts, const Schedule& schedule,
                                       const hardware::Machine* machine, int64_t memory_limit_bytes,
                                       Context& context, const Compilation* compilation = nullptr);

}  // namespace shardc::timeline
