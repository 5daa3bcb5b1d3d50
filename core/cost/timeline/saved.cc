#include "core/cost/timeline/saved.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/cost/op_facts.h"
#include "core/cost/timeline/fusion.h"
#include "core/cost/timeline/order.h"
#include "core/cost/timeline/peak.h"
#include "core/cost/timeline/put_off.h"

namespace shardc::timeline {
namespace {

// Both count heavy tasks.
constexpr int32_t kLeastIdle = 3;
constexpr int32_t kSoon = 4;
// A type with a smaller share of what is saved says nothing of the number of layers.
constexpr int kLeastShare = 20;
// After so many types, the rest are given up together.
constexpr int32_t kMostTypesApart = 6;

int64_t Clamped(Bytes bytes) { return static_cast<int64_t>(std::min<Bytes>(bytes, kSaturated)); }

// Sums over intervals of positions.
class Coverage {
 public:
  explicit Coverage(size_t positions) : sums_(positions + 1) {}

  void Add(int32_t begin, int32_t end, Bytes bytes) {
    if (begin > end) return;
    sums_[begin] += bytes;
    sums_[end + 1] -= bytes;
  }
  std::vector<Bytes> Sums() && {
    for (size_t i = 1; i < sums_.size(); ++i) sums_[i] += sums_[i - 1];
    sums_.pop_back();
    return std::move(sums_);
  }

 private:
  std::vector<Bytes> sums_;
};

}  // namespace

class SavedActivations::Finder {
 public:
  Finder(TaskGraph& graph, const Schedule& schedule, const hardware::Machine& machine)
      : graph_(graph),
        program_(*graph.program),
        schedule_(schedule),
        order_(OrderTasks(graph, schedule, &machine)),
        levels_(graph, order_, Memory::kChip),
        places_(graph.tasks.size()),
        computed_(graph.tasks.size()),
        readers_(graph.buffers.size()) {
    found_.main_ = program_.interface().main;
    found_.passes_.resize(graph.blocks.size());
    found_.host_seconds_per_byte_ =
        machine.OfHostCopy(true).seconds_per_byte + machine.OfHostCopy(false).seconds_per_byte;
  }

  SavedActivations Find() && {
    AddBlock(found_.main_, 1, /*in_layer=*/false);
    Rank();
    return std::move(found_);
  }

 private:
  // A buffer that nothing reads for a while.
  struct Idle {
    BufferId buffer;
    Interval positions;
  };
  // Like layers that follow each other, as those of one resolution in a convolutional network.
  struct Stage {
    Interval positions;  // From the first activation that it saves to the last.
    int64_t layers = 0;
  };

  int32_t PositionOf(TaskId task) const { return order_.tasks[task].position; }
  Interval LifeOf(BufferId id) const {
    return {PositionOf(graph_.buffers[id].writer), PositionOf(readers_[id].back())};
  }
  int64_t TripsOf(const Task& loop) const {
    return std::max<int64_t>(schedule_.loops[loop.index].trip_count.value_or(1), 1);
  }
  bool IsTemporary(BufferId id) const {
    const Buffer& buffer = graph_.buffers[id];
    return buffer.role == Role::kTemporary && buffer.memory == Memory::kChip && !buffer.kept &&
           buffer.writer.valid() && buffer.readers > 0;
  }

  // What lies idle within one scanned layer is not saved: it may have been recomputed already.
  void AddBlock(RegionId id, double runs, bool in_layer) {
    const std::vector<TaskId>& tasks = order_.blocks[id].tasks;
    Pass& pass = found_.passes_[id];
    pass.runs = runs;
    Trace(tasks);
    AddStacks(tasks, pass);
    const bool scanned = !pass.saved.empty();
    for (int32_t position = 0; position < std::ssize(tasks); ++position) {
      pass.levels.push_back(levels_.Highest(id, position, position + 1));
      const Task& task = graph_.tasks[tasks[position]];
      if (!task.HasBlocks()) continue;
      const absl::Span<const RegionId> regions = program_.op(task.op).regions();
      pass.inner.push_back({position, levels_.added_by(tasks[position]), task.written,
                            std::vector<RegionId>(regions.begin(), regions.end())});
      const double trips = task.kind == TaskKind::kLoop ? static_cast<double>(TripsOf(task)) : 1;
      for (const RegionId region : regions)
        AddBlock(region, std::min(runs * trips, kMostSeconds), in_layer || scanned);
    }
    if (!scanned && !in_layer) AddUnrolled(tasks, pass);
  }

