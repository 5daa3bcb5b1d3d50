// What is known of each task before any runs: its position, its duration and its deadline.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "core/cost/hardware/machine.h"
#include "core/cost/schedule/schedule.h"
#include "core/cost/timeline/tasks.h"

namespace shardc::timeline {

inline constexpr double kNever = std::numeric_limits<double>::infinity();
// Keeps products of trip counts far from infinity.
inline constexpr double kMostSeconds = 1e30;

struct TaskTiming {
  int32_t position = 0;  // In the order of its block.
  // Small transfers that may be combined share a number. -1 for other tasks.
  int32_t combine_group = -1;
  double seconds = 0;   // Of a loop or a branch, if nothing inside overlapped.
  double latency = 0;   // The part of a transfer's time that combining saves.
  double dispatch = 0;  // What an eager host takes to launch it.
  hardware::LinkSet links = 0;
  // Times on the *ideal clock*, by which compute runs in order and never waits.
  double ideal_start = 0;
  // When a transfer, or a kernel that only feeds transfers, must start so that nothing waits.
  double deadline = kNever;
};

// The *base order* of a block is the program's, but a task that frees memory follows right on what
// it waits for, and a copy from the host stands just before its first user. Tasks may start ahead
// of it only if memory allows.
struct BlockOrder {
  std::vector<TaskId> tasks;
  std::vector<TaskId> by_deadline;  // Those that have one.
  double seconds = 0;
  hardware::LinkSet links = 0;
};

struct StaticOrder {
  IdVector<TaskId, TaskTiming> tasks;
  IdVector<RegionId, BlockOrder> blocks;
  int32_t combine_group_count = 0;
  double overlap_slowdown = 0;  // As in Hardware.
};

// Without a machine, tasks take no time and have no deadlines.
StaticOrder OrderTasks(const TaskGraph& graph, const Schedule& schedule,
                       const hardware::Machine* machine);

}  // namespace shardc::timeline
