#include "core/cost/timeline/timeline.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/cost/op_facts.h"
#include "core/cost/timeline/executor.h"
#include "core/cost/timeline/order.h"
#include "core/cost/timeline/peak.h"

namespace shardc::timeline {
namespace {

// How far past the next task in order the dispatcher looks for other work.
constexpr int32_t kWindow = 64;
// Transfers are combined until their data takes this many times their latency.
constexpr double kLongestBatch = 4;

// `runs` times `a`, and then `b`.
Durations Repeated(const Durations& a, double runs, const Durations& b) {
  const auto sum = [&](double x, double y) { return std::min(x * runs + y, kMostSeconds); };
  return {sum(a.compute, b.compute), sum(a.exposed, b.exposed),
          sum(a.communication, b.communication)};
}

// Decides what the chip runs next. The *head* of a block is the first task of its base order that
// has not started. Others start ahead of it for three reasons: they are due, the head has to wait,
// or they can be combined with a transfer that starts.
//
// Invariant: if all that has started were to end, the rest would fit the limit in the base order.
// So the head always gets its memory by waiting, and every step of Run() starts a task.
class Dispatcher {
 public:
  // Where tasks take no time, none has a reason to start ahead, and `in_order` skips the search.
  Dispatcher(const TaskGraph& graph, const StaticOrder& order, const MemoryLevels& levels,
             const Schedule& schedule, Bytes limit, bool in_order, Context& context)
      : graph_(graph),
        order_(order),
        levels_(levels),
        schedule_(schedule),
        limit_(limit),
        in_order_(in_order),
        context_(context),
        executor_(graph, order, levels, schedule),
        combine_groups_(order.combine_group_count) {
    if (in_order) return;
    states_.reserve(graph.tasks.size());
    for (const Task& task : graph.tasks) states_.Add({.waiting = task.waits.size});
  }

  absl::StatusOr<Timeline> Dispatch(HostUse host) && {
    executor_.timeline().host = std::move(host);
    ASSIGN_OR_RETURN(const Durations durations, Run(graph_.program->interface().main, -1));
    return std::move(executor_).Finish(durations);
  }

 private:
  struct State {
    int32_t waiting = 0;  // For so many tasks that have not started.
    double ready = 0;     // Once they all have: when they end.
    bool due = false;
    bool started = false;
  };
  // The run of one block.
  struct Frame {
    TaskId Head() const { return block_order.tasks[head]; }
    absl::Span<const TaskId> Window() const {
      return absl::MakeConstSpan(block_order.tasks).subspan(head, kWindow);
    }

    const BlockOrder& block_order;
    Bytes outside = 0;  // What the blocks around it hold.
    Executor::Scope scope;
    int32_t head = 0;
    size_t next_due = 0;
    Bytes ahead = 0;  // Written by tasks that have started and stand after the head.
    // Positions of tasks that are due, by when their operands are ready.
    Queue due_transfers;
    Queue due_kernels;
  };

  const TaskTiming& timing(TaskId task) const { return order_.tasks[task]; }
  bool CanStart(TaskId task) const { return !states_[task].started && states_[task].waiting == 0; }

  absl::StatusOr<Durations> Run(RegionId block, int32_t loop) {
    Frame frame{
        .block_order = order_.blocks[block], .outside = executor_.live(), .scope = {.loop = loop}};
    executor_.Enter(graph_.blocks[block], frame.scope);
    RETURN_IF_ERROR(in_order_ ? StartInOrder(frame) : StartAll(frame));
    executor_.Leave(graph_.blocks[block], frame.scope);
    return frame.scope.durations;
  }

  absl::Status StartInOrder(Frame& frame) {
    for (const TaskId id : frame.block_order.tasks) {
      RETURN_IF_ERROR(context_.Poll());
      executor_.Prepare(id, limit_, frame.scope);
      if (graph_.tasks[id].IsAsync()) {
        executor_.RunTransfers({id}, frame.scope);
      } else if (graph_.tasks[id].HasBlocks()) {
        RETURN_IF_ERROR(RunBlocks(id, frame));
      } else {
        executor_.RunKernel(id, frame.scope);
      }
    }
    return absl::OkStatus();
  }

  absl::Status StartAll(Frame& frame) {
    for (const TaskId task : frame.block_order.tasks) Offer(task, frame);
    while (frame.head < std::ssize(frame.block_order.tasks)) {
      RETURN_IF_ERROR(context_.Poll());
      const TaskId head = frame.Head();
      if (graph_.tasks[head].IsAsync()) {
        StartTransfer(head, frame);
      } else if (!StartDueTask(frame) && !StartWhileWaiting(frame)) {
        RETURN_IF_ERROR(StartHead(frame));
      }
    }
    return absl::OkStatus();
  }

