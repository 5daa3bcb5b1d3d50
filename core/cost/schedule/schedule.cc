#include "core/cost/schedule/schedule.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/cost/op_facts.h"
#include "core/cost/schedule/payloads.h"
#include "core/cost/trip_count.h"
#include "core/ir/compiled.h"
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

class Scheduler {
 public:
  Scheduler(const DeviceProgram& device, const ProgramFacts& facts, Context& context)
      : program_(device.program),
        facts_(facts),
        context_(context),
        exchange_numbers_(facts.classes().size(), -1) {
    if (facts.HasOp(OpKind::kWhile)) loop_sources_ = LoopSources(device);
    if (facts.HasOp(OpKind::kRecv)) senders_ = MatchSends(program_);
  }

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

  // What all of one class share.
  struct Exchange {
    Grouping grouping;
    Payloads payloads;
  };

  static void Add(Totals& sum, const Totals& part) {
    sum.bytes = sum.bytes + part.bytes;
    sum.flops = sum.flops + part.flops;
    sum.elements = sum.elements + part.elements;
    sum.kernel_flops = sum.kernel_flops + part.kernel_flops;
  }

  absl::StatusOr<Totals> Visit(const Region& region, const Nest& nest) {
    Totals totals;
    Totals work;  // Of one run of its own ops.
    for (const OpId id : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      const OpFacts& facts = facts_[id];
      if (facts.kind == OpKind::kWhile) {
        RETURN_IF_ERROR(VisitLoop(program_.op(id), nest, totals));
      } else if (facts.kind == OpKind::kCase) {
        RETURN_IF_ERROR(VisitBranches(program_.op(id), nest, totals));
      } else if (facts.delivery.has_value()) {
        RETURN_IF_ERROR(VisitExchange(program_.op(id), *facts.delivery, nest, totals));
        // An unknown exchange may compute too.
        if (facts.delivery == TransferKind::kUnknown) AddWork(id, work);
      } else if (facts.counts_flops || facts.has_own_work || facts.assumes_tiles) {
        AddWork(id, work);
      } else {
        work.elements = work.elements + facts.elements;
      }
    }
    Add(totals, {.bytes = work.bytes,
                 .flops = work.flops * nest.count,
                 .elements = work.elements * nest.count,
                 .kernel_flops = work.kernel_flops * nest.count});
    return totals;
  }

  void AddWork(OpId op, Totals& work) const {
    const OpFacts& facts = facts_[op];
    if (facts.has_own_work && IsFusion(program_.op(op))) {
      for (const OpId inner : program_.op(op).region().ops) AddWork(inner, work);
      return;
    }
    work.elements = work.elements + facts_.ElementsOf(op);
    if (facts.assumes_tiles) work.bytes = work.bytes + Figure{0, false};
    const Figure flops = facts_.FlopsOf(op);
    work.flops = work.flops + flops;
    const bool plain = facts.Has(Trait::kContraction) && !facts.Has(Trait::kOpaque) &&
                       facts.kind != OpKind::kRaggedDot;
    if (!plain) work.kernel_flops = work.kernel_flops + flops;
  }

  absl::Status VisitLoop(const OpView& op, const Nest& outer, Totals& totals) {
    const auto loop = static_cast<int32_t>(schedule_.loops.size());
    const OpView source = loop_sources_.empty() ? op : loop_sources_.at(op.id());
    schedule_.loops.push_back(DescribeLoop(op.id(), source, outer.loop));
    for (const int index : {0, 1}) {
      const Figure runs = schedule_.loops[loop].RunsOf(index);
      ASSIGN_OR_RETURN(const Totals inner, Visit(op.region(index), {loop, outer.count * runs}));
      Add(totals, inner);
    }
    return absl::OkStatus();
  }

  absl::Status VisitBranches(const OpView& op, const Nest& nest, Totals& totals) {
    const size_t first = schedule_.transfers.size();
    std::pair<size_t, size_t> dearest;
    Totals most;
    for (const RegionId id : op.regions()) {
      const size_t begin = schedule_.transfers.size();
      ASSIGN_OR_RETURN(const Totals inner, Visit(program_.region(id), nest));
      if (inner.bytes.value > most.bytes.value) dearest = {begin, schedule_.transfers.size()};
      most = {.bytes = Larger(most.bytes, inner.bytes),
              .flops = Larger(most.flops, inner.flops),
              .elements = Larger(most.elements, inner.elements),
              .kernel_flops = Larger(most.kernel_flops, inner.kernel_flops)};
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

  absl::Status AddExchange(const OpView& op, TransferKind kind) {
    const size_t known = schedule_.groups.size();
    const Grouping& grouping = GroupingOf(op);
    const ReplicaGroups& groups = schedule_.groups[grouping.groups];
    exchanges_.push_back({grouping, PayloadsOf(op, kind, groups.size)});
    if (schedule_.groups.size() == known) return absl::OkStatus();
    // The program's own groups are first listed over all devices.
    const bool own = op.kind() != OpKind::kCollective;
    return context_.Poll(own ? program_.tables().grid().size() : std::ssize(groups.ids));
  }

  absl::Status VisitExchange(const OpView& op, TransferKind kind, const Nest& nest,
                             Totals& totals) {
    int32_t& number = exchange_numbers_[facts_.classes().of(op.id())];
    if (number < 0) {
      number = static_cast<int32_t>(exchanges_.size());
      RETURN_IF_ERROR(AddExchange(op, kind));
    }
    const auto& [grouping, payloads] = exchanges_[number];
    std::optional<Combiner> combiner;
    if (op.kind() == OpKind::kCollective) combiner = CombinerOf(op.collective());
    if (!op.regions().empty()) combiner = RegionCombiner(program_, op.region());
    for (const Payload& payload : payloads) {
      schedule_.transfers.push_back({
          .kind = kind,
          .axes = grouping.axes,
          .combiner = combiner,
          .groups = grouping.groups,
          .operand = payload.operand,
          .result = payload.result,
          .tile_bytes = payload.tile_bytes,
          .received_bytes = payload.received_bytes,
          .count = nest.count,
          .loop = nest.loop,
          .op = op.id(),
          .send = kind == TransferKind::kSendReceive ? EarlierSend(op) : OpId(),
      });
      totals.bytes = totals.bytes + payload.received_bytes * nest.count;
    }
    return absl::OkStatus();
  }

  OpId EarlierSend(const OpView& receive) const {
    const OpId send = senders_[receive.id()];
    const bool earlier =
        send.valid() && send < receive.id() && program_.op(send).parent() == receive.parent();
    return earlier ? send : OpId();
  }

  const Program& program_;
  const ProgramFacts& facts_;
  Context& context_;
  absl::flat_hash_map<OpId, OpView> loop_sources_;  // Empty for a program that XLA compiled.
  IdVector<OpId, OpId> senders_;
  IdVector<OpClassId, int32_t> exchange_numbers_;  // In `exchanges_`, or -1.
  std::vector<Exchange> exchanges_;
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

absl::StatusOr<Schedule> MeasureSchedule(const DeviceProgram& device, const ProgramFacts& facts,
                                         Context& context) {
  return Scheduler(device, facts, context).Run();
}

absl::StatusOr<Schedule> BuildSchedule(const DeviceProgram& device, Context& context) {
  ASSIGN_OR_RETURN(Schedule schedule,
                   MeasureSchedule(device, ProgramFacts(device.program), context));
  RETURN_IF_ERROR(DescribeTransfers(device, schedule, context));
  return schedule;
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
