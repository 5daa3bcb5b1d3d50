// What a plan communicates, in what order and why, and what it costs in all.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/base/figure.h"
#include "core/ir/device_program.h"
#include "core/ir/program.h"
#include "core/ir/reasons.h"
#include "core/ir/replica_groups.h"
#include "core/ir/reshard_plan.h"
#include "core/ops/user_collectives.h"

namespace shardc {

class ProgramFacts;  // See core/cost/op_facts.h.

// A collective that moves data. One of the user's with several operands is a transfer for each.
struct Transfer {
  TransferKind kind = TransferKind::kAllGather;
  AxisList axes;  // Empty if the user's groups are not the shape of a mesh.
  std::optional<Combiner> combiner;
  int32_t groups = 0;  // In Schedule::groups.
  TypeId operand;      // Local, padding included.
  TypeId result;
  int64_t tile_bytes = 0;  // What each device puts in: as a rule, the bytes of `operand`.
  Figure received_bytes;   // By one device, each time that it runs.
  Figure count = {1};      // How often it runs: the product of the trip counts around it.
  int32_t loop = -1;       // The innermost one around it, in Schedule::loops.
  // Whether it is in the totals: of the branches of a `case`, only the dearest is.
  bool counted = true;
  OpId op;    // In DeviceProgram::program.
  OpId send;  // If `op` receives, the send that it waits for, if that is earlier in its region.

  // DescribeTransfers() fills in the rest.

  // The earlier transfers whose results reach its operand through local ops alone, in order. If
  // there are more than kMaxWaits, these are the latest and `waits_for_more` is set.
  absl::InlinedVector<int32_t, 4> waits_for;
  bool waits_for_more = false;
  Reason reason = Reason::kRequested;
  // In DeviceProgram::source. Each is invalid where there is none.
  OpId source;
  ValueId value;
  int32_t index = -1;  // Which operand of `source` or result of the program `value` is, if any.
  // The layouts of `value` around this transfer, if it is a step of a reshard.
  ShardingId before;
  ShardingId after;
};
inline constexpr int kMaxWaits = 16;

struct Loop {
  // How often its condition (region 0) or its body (region 1) runs, each time that it is reached.
  Figure RunsOf(int region) const;

  OpId op;  // In DeviceProgram::program. It has the location of the source's loop.
  int32_t parent = -1;
  std::optional<int64_t> trip_count;
  std::optional<int64_t> max_trip_count;  // Only without `trip_count`.
  int64_t position = 0;                   // See LoopPosition().
};

// Each is per device.
struct Totals {
  Figure bytes;         // Received.
  Figure flops;         // Twice the multiply-adds of dots and convolutions.
  Figure elements;      // Of the results of all ops that compute.
  Figure kernel_flops;  // The part of `flops` that is not in plain dots and convolutions.
  // Of a program, it comes from the timeline: see EstimateCosts().
  Figure peak_memory_bytes;

  bool exact() const {
    return bytes.exact && flops.exact && elements.exact && peak_memory_bytes.exact;
  }
};

struct Schedule {
  std::vector<Transfer> transfers;  // In order of execution.
  std::vector<Loop> loops;          // Each after the one around it.
  std::vector<ReplicaGroups> groups;
  Totals totals;
};

// The transfers and loops with their figures, and the totals. `facts` are of `device.program`.
absl::StatusOr<Schedule> MeasureSchedule(const DeviceProgram& device, const ProgramFacts& facts,
                                         Context& context);
// Adds what each transfer waits for, and its purpose if the program has reasons. One that XLA
// compiled has none.
absl::Status DescribeTransfers(const DeviceProgram& device, Schedule& schedule, Context& context);
// Does both.
absl::StatusOr<Schedule> BuildSchedule(const DeviceProgram& device, Context& context);

// The schedule of `plan`, which takes a value of type `global` from the sharding `from`.
Schedule BuildSchedule(Tables& tables, TypeId global, ShardingId from, const ReshardPlan& plan);

}  // namespace shardc