  void Trace(const std::vector<TaskId>& tasks) {
    FindHeavyPlaces(graph_, tasks, places_);
    for (const TaskId id : tasks) {
      const auto computed = [&](TaskId awaited) { return computed_[awaited] != 0; };
      if (graph_.tasks[id].heavy || std::ranges::any_of(graph_.WaitsOf(id), computed))
        computed_[id] = 1;
      for (const Read& read : graph_.ReadsOf(id)) readers_[read.buffer].push_back(id);
    }
  }

  // Scanned layers.

  // Whether the value is a result of the loop, whose body updates a part of it.
  bool IsFilled(const Task& loop, ValueId value) const {
    const OpView op = program_.op(loop.op);
    const OpId writer =
        program_.value(op.region(1).results[value.index() - op.result().index()]).op;
    return writer.valid() && IsUpdate(program_.op(writer));
  }

  void AddStacks(const std::vector<TaskId>& tasks, Pass& pass) const {
    // The buffers that loops read without changing them, by their value.
    absl::flat_hash_map<ValueId, BufferId> read_by_loop;
    for (const TaskId id : tasks) {
      if (graph_.tasks[id].kind != TaskKind::kLoop) continue;
      absl::flat_hash_set<BufferId> changed;
      for (const BufferId result : graph_.tasks[id].writes)
        changed.insert(graph_.buffers[result].initial);
      for (const Read& read : graph_.ReadsOf(id)) {
        if (!changed.contains(read.buffer) && IsTemporary(read.buffer))
          read_by_loop.emplace(graph_.buffers[read.buffer].value, read.buffer);
      }
    }
    Interval turn = {0, static_cast<int32_t>(tasks.size())};
    for (const TaskId id : tasks) {
      const Task& loop = graph_.tasks[id];
      if (loop.kind != TaskKind::kLoop) continue;
      const size_t before = pass.saved.size();
      Bytes carried = 0;
      for (const BufferId result : loop.writes) {
        const Buffer& buffer = graph_.buffers[result];
        if (!IsFilled(loop, buffer.value)) {
          carried += buffer.BytesIn(Memory::kChip);
        } else if (const auto read = read_by_loop.find(buffer.value);
                   read != read_by_loop.end() && IsTemporary(result)) {
          AddStack(result, read->second, TripsOf(loop), pass);
          turn.end = std::min(turn.end, LifeOf(read->second).end - 1);
        }
      }
      if (pass.saved.size() == before) continue;
      turn.begin = PositionOf(id) + 1;
      pass.layer_inputs += carried * TripsOf(loop);
      pass.forward_seconds += order_.tasks[id].seconds;
    }
    pass.turn = turn;
  }

  // `read` is the buffer in which a later loop takes the stack.
  void AddStack(BufferId filled, BufferId read, int64_t layers, Pass& pass) const {
    const Buffer& buffer = graph_.buffers[filled];
    pass.saved.push_back({.buffer = buffer, .life = LifeOf(filled), .layers = layers});
    if (read != filled)
      pass.saved.push_back({.buffer = buffer, .life = LifeOf(read), .repeats = true});
    if (IsTemporary(buffer.initial) && graph_.buffers[buffer.initial].readers == 1) {
      const Interval life = {LifeOf(buffer.initial).begin, PositionOf(buffer.writer) - 1};
      pass.saved.push_back({.buffer = buffer, .life = life, .repeats = true});
    }
  }

  // Unrolled layers.

