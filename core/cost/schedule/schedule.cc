#include "core/cost/schedule/schedule.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/cost/schedule/payloads.h"
#include "core/cost/trip_count.h"
#include "core/cost/work.h"
#include "core/ir/compiled.h"
#include "core/ops/callback.h"
#include "core/ops/rule_set.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

// In the order in which the pieces of a group are numbered.
AxisList GroupAxes(const Collective& collective) {
  if (collective.kind == CollectiveKind::kPermute) return AsSet(collective.axes);
  AxisList axes;
  for (const AxisList& list : collective.splits.empty() ? collective.joins : collective.splits) {
    Append(axes, list);
  }
  return axes.empty() ? collective.axes : axes;
}

std::optional<Combiner> CombinerOf(const Collective& collective) {
  if (collective.kind < CollectiveKind::kReduceScatter) return std::nullopt;
  return collective.combiner;
}

// For each value, the latest transfers whose results reach it through local ops alone. Values
// share sets, so a chain of ops costs nothing.
class Waits {
 public:
  struct Set {
    int32_t first = 0;  // In `members_`, where they stand in rising order.
    int16_t size = 0;
    bool more = false;
  };

  explicit Waits(const Program& program) : sets_(program.value_ids().size()) {}

  Set& operator[](ValueId value) { return sets_[value]; }
  absl::Span<const int32_t> Members(Set set) const {
    return {members_.data() + set.first, static_cast<size_t>(set.size)};
  }

  Set Only(int32_t transfer) {
    members_.push_back(transfer);
    return {static_cast<int32_t>(members_.size() - 1), 1};
  }

  Set Union(Set a, Set b) {
    if (a.size == 0) return b;
    a.more = b.more = a.more || b.more;
    if (b.size == 0 || a.first == b.first) return a;
    std::array<int32_t, size_t{2} * kMaxWaits> merged{};
    int32_t* end = std::ranges::set_union(Members(a), Members(b), merged.data()).out;
    int32_t* begin = end - std::min<ptrdiff_t>(end - merged.data(), kMaxWaits);
    a.more = b.more = a.more || begin != merged.data();
    const absl::Span<const int32_t> latest(begin, end - begin);
    if (latest == Members(a)) return a;
    if (latest == Members(b)) return b;
    const auto first = static_cast<int32_t>(members_.size());
    members_.insert(members_.end(), begin, end);
    return {first, static_cast<int16_t>(latest.size()), a.more};
  }

 private:
  IdVector<ValueId, Set> sets_;
  std::vector<int32_t> members_;
};

// The source's loop for each loop of the per-device program.
absl::flat_hash_map<OpId, OpView> LoopSources(const DeviceProgram& device) {
  absl::flat_hash_map<OpId, OpView> sources;
  for (const Step& step : device.steps) {
    if (step.kind != StepKind::kCompute || !step.source.valid()) continue;
    const OpView source = device.source->op(step.source);
    if (source.kind() == OpKind::kWhile) sources.emplace(step.ops[step.ops.size() - 1], source);
  }
  return sources;
}

Loop DescribeLoop(OpId op, const OpView& source, int32_t parent) {
  Loop loop = {.op = op, .parent = parent, .position = LoopPosition(source)};
  const Figure trips = TripCount(source);
  if (trips.most() != kSaturated)
    (trips.exact ? loop.trip_count : loop.max_trip_count) = trips.most();
  return loop;
}

// Fills in what lowering recorded of a transfer's op.
void AddPurpose(const DeviceProgram& device, Transfer& transfer) {
  const Purpose& purpose = device.reasons->PurposeOf(transfer.op);
  transfer.reason = purpose.reason;
  transfer.source = purpose.source;
  transfer.index = purpose.index;
  const Step& step = device.steps[purpose.step];
  if (step.kind != StepKind::kReshard) return;
  const Tile& operand = device.tiles[step.operands[0]];
  transfer.value = operand.global;
  transfer.before = operand.sharding;
  transfer.after = device.tiles[step.results[0]].sharding;
}

class Scheduler {
 public:
  Scheduler(const DeviceProgram& device, Context& context)
      : program_(device.program),
        context_(context),
        device_(device),
        waits_(device.program),
        loop_sources_(LoopSources(device)),
        senders_(MatchSends(device.program)) {}

  absl::StatusOr<Schedule> Run() {
    ASSIGN_OR_RETURN(schedule_.totals, Visit(program_.main(), {}));
    return std::move(schedule_);
  }

 private:
  // Where a region stands, and how often it runs.
  struct Nest {
    int32_t loop = -1;
    Figure count = {1};
  };
  // What all collectives of one kind with equal attributes share.
  struct Grouping {
    int32_t groups = 0;
    AxisList axes;
  };

  static void Add(Totals& sum, const Totals& part) {
    sum.bytes = sum.bytes + part.bytes;
    sum.flops = sum.flops + part.flops;
    sum.elements = sum.elements + part.elements;
    sum.kernel_flops = sum.kernel_flops + part.kernel_flops;
  }

