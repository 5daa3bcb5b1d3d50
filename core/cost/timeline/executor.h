// The state of one chip as it runs tasks: its clock, its links and its memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/cost/timeline/order.h"
#include "core/cost/timeline/peak.h"
#include "core/cost/timeline/tasks.h"
#include "core/cost/timeline/timeline.h"

namespace shardc::timeline {

// A queue that gives the least first. Each item is a key and the index of a task or a buffer.
using Queue = std::priority_queue<std::pair<double, int32_t>,
                                  std::vector<std::pair<double, int32_t>>, std::greater<>>;

// Runs the tasks that it is given, and records what happens. It decides nothing.
//
// Kernels run one after another, and now() is when the last has ended. A transfer is issued at
// now(), gets its buffer then, and starts once its operand is ready and its links are free. So only
// transfers can end after now(), and all waiting is for one of them.
class Executor {
 public:
  // What belongs to the run of one block.
  struct Scope {
    Durations durations;
    Queue frees;  // Buffers that nothing will read again, by when their readers end.
    TaskId last;  // The task that ends last.
    int32_t loop = -1;
    double dispatched = 0;       // When an eager host has launched all tasks so far.
    double collectives_end = 0;  // Of those that have been issued.
  };
  // How much has been recorded.
  struct Mark {
    size_t spans = 0;
    size_t samples = 0;
  };

  Executor(const TaskGraph& graph, const StaticOrder& order, const MemoryLevels& levels,
           const Schedule& schedule);

  double now() const { return now_; }
  Bytes live() const { return live_; }
  // When what the task waits for has ended. It must all have been issued.
  double ReadyAt(TaskId task) const { return EndOf(LastAwaited(task)); }
  // When a transfer would start if it were issued now.
  double StartOf(TaskId transfer) const;

  void Enter(const Block& block, Scope& scope);
  // Waits for all its transfers, and frees all its buffers.
  void Leave(const Block& block, Scope& scope);

  // Waits for the task's operands (unless it is a transfer), and until it fits in `limit` bytes.
  void Prepare(TaskId task, Bytes limit, Scope& scope);
  // Each takes a task that has been prepared.
  void RunKernel(TaskId task, Scope& scope);
  // They run as one, for the latency of the first.
  void RunTransfers(absl::Span<const TaskId> tasks, Scope& scope);
  // Ends a loop or a branch that began at `start`, and whose blocks have run once.
  void EndBlocks(TaskId task, double start, const Durations& whole, Scope& scope);

  // Lets another arm of a branch start at `time`, when the task's links were free.
  void Rewind(TaskId task, double time);
  Mark mark() const { return {timeline_.compute.size(), timeline_.memory.size()}; }
  // Takes a block that ran between two marks off the step. Its memory still counts, at `time`.
  void Discard(const Block& block, Mark begin, Mark end, double time);
  Timeline& timeline() { return timeline_; }
  Timeline Finish(const Durations& durations) &&;

 private:
  struct Run {
    double start = 0;
    double end = 0;
    double exposed = 0;  // In one run.
    TaskId leader;       // Of the transfers that run as one.
    TaskId cause;        // What a transfer was last held up by.
    int32_t batch_size = 1;
  };
  struct Life {
    int32_t unread = 0;
    int32_t born = -1;  // In changes of memory, like the next.
    int32_t died = std::numeric_limits<int32_t>::max();
    TaskId last_user;
  };

  double EndOf(TaskId task) const { return task.valid() ? runs_[task].end : 0; }
  TaskId Later(TaskId a, TaskId b) const { return !a.valid() || EndOf(b) > EndOf(a) ? b : a; }
  TaskId LastAwaited(TaskId task) const;
  TaskId LastOnLinks(TaskId task) const;
  double SecondsOf(TaskId kernel, Scope& scope) const;
  void WaitFor(TaskId task, Scope& scope);
  void Hold(BufferId buffer);
  void Allocate(IdRange<BufferId> buffers);
  void Free(BufferId buffer);
  void FreeIfUnread(BufferId buffer, Scope& scope);
  void FreeWhatIsDue(Scope& scope);
  void Sample(double time);
  void RecordTransfers();
  void End(TaskId task, Scope& scope);

  const TaskGraph& graph_;
  const StaticOrder& order_;
  const MemoryLevels& levels_;
  const Schedule& schedule_;
  IdVector<TaskId, Run> runs_;
  IdVector<BufferId, Life> lives_;
  std::array<TaskId, std::numeric_limits<hardware::LinkSet>::digits> link_users_;
  IdVector<TaskId, char> discarded_;
  double now_ = 0;
  Bytes live_ = 0;
  int32_t started_ = 0;
  int32_t changes_ = 0;
  int32_t changes_at_peak_ = 0;
  size_t peak_sample_ = 0;
  Timeline timeline_;
};

}  // namespace shardc::timeline