  // Queues a task, if all that it waits for has started.
  void Offer(TaskId task, Frame& frame) {
    if (!CanStart(task)) return;
    states_[task].ready = executor_.ReadyAt(task);
    if (timing(task).combine_group >= 0) {
      combine_groups_[timing(task).combine_group].emplace(timing(task).position, task.index());
    }
    if (states_[task].due) QueueDue(task, frame);
  }

  void QueueDue(TaskId task, Frame& frame) {
    Queue& due = graph_.tasks[task].IsAsync() ? frame.due_transfers : frame.due_kernels;
    due.emplace(std::max(states_[task].ready, executor_.now()), timing(task).position);
  }

  // Whether the task can have its memory now, and leave enough for all that it overtakes.
  bool FitsEarly(TaskId task, const Frame& frame) const {
    const Bytes room = levels_.added_by(task);
    const Bytes overtaken =
        levels_.Highest(graph_.tasks[task].block, frame.head, timing(task).position);
    return executor_.live() + room <= limit_ &&
           frame.outside + overtaken + frame.ahead + room <= limit_;
  }

  void Claim(TaskId task, Frame& frame) {
    executor_.Prepare(task, limit_, frame.scope);
    states_[task].started = true;
    frame.ahead += graph_.tasks[task].written;
    for (; frame.head < std::ssize(frame.block_order.tasks) && states_[frame.Head()].started;
         ++frame.head) {
      frame.ahead -= graph_.tasks[frame.Head()].written;
    }
  }

  void OfferUsers(TaskId task, Frame& frame) {
    for (const TaskId user : graph_.UsersOf(task)) {
      --states_[user].waiting;
      Offer(user, frame);
    }
  }

  void StartKernel(TaskId task, Frame& frame) {
    Claim(task, frame);
    executor_.RunKernel(task, frame.scope);
    OfferUsers(task, frame);
  }

  bool KernelCanRunNow(TaskId task, const Frame& frame) const {
    return !graph_.tasks[task].IsAsync() && !graph_.tasks[task].HasBlocks() && CanStart(task) &&
           states_[task].ready <= executor_.now() && FitsEarly(task, frame);
  }

  // Runs short kernels that are all that keeps other transfers from being combined with this one.
  void FeedCombinable(TaskId transfer, Frame& frame) {
    double spare = timing(transfer).latency;
    for (const TaskId other : frame.Window()) {
      if (timing(other).combine_group != timing(transfer).combine_group ||
          states_[other].waiting != 1)
        continue;
      for (const TaskId kernel : graph_.WaitsOf(other)) {
        if (timing(kernel).seconds >= spare || !KernelCanRunNow(kernel, frame)) continue;
        spare -= timing(kernel).seconds;
        StartKernel(kernel, frame);
      }
    }
  }

  // Adds to `batch_` the transfers of its group that are ready when it starts.
  void Combine(Frame& frame) {
    const TaskTiming& first = timing(batch_.front());
    const double start = executor_.StartOf(batch_.front());
    double seconds = first.seconds - first.latency;
    for (Queue& group = combine_groups_[first.combine_group]; !group.empty(); group.pop()) {
      const TaskId other(group.top().second);
      if (states_[other].started) continue;
      seconds += timing(other).seconds - timing(other).latency;
      if (seconds > kLongestBatch * first.latency || states_[other].ready > start ||
          !FitsEarly(other, frame)) {
        return;
      }
      Claim(other, frame);
      batch_.push_back(other);
    }
  }

  // Adds to `batch_` the transfers that follow it, if XLA combined them with it.
  void CombineAsGiven(Frame& frame) {
    while (frame.head < std::ssize(frame.block_order.tasks)) {
      const TaskId next = frame.Head();
      const Task& task = graph_.tasks[next];
      if (task.kind != TaskKind::kCollective || graph_.compilation->combined[task.op] == 0 ||
          graph_.tasks[batch_.front()].kind != TaskKind::kCollective) {
        return;
      }
      Claim(next, frame);
      batch_.push_back(next);
    }
  }

  void StartTransfer(TaskId task, Frame& frame) {
    const bool small = timing(task).combine_group >= 0;
    if (small) FeedCombinable(task, frame);
    if (task != frame.Head() && !FitsEarly(task, frame)) return;  // Those kernels took the room.
    Claim(task, frame);
    batch_.assign(1, task);
    if (small) Combine(frame);
    if (graph_.compilation != nullptr) CombineAsGiven(frame);
    executor_.RunTransfers(batch_, frame.scope);
    for (const TaskId member : batch_) OfferUsers(member, frame);
  }

