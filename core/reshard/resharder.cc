#include "core/reshard/resharder.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/arithmetic.h"
#include "core/reshard/construct.h"
#include "core/reshard/meshes.h"
#include "core/reshard/problem.h"
#include "core/reshard/search.h"

namespace shardc {
namespace {

using enum CollectiveKind;
using reshard::Problem;
using reshard::Route;

bool OnDifferentMeshes(const Sharding& a, const Sharding& b) {
  return !a.IsReplicated() && !b.IsReplicated() && a.mesh() != b.mesh();
}

// The axes that stay unreduced all the way.
AxisList KeptUnreduced(const Sharding& from, const Sharding& to) {
  if (from.unreduced().empty() || from.combiner() != to.combiner()) return {};
  return Within(from.unreduced(), to.unreduced());
}

Problem MakeProblem(MeshSpan meshes, const Type& global, const Sharding& from, const Sharding& to,
                    AxisSpan manual) {
  const AxisList kept = KeptUnreduced(from, to);
  const int mesh = from.mesh().value_or(to.mesh().value_or(0));
  return {global,
          {{from.dims().begin(), from.dims().end()}, Without(from.unreduced(), kept)},
          {.dims = {to.dims().begin(), to.dims().end()}},
          Without(AllAxes(meshes, mesh), Joined(kept, manual))};
}

// The devices whose indices over two lists of moved axes agree hold the same tile. Both lists are
// filled up with the other axes of `span`.
Collective Permute(const AxisList& from, AxisSpan from_span, const AxisList& to, AxisSpan to_span) {
  return {.kind = kPermute,
          .axes = Joined(to, Without(to_span, to)),
          .source_axes = Joined(from, Without(from_span, from))};
}

// Spans no axis that keeps its place.
Collective PermuteWithinMesh(MeshSpan meshes, const Sharding& from, const Sharding& to) {
  AxisList fixed = from.unreduced();
  AxisList leaving;
  AxisList arriving;
  for (int d = 0; d < from.rank(); ++d) {
    const AxisList common = CommonPrefix(from.dim(d), to.dim(d));
    Append(fixed, common);
    Append(leaving, Without(from.dim(d), common));
    Append(arriving, Without(to.dim(d), common));
  }
  AxisList span = AsSet(Joined(leaving, Without(arriving, leaving)));
  if (span != AsSet(Joined(arriving, Without(leaving, arriving)))) {
    // The two cut an axis in ways that do not fit together, so all that is free of it takes part.
    AxisList whole;
    for (const AxisRef axis : Joined(leaving, arriving)) {
      Append(whole, Without({WholeAxis(meshes, axis.mesh, axis.axis)}, whole));
    }
    span = Without(AsSet(whole), fixed);
  }
  return Permute(leaving, span, arriving, span);
}

// The collective of a step that appends axes to dimensions, removes them, or reduces them.
Collective Regroup(CollectiveKind kind, const Sharding& from, const Sharding& to) {
  Collective collective = {.kind = kind};
  if (kind == kAllGather || kind == kAllToAll) collective.joins.resize(from.rank());
  if (kind != kAllGather && kind != kAllReduce) collective.splits.resize(from.rank());
  for (int d = 0; d < from.rank(); ++d) {
    if (!collective.joins.empty()) collective.joins[d] = Without(from.dim(d), to.dim(d));
    if (!collective.splits.empty()) collective.splits[d] = Without(to.dim(d), from.dim(d));
  }
  AxisList axes;
  for (const AxisList& list : collective.joins.empty() ? collective.splits : collective.joins) {
    Append(axes, list);
  }
  collective.axes = kind == kAllReduce ? Without(from.unreduced(), to.unreduced()) : AsSet(axes);
  if (kind == kAllReduce || kind == kReduceScatter) collective.combiner = from.combiner();
  return collective;
}

Collective NoMovement(int rank) { return {.kind = kSlice, .splits = std::vector<AxisList>(rank)}; }

}  // namespace

class Resharder::Impl {
 public:
  Impl(Tables& tables, Context& context) : tables_(tables), context_(context) {}

