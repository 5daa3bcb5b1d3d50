#include "core/cost/timeline/put_off.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "core/ops/slack.h"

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

// A task, and a buffer that counts as read by it.
using Held = std::pair<TaskId, BufferId>;

// `held` are of one task, in order and without repeats.
void AddReads(TaskGraph& graph, absl::Span<const Held> held) {
  const TaskId id = held.front().first;
  const Range own = graph.tasks[id].reads;
  const auto first = static_cast<int32_t>(graph.reads.size());
  for (int32_t i = 0; i < own.size; ++i) graph.reads.push_back(graph.reads[own.first + i]);
  for (const auto& [task, added] : held) {
    if (std::ranges::binary_search(graph.ReadsOf(id), added, {}, &Read::buffer)) continue;
    Buffer& buffer = graph.buffers[added];
    ++buffer.readers;
    buffer.last_reader = std::max(buffer.last_reader, id);
    graph.reads.push_back({added});
  }
  graph.tasks[id].reads = {first, static_cast<int32_t>(graph.reads.size()) - first};
}

// Finds what the late work of a block holds.
void FindHeld(const TaskGraph& graph, const Block& block, IdVector<TaskId, HeavyPlace>& places,
              std::vector<Held>& held) {
  std::vector<TaskId> heavy;
  std::vector<TaskId> movable;
  for (const TaskId id : block.tasks) {
    const Task& task = graph.tasks[id];
    if (task.heavy) heavy.push_back(id);
    if ((task.kind == TaskKind::kCollective || (task.heavy && !task.HasBlocks())) &&
        FreesMuch(graph, id)) {
      movable.push_back(id);
    }
  }
  if (movable.empty()) return;
  places.resize(graph.tasks.size());
  FindHeavyPlaces(graph, block.tasks, places);
  for (const TaskId id : movable) {
    const TaskId last = LastOvertaken(graph, id, places[id], heavy);
    if (!last.valid()) continue;
    for (const Read& read : graph.ReadsOf(id)) {
      if (IsTemporary(graph.buffers[read.buffer])) held.emplace_back(last, read.buffer);
    }
  }
}

}  // namespace

void FindHeavyPlaces(const TaskGraph& graph, absl::Span<const TaskId> tasks,
                     IdVector<TaskId, HeavyPlace>& places) {
  int32_t count = 0;
  for (const TaskId id : tasks) {
    places[id] = {.before = count};
    if (graph.tasks[id].heavy) ++count;
  }
  for (const TaskId id : std::views::reverse(tasks)) {
    for (const TaskId user : graph.UsersOf(id)) {
      places[id].needed_by =
          std::min(places[id].needed_by,
                   graph.tasks[user].heavy ? places[user].before : places[user].needed_by);
    }
  }
}

void HoldOperandsOfLateWork(TaskGraph& graph) {
  IdVector<TaskId, HeavyPlace> places;
  std::vector<Held> held;
  for (const Block& block : graph.blocks) {
    if (!block.tasks.empty()) FindHeld(graph, block, places, held);
  }
  std::ranges::sort(held);
  held.erase(std::ranges::unique(held).begin(), held.end());
  for (size_t begin = 0, end = 0; begin < held.size(); begin = end) {
    while (end < held.size() && held[end].first == held[begin].first) ++end;
    AddReads(graph, absl::MakeConstSpan(held).subspan(begin, end - begin));
  }
}

}  // namespace shardc::timeline