  // Whether the task only keeps the buffer for work that is put off. One that uses a buffer waits
  // for its writer, or for a barrier or a loop that passes it on.
  bool OnlyHolds(TaskId task, BufferId id) const {
    return std::ranges::none_of(graph_.WaitsOf(task), [&](TaskId awaited) {
      return awaited == graph_.buffers[id].writer ||
             (graph_.tasks[awaited].kind >= TaskKind::kBarrier &&
              std::ranges::count(readers_[id], awaited) > 0);
    });
  }

  std::optional<Interval> LongestIdle(BufferId id) const {
    std::optional<Interval> longest;
    int32_t most = kLeastIdle - 1;
    std::vector<TaskId> readers = readers_[id];
    std::erase_if(readers, [&](TaskId reader) { return OnlyHolds(reader, id); });
    for (size_t i = 1; i < readers.size(); ++i) {
      const HeavyPlace early = places_[readers[i - 1]];
      const HeavyPlace late = places_[readers[i]];
      const bool early_is_heavy = graph_.tasks[readers[i - 1]].heavy;
      const int32_t idle = late.before - early.before - int{early_is_heavy};
      const bool leads_on = early_is_heavy || early.needed_by - early.before <= kSoon;
      const bool leads_back = graph_.tasks[readers[i]].heavy || late.needed_by != HeavyPlace::kNone;
      if (idle <= most || !leads_on || !leads_back) continue;
      most = idle;
      longest = Interval{PositionOf(readers[i - 1]) + 1, PositionOf(readers[i]) - 1};
    }
    return longest;
  }

  // The backward pass starts where most lies idle.
  void AddUnrolled(const std::vector<TaskId>& tasks, Pass& pass) const {
    std::vector<Idle> idle;
    Coverage idle_bytes(tasks.size());
    for (const TaskId task : tasks) {
      for (const BufferId id : graph_.tasks[task].writes) {
        const std::optional<Interval> positions = IsTemporary(id) ? LongestIdle(id) : std::nullopt;
        if (!positions.has_value()) continue;
        idle.push_back({id, *positions});
        idle_bytes.Add(positions->begin, positions->end, graph_.buffers[id].bytes);
      }
    }
    if (idle.empty()) return;
    const std::vector<Bytes> sums = std::move(idle_bytes).Sums();
    const auto middle = static_cast<int32_t>(std::ranges::max_element(sums) - sums.begin());
    pass.turn = {0, static_cast<int32_t>(tasks.size())};
    std::vector<int32_t> returns;  // Where each saved buffer stops lying idle.
    for (const auto& [id, positions] : idle) {
      if (positions.begin > middle || positions.end < middle) continue;
      const Buffer& buffer = graph_.buffers[id];
      pass.saved.push_back(
          {.buffer = buffer, .life = LifeOf(id), .computed = computed_[buffer.writer] != 0});
      returns.push_back(positions.end);
      pass.turn = {std::max(pass.turn.begin, positions.begin),
                   std::min(pass.turn.end, positions.end)};
    }
    if (pass.saved.empty()) return;
    const std::vector<Stage> stages = FindStages(pass.saved);
    const int64_t layers = stages.empty() ? 1 : std::ranges::min(stages, {}, &Stage::layers).layers;
    for (Saved& saved : pass.saved) saved.layers = layers;
    for (size_t i = 0; i + 1 < stages.size(); ++i) SetRest(stages[i], returns, pass.saved);
    pass.layer_inputs = LayerInputs(tasks, pass, stages, layers);
    for (int32_t position = 0; position < pass.turn.begin; ++position) {
      if (!graph_.tasks[tasks[position]].IsAsync())
        pass.forward_seconds += order_.tasks[tasks[position]].seconds;
    }
  }

