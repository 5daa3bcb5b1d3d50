#include "core/plan/graph.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "core/cost/placement.h"
#include "core/cost/trip_count.h"
#include "core/cost/work.h"
#include "core/ops/callback.h"
#include "core/plan/baseline.h"

namespace shardc {
namespace {

// Keeps products of trip counts far from infinity.
constexpr double kMaxWeight = 1e30;

// The two sides of a manual region's boundary, which hold the same tiles.
struct Boundary {
  Sharding outer;
  Sharding inner;
};

// Outside, the manual axes come first. Padding would lie differently on the two sides, so the
// other axes stay only as far as they divide.
Boundary BoundaryOf(const Sharding& written, const Sharding& propagated, const Type& inner_type,
                    AxisSpan manual) {
  std::vector<AxisList> outer;
  std::vector<AxisList> inner;
  for (int d = 0; d < written.rank(); ++d) {
    const AxisList manual_part = Within(written.dim(d), manual);
    AxisList& free = inner.emplace_back(Without(propagated.dim(d), manual));
    if (!manual_part.empty() && inner_type.dims[d] != kDynamic)
      free = DividingPrefix(free, inner_type.dims[d]);
    outer.push_back(Joined(manual_part, free));
  }
  return {Sharding(outer, written.unreduced(), written.combiner()),
          Sharding(inner, Without(written.unreduced(), manual), written.combiner())};
}

class LayoutGraphBuilder {
 public:
  LayoutGraphBuilder(const Simplified& simplified, Choices& choices, Baseline& baseline,
                     bool share_gathers, const GivenLayouts* given)
      : simplified_(simplified),
        program_(*simplified.program),
        tables_(program_.tables()),
        choices_(choices),
        baseline_(baseline),
        given_(given),
        placement_(program_),
        nesting_(program_.region_ids().size()) {
    if (given != nullptr) graph_.regathered = given->regathered;
    graph_.regathered.resize(program_.value_ids().size(), share_gathers ? 0 : 1);
  }

  LayoutGraph Build() && {
    graph_.program = &program_;
    graph_.nodes.reserve(program_.op_ids().size());
    graph_.occurrences.reserve(program_.use_count() + program_.value_ids().size());
    graph_.scopes.resize(program_.region_ids().size());
    graph_.definitions.resize(program_.value_ids().size());
    graph_.first_use.resize(program_.value_ids().size() + 1);
    graph_.op_nodes.resize(program_.op_ids().size());
    graph_.operand_occurrences.resize(program_.use_count());
    graph_.result_occurrences.resize(program_.region_ids().size());

    const RegionId main = program_.interface().main;
    for (const ValueId argument : program_.main().arguments) Define(argument, Hint(argument), 0);
    Close(main, SpaceId());
    AddOps(main);
    for (size_t i = 0; i < program_.main().results.size(); ++i) {
      Yield(main, i, simplified_.shardings.results[i]);
    }
    Close(main, SpaceId());
    graph_.end_time = time_;
    ListUses();
    return std::move(graph_);
  }

 private:
  struct Nesting {
    RegionId parent;
    int32_t loop = -1;  // If it is a loop's region.
    int32_t end_time = 0;
  };

  ShardingId Hint(ValueId value) const { return simplified_.shardings.values[value]; }
  ShardingId Whole(ValueId value) const {
    return tables_.Replicated(tables_.rank(program_.type_id(value)));
  }

  // Occurrences are added first, and Close() makes a node of them.
  OccurrenceId Use(ValueId value, RegionId region, ShardingId sharding, int32_t time,
                   int32_t operand_use = -1) {
    const bool free = simplified_.recomputed[value] != 0;
    if (!free) ++graph_.first_use[value];
    const OccurrenceId id = graph_.occurrences.Add({.node = NodeId(graph_.nodes.size()),
                                                    .value = value,
                                                    .sharding = sharding,
                                                    .free = free,
                                                    .site = region,
                                                    .operand_use = operand_use,
                                                    .time = time});
    if (region != program_.interface().main) Hoist(graph_.occurrences[id]);
    return id;
  }

  void Hoist(Occurrence& use) const {
    // A copy made before the loop would hold on the chip what the program offloads.
    bool hoisting = graph_.SharesGathers(use.value) && !placement_.OnHost(use.value);
    const RegionId home = program_.value(use.value).region;
    for (RegionId region = use.site; region != home; region = nesting_[region].parent) {
      const bool loop = nesting_[region].loop >= 0;
      if (loop) use.loop = nesting_[region].loop;
      hoisting = hoisting && loop;
      if (!hoisting) continue;
      use.site = nesting_[region].parent;
      use.hoisted_from = program_.region(region).parent;
    }
  }

  void UseOperand(const OpView& op, int64_t i, ShardingId sharding, int32_t time) {
    graph_.operand_occurrences[op.use(i)] =
        Use(op.operand(i), op.parent(), sharding, time, op.use(i));
  }

