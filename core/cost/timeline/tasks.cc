#include "core/cost/timeline/tasks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/status_macros.h"
#include "core/cost/op_facts.h"
#include "core/cost/placement.h"
#include "core/cost/schedule/payloads.h"
#include "core/cost/timeline/boundary.h"
#include "core/cost/timeline/compiled_kernels.h"
#include "core/cost/timeline/fusion.h"
#include "core/cost/timeline/put_off.h"
#include "core/cost/timeline/transposes.h"
#include "core/ops/table.h"

namespace shardc::timeline {
namespace {

class TaskBuilder {
 public:
  TaskBuilder(const ProgramFacts& facts, const Schedule& schedule, Context& context,
              const Compilation* compilation)
      : facts_(facts),
        program_(facts.program()),
        tables_(program_.tables()),
        compilation_(compilation),
        schedule_(schedule),
        context_(context),
        placement_(program_),
        fused_(compilation == nullptr ? FindFused(facts, placement_)
                                      : IdVector<ValueId, char>(program_.value_ids().size())),
        stack_copies_(compilation == nullptr ? FindStackCopies(facts, placement_) : StackCopies()),
        storage_(program_.value_ids().size()),
        inputs_(program_.region_ids().size()) {
    graph_.program = &program_;
    graph_.facts = &facts;
    graph_.compilation = compilation;
    const auto fused = static_cast<int32_t>(std::ranges::count(fused_, 1));
    graph_.tasks.reserve(program_.op_ids().size() - fused);
    graph_.buffers.reserve(program_.value_ids().size() - fused);
    graph_.reads.reserve(program_.use_count());
    graph_.waits.reserve(program_.use_count());
    graph_.blocks.resize(program_.region_ids().size());
  }

  absl::StatusOr<TaskGraph> Build() && {
    const RegionId main = program_.interface().main;
    RETURN_IF_ERROR(AddBlock(main));
    MarkBoundary(results_, graph_);
    if (placement_.uses_host()) DropStagingBuffers();
    ListUsers();
    if (compilation_ == nullptr) HoldOperandsOfLateWork(graph_);
    return std::move(graph_);
  }

 private:
  // Where a stored value lies, and the task after which it may be read.
  struct Storage {
    BufferId buffer;
    TaskId task;
    OpId seen_by;  // The last kernel that looked at the value.
  };
  // What the task that is being built in a block needs, so far.
  struct Inputs {
    std::vector<Read> reads;
    std::vector<TaskId> waits;
  };

  // Where a block stands, and how often it runs.
  struct Nest {
    int32_t loop = -1;
    Figure count = {1};
  };
  // A value that a kernel reads.
  struct Source {
    ValueId value;
    Memory memory = Memory::kChip;  // In which the kernel needs it.
    double share = 1;               // Of its bytes.
    bool in_place = false;  // Whether the kernel could write its result over what it has read.
  };

  int64_t StoredBytes(ValueId value) const {
    return compilation_ == nullptr ? tables_.Bytes(program_.type_id(value))
                                   : compilation_->stored_bytes[value];
  }
  double BytesOf(ValueId value) const { return static_cast<double>(StoredBytes(value)); }

  static Memory HostIf(bool on_host) { return on_host ? Memory::kHost : Memory::kChip; }
  Memory MemoryOf(ValueId value) const { return HostIf(placement_.OnHost(value)); }
  Memory ReadIn(const OpView& op, int i) const { return HostIf(placement_.ReadsOnHost(op, i)); }

  // The value in `memory`. If that is not its own, Bring() must have made the copy.
  const Storage& StorageOf(ValueId value, Memory memory) const {
    return memory == MemoryOf(value) ? storage_[value] : CopyOf(value);
  }
  const Storage& CopyOf(ValueId value) const { return copies_.at({value, block_}); }
  const Storage& Operand(const OpView& op, int i) const {
    return StorageOf(op.operand(i), ReadIn(op, i));
  }

  BufferId AddBuffer(ValueId value, Memory memory, TaskId writer) {
    return graph_.buffers.Add({.value = value,
                               .block = block_,
                               .bytes = StoredBytes(value),
                               .writer = writer,
                               .memory = memory});
  }