  // Starts a task that would be late if it waited for the head to end.
  bool StartDueTask(Frame& frame) {
    if (frame.block_order.by_deadline.empty()) return false;
    const TaskTiming& head = timing(frame.Head());
    // A loop or a branch would have to wait for a transfer on its links.
    const double busy = head.links != 0 ? 0 : head.seconds;
    const double head_end = std::max(states_[frame.Head()].ready, executor_.now()) + busy;
    for (; frame.next_due < frame.block_order.by_deadline.size(); ++frame.next_due) {
      const TaskId task = frame.block_order.by_deadline[frame.next_due];
      if (timing(task).deadline >= head.ideal_start + (head_end - executor_.now())) break;
      states_[task].due = true;
      if (CanStart(task)) QueueDue(task, frame);
    }
    const TaskId transfer = FirstOf(frame.due_transfers, frame);
    if (transfer.valid() && states_[transfer].ready <= head_end && FitsEarly(transfer, frame)) {
      StartTransfer(transfer, frame);
      return true;
    }
    const TaskId kernel = FirstOf(frame.due_kernels, frame);
    if (!kernel.valid() || timing(kernel).deadline >= head.deadline ||
        !KernelCanRunNow(kernel, frame)) {
      return false;
    }
    StartKernel(kernel, frame);
    return true;
  }

  // Drops the tasks that have started. Invalid if none is left.
  TaskId FirstOf(Queue& due, const Frame& frame) const {
    for (; !due.empty(); due.pop()) {
      const TaskId task = frame.block_order.tasks[due.top().second];
      if (!states_[task].started) return task;
    }
    return {};
  }

  // If the head has to wait, starts a task that can use the chip or a link until then.
  bool StartWhileWaiting(Frame& frame) {
    const double ready = states_[frame.Head()].ready;
    if (ready <= executor_.now() || graph_.compilation != nullptr) return false;
    for (const TaskId task : frame.Window().subspan(1)) {
      // A short kernel that feeds a transfer would fill memory and not the wait. It has its time.
      const bool idle = timing(task).deadline != kNever &&
                        kWindow * timing(task).seconds < ready - executor_.now();
      if (!idle && KernelCanRunNow(task, frame)) {
        StartKernel(task, frame);
        return true;
      }
      if (graph_.tasks[task].IsAsync() && CanStart(task) && executor_.StartOf(task) < ready &&
          FitsEarly(task, frame)) {
        StartTransfer(task, frame);
        return true;
      }
    }
    return false;
  }

  absl::Status StartHead(Frame& frame) {
    const TaskId id = frame.Head();
    if (!graph_.tasks[id].HasBlocks()) {
      StartKernel(id, frame);
      return absl::OkStatus();
    }
    Claim(id, frame);
    RETURN_IF_ERROR(RunBlocks(id, frame));
    OfferUsers(id, frame);
    return absl::OkStatus();
  }

  absl::Status RunBlocks(TaskId id, Frame& frame) {
    const double start = executor_.now();
    const bool loop = graph_.tasks[id].kind == TaskKind::kLoop;
    ASSIGN_OR_RETURN(const Durations whole, loop ? RunLoop(id) : RunBranch(id, frame.scope.loop));
    executor_.EndBlocks(id, start, whole, frame.scope);
    return absl::OkStatus();
  }

  // The condition runs once more than the body.
  absl::StatusOr<Durations> RunLoop(TaskId id) {
    const Task& task = graph_.tasks[id];
    const absl::Span<const RegionId> regions = graph_.program->op(task.op).regions();
    const std::optional<int64_t> known = schedule_.loops[task.index].trip_count;
    const auto trips = static_cast<double>(known.value_or(1));
    const double start = executor_.now();
    ASSIGN_OR_RETURN(const Durations test, Run(regions[0], task.index));
    const double tested = executor_.now();
    const Executor::Mark mark = executor_.mark();
    ASSIGN_OR_RETURN(const Durations body, Run(regions[1], task.index));
    if (trips == 0) SkipBody(id, graph_.blocks[regions[1]], mark, tested);
    const Durations trip = Repeated(test, 1, body);
    // As in the schedule's counts, an unknown loop runs each of its regions once.
    const Durations whole = known.has_value() ? Repeated(trip, trips, test) : trip;
    executor_.timeline().loops[task.index] = {start, trip.step(), whole.step()};
    executor_.timeline().exact_times &= known.has_value();
    return whole;
  }