  void Yield(RegionId region, size_t i, ShardingId sharding) {
    graph_.result_occurrences[region].push_back(
        Use(program_.region(region).results[i], region, sharding, nesting_[region].end_time));
  }

  void Define(ValueId value, ShardingId sharding, int32_t time) {
    graph_.definitions[value] = graph_.occurrences.Add({.node = NodeId(graph_.nodes.size()),
                                                        .value = value,
                                                        .sharding = sharding,
                                                        .defines = true,
                                                        .on_host = placement_.OnHost(value),
                                                        .site = program_.value(value).region,
                                                        .time = time});
  }

  // If `space` is valid, the node gets its baseline choice, which replaces the propagated shardings
  // of its occurrences. Otherwise those shardings are fixed.
  NodeId Close(RegionId region, SpaceId space) {
    const LayoutGraph::Scope& scope = graph_.scopes[region];
    Node node{.occurrences = {OccurrenceId(closed_), graph_.occurrences.size() - closed_},
              .weight = scope.weight};
    closed_ = graph_.occurrences.size();
    if (!space.valid()) return graph_.nodes.Add(node);
    const int32_t count = node.occurrences.size();
    const auto occurrences = graph_.occurrences.end() - count;
    if (given_ != nullptr) {
      node.choice = given_->choices[NodeId(graph_.nodes.size())];
    } else {
      if (std::ssize(hints_) < count) hints_.resize(count);
      for (int32_t i = 0; i < count; ++i)
        hints_[i] = occurrences[i].free ? ShardingId() : occurrences[i].sharding;
      node.choice = baseline_.Choose(space, absl::MakeSpan(hints_).first(count), scope.manual);
    }
    const absl::Span<const ShardingId> chosen = choices_[node.choice].shardings;
    for (int32_t i = 0; i < count; ++i) occurrences[i].sharding = chosen[i];
    return graph_.nodes.Add(node);
  }

  void AddOps(RegionId region) {
    for (const OpId id : program_.region(region).ops) {
      const OpView op = program_.op(id);
      ++time_;
      // clang-format off
      switch (op.kind()) {
        case OpKind::kWhile: AddLoop(op); break;
        case OpKind::kCase: AddBranches(op); break;
        case OpKind::kOptimizationBarrier: AddBarrier(op); break;
        case OpKind::kManualComputation: AddManual(op); break;
        default: AddPlain(op);
      }
      // clang-format on
    }
    nesting_[region].end_time = ++time_;
  }

  void AddRegion(const OpView& op, RegionId region, double trips = 1, int32_t loop = -1) {
    nesting_[region] = {.parent = op.parent(), .loop = loop};
    LayoutGraph::Scope& scope = graph_.scopes[region] = graph_.scopes[op.parent()];
    scope.weight = std::min(scope.weight * trips, kMaxWeight);
    if (op.kind() == OpKind::kManualComputation)
      scope.manual = AsSet(Joined(scope.manual, ManualAxes(op)));
    AddOps(region);
  }

  void AddPlain(const OpView& op) {
    if (op.result_count() == 1 && simplified_.recomputed[op.result()] != 0) {
      // All that it needs from other ops is scalars.
      for (int i = 0; i < op.operand_count(); ++i) {
        if (simplified_.recomputed[op.operand(i)] != 0) continue;
        UseOperand(op, i, Whole(op.operand(i)), time_);
        Close(op.parent(), SpaceId());
      }
      return;
    }
    if (IsPartitionedByCallback(op)) return AddCallback(op);
    const bool constraint = op.kind() == OpKind::kShardingConstraint;
    const SpaceId space = constraint ? SpaceId() : choices_.SpaceOf(op.id());
    const auto sharding = [&](ValueId value) {
      if (constraint) return Hint(op.result());
      return space.valid() ? Hint(value) : Whole(value);
    };
    for (int i = 0; i < op.operand_count(); ++i) UseOperand(op, i, sharding(op.operand(i)), time_);
    for (const ValueId result : op.results()) Define(result, sharding(result), time_);
    graph_.op_nodes[op.id()] = Close(op.parent(), space);
    const int64_t flops = space.valid() ? choices_.flops(space) : Flops(op).value;
    if (flops > 0) {
      const LayoutGraph::Scope& scope = graph_.scopes[op.parent()];
      const int64_t sharing = DeviceCount(program_.meshes()) / GroupSize(scope.manual);
      graph_.least_flops +=
          scope.weight * static_cast<double>(flops) / static_cast<double>(sharing);
    }
  }

  void AddCallback(const OpView& op) {
    std::vector<Sharding> propagated;
    for (const ValueId value : op.operands()) propagated.push_back(tables_[Hint(value)]);
    for (const ValueId value : op.results()) propagated.push_back(tables_[Hint(value)]);
    const std::vector<Sharding> layouts = CallbackLayouts(op, propagated);
    auto layout = layouts.begin();
    for (int i = 0; i < op.operand_count(); ++i)
      UseOperand(op, i, tables_.Intern(*layout++), time_);
    for (const ValueId result : op.results()) Define(result, tables_.Intern(*layout++), time_);
    graph_.op_nodes[op.id()] = Close(op.parent(), SpaceId());
  }