  // A value from outside the block is needed by the loop or branch that stands in its own block.
  void Need(const Storage& storage, bool overwrites = false) {
    if (!storage.buffer.valid()) return;  // It belongs to a scalar region.
    const RegionId block = graph_.buffers[storage.buffer].block;
    inputs_[block].reads.push_back({storage.buffer, overwrites && block == block_});
    if (!storage.task.valid()) return;
    inputs_[graph_.tasks[storage.task].block].waits.push_back(storage.task);
  }

  void NeedCaptured(const OpView& op) {
    for (const RegionId id : op.regions()) {
      for (const OpId inner : program_.region(id).ops) {
        for (const ValueId operand : program_.op(inner).operands()) Need(storage_[operand]);
        NeedCaptured(program_.op(inner));
      }
      for (const ValueId result : program_.region(id).results) Need(storage_[result]);
    }
  }

  // Moves the distinct items to the end of `all`. Of two reads of a buffer, one that does not
  // overwrite it comes first and stays.
  template <typename T, typename Key>
  static Range Move(std::vector<T>& items, Key key, std::vector<T>& all) {
    if (items.size() == 2 && items[1] < items[0]) std::swap(items[0], items[1]);
    if (items.size() > 2) std::ranges::sort(items);
    const auto first = static_cast<int32_t>(all.size());
    for (size_t i = 0; i < items.size(); ++i) {
      if (i == 0 || key(items[i]) != key(items[i - 1])) all.push_back(items[i]);
    }
    items.clear();
    return {first, static_cast<int32_t>(all.size()) - first};
  }

  // Gives the task what has been needed since the last of this block.
  TaskId AddTask(Task task) {
    task.block = block_;
    task.heavy = task.HasBlocks() || (task.kind == TaskKind::kKernel && task.op.valid() &&
                                      facts_[task.op].counts_flops);
    task.reads = Move(inputs_[block_].reads, [](Read read) { return read.buffer; }, graph_.reads);
    task.waits = Move(inputs_[block_].waits, std::identity(), graph_.waits);
    task.writes = {BufferId(graph_.buffers.size()), 0};
    const TaskId id = graph_.tasks.Add(task);
    for (const Read& read : graph_.ReadsOf(id)) {
      ++graph_.buffers[read.buffer].readers;
      graph_.buffers[read.buffer].last_reader = id;
    }
    for (const TaskId awaited : graph_.WaitsOf(id)) ++graph_.tasks[awaited].users.size;
    graph_.blocks[block_].tasks.push_back(id);
    return id;
  }

  // `id` must be the newest task.
  Storage Write(TaskId id, ValueId value, Memory memory) {
    const BufferId buffer = AddBuffer(value, memory, id);
    Task& task = graph_.tasks[id];
    task.writes = {task.writes[0], task.writes.size() + 1};
    task.written += graph_.buffers[buffer].BytesIn(Memory::kChip);
    return {.buffer = buffer, .task = id};
  }
  void Define(TaskId id, ValueId value) { storage_[value] = Write(id, value, MemoryOf(value)); }

  // Copies `value` to the other memory, where it is called `copy`.
  Storage AddHostCopy(ValueId value, ValueId copy, OpId user) {
    const bool to_host = !placement_.OnHost(value);
    if (to_host && IsFill(program_, value)) {
      return Write(AddTask({.kind = TaskKind::kHostOp, .op = user}), copy, Memory::kHost);
    }
    const Type& type = program_.type(value);
    const Figure bytes = Counted(type.Bytes(), type.IsStatic());
    Figure& total = to_host ? graph_.host_traffic.to_host : graph_.host_traffic.from_host;
    total = total + bytes * nest_.count;
    const auto index = static_cast<int32_t>(graph_.host_copies.size());
    graph_.host_copies.push_back({value, user, to_host, bytes, nest_.count, nest_.loop});
    Need(storage_[value]);
    return Write(AddTask({.kind = TaskKind::kHostCopy, .op = user, .index = index}), copy,
                 HostIf(to_host));
  }

