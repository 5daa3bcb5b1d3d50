#include "core/cost/timeline/put_off.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <ranges>
#include <set>
#include <vector>

#include "core/ops/slack.h"
#include "core/ops/table.h"

namespace shardc::timeline {
namespace {

bool IsTemporary(const Buffer& buffer) {
  return buffer.role == Role::kTemporary && buffer.memory == Memory::kChip && !buffer.kept;
}

bool FreesMuch(const TaskGraph& graph, TaskId id) {
  Bytes freed = -graph.tasks[id].written;
  for (const Read& read : graph.ReadsOf(id)) {
    if (IsTemporary(graph.buffers[read.buffer])) freed += graph.buffers[read.buffer].bytes;
  }
  return freed >= kLeastBytesOfBarrier / kPartsOfBarrier;
}

// Invalid if the task cannot be put off past any. A barrier keeps a product before a loop.
TaskId LastOvertaken(const TaskGraph& graph, TaskId id, HeavyPlace place,
                     absl::Span<const TaskId> heavy) {
  const bool collective = graph.tasks[id].kind == TaskKind::kCollective;
  const int32_t first = place.before + (collective ? 0 : 1);
  const auto count = static_cast<int32_t>(heavy.size());
  const int32_t tied_at = first + (collective ? kCollectiveSlack : kProductSlack);
  // Where no barrier stands, XLA puts off only what it needs to hide the collectives.
  const bool free =
      count - tied_at < kFreeTail && graph.blocks[graph.tasks[id].block].transfers.size > 0;
  const int32_t end = std::min({free ? first + kCollectiveSlack : tied_at, count, place.needed_by});
  TaskId last;
  for (int32_t i = first; i < end && (collective || !graph.tasks[heavy[i]].HasBlocks()); ++i)
    last = heavy[i];
  return last;
}

void AddReads(TaskGraph& graph, TaskId id, std::set<BufferId> buffers) {
  std::vector<Read> reads(graph.ReadsOf(id).begin(), graph.ReadsOf(id).end());
  for (const Read& read : reads) buffers.erase(read.buffer);
  for (const BufferId added : buffers) {
    Buffer& buffer = graph.buffers[added];
    ++buffer.readers;
    buffer.last_reader = std::max(buffer.last_reader, id);
    reads.push_back({added});
  }
  graph.tasks[id].reads = {static_cast<int32_t>(graph.reads.size()),
                           static_cast<int32_t>(reads.size())};
  graph.reads.insert(graph.reads.end(), reads.begin(), reads.end());
}

}  // namespace

bool IsHeavy(const TaskGraph& graph, TaskId id) {
  const Task& task = graph.tasks[id];
  return task.HasBlocks() || (task.kind == TaskKind::kKernel && task.op.valid() &&
                              Info(graph.program->op(task.op)).flops != nullptr);
}

void FindHeavyPlaces(const TaskGraph& graph, absl::Span<const TaskId> tasks,
                     IdVector<TaskId, HeavyPlace>& places) {
  int32_t count = 0;
  for (const TaskId id : tasks) {
    places[id] = {.before = count};
    if (IsHeavy(graph, id)) ++count;
  }
  for (const TaskId id : std::views::reverse(tasks)) {
    for (const TaskId user : graph.UsersOf(id)) {
      places[id].needed_by =
          std::min(places[id].needed_by,
                   IsHeavy(graph, user) ? places[user].before : places[user].needed_by);
    }
  }
}

void HoldOperandsOfLateWork(TaskGraph& graph) {
  IdVector<TaskId, HeavyPlace> places(graph.tasks.size());
  std::map<TaskId, std::set<BufferId>> held;
  for (const Block& block : graph.blocks) {
    FindHeavyPlaces(graph, block.tasks, places);
    std::vector<TaskId> heavy;
    for (const TaskId id : block.tasks) {
      if (IsHeavy(graph, id)) heavy.push_back(id);
    }
    for (const TaskId id : block.tasks) {
      const Task& task = graph.tasks[id];
      const bool movable =
          task.kind == TaskKind::kCollective || (!task.HasBlocks() && IsHeavy(graph, id));
      const TaskId last =
          movable && FreesMuch(graph, id) ? LastOvertaken(graph, id, places[id], heavy) : TaskId();
      if (!last.valid()) continue;
      for (const Read& read : graph.ReadsOf(id)) {
        if (IsTemporary(graph.buffers[read.buffer])) held[last].insert(read.buffer);
      }
    }
  }
  for (const auto& [task, buffers] : held) AddReads(graph, task, buffers);
}

}  // namespace shardc::timeline
