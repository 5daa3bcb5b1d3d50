#include "core/cost/timeline/order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/base/key_table.h"
#include "core/cost/time.h"
#include "core/cost/timeline/kernel_work.h"

namespace shardc::timeline {
namespace {

using hardware::LinkSet;
using hardware::Machine;
using hardware::TransferCost;

class Orderer {
 public:
  Orderer(const TaskGraph& graph, const Schedule& schedule, const Machine* machine)
      : graph_(graph),
        program_(*graph.program),
        schedule_(schedule),
        machine_(machine),
        costs_(schedule.groups.size()),
        waiting_(graph.tasks.size()) {
    order_.tasks.resize(graph.tasks.size());
    order_.blocks.resize(graph.blocks.size());
    if (machine == nullptr) return;
    earliest_end_.resize(graph.tasks.size());
    meter_.emplace(graph, machine->hardware());
    order_.overlap_slowdown = machine->hardware().overlap_slowdown;
  }

  StaticOrder Make() && {
    AddBlock(program_.interface().main);
    order_.combine_group_count = combine_groups_.size();
    return std::move(order_);
  }

 private:
  bool IsGiven() const { return graph_.compilation != nullptr; }

  const BlockOrder& AddBlock(RegionId id) {
    const Block& block = graph_.blocks[id];
    BlockOrder& block_order = order_.blocks[id];
    for (const TaskId task : block.tasks) {
      Time(task);
      block_order.seconds =
          std::min(block_order.seconds + order_.tasks[task].seconds, kMostSeconds);
      block_order.links |= order_.tasks[task].links;
    }
    Order(block, block_order);
    if (machine_ != nullptr && !IsGiven()) SetDeadlines(block_order);
    return block_order;
  }

  void Time(TaskId id) {
    const Task& task = graph_.tasks[id];
    TaskTiming& timing = order_.tasks[id];
    if (task.HasBlocks()) return TimeBlocks(task, timing);
    if (machine_ == nullptr) return;
    const hardware::Hardware& chip = machine_->hardware();
    const double dispatch = chip.eager ? chip.dispatch_seconds : 0;
    if (task.IsAsync()) timing.dispatch = dispatch;
    if (task.kind == TaskKind::kCollective) return TimeCollective(task, timing);
    if (task.kind == TaskKind::kHostCopy)
      return TimeHostCopy(graph_.host_copies[task.index], timing);
    if (task.kind == TaskKind::kHostOp) return;
    const KernelWork work = meter_->WorkOf(task);
    timing.seconds = KernelSeconds(chip, work);
    if (timing.seconds > 0) timing.dispatch = work.launches * dispatch;
  }

  void TimeHostCopy(const HostCopy& copy, TaskTiming& timing) {
    const TransferCost cost = machine_->OfHostCopy(copy.to_host);
    timing.seconds = cost.Seconds(static_cast<double>(copy.bytes.value));
    timing.links = cost.links;
  }

  void TimeBlocks(const Task& task, TaskTiming& timing) {
    const bool loop = task.kind == TaskKind::kLoop;
    for (const RegionId region : program_.op(task.op).regions()) {
      const BlockOrder& inner = AddBlock(region);
      timing.links |= inner.links;
      timing.seconds =
          loop ? timing.seconds + inner.seconds : std::max(timing.seconds, inner.seconds);
    }
    if (!loop) return;
    const auto trips = static_cast<double>(schedule_.loops[task.index].trip_count.value_or(1));
    timing.seconds = std::min(timing.seconds * trips, kMostSeconds);
  }

  // A transfer is small if its latency is most of its time.
  void TimeCollective(const Task& task, TaskTiming& timing) {
    const Transfer& transfer = schedule_.transfers[task.index];
    std::optional<TransferCost>& cost = costs_[transfer.groups];
    if (!cost.has_value()) {
      cost = CostOf(*machine_, program_.op(task.op), transfer, schedule_.groups[transfer.groups]);
    }
    timing.seconds = cost->Seconds(static_cast<double>(transfer.tile_bytes));
    timing.latency = cost->latency_seconds;
    timing.links = cost->links;
    if (!IsGiven() && timing.seconds < 2 * timing.latency &&
        program_.tables().IsStatic(transfer.operand) && transfer.received_bytes.exact) {
      timing.combine_group =
          CombineGroupOf(task.block, transfer, program_.tables()[transfer.operand].element);
    }
  }