  // Makes sure that this block has the value in `memory`.
  void Bring(ValueId value, Memory memory, OpId user) {
    if (memory == MemoryOf(value) || copies_.contains({value, block_})) return;
    copies_.emplace(std::pair(value, block_), AddHostCopy(value, value, user));
  }

  // A copy that only an update on the host reads is written straight into the updated tensor.
  void DropStagingBuffers() {
    for (Buffer& buffer : graph_.buffers) {
      if (buffer.memory != Memory::kHost || buffer.readers != 1 || buffer.kept ||
          !buffer.writer.valid() || graph_.tasks[buffer.writer].kind != TaskKind::kHostCopy) {
        continue;
      }
      const Task& reader = graph_.tasks[buffer.last_reader];
      if (reader.kind != TaskKind::kHostOp || !reader.op.valid()) continue;
      const OpView op = program_.op(reader.op);
      if (IsUpdate(op) && buffer.bytes < op.result_type().Bytes()) buffer.bytes = 0;
    }
  }

  // Needs the stored values from which `root` computes `source`, and returns the bytes read.
  double NeedLeaves(const OpView& root, Source source) {
    double traffic = 0;
    while (true) {
      const auto [value, memory, share, in_place] = source;
      if (std::exchange(storage_[value].seen_by, root.id()) == root.id()) {
        // It has been counted.
      } else if (fused_[value] == 0 || memory != MemoryOf(value)) {
        const double bytes = BytesOf(value);
        Need(StorageOf(value, memory), in_place && bytes == BytesOf(root.result()));
        traffic += share * bytes;
      } else if (const OpView op = program_.op(program_.value(value).op); op.operand_count() > 0) {
        // The last operand is next, and the others wait.
        const OpFacts& facts = facts_[op.id()];
        const bool stays = in_place && facts.keeps_places;
        source = {op.operand(0), ReadIn(op, 0), share * ShareOfFirst(op, facts), stays};
        for (int i = 1; i < op.operand_count(); ++i) {
          pending_.push_back(std::exchange(source, {op.operand(i), ReadIn(op, i), share, stays}));
        }
        continue;
      }
      if (pending_.empty()) return traffic;
      source = pending_.back();
      pending_.pop_back();
    }
  }

  // How much of its first operand the op reads.
  double ShareOfFirst(const OpView& op, const OpFacts& facts) const {
    if (!facts.picks_elements) return 1;
    return std::min(BytesOf(op.result()) / std::max(BytesOf(op.operand(0)), 1.0), 1.0);
  }

  // Of a compiled program.
  void AddGivenKernel(const OpView& op) {
    const KernelAccess access = AccessOf(op, *compilation_);
    for (int i = 0; i < op.operand_count(); ++i) Need(Operand(op, i), access.overwrites[i]);
    const bool on_host = op.result_count() > 0 && placement_.OnHost(op.result());
    const TaskId id = AddTask({.kind = on_host ? TaskKind::kHostOp : TaskKind::kKernel,
                               .op = op.id(),
                               .traffic = access.traffic_bytes});
    for (const ValueId result : op.results()) Define(id, result);
  }

  void AddKernel(const OpView& op) {
    const OpFacts& facts = facts_[op.id()];
    if (compilation_ != nullptr && !facts.Has(Trait::kFusible | Trait::kUpdates))
      return AddGivenKernel(op);
    // An update of a stored tensor touches only what it changes.
    const bool updates = facts.is_update && fused_[op.operand(0)] == 0;
    double traffic = 0;
    for (int i = 0; i < op.operand_count(); ++i) {
      const double share = i > 0 ? 1 : updates ? 0 : ShareOfFirst(op, facts);
      traffic += NeedLeaves(op, {op.operand(i), ReadIn(op, i), share,
                                 facts.keeps_places || (facts.is_update && i == 0)});
    }
    if (!op.regions().empty()) NeedCaptured(op);
    const bool on_host = op.result_count() > 0 && placement_.OnHost(op.result());
    const TaskId id =
        AddTask({.kind = on_host ? TaskKind::kHostOp : TaskKind::kKernel, .op = op.id()});
    for (const ValueId result : op.results()) Define(id, result);
    // These write nothing. A compiled constant is loaded with the program.
    if (facts.Has(Trait::kAllocates) ||
        (compilation_ != nullptr && op.operand_count() == 0 && facts.Has(Trait::kFree)))
      return;
    Task& task = graph_.tasks[id];
    task.traffic = traffic + (updates ? BytesOf(op.operand(op.regions().empty() ? 1 : 2))
                                      : static_cast<double>(task.written));
  }