  // Each layer of a stage saves at least one buffer of each common type. Types that are written
  // among each other are of one stage.
  std::vector<Stage> FindStages(const std::vector<Saved>& all) const {
    std::map<TypeId, std::pair<Stage, Bytes>> types;
    Bytes total = 0;
    for (const Saved& saved : all) {
      auto& [stage, bytes] = types[program_.value(saved.buffer.value).type];
      if (stage.layers++ == 0) stage.positions.begin = saved.life.begin;
      stage.positions.end = saved.life.begin;
      bytes += saved.buffer.bytes;
      total += saved.buffer.bytes;
    }
    std::vector<Stage> common;
    for (const auto& [stage, bytes] : std::views::values(types)) {
      if (stage.layers > 1 && bytes * kLeastShare >= total) common.push_back(stage);
    }
    std::ranges::sort(common, {}, [](const Stage& stage) { return stage.positions.begin; });
    std::vector<Stage> stages;
    for (const Stage& next : common) {
      if (stages.empty() || stages.back().positions.end < next.positions.begin)
        stages.push_back(next);
      Stage& last = stages.back();
      last.positions.end = std::max(last.positions.end, next.positions.end);
      last.layers = std::min(last.layers, next.layers);
    }
    return stages;
  }

  static void SetRest(const Stage& stage, const std::vector<int32_t>& returns,
                      std::vector<Saved>& all) {
    const auto written = [](const Saved& saved) { return saved.life.begin; };
    const auto first = std::ranges::lower_bound(all, stage.positions.begin, {}, written);
    const auto last = std::ranges::upper_bound(all, stage.positions.end, {}, written);
    const int32_t end = *std::min_element(returns.begin() + (first - all.begin()),
                                          returns.begin() + (last - all.begin()));
    for (Saved& saved : std::ranges::subrange(first, last))
      saved.rest = {stage.positions.end + 1, end};
  }

  // What one layer gives the next is the least that the forward pass hands on, within its stage.
  Bytes LayerInputs(const std::vector<TaskId>& tasks, const Pass& pass,
                    const std::vector<Stage>& stages, int64_t layers) const {
    const std::vector<Bytes> cuts = HandedOn(tasks, pass);
    const auto narrowest = [&](Interval positions) {
      Bytes least = 0;
      for (int32_t position = positions.begin; position <= positions.end; ++position) {
        if (cuts[position] > 0 && (least == 0 || cuts[position] < least)) least = cuts[position];
      }
      return least;
    };
    Bytes of_stages = 0;
    for (const Stage& stage : stages) {
      const Bytes input = narrowest(stage.positions);
      const int64_t inputs = std::ranges::count_if(pass.saved, [&](const Saved& saved) {
        return saved.buffer.bytes == input && cuts[saved.life.begin] == input;
      });
      of_stages += input * std::min(inputs, stage.layers);
    }
    return std::max(of_stages, narrowest({0, pass.turn.begin - 1}) * layers);
  }

  // By position, what the forward pass has computed and will itself read again.
  std::vector<Bytes> HandedOn(const std::vector<TaskId>& tasks, const Pass& pass) const {
    Coverage handed(tasks.size());
    for (int32_t position = 0; position < pass.turn.begin; ++position) {
      if (computed_[tasks[position]] == 0) continue;
      for (const BufferId id : graph_.tasks[tasks[position]].writes) {
        int32_t last = position;
        for (const TaskId reader : readers_[id]) {
          if (PositionOf(reader) < pass.turn.begin && !OnlyHolds(reader, id))
            last = PositionOf(reader);
        }
        handed.Add(position, last - 1, graph_.buffers[id].bytes);
      }
    }
    return std::move(handed).Sums();
  }

  void Rank() {
    std::map<TypeId, Bytes> bytes;
    for (const Pass& pass : found_.passes_) {
      for (const Saved& saved : pass.saved) {
        if (!saved.repeats) bytes[program_.value(saved.buffer.value).type] += saved.buffer.bytes;
      }
    }
    std::vector<std::pair<Bytes, TypeId>> ranking;
    for (const auto& [type, sum] : bytes) ranking.emplace_back(-sum, type);
    std::ranges::sort(ranking);
    std::map<TypeId, int32_t> ranks;
    for (const auto& [sum, type] : ranking) ranks[type] = found_.ranks_++;
    for (Pass& pass : found_.passes_) {
      for (Saved& saved : pass.saved) saved.rank = ranks[program_.value(saved.buffer.value).type];
    }
  }