  const ReshardPlan& Plan(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
    const Key key = MakeKey(global, from, to, manual);
    if (const ReshardPlan* known = answers_[key].plan.get()) return *known;
    auto plan = std::make_unique<ReshardPlan>(MakePlan(global, from, to, manual));
    return *(answers_[key].plan = std::move(plan));
  }

  int64_t EstimateBytes(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
    if (from == to) return 0;
    const Key key = MakeKey(global, from, to, manual);
    Answer& known = answers_[key];
    if (known.estimate < 0) {
      const std::optional<int64_t> bytes = ConstructedBytes(global, from, to, manual);
      // Plan() adds answers, which moves `known`.
      if (!bytes.has_value()) return Plan(global, from, to, manual).bytes;
      known.estimate = *bytes;
    }
    return known.estimate;
  }

 private:
  using Key = std::array<int32_t, 4>;
  struct Answer {
    int64_t estimate = -1;
    std::unique_ptr<ReshardPlan> plan;
  };

  Key MakeKey(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
    const int32_t scope = manual.empty() ? -1 : tables_.Intern(Sharding({}, manual)).index();
    return {global.index(), from.index(), to.index(), scope};
  }

  static bool HasData(const Type& type) { return type.Bytes() > 0; }

  // Nothing where the constructed route says too little about the plan.
  std::optional<int64_t> ConstructedBytes(TypeId global, ShardingId from, ShardingId to,
                                          AxisSpan manual) const {
    const Type& type = tables_[global];
    if (!HasData(type)) return 0;
    if (!type.IsStatic() || OnDifferentMeshes(tables_[from], tables_[to])) return std::nullopt;
    const Problem problem = MakeProblem(tables_.meshes(), type, tables_[from], tables_[to], manual);
    const reshard::Cost cost = Complete(problem, Route(problem, problem.source())).cost();
    if (cost.over_bound) return std::nullopt;
    return cost.bytes;
  }

  ReshardPlan MakePlan(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
    const Type& type = tables_[global];
    ReshardPlan plan = {.largest_tile_bytes = type.Tile(tables_[from]).Bytes()};
    if (from == to) return plan;
    if (!HasData(type)) {
      AddStep(type, tables_[from], NoMovement(type.rank()), tables_[to], plan);
    } else if (OnDifferentMeshes(tables_[from], tables_[to])) {
      plan = PlanAcrossMeshes(global, tables_[from], tables_[to], manual);
    } else {
      AddStepsWithinMesh(type, tables_[from], tables_[to], manual, plan);
    }
    return plan;
  }

  void AddStep(const Type& global, const Sharding& from, const Collective& collective,
               const Sharding& to, ReshardPlan& plan) {
    Type operand = global.Tile(from);
    const Dims tile = to.TileShape(global.dims);
    for (int d = 0; d < global.rank(); ++d) {
      const bool joined = !collective.joins.empty() && !collective.joins[d].empty();
      if (joined || tile[d] == kDynamic) continue;
      const int64_t pieces = collective.splits.empty() ? 1 : GroupSize(collective.splits[d]);
      operand.dims[d] = std::max(operand.dims[d], SaturatingMultiply(tile[d], pieces));
    }
    const int64_t bytes = collective.ReceivedBytes(operand);
    plan.steps.push_back(
        {tables_.Intern(operand), tables_.Intern(collective), tables_.Intern(to), bytes});
    plan.bytes = SaturatingAdd(plan.bytes, bytes);
    plan.largest_tile_bytes = std::max(plan.largest_tile_bytes, global.WithDims(tile).Bytes());
  }