  bool IsNextTransfer(const OpView& op) const {
    return transfers_ < std::ssize(schedule_.transfers) &&
           schedule_.transfers[transfers_].op == op.id();
  }

  void AddTransfers(const OpView& op) {
    const TransferKind kind = schedule_.transfers[transfers_].kind;
    TaskId id;
    int count = 0;
    for (; IsNextTransfer(op); ++count) {
      if (const OpId send = schedule_.transfers[transfers_].send; send.valid()) {
        Need(storage_[program_.op(send).result()]);
      }
      for (const int i : OperandsOfTransfer(op, kind, count)) {
        // The rows of a ragged exchange arrive in the buffer that it is given.
        const bool arrives = kind == TransferKind::kRaggedAllToAll && i == 1;
        // A compiled module has a copy wherever an all-reduce cannot run in place.
        Need(Operand(op, i),
             arrives || (compilation_ != nullptr && kind == TransferKind::kAllReduce));
      }
      id = AddTask({.kind = TaskKind::kCollective, .op = op.id(), .index = transfers_++});
      if (kind != TransferKind::kUnknown) Define(id, op.result(count));
    }
    if (kind == TransferKind::kUnknown) {
      // It is taken to compute once it has received.
      inputs_[block_].waits.push_back(id);
      return AddKernel(op);
    }
    for (; count < op.result_count(); ++count) Define(id, op.result(count));  // A token.
  }

  void AddBarrier(const OpView& op) {
    for (int i = 0; i < op.operand_count(); ++i) Need(Operand(op, i));
    const TaskId id = AddTask({.kind = TaskKind::kBarrier, .op = op.id()});
    for (int i = 0; i < op.operand_count(); ++i) {
      storage_[op.result(i)] = {.buffer = Operand(op, i).buffer, .task = id};
    }
  }

  // A slice on the host is a part of its operand's buffer, once its indices are known.
  void AddHostView(const OpView& op) {
    Storage view = Operand(op, 0);
    if (op.operand_count() > 1) {
      for (int i = 0; i < op.operand_count(); ++i) Need(Operand(op, i));
      view.task = AddTask({.kind = TaskKind::kHostOp, .op = op.id()});
    }
    storage_[op.result()] = view;
  }

  // A slot that the body passes on as it is, is only another name for the operand.
  absl::Status AddLoop(const OpView& op) {
    const int32_t loop = loops_++;
    const Region& body = op.region(1);
    const auto passes_on = [&](int slot) { return body.results[slot] == body.arguments[slot]; };
    for (int i = 0; i < op.operand_count(); ++i) {
      Need(Operand(op, i), !passes_on(i));
      if (!passes_on(i)) continue;
      storage_[op.region(0).arguments[i]] = storage_[body.arguments[i]] = Operand(op, i);
    }
    const Nest outer = nest_;
    for (const int region : {0, 1}) {
      nest_ = {loop, outer.count * schedule_.loops[loop].RunsOf(region)};
      RETURN_IF_ERROR(AddBlock(op.regions()[region]));
    }
    nest_ = outer;
    for (const BufferId carried : graph_.blocks[op.regions()[0]].arguments) {
      graph_.buffers[carried].kept = true;
    }
    const TaskId id = AddTask({.kind = TaskKind::kLoop, .op = op.id(), .index = loop});
    for (int i = 0; i < op.result_count(); ++i) {
      if (passes_on(i)) {
        storage_[op.result(i)] = {.buffer = Operand(op, i).buffer, .task = id};
      } else {
        Define(id, op.result(i));
        graph_.buffers[storage_[op.result(i)].buffer].initial = Operand(op, i).buffer;
      }
    }
    return absl::OkStatus();
  }

