// A per-device program as a chip would run it: kernels and transfers that read and write buffers.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/base/figure.h"
#include "core/base/id.h"
#include "core/cost/schedule/schedule.h"
#include "core/ir/compiled.h"
#include "core/ir/program.h"

namespace shardc::timeline {

using BufferId = Id<struct Buffer>;
using TaskId = Id<struct Task>;

// Sums of saturated sizes fit, so what is added can be taken away again.
using Bytes = __int128;

enum class Role : uint8_t { kArgument, kResult, kTemporary };

enum class Memory : uint8_t { kChip, kHost };

struct Buffer {
  int64_t BytesIn(Memory where) const { return memory == where ? bytes : 0; }

  ValueId value;  // The first that lies in it.
  RegionId block;
  int64_t bytes = 0;
  TaskId writer;       // Invalid for an argument of the block.
  TaskId last_reader;  // In the order of the program.
  BufferId initial;    // Of a loop's result: what its lane starts from.
  int32_t readers = 0;
  Memory memory = Memory::kChip;
  Role role = Role::kTemporary;
  bool kept = false;  // Whether it lives to the end of its block, and not only until it is read.
  bool reserved = false;  // Whether it lives from the start of its block, before it is written.
};

struct Read {
  BufferId buffer;
  bool overwrites = false;  // Whether the task may reuse the buffer, if it is the last to read it.

  friend auto operator<=>(const Read&, const Read&) = default;
};

enum class TaskKind : uint8_t {
  kCollective,
  kHostCopy,  // Between the chip's memory and the host's.
  kHostOp,    // All else that the host does. It takes no time.
  kKernel,
  kBarrier,
  kLoop,
  kBranch,
};

// A run of one of the lists that all tasks share.
struct Range {
  int32_t first = 0;
  int32_t size = 0;
};

struct Task {
  // Whether the chip only issues it, and goes on. Such a task is also called a transfer.
  bool IsAsync() const { return kind < TaskKind::kKernel; }
  bool HasBlocks() const { return kind >= TaskKind::kLoop; }

  TaskKind kind = TaskKind::kKernel;
  bool heavy = false;  // A product, a kernel with flops, a loop or a branch.
  OpId op;             // Of a kernel, the last of its ops. Invalid if it only copies a result.
  RegionId block;
  int32_t index = -1;  // In Schedule::transfers, Schedule::loops or TaskGraph::host_copies.
  Range reads;
  Range waits;
  Range users;
  IdRange<BufferId> writes;
  Bytes written = 0;   // Of those on the chip that are not reserved.
  double traffic = 0;  // The bytes that a kernel reads and writes.
};

// The program's main region, or one of a loop or a branch.
struct Block {
  IdRange<BufferId> arguments;
  std::vector<BufferId> reserved;
  Range transfers;  // Its own and those of the blocks in it, like the next two.
  IdRange<TaskId> all_tasks;
  Range loops;
  std::vector<TaskId> tasks;  // In the order of the program.
};

struct HostCopy {
  ValueId value;
  OpId user;  // Invalid for a result of the program.
  bool to_host = false;
  Figure bytes;  // Each time that it runs.
  Figure count;
  int32_t loop = -1;  // The innermost one around it, in Schedule::loops.
};

// Over a step. Of a branch, the arm that copies most counts.
struct HostTraffic {
  Figure to_host;
  Figure from_host;
};

// Invariant: a task reads only buffers of its own block, each once, and waits only for earlier
// tasks of it. What a loop or a branch needs from outside counts as read by the loop or branch.
struct TaskGraph {
  absl::Span<const Read> ReadsOf(TaskId task) const { return Part(reads, tasks[task].reads); }
  absl::Span<const TaskId> WaitsOf(TaskId task) const { return Part(waits, tasks[task].waits); }
  // The tasks that wait for it.
  absl::Span<const TaskId> UsersOf(TaskId task) const { return Part(users, tasks[task].users); }

  template <typename T>
  static absl::Span<const T> Part(const std::vector<T>& list, Range range) {
    return {list.data() + range.first, static_cast<size_t>(range.size)};
  }

  const Program* program = nullptr;
  const ProgramFacts* facts = nullptr;
  // Set if XLA compiled the program. Its kernels and their order are then given.
  const Compilation* compilation = nullptr;
  IdVector<BufferId, Buffer> buffers;
  IdVector<TaskId, Task> tasks;
  IdVector<RegionId, Block> blocks;
  std::vector<Read> reads;
  std::vector<TaskId> waits;
  std::vector<TaskId> users;
  std::vector<HostCopy> host_copies;
  HostTraffic host_traffic;
  std::vector<OpId> host_compute;  // The ops that the host's own processor runs.
};

// Takes the facts of a per-device program, which must outlive the graph, and its schedule.
absl::StatusOr<TaskGraph> BuildTasks(const ProgramFacts& facts, const Schedule& schedule,
                                     Context& context, const Compilation* compilation = nullptr);

}  // namespace shardc::timeline