  void AddStepsWithinMesh(const Type& global, const Sharding& from, const Sharding& to,
                          AxisSpan manual, ReshardPlan& plan) {
    const MeshSpan meshes = tables_.meshes();
    const Problem problem = MakeProblem(meshes, global, from, to, manual);
    const Route route =
        Improve(problem, Complete(problem, Route(problem, problem.source())), context_);
    const AxisList kept = KeptUnreduced(from, to);
    Sharding at = from;
    for (const reshard::Move& move : route.moves()) {
      Sharding next(move.to.dims, Joined(kept, move.to.pending), from.combiner());
      AddStep(global, at,
              move.kind == kPermute ? PermuteWithinMesh(meshes, at, next)
                                    : Regroup(move.kind, at, next),
              next, plan);
      at = std::move(next);
    }
    if (at == to) return;
    AddStep(global, at,
            {.kind = kUnreduce, .axes = Without(to.unreduced(), kept), .combiner = to.combiner()},
            to, plan);
  }

  // Goes to `leave` on the first mesh, crosses to `arrive`, which has the same tile shape, and goes
  // on from there on the second mesh.
  ReshardPlan PlanCrossing(TypeId global, const std::array<Sharding, 4>& stops, AxisSpan manual) {
    const auto& [from, leave, arrive, to] = stops;
    const MeshSpan meshes = tables_.meshes();
    ReshardPlan plan = Plan(global, tables_.Intern(from), tables_.Intern(leave), manual);
    if (leave != arrive) {
      AddStep(tables_[global], leave,
              reshard::SamePlacement(meshes, leave, arrive)
                  ? NoMovement(from.rank())
                  : Permute(leave.SplitAxes(), AllAxes(meshes, from.mesh().value_or(0)),
                            arrive.SplitAxes(), AllAxes(meshes, to.mesh().value_or(0))),
              arrive, plan);
    }
    const ReshardPlan& rest = Plan(global, tables_.Intern(arrive), tables_.Intern(to), manual);
    plan.steps.insert(plan.steps.end(), rest.steps.begin(), rest.steps.end());
    plan.bytes = SaturatingAdd(plan.bytes, rest.bytes);
    plan.largest_tile_bytes = std::max(plan.largest_tile_bytes, rest.largest_tile_bytes);
    return plan;
  }

  ReshardPlan PlanAcrossMeshes(TypeId global, const Sharding& from, const Sharding& to,
                               AxisSpan manual) {
    const MeshSpan meshes = tables_.meshes();
    if (const auto moved = reshard::Translate(meshes, from, to.mesh().value_or(0))) {
      return PlanCrossing(global, {from, from, *moved, to}, manual);
    }
    if (const auto moved = reshard::Translate(meshes, to, from.mesh().value_or(0))) {
      return PlanCrossing(global, {from, *moved, to, to}, manual);
    }
    const Sharding whole = Sharding::Replicated(from.rank());
    ReshardPlan best = PlanCrossing(global, {from, whole, whole, to}, manual);
    // A permute between meshes spans all devices, which a manual region does not allow.
    if (!manual.empty()) return best;
    const int64_t bound =
        std::max(tables_[global].Tile(from).Bytes(), tables_[global].Tile(to).Bytes());
    const auto cost = [&](const ReshardPlan& plan) {
      return std::tuple(plan.largest_tile_bytes > bound, plan.bytes, plan.steps.size());
    };
    for (const std::array<Sharding, 4>& stops :
         {std::array{from, reshard::WithTileShape(meshes, from, to), to.Reduced(), to},
          std::array{from, from.Reduced(), reshard::WithTileShape(meshes, to, from), to}}) {
      ReshardPlan plan = PlanCrossing(global, stops, manual);
      if (cost(plan) < cost(best)) best = std::move(plan);
    }
    return best;
  }

  Tables& tables_;
  Context& context_;
  absl::flat_hash_map<Key, Answer> answers_;
};

Resharder::Resharder(Tables& tables, Context& context)
    : impl_(std::make_unique<Impl>(tables, context)) {}

Resharder::~Resharder() = default;

const ReshardPlan& Resharder::Plan(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
  return impl_->Plan(global, from, to, manual);
}

int64_t Resharder::EstimateBytes(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
  return impl_->EstimateBytes(global, from, to, manual);
}

}  // namespace shardc