  // XLA frees a loop's results together, so one task copies them all.
  void CopyStacks(const OpView& loop, std::vector<ValueId> stacks) {
    std::erase_if(stacks, [&](ValueId stack) { return copied_stacks_.contains(stack); });
    if (stacks.empty()) return;
    double traffic = 0;
    for (const ValueId stack : stacks) {
      Need(storage_[stack]);
      traffic += 2 * BytesOf(stack);
    }
    const TaskId id = AddTask({.op = loop.id(), .traffic = traffic});
    for (const ValueId stack : stacks)
      copied_stacks_.emplace(stack, Write(id, stack, Memory::kChip));
  }

  // The loop reads copies of some stacks, which later loops share.
  absl::Status AddLoopOnCopies(const OpView& op) {
    const auto stacks = stack_copies_.find(op.id());
    if (stacks == stack_copies_.end()) return AddLoop(op);
    CopyStacks(op, stacks->second);
    for (const ValueId stack : stacks->second) std::swap(storage_[stack], copied_stacks_.at(stack));
    RETURN_IF_ERROR(AddLoop(op));
    for (const ValueId stack : stacks->second) std::swap(storage_[stack], copied_stacks_.at(stack));
    return absl::OkStatus();
  }

  absl::Status AddBranch(const OpView& op) {
    Need(Operand(op, 0));
    const HostTraffic before = graph_.host_traffic;
    HostTraffic most = before;
    for (const RegionId region : op.regions()) {
      RETURN_IF_ERROR(AddBlock(region));
      const HostTraffic after = std::exchange(graph_.host_traffic, before);
      most = {Larger(most.to_host, after.to_host), Larger(most.from_host, after.from_host)};
    }
    graph_.host_traffic = most;
    const TaskId id = AddTask({.kind = TaskKind::kBranch, .op = op.id()});
    for (const ValueId result : op.results()) Define(id, result);
    return absl::OkStatus();
  }

  // Each move makes a copy of its own, so that the chip need not hold the last one.
  void AddMove(const OpView& op) {
    const ValueId operand = op.operand(0);
    storage_[op.result()] = IsView(op, facts_[op.id()], placement_)
                                ? storage_[operand]
                                : AddHostCopy(operand, op.result(), op.id());
  }

  bool IsFused(const OpView& op) const {
    return op.result_count() == 1 && fused_[op.result()] != 0;
  }

  void BringOperands(const OpView& op) {
    for (int i = 0; i < op.operand_count(); ++i) Bring(op.operand(i), ReadIn(op, i), op.id());
    if (placement_.IsHostCompute(op)) graph_.host_compute.push_back(op.id());
  }

  // Takes an op that is not fused.
  absl::Status AddOp(const OpView& op) {
    if (facts_[op.id()].is_move) {
      AddMove(op);
      return absl::OkStatus();
    }
    if (op.kind() == OpKind::kWhile) return AddLoopOnCopies(op);
    if (op.kind() == OpKind::kCase) return AddBranch(op);
    if (IsNextTransfer(op)) {
      AddTransfers(op);
    } else if (op.kind() == OpKind::kOptimizationBarrier) {
      AddBarrier(op);
    } else if (placement_.IsHostView(op)) {
      AddHostView(op);
    } else if (facts_[op.id()].is_chip_view && LiesInBuffer(op.operand(0))) {
      storage_[op.result()] = StorageOf(Viewed(op.operand(0)), Memory::kChip);
    } else {
      AddKernel(op);
    }
    return absl::OkStatus();
  }

  // What `value` is a view of, through a few views that are fused.
  ValueId Viewed(ValueId value) const {
    constexpr int kMostViews = 8;
    for (int i = 0; i < kMostViews && fused_[value] != 0; ++i) {
      const OpView op = program_.op(program_.value(value).op);
      if (!facts_[op.id()].is_chip_view) break;
      value = op.operand(0);
    }
    return value;
  }
  bool LiesInBuffer(ValueId value) const { return fused_[Viewed(value)] == 0; }