  // What never runs takes no time.
  void SkipBody(TaskId loop, const Block& body, Executor::Mark mark, double time) {
    executor_.Discard(body, mark, executor_.mark(), time);
    executor_.Rewind(loop, time);
    Timeline& timeline = executor_.timeline();
    std::fill_n(timeline.transfers.begin() + body.transfers.first, body.transfers.size,
                TransferTime{.start = time});
    std::fill_n(timeline.loops.begin() + body.loops.first, body.loops.size, LoopTime{time});
  }

  absl::StatusOr<Durations> RunBranch(TaskId id, int32_t loop) {
    const absl::Span<const RegionId> arms = graph_.program->op(graph_.tasks[id].op).regions();
    const double start = executor_.now();
    std::vector<Executor::Mark> marks = {executor_.mark()};
    size_t longest = 0;
    Durations most;
    double end = start;
    for (size_t i = 0; i < arms.size(); ++i) {
      executor_.Rewind(id, start);
      ASSIGN_OR_RETURN(const Durations arm, Run(arms[i], loop));
      marks.push_back(executor_.mark());
      end = std::max(end, executor_.now());
      if (arm.step() <= most.step()) continue;
      most = arm;
      longest = i;
    }
    executor_.Rewind(id, end);
    for (size_t i = arms.size(); i-- > 0;) {
      if (i == longest) continue;
      executor_.Discard(graph_.blocks[arms[i]], marks[i], marks[i + 1], i < longest ? start : end);
    }
    return most;
  }

  const TaskGraph& graph_;
  const StaticOrder& order_;
  const MemoryLevels& levels_;
  const Schedule& schedule_;
  const Bytes limit_;
  const bool in_order_;
  Context& context_;
  Executor executor_;
  IdVector<TaskId, State> states_;
  std::vector<Queue> combine_groups_;  // The transfers of each that can start, by position.
  std::vector<TaskId> batch_;
};

HostUse MeasureHost(TaskGraph& graph, const StaticOrder& order) {
  const auto on_host = [](const Buffer& buffer) { return buffer.memory == Memory::kHost; };
  if (std::ranges::none_of(graph.buffers, on_host)) return {};
  const Bytes peak = MemoryLevels(graph, order, Memory::kHost).peak();
  return {.peak_bytes = static_cast<int64_t>(std::min<Bytes>(peak, kSaturated)),
          .traffic = graph.host_traffic,
          .copies = graph.host_copies,
          .compute = graph.host_compute};
}

bool HasStaticSizes(const Program& program) {
  const Tables& tables = program.tables();
  const auto is_static = [&](TypeId type) { return tables.IsStatic(type); };
  return std::ranges::all_of(tables.type_ids(), is_static) ||
         std::ranges::all_of(program.value_ids(), is_static,
                             [&](ValueId value) { return program.type_id(value); });
}

}  // namespace

absl::StatusOr<Timeline> BuildTimeline(const ProgramFacts& facts, const Schedule& schedule,
                                       const hardware::Machine* machine, int64_t memory_limit_bytes,
                                       Context& context, const Compilation* compilation) {
  ASSIGN_OR_RETURN(TaskGraph graph, BuildTasks(facts, schedule, context, compilation));
  const StaticOrder order = OrderTasks(graph, schedule, machine);
  const MemoryLevels levels(graph, order, Memory::kChip);
  HostUse host = MeasureHost(graph, order);
  Bytes limit = machine == nullptr ? 0 : machine->hardware().UsableMemoryBytes();
  if (memory_limit_bytes > 0) limit = std::min<Bytes>(limit, memory_limit_bytes);
  limit = std::max(limit, levels.peak());
  const bool in_order = machine == nullptr && compilation == nullptr;
  ASSIGN_OR_RETURN(Timeline timeline,
                   Dispatcher(graph, order, levels, schedule, limit, in_order, context)
                       .Dispatch(std::move(host)));
  timeline.exact_memory = HasStaticSizes(facts.program()) && timeline.peak.bytes != kSaturated;
  const bool has_host_link = machine != nullptr && machine->OfHostCopy(true).links != 0;
  timeline.exact_times &= schedule.totals.exact() && timeline.exact_memory &&
                          timeline.durations.step() < kMostSeconds &&
                          timeline.host.compute.empty() &&
                          (timeline.host.copies.empty() || has_host_link);
  return timeline;
}

}  // namespace shardc::timeline