  absl::StatusOr<Totals> Visit(const Region& region, const Nest& nest) {
    Totals totals;
    for (const OpId id : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      const OpView op = program_.op(id);
      if (op.kind() == OpKind::kWhile) {
        RETURN_IF_ERROR(VisitLoop(op, nest, totals));
      } else if (op.kind() == OpKind::kCase) {
        RETURN_IF_ERROR(VisitBranches(op, nest, totals));
      } else if (const std::optional<TransferKind> kind = DeliveryOf(op)) {
        RETURN_IF_ERROR(VisitExchange(op, *kind, nest, totals));
      } else {
        VisitLocal(op, nest, totals);
      }
    }
    return totals;
  }

  void VisitLocal(const OpView& op, const Nest& nest, Totals& totals) {
    Waits::Set waits;
    for (const ValueId operand : op.operands()) waits = waits_.Union(waits, waits_[operand]);
    for (const ValueId result : op.results()) waits_[result] = waits;
    AddWork(op, nest, totals);
  }

  void AddWork(const OpView& op, const Nest& nest, Totals& totals) const {
    if (IsFusion(op)) {
      for (const OpId id : op.region().ops) AddWork(program_.op(id), nest, totals);
      return;
    }
    totals.elements = totals.elements + Elements(op) * nest.count;
    if (op.attributes().Flag(kAssumedTiles)) totals.bytes = totals.bytes + Figure{0, false};
    const Figure flops = Flops(op) * nest.count;
    totals.flops = totals.flops + flops;
    const bool plain =
        Has(op, Trait::kContraction) && !Has(op, Trait::kOpaque) && op.kind() != OpKind::kRaggedDot;
    if (!plain) totals.kernel_flops = totals.kernel_flops + flops;
  }

  absl::Status VisitLoop(const OpView& op, const Nest& outer, Totals& totals) {
    const auto loop = static_cast<int32_t>(schedule_.loops.size());
    const OpView source = device_.reasons == nullptr ? op : loop_sources_.at(op.id());
    schedule_.loops.push_back(DescribeLoop(op.id(), source, outer.loop));
    for (const int index : {0, 1}) {
      const Region& region = op.region(index);
      for (int i = 0; i < op.operand_count(); ++i)
        waits_[region.arguments[i]] = waits_[op.operand(i)];
      const Figure runs = schedule_.loops[loop].RunsOf(index);
      ASSIGN_OR_RETURN(const Totals inner, Visit(region, {loop, outer.count * runs}));
      Add(totals, inner);
    }
    const Waits::Set test = waits_[op.region(0).results[0]];
    for (int i = 0; i < op.result_count(); ++i) {
      waits_[op.result(i)] = waits_.Union(test, waits_[op.region(1).results[i]]);
    }
    return absl::OkStatus();
  }

  absl::Status VisitBranches(const OpView& op, const Nest& nest, Totals& totals) {
    for (const ValueId result : op.results()) waits_[result] = waits_[op.operand(0)];
    const size_t first = schedule_.transfers.size();
    std::pair<size_t, size_t> dearest;
    Totals most;
    for (const RegionId id : op.regions()) {
      const Region& branch = program_.region(id);
      const size_t begin = schedule_.transfers.size();
      ASSIGN_OR_RETURN(const Totals inner, Visit(branch, nest));
      if (inner.bytes.value > most.bytes.value) dearest = {begin, schedule_.transfers.size()};
      most = {.bytes = Larger(most.bytes, inner.bytes),
              .flops = Larger(most.flops, inner.flops),
              .elements = Larger(most.elements, inner.elements),
              .kernel_flops = Larger(most.kernel_flops, inner.kernel_flops)};
      for (int i = 0; i < op.result_count(); ++i) {
        waits_[op.result(i)] = waits_.Union(waits_[op.result(i)], waits_[branch.results[i]]);
      }
    }
    for (size_t i = first; i < schedule_.transfers.size(); ++i) {
      if (i < dearest.first || i >= dearest.second) schedule_.transfers[i].counted = false;
    }
    Add(totals, most);
    return absl::OkStatus();
  }

  const Grouping& GroupingOf(const OpView& op) {
    const auto [entry, is_new] = groupings_.try_emplace(std::pair(op.kind(), op.attributes_id()));
    Grouping& grouping = entry->second;
    if (!is_new) return grouping;
    UserGroups found;
    if (op.kind() == OpKind::kCollective) {
      found.axes = GroupAxes(op.collective());
      found.groups =
          InEachCopy(GroupsOver(program_.meshes(), *found.axes), program_.tables().mesh_copies());
    } else {
      found = GroupsOf(op);
    }
    grouping = {static_cast<int32_t>(schedule_.groups.size()), found.axes.value_or(AxisList())};
    schedule_.groups.push_back(std::move(found.groups));
    return grouping;
  }