  absl::Status AddBlock(RegionId id) {
    const RegionId outer = std::exchange(block_, id);
    const Region& region = program_.region(id);
    Block& block = graph_.blocks[id];
    const BufferId first(graph_.buffers.size());
    block.transfers.first = transfers_;
    block.loops.first = loops_;
    const TaskId first_task(graph_.tasks.size());
    for (const ValueId argument : region.arguments) {
      if (storage_[argument].buffer.valid()) continue;
      storage_[argument].buffer = AddBuffer(argument, MemoryOf(argument), TaskId());
    }
    block.arguments = {first, graph_.buffers.size() - first.index()};
    for (const OpId next : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      const OpView op = program_.op(next);
      if (placement_.uses_host() && !facts_[next].is_move) BringOperands(op);
      if (!IsFused(op)) RETURN_IF_ERROR(AddOp(op));
    }
    const std::vector<Storage> results = BringResults(id);
    for (const Storage& result : results) {
      Need(result);
      Buffer& buffer = graph_.buffers[result.buffer];
      buffer.kept |= buffer.block == id;
    }
    if (!outer.valid()) CopyResults(results);
    block.all_tasks = {first_task, graph_.tasks.size() - first_task.index()};
    block.transfers.size = transfers_ - block.transfers.first;
    block.loops.size = loops_ - block.loops.first;
    block_ = outer;
    return absl::OkStatus();
  }

  std::vector<Storage> BringResults(RegionId id) {
    const Region& region = program_.region(id);
    std::vector<Storage> results;
    for (int i = 0; i < std::ssize(region.results); ++i) {
      const Memory memory = HostIf(placement_.YieldsOnHost(id, i));
      Bring(region.results[i], memory, region.parent);
      results.push_back(StorageOf(region.results[i], memory));
    }
    return results;
  }

  // Each result of the program needs a buffer of its own. One that is an earlier result, or an
  // argument that is not donated, gets a copy.
  void CopyResults(const std::vector<Storage>& results) {
    inputs_[block_] = {};
    for (size_t i = 0; i < results.size(); ++i) {
      BufferId id = results[i].buffer;
      const bool lent = id.index() < graph_.blocks[block_].arguments.size() && !IsDonor(graph_, id);
      if (lent || graph_.buffers[id].role == Role::kResult) {
        const ValueId value = program_.main().results[i];
        const Memory memory = graph_.buffers[id].memory;
        const TaskKind kind = memory == Memory::kHost ? TaskKind::kHostOp : TaskKind::kKernel;
        Need(results[i]);
        id = Write(AddTask({.kind = kind, .traffic = 2 * BytesOf(value)}), value, memory).buffer;
      }
      graph_.buffers[id].role = Role::kResult;
      graph_.buffers[id].kept = true;
      results_.push_back(id);
    }
  }

  // A counting sort of the waits, which AddTask() has counted.
  void ListUsers() {
    int32_t next = 0;
    for (Task& task : graph_.tasks) {
      task.users.first = next;
      next += std::exchange(task.users.size, 0);
    }
    graph_.users.resize(next);
    for (const TaskId id : graph_.tasks.ids()) {
      for (const TaskId awaited : graph_.WaitsOf(id)) {
        Range& users = graph_.tasks[awaited].users;
        graph_.users[users.first + users.size++] = id;
      }
    }
  }

  const ProgramFacts& facts_;
  const Program& program_;
  const Tables& tables_;
  const Compilation* const compilation_;
  const Schedule& schedule_;
  Context& context_;
  const HostPlacement placement_;
  const IdVector<ValueId, char> fused_;
  const StackCopies stack_copies_;
  IdVector<ValueId, Storage> storage_;
  absl::flat_hash_map<ValueId, Storage> copied_stacks_;
  absl::flat_hash_map<std::pair<ValueId, RegionId>, Storage> copies_;  // In the other memory.
  IdVector<RegionId, Inputs> inputs_;
  std::vector<Source> pending_;
  std::vector<BufferId> results_;  // Of the program.
  RegionId block_;
  Nest nest_;
  int32_t transfers_ = 0;
  int32_t loops_ = 0;
  TaskGraph graph_;
};

}  // namespace

absl::StatusOr<TaskGraph> BuildTasks(const ProgramFacts& facts, const Schedule& schedule,
                                     Context& context, const Compilation* compilation) {
  return TaskBuilder(facts, schedule, context, compilation).Build();
}

}  // namespace shardc::timeline
