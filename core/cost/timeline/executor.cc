#include "core/cost/timeline/executor.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/base/arithmetic.h"

namespace shardc::timeline {

using hardware::LinkSet;

Executor::Executor(const TaskGraph& graph, const StaticOrder& order, const MemoryLevels& levels,
                   const Schedule& schedule)
    : graph_(graph),
      order_(order),
      levels_(levels),
      schedule_(schedule),
      runs_(graph.tasks.size()),
      discarded_(graph.tasks.size()) {
  lives_.reserve(graph.buffers.size());
  for (const Buffer& buffer : graph.buffers) lives_.Add({.unread = buffer.readers});
  timeline_.transfers.resize(schedule.transfers.size());
  timeline_.loops.resize(schedule.loops.size());
  // A sample for each task, and one where the buffers of a transfer are freed late.
  timeline_.memory.reserve(graph.tasks.size() + 2 * (schedule.transfers.size() + 1));
}

TaskId Executor::LastAwaited(TaskId task) const {
  TaskId last;
  for (const TaskId awaited : graph_.WaitsOf(task)) last = Later(last, awaited);
  return last;
}

TaskId Executor::LastOnLinks(TaskId task) const {
  TaskId last;
  for (LinkSet links = order_.tasks[task].links; links != 0; links &= links - 1) {
    last = Later(last, link_users_[std::countr_zero(links)]);
  }
  return last;
}

double Executor::StartOf(TaskId transfer) const {
  return std::max({now_, ReadyAt(transfer), EndOf(LastOnLinks(transfer))});
}

// The wait is charged to the transfer, and before its start to those that held it up.
void Executor::WaitFor(TaskId task, Scope& scope) {
  const double until = EndOf(task);
  if (until <= now_) return;
  while (EndOf(task) > now_) {
    Run& run = runs_[runs_[task].leader];
    run.exposed += run.end - std::max(run.start, now_);
    task = run.cause;
  }
  scope.durations.exposed += until - now_;
  now_ = until;
}

void Executor::Hold(BufferId buffer) {
  live_ += graph_.buffers[buffer].BytesIn(Memory::kChip);
  lives_[buffer].born = ++changes_;
}

void Executor::Allocate(IdRange<BufferId> buffers) {
  for (const BufferId buffer : buffers) {
    if (!graph_.buffers[buffer].reserved) Hold(buffer);
  }
  Sample(now_);
}

void Executor::Free(BufferId buffer) {
  live_ -= graph_.buffers[buffer].BytesIn(Memory::kChip);
  lives_[buffer].died = ++changes_;
}

void Executor::FreeIfUnread(BufferId buffer, Scope& scope) {
  const Life& life = lives_[buffer];
  if (life.unread > 0 || graph_.buffers[buffer].kept) return;
  if (EndOf(life.last_user) <= now_) return Free(buffer);
  scope.frees.emplace(EndOf(life.last_user), buffer.index());
}

void Executor::FreeWhatIsDue(Scope& scope) {
  for (; !scope.frees.empty() && scope.frees.top().first <= now_; scope.frees.pop()) {
    Free(BufferId(scope.frees.top().second));
    Sample(std::max(scope.frees.top().first, timeline_.memory.back().time));
  }
}

void Executor::Sample(double time) {
  std::vector<MemorySample>& samples = timeline_.memory;
  samples.push_back({started_, time, static_cast<int64_t>(std::min<Bytes>(live_, kSaturated))});
  if (samples.size() > 1 && samples.back().bytes <= samples[peak_sample_].bytes) return;
  peak_sample_ = samples.size() - 1;
  changes_at_peak_ = changes_;
}

void Executor::Enter(const Block& block, Scope& scope) {
  scope.dispatched = now_;
  for (const BufferId buffer : block.reserved) Hold(buffer);
  Allocate(block.arguments);
  for (const BufferId argument : block.arguments) FreeIfUnread(argument, scope);
}

void Executor::Leave(const Block& block, Scope& scope) {
  WaitFor(scope.last, scope);
  FreeWhatIsDue(scope);
  Sample(now_);
  const auto free_kept = [&](IdRange<BufferId> buffers) {
    for (const BufferId buffer : buffers) {
      if (graph_.buffers[buffer].kept) Free(buffer);
    }
  };
  free_kept(block.arguments);
  for (const TaskId task : block.tasks) free_kept(graph_.tasks[task].writes);
}

void Executor::Prepare(TaskId id, Bytes limit, Scope& scope) {
  const Task& task = graph_.tasks[id];
  if (!task.IsAsync()) WaitFor(LastAwaited(id), scope);
  // Every trip of a loop is taken to be like the first, so none may find a link busy.
  if (task.HasBlocks()) WaitFor(LastOnLinks(id), scope);
  FreeWhatIsDue(scope);
  for (const Read& read : graph_.ReadsOf(id)) {
    if (!read.overwrites) continue;
    --lives_[read.buffer].unread;
    FreeIfUnread(read.buffer, scope);
  }
  while (live_ + levels_.added_by(id) > limit && !scope.frees.empty()) {
    WaitFor(lives_[BufferId(scope.frees.top().second)].last_user, scope);
    FreeWhatIsDue(scope);
  }
  ++started_;
  if (!task.HasBlocks()) Allocate(task.writes);
}

void Executor::End(TaskId task, Scope& scope) {
  scope.last = Later(scope.last, task);
  for (const Read& read : graph_.ReadsOf(task)) {
    if (read.overwrites) continue;
    Life& life = lives_[read.buffer];
    life.last_user = Later(life.last_user, task);
    --life.unread;
    FreeIfUnread(read.buffer, scope);
  }
  for (const BufferId buffer : graph_.tasks[task].writes) {
    lives_[buffer].last_user = task;
    FreeIfUnread(buffer, scope);
  }
}

// A kernel is slower beside a collective, and cannot end before the host has launched it.
double Executor::SecondsOf(TaskId kernel, Scope& scope) const {
  const TaskTiming& timing = order_.tasks[kernel];
  const double beside = std::clamp(scope.collectives_end - now_, 0.0, timing.seconds);
  const double seconds = timing.seconds + order_.overlap_slowdown * beside;
  if (timing.dispatch == 0) return seconds;
  scope.dispatched += timing.dispatch;
  return std::max(seconds, scope.dispatched - now_);
}

void Executor::RunKernel(TaskId task, Scope& scope) {
  const double seconds = SecondsOf(task, scope);
  if (seconds > 0) {
    if (timeline_.compute.empty()) timeline_.compute.reserve(graph_.tasks.size());
    timeline_.compute.push_back({now_, seconds, seconds, 1, graph_.tasks[task].op, scope.loop});
  }
  runs_[task] = {.start = now_, .end = now_ + seconds};
  scope.durations.compute += seconds;
  now_ += seconds;
  End(task, scope);
}

void Executor::RunTransfers(absl::Span<const TaskId> tasks, Scope& scope) {
  const TaskId leader = tasks.front();
  const TaskTiming& timing = order_.tasks[leader];
  double seconds = timing.latency;
  TaskId cause = LastOnLinks(leader);
  int32_t first = graph_.tasks[leader].index;
  for (const TaskId task : tasks) {
    seconds += order_.tasks[task].seconds - order_.tasks[task].latency;
    cause = Later(cause, LastAwaited(task));
    first = std::min(first, graph_.tasks[task].index);
  }
  const double start = std::max(now_, EndOf(cause));
  for (LinkSet links = timing.links; links != 0; links &= links - 1) {
    link_users_[std::countr_zero(links)] = leader;
  }
  const bool collective = graph_.tasks[leader].kind == TaskKind::kCollective;
  if (collective) {
    scope.durations.communication += seconds;
    scope.collectives_end = std::max(scope.collectives_end, start + seconds);
  }
  scope.dispatched += timing.dispatch;
  for (const TaskId task : tasks) {
    runs_[task] = {.start = start,
                   .end = start + seconds,
                   .leader = leader,
                   .cause = start > now_ ? cause : TaskId(),
                   .batch_size = static_cast<int32_t>(tasks.size())};
    if (collective) {
      timeline_.transfers[graph_.tasks[task].index] = {
          .start = start,
          .duration = seconds,
          .links = timing.links,
          .combined_with = tasks.size() > 1 ? first : -1};
    }
    End(task, scope);
  }
}

void Executor::EndBlocks(TaskId task, double start, const Durations& whole, Scope& scope) {
  // Rounding must not end it before what ran inside.
  now_ = std::max(now_, start + whole.step());
  runs_[task] = {.start = start, .end = now_};
  scope.durations.compute += whole.compute;
  scope.durations.exposed += whole.exposed;
  scope.durations.communication += whole.communication;
  Allocate(graph_.tasks[task].writes);
  End(task, scope);
}

void Executor::Rewind(TaskId task, double time) {
  now_ = time;
  for (LinkSet links = order_.tasks[task].links; links != 0; links &= links - 1) {
    link_users_[std::countr_zero(links)] = TaskId();
  }
}

void Executor::Discard(const Block& block, Mark begin, Mark end, double time) {
  const auto spans = timeline_.compute.begin();
  timeline_.compute.erase(spans + static_cast<ptrdiff_t>(begin.spans),
                          spans + static_cast<ptrdiff_t>(end.spans));
  for (size_t i = begin.samples; i < end.samples; ++i) timeline_.memory[i].time = time;
  for (const TaskId task : block.all_tasks) discarded_[task] = 1;
}

// Adds up what the transfers took over all their runs.
void Executor::RecordTransfers() {
  HostUse& host = timeline_.host;
  host.times.resize(graph_.host_copies.size());
  for (const TaskId id : graph_.tasks.ids()) {
    const Task& task = graph_.tasks[id];
    if (task.kind == TaskKind::kCollective && discarded_[id] == 0) {
      const Run& run = runs_[runs_[id].leader];
      timeline_.transfers[task.index].exposed =
          run.exposed / run.batch_size *
          static_cast<double>(schedule_.transfers[task.index].count.value);
    } else if (task.kind == TaskKind::kHostCopy) {
      const double count =
          discarded_[id] != 0 ? 0 : static_cast<double>(graph_.host_copies[task.index].count.value);
      const TransferTime& time = host.times[task.index] = {.start = runs_[id].start,
                                                           .duration = order_.tasks[id].seconds,
                                                           .exposed = runs_[id].exposed * count};
      host.seconds += time.duration * count;
      host.exposed += time.exposed;
    }
  }
}

Timeline Executor::Finish(const Durations& durations) && {
  timeline_.durations = durations;
  RecordTransfers();
  timeline_.peak = timeline_.memory[peak_sample_];
  for (const BufferId id : graph_.buffers.ids()) {
    if (graph_.buffers[id].memory == Memory::kChip && lives_[id].born <= changes_at_peak_ &&
        changes_at_peak_ < lives_[id].died) {
      timeline_.live_at_peak.push_back(graph_.buffers[id]);
    }
  }
  return std::move(timeline_);
}

}  // namespace shardc::timeline
