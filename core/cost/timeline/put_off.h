// Work that XLA puts off, and the memory that this takes: see core/ops/slack.h.
#pragma once

#include <cstdint>
#include <limits>

#include "absl/types/span.h"
#include "core/cost/timeline/tasks.h"

namespace shardc::timeline {

// Where a task stands among the heavy ones of its block.
struct HeavyPlace {
  static constexpr int32_t kNone = std::numeric_limits<int32_t>::max();

  int32_t before = 0;         // How many come before it.
  int32_t needed_by = kNone;  // `before` of the first that depends on it.
};
// Takes the tasks of one block, in an order in which they can run.
void FindHeavyPlaces(const TaskGraph& graph, absl::Span<const TaskId> tasks,
                     IdVector<TaskId, HeavyPlace>& places);

// A product or a collective that frees much memory may run later than the program has it. So its
// operands count as read by the last heavy task that it can be put off past.
void HoldOperandsOfLateWork(TaskGraph& graph);

}  // namespace shardc::timeline
