#include "core/cost/timeline/boundary.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/ops/memory_kinds.h"

namespace shardc::timeline {
namespace {

// By task, how many of its first reads are known to be of buffers that it cannot write over. They
// stay so, and a task with many results need not look at them again for each.
using PassedReads = absl::flat_hash_map<TaskId, size_t>;

// The buffer that the writer of `id` is the last to read and may turn into it, if there is one.
BufferId Overwritten(const TaskGraph& graph, BufferId id, PassedReads& passed) {
  const TaskId writer = graph.buffers[id].writer;
  const auto reusable = [&](BufferId other) {
    const Buffer& buffer = graph.buffers[other];
    return !buffer.kept && buffer.role == Role::kTemporary && buffer.last_reader == writer;
  };
  if (graph.tasks[writer].HasBlocks()) {
    const BufferId initial = graph.buffers[id].initial;
    return initial.valid() && reusable(initial) ? initial : BufferId();
  }
  const absl::Span<const Read> reads = graph.ReadsOf(writer);
  for (size_t& next = passed[writer]; next < reads.size(); ++next) {
    const Read& read = reads[next];
    if (read.overwrites && reusable(read.buffer)) return read.buffer;
  }
  return {};
}

// A result that is made in place has its memory as the first value that lies there. What a loop
// or a branch makes anew is counted inside it.
void Reserve(TaskGraph& graph, BufferId result, PassedReads& passed) {
  BufferId first = result;
  for (BufferId earlier = Overwritten(graph, first, passed); earlier.valid();
       earlier = Overwritten(graph, first, passed)) {
    first = earlier;
    graph.buffers[first].role = Role::kResult;
  }
  Buffer& buffer = graph.buffers[first];
  Task& writer = graph.tasks[buffer.writer];
  if (writer.HasBlocks()) return;
  buffer.reserved = true;
  writer.written -= buffer.BytesIn(Memory::kChip);
  graph.blocks[buffer.block].reserved.push_back(first);
}

}  // namespace

bool IsDonor(const TaskGraph& graph, BufferId argument) {
  const Program& program = *graph.program;
  return IsDonated(program.tables()[program.interface().arguments[argument.index()].attributes]);
}

void MarkBoundary(absl::Span<const BufferId> results, TaskGraph& graph) {
  std::map<std::pair<Memory, int64_t>, std::vector<BufferId>> donors;  // By place and size.
  for (const BufferId id : graph.blocks[graph.program->interface().main].arguments) {
    Buffer& buffer = graph.buffers[id];
    if (!buffer.kept && IsDonor(graph, id)) donors[{buffer.memory, buffer.bytes}].push_back(id);
    buffer.role = Role::kArgument;
    buffer.kept = true;
  }
  PassedReads passed;
  for (const BufferId result : results) {
    const Buffer& buffer = graph.buffers[result];
    if (buffer.role == Role::kArgument) continue;
    std::vector<BufferId>& fitting = donors[{buffer.memory, buffer.bytes}];
    if (fitting.empty()) {
      Reserve(graph, result, passed);
    } else {
      graph.buffers[fitting.back()].kept = false;
      fitting.pop_back();
    }
  }
}

}  // namespace shardc::timeline