  const TaskGraph& graph_;
  const Program& program_;
  const Schedule& schedule_;
  const StaticOrder order_;
  const MemoryLevels levels_;
  IdVector<TaskId, HeavyPlace> places_;
  IdVector<TaskId, char> computed_;  // Whether it is heavy, or depends on a task that is.
  IdVector<BufferId, std::vector<TaskId>> readers_;  // In the base order.
  SavedActivations found_;
};

absl::StatusOr<SavedActivations> SavedActivations::Find(const Program& program,
                                                        const Schedule& schedule,
                                                        const hardware::Machine& machine,
                                                        Context& context) {
  const ProgramFacts facts(program);
  ASSIGN_OR_RETURN(TaskGraph graph, BuildTasks(facts, schedule, context));
  return Finder(graph, schedule, machine).Find();
}

Relieved SavedActivations::Relieve(Relief relief, int64_t capacity) const {
  if (ranks_ == 0) return {.peak_bytes = kSaturated, .all = true};
  for (int32_t ranks = 1;; ranks = ranks < kMostTypesApart ? ranks + 1 : ranks_) {
    Relieved relieved{.all = ranks >= ranks_};
    relieved.peak_bytes = Clamped(PeakOf(main_, relief, ranks, relieved));
    if (relieved.all || relieved.peak_bytes <= capacity) return relieved;
  }
}

Bytes SavedActivations::PeakOf(RegionId block, Relief relief, int32_t ranks, Relieved& out) const {
  const Pass& pass = passes_[block];
  std::vector<Bytes> levels = pass.levels;
  for (const Inner& inner : pass.inner) {
    Bytes added = inner.written;
    for (const RegionId region : inner.regions)
      added = std::max(added, PeakOf(region, relief, ranks, out));
    levels[inner.position] -= std::max<Bytes>(inner.added - added, 0);
  }
  Lower(pass, relief, ranks, levels, out);
  return levels.empty() ? 0 : std::ranges::max(levels);
}

void SavedActivations::Lower(const Pass& pass, Relief relief, int32_t ranks,
                             std::vector<Bytes>& levels, Relieved& out) const {
  Coverage coverage(levels.size());
  Coverage resting(levels.size());
  Bytes total = 0;
  Bytes of_one_layer = 0;
  for (const Saved& saved : pass.saved) {
    if (saved.rank >= ranks || (!saved.computed && !relief.recompute)) continue;
    coverage.Add(saved.life.begin, saved.life.end, saved.buffer.bytes);
    if (saved.repeats) continue;
    total += saved.buffer.bytes;
    of_one_layer += saved.buffer.bytes / saved.layers;
    resting.Add(saved.rest.begin, saved.rest.end, saved.buffer.bytes / saved.layers);
    out.buffers.push_back(saved.buffer);
  }
  if (total == 0) return;
  out.bytes = Clamped(out.bytes + total);
  const Bytes kept = relief.recompute ? std::min(pass.layer_inputs, total) : total;
  const double kept_share = static_cast<double>(kept) / static_cast<double>(total);
  out.added_seconds +=
      pass.runs * ((relief.recompute ? pass.forward_seconds : 0) +
                   (relief.offload ? host_seconds_per_byte_ * static_cast<double>(kept) : 0));
  const std::vector<Bytes> before = std::move(coverage).Sums();
  const std::vector<Bytes> at_rest = std::move(resting).Sums();
  for (int32_t position = 0; position < std::ssize(levels); ++position) {
    const auto share = [&](Bytes bytes) {
      return static_cast<Bytes>(kept_share * static_cast<double>(bytes));
    };
    const bool turning = pass.turn.begin <= position && position <= pass.turn.end;
    Bytes after = share(std::min(before[position], total));
    if (relief.offload) after = std::min(after, share(2 * of_one_layer));
    if (relief.recompute && !turning) after += of_one_layer - at_rest[position];
    levels[position] -= std::max<Bytes>(before[position] - after, 0);
  }
}

}  // namespace shardc::timeline