  void CloseLane(const OpView& op, int lane, int operand_count, int result_count) {
    Define(op.result(lane), Hint(op.result(lane)), time_);
    Close(op.parent(),
          choices_.LaneOf(program_.value(op.result(lane)).type, operand_count, result_count));
  }

  void AddLoop(const OpView& op) {
    const int32_t begin = time_;
    const auto loop = static_cast<int32_t>(graph_.loops.size());
    graph_.loops.emplace_back();
    // An unknown trip count is 1 here, as it is in the totals that a plan is judged by.
    const auto trips = static_cast<double>(TripCount(op).value);
    for (const RegionId region : op.regions()) AddRegion(op, region, trips, loop);
    graph_.loops[loop] = {begin, ++time_};
    Yield(op.regions()[0], 0, tables_.Replicated(0));
    Close(op.parent(), SpaceId());
    for (int lane = 0; lane < op.result_count(); ++lane) {
      UseOperand(op, lane, Hint(op.operand(lane)), begin);
      Yield(op.regions()[1], lane, Hint(op.region(1).results[lane]));
      for (const int region : {0, 1})
        Define(op.region(region).arguments[lane], Hint(op.result(lane)), begin);
      CloseLane(op, lane, 2, 3);
    }
  }

  void AddBranches(const OpView& op) {
    UseOperand(op, 0, tables_.Replicated(0), time_);
    Close(op.parent(), SpaceId());
    for (const RegionId region : op.regions()) AddRegion(op, region);
    for (int lane = 0; lane < op.result_count(); ++lane) {
      for (const RegionId region : op.regions())
        Yield(region, lane, Hint(program_.region(region).results[lane]));
      CloseLane(op, lane, static_cast<int>(op.regions().size()), 1);
    }
  }

  void AddBarrier(const OpView& op) {
    for (int lane = 0; lane < op.result_count(); ++lane) {
      UseOperand(op, lane, Hint(op.operand(lane)), time_);
      CloseLane(op, lane, 1, 1);
    }
  }

  // `annotated` has the sharding as written.
  Boundary ManualBoundary(const OpView& op, ValueId annotated, ValueId inner) const {
    const Type& type = program_.type(inner);
    const AnnotationId annotation = program_.value(annotated).annotation;
    const Sharding written = annotation.valid() ? tables_[annotation].ToSharding(type.rank())
                                                : Sharding::Replicated(type.rank());
    return BoundaryOf(written, tables_[Hint(annotated)], type, ManualAxes(op));
  }

  void AddManual(const OpView& op) {
    const Region& body = op.region();
    for (int i = 0; i < op.operand_count(); ++i) {
      const Boundary boundary = ManualBoundary(op, body.arguments[i], body.arguments[i]);
      UseOperand(op, i, tables_.Intern(boundary.outer), time_);
      Define(body.arguments[i], tables_.Intern(boundary.inner), time_);
    }
    Close(op.parent(), SpaceId());
    AddRegion(op, op.regions()[0]);
    for (int i = 0; i < op.result_count(); ++i) {
      const Boundary boundary = ManualBoundary(op, op.result(i), body.results[i]);
      Yield(op.regions()[0], i, tables_.Intern(boundary.inner));
      Define(op.result(i), tables_.Intern(boundary.outer), time_);
    }
    Close(op.parent(), SpaceId());
  }

  // A counting sort of the uses by value. Use() has counted them.
  void ListUses() {
    IdVector<ValueId, int32_t>& first = graph_.first_use;
    std::partial_sum(first.begin(), first.end(), first.begin());
    graph_.use_list.resize(*(first.end() - 1));
    for (int32_t i = graph_.occurrences.size(); i-- > 0;) {
      const Occurrence& occurrence = graph_.occurrences[OccurrenceId(i)];
      if (!occurrence.defines && !occurrence.free)
        graph_.use_list[--first[occurrence.value]] = OccurrenceId(i);
    }
  }

  const Simplified& simplified_;
  const Program& program_;
  Tables& tables_;
  Choices& choices_;
  Baseline& baseline_;
  const GivenLayouts* const given_;
  const HostPlacement placement_;
  LayoutGraph graph_;
  IdVector<RegionId, Nesting> nesting_;
  std::vector<ShardingId> hints_;
  int32_t closed_ = 0;  // Occurrences that belong to a node.
  int32_t time_ = 0;
};

}  // namespace

LayoutGraph BuildLayoutGraph(const Simplified& simplified, Choices& choices, Baseline& baseline,
                             bool share_gathers, const GivenLayouts* given) {
  return LayoutGraphBuilder(simplified, choices, baseline, share_gathers, given).Build();
}

}  // namespace shardc