  absl::Status VisitExchange(const OpView& op, TransferKind kind, const Nest& nest,
                             Totals& totals) {
    const size_t known = schedule_.groups.size();
    const Grouping& grouping = GroupingOf(op);
    const ReplicaGroups& groups = schedule_.groups[grouping.groups];
    if (schedule_.groups.size() > known) {
      // The program's own groups are first listed over all devices.
      const bool own = op.kind() != OpKind::kCollective;
      RETURN_IF_ERROR(
          context_.Poll(own ? program_.tables().grid().size() : std::ssize(groups.ids)));
    }
    // An unknown exchange may compute too.
    if (kind == TransferKind::kUnknown) VisitLocal(op, nest, totals);
    const Payloads payloads = PayloadsOf(op, kind, groups.size);
    Waits::Set all;
    for (int i = 0; i < std::ssize(payloads); ++i) {
      Transfer transfer = {
          .kind = kind,
          .axes = grouping.axes,
          .groups = grouping.groups,
          .operand = payloads[i].operand,
          .result = payloads[i].result,
          .tile_bytes = payloads[i].tile_bytes,
          .received_bytes = payloads[i].received_bytes,
          .count = nest.count,
          .loop = nest.loop,
          .op = op.id(),
          .send = kind == TransferKind::kSendReceive ? EarlierSend(op) : OpId(),
      };
      totals.bytes = totals.bytes + transfer.received_bytes * nest.count;
      const Waits::Set own = AddTransfer(op, i, std::move(transfer));
      if (i < op.result_count()) waits_[op.result(i)] = own;
      if (op.result_count() > std::ssize(payloads)) all = waits_.Union(all, own);
    }
    for (int64_t i = std::ssize(payloads); i < op.result_count(); ++i) waits_[op.result(i)] = all;
    return absl::OkStatus();
  }

  OpId EarlierSend(const OpView& receive) const {
    const OpId send = senders_[receive.id()];
    const bool earlier =
        send.valid() && send < receive.id() && program_.op(send).parent() == receive.parent();
    return earlier ? send : OpId();
  }

  // Completes transfer `index` of the op, and gives the set that holds it alone.
  Waits::Set AddTransfer(const OpView& op, int index, Transfer transfer) {
    Waits::Set waits;
    if (transfer.send.valid()) waits = waits_[program_.op(transfer.send).result()];
    for (const int i : OperandsOfTransfer(op, transfer.kind, index)) {
      waits = waits_.Union(waits, waits_[op.operand(i)]);
    }
    transfer.waits_for = {waits_.Members(waits).begin(), waits_.Members(waits).end()};
    transfer.waits_for_more = waits.more;
    if (op.kind() == OpKind::kCollective) transfer.combiner = CombinerOf(op.collective());
    if (!op.regions().empty()) transfer.combiner = RegionCombiner(program_, op.region());
    if (device_.reasons != nullptr) AddPurpose(device_, transfer);
    schedule_.transfers.push_back(std::move(transfer));
    return waits_.Only(static_cast<int32_t>(schedule_.transfers.size() - 1));
  }

  const Program& program_;
  Context& context_;
  const DeviceProgram& device_;
  Waits waits_;
  absl::flat_hash_map<OpId, OpView> loop_sources_;
  const IdVector<OpId, OpId> senders_;
  absl::flat_hash_map<std::pair<OpKind, AttributesId>, Grouping> groupings_;
  Schedule schedule_;
};

}  // namespace

// The condition runs once more than the body.
Figure Loop::RunsOf(int region) const {
  if (!trip_count.has_value()) {
    return {1, false, SaturatingAdd(max_trip_count.value_or(kSaturated), 1 - region)};
  }
  return Counted(SaturatingAdd(*trip_count, 1 - region), true);
}

absl::StatusOr<Schedule> BuildSchedule(const DeviceProgram& device, Context& context) {
  return Scheduler(device, context).Run();
}

Schedule BuildSchedule(Tables& tables, TypeId global, ShardingId from, const ReshardPlan& plan) {
  const bool exact = tables[global].IsStatic();
  Schedule schedule;
  schedule.totals.peak_memory_bytes = Counted(plan.largest_tile_bytes, exact);
  for (const ReshardStep& step : plan.steps) {
    const ShardingId before = std::exchange(from, step.to);
    const Collective& collective = tables[step.collective];
    const Type result = collective.ResultType(tables[step.operand]);
    schedule.totals.peak_memory_bytes =
        Larger(schedule.totals.peak_memory_bytes,
               Counted(tables[step.operand].Bytes(), exact) + Counted(result.Bytes(), exact));
    if (!collective.MovesData()) continue;
    const auto index = static_cast<int32_t>(schedule.transfers.size());
    Transfer& transfer = schedule.transfers.emplace_back(Transfer{
        .kind = TransferKindOf(collective.kind),
        .axes = GroupAxes(collective),
        .combiner = CombinerOf(collective),
        .groups = index,
        .operand = step.operand,
        .result = tables.Intern(result),
        .tile_bytes = tables[step.operand].Bytes(),
        .received_bytes = Counted(step.bytes, exact),
        .before = before,
        .after = step.to,
    });
    if (index > 0) transfer.waits_for.push_back(index - 1);
    schedule.groups.push_back(GroupsOver(tables.meshes(), transfer.axes));
    schedule.totals.bytes = schedule.totals.bytes + transfer.received_bytes;
  }
  return schedule;
}

}  // namespace shardc