  // Transfers can run as one if they have the same groups, and reduce the same type in one way.
  int32_t CombineGroupOf(RegionId block, const Transfer& transfer, ElementType element) {
    const TransferKind kind = transfer.kind;
    const bool reduces = kind == TransferKind::kAllReduce || kind == TransferKind::kReduceScatter ||
                         kind == TransferKind::kReduce;
    if (reduces && !transfer.combiner.has_value()) return -1;
    // Axes do not say who sends to whom in a permute, or in the kinds that only the user writes.
    const bool by_axes =
        !transfer.axes.empty() && kind != TransferKind::kPermute && kind < TransferKind::kBroadcast;
    absl::InlinedVector<int32_t, 16> key = {block.index(), static_cast<int32_t>(kind),
                                            reduces ? static_cast<int32_t>(*transfer.combiner) : -1,
                                            reduces ? static_cast<int32_t>(element) : -1,
                                            by_axes ? -1 : transfer.groups};
    for (const AxisRef axis : transfer.axes) {
      key.insert(key.end(), {axis.mesh, axis.axis, axis.pre_size, axis.size});
    }
    return combine_groups_.Insert(key).number;
  }

  // What only this task reads, less what it writes.
  Bytes Saving(TaskId id) const {
    Bytes saving = -graph_.tasks[id].written;
    for (const Read& read : graph_.ReadsOf(id)) {
      const Buffer& buffer = graph_.buffers[read.buffer];
      if (buffer.readers == 1 && !buffer.kept) saving += buffer.BytesIn(Memory::kChip);
    }
    return saving;
  }

  bool IsFetch(const Task& task) const {
    return task.kind == TaskKind::kHostCopy && !graph_.host_copies[task.index].to_host;
  }

  // Small transfers stay where they are, to be combined. So do kernels that would have to wait.
  bool RunsEagerly(TaskId id) const {
    const Task& task = graph_.tasks[id];
    if (task.kind == TaskKind::kCollective)
      return order_.tasks[id].combine_group < 0 && Saving(id) > 0;
    if (task.IsAsync()) return !IsFetch(task);
    const auto is_transfer = [&](TaskId awaited) { return graph_.tasks[awaited].IsAsync(); };
    return task.kind == TaskKind::kKernel && Saving(id) >= 0 &&
           std::ranges::none_of(graph_.WaitsOf(id), is_transfer);
  }

  // Appends a task unless it has its place, and then the eager ones that it makes ready.
  void Place(TaskId next, std::vector<TaskId>& tasks) {
    constexpr int32_t kPlaced = -1;
    if (waiting_[next] == kPlaced) return;
    tasks.push_back(next);
    for (auto i = static_cast<int32_t>(tasks.size()) - 1; i < std::ssize(tasks); ++i) {
      const TaskId id = tasks[i];
      waiting_[id] = kPlaced;
      order_.tasks[id].position = i;
      for (const TaskId user : graph_.UsersOf(id)) {
        if (--waiting_[user] == 0 && !IsGiven() && RunsEagerly(user)) tasks.push_back(user);
      }
    }
  }

  void Order(const Block& block, BlockOrder& block_order) {
    for (const TaskId id : block.tasks) waiting_[id] = graph_.tasks[id].waits.size;
    block_order.tasks.reserve(block.tasks.size());
    for (const TaskId next : block.tasks) {
      if (!IsGiven() && IsFetch(graph_.tasks[next]) && graph_.tasks[next].users.size > 0) continue;
      for (const TaskId awaited : graph_.WaitsOf(next)) Place(awaited, block_order.tasks);
      Place(next, block_order.tasks);
    }
  }

  // Whether it may leave its position to let a transfer start early.
  bool CanPrefetch(TaskId id) const {
    const Task& task = graph_.tasks[id];
    const auto is_transfer = [&](TaskId user) { return graph_.tasks[user].IsAsync(); };
    return task.IsAsync() || (task.kind == TaskKind::kKernel && task.users.size > 0 &&
                              std::ranges::all_of(graph_.UsersOf(id), is_transfer));
  }

  // Returns the end of the block on the ideal clock.
  double RunIdealClock(const BlockOrder& block_order) {
    double clock = 0;
    for (const TaskId id : block_order.tasks) {
      TaskTiming& timing = order_.tasks[id];
      timing.ideal_start = clock;
      if (!graph_.tasks[id].IsAsync()) clock += timing.seconds;
      double ready = 0;
      for (const TaskId awaited : graph_.WaitsOf(id)) {
        ready = std::max(ready, earliest_end_[awaited]);
      }
      earliest_end_[id] = CanPrefetch(id) ? ready + timing.seconds : clock;
    }
    return clock;
  }

  // Works back from the end. A transfer must be done when its first user starts, and when the next
  // transfer on its links does. One that cannot be that early does not hurry those before it.
  void SetDeadlines(BlockOrder& block_order) {
    const double end = RunIdealClock(block_order);
    std::array<double, std::numeric_limits<LinkSet>::digits> link_needed{};
    link_needed.fill(end);
    for (auto id = block_order.tasks.rbegin(); id != block_order.tasks.rend(); ++id) {
      if (!CanPrefetch(*id)) continue;
      TaskTiming& timing = order_.tasks[*id];
      const double earliest = earliest_end_[*id] - timing.seconds;
      double needed = end;
      for (const TaskId user : graph_.UsersOf(*id)) {
        const TaskTiming& other = order_.tasks[user];
        needed = std::min({needed, other.deadline, other.ideal_start});
      }
      // Too little could hide a small transfer, so it gains more from waiting for others.
      if (timing.combine_group >= 0 && needed - earliest < timing.latency) continue;
      for (LinkSet links = timing.links; links != 0; links &= links - 1) {
        needed = std::min(needed, link_needed[std::countr_zero(links)]);
      }
      timing.deadline = std::min(std::max(needed - timing.seconds, earliest), timing.ideal_start);
      for (LinkSet links = timing.links; links != 0; links &= links - 1) {
        link_needed[std::countr_zero(links)] = timing.deadline;
      }
      block_order.by_deadline.push_back(*id);
    }
    // A large transfer that takes no more memory than it frees has no reason to wait.
    for (const TaskId id : block_order.by_deadline) {
      TaskTiming& timing = order_.tasks[id];
      if (graph_.tasks[id].IsAsync() && timing.combine_group < 0 && Saving(id) >= 0)
        timing.deadline = 0;
    }
    SortByDeadline(block_order);
  }

  // Of equal deadlines, the earlier position comes first.
  void SortByDeadline(BlockOrder& block_order) const {
    std::vector<std::pair<double, TaskId>> keys;
    keys.reserve(block_order.by_deadline.size());
    for (const TaskId id : std::views::reverse(block_order.by_deadline))
      keys.emplace_back(order_.tasks[id].deadline, id);
    std::ranges::stable_sort(keys, {}, [](const auto& key) { return key.first; });
    for (size_t i = 0; i < keys.size(); ++i) block_order.by_deadline[i] = keys[i].second;
  }

  const TaskGraph& graph_;
  const Program& program_;
  const Schedule& schedule_;
  const Machine* const machine_;
  std::optional<KernelMeter> meter_;                // With a machine.
  std::vector<std::optional<TransferCost>> costs_;  // By Schedule::groups.
  KeyTable combine_groups_;
  IdVector<TaskId, int32_t> waiting_;
  IdVector<TaskId, double> earliest_end_;  // On the ideal clock.
  StaticOrder order_;
};

}  // namespace

StaticOrder OrderTasks(const TaskGraph& graph, const Schedule& schedule, const Machine* machine) {
  return Orderer(graph, schedule, machine).Make();
}

}  // namespace shardc::timeline
