#include "core/plan/reshard/resharder.h"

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
#include "core/ir/translate.h"
#include "core/plan/reshard/blocks.h"
#include "core/plan/reshard/construct.h"
#include "core/plan/reshard/meshes.h"
#include "core/plan/reshard/problem.h"
#include "core/plan/reshard/search.h"

namespace shardc {
namespace {

using enum CollectiveKind;
using reshard::Problem;
using reshard::Route;

// The search steps that all estimates together may take. A planner asks for thousands of reshards
// and keeps few, so past this it makes do with construction.
constexpr int64_t kStepsForEstimates = 40'000;

enum class Effort : uint8_t { kConstruct, kSearch };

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

// The permute between two shardings with one tile shape. Its groups leave out the axes that split
// the same way in both.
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
    // The two shardings cut an axis into incompatible sub-axes, so the permute spans that whole
    // axis, less any part that stays in place.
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

// The bytes of a reshard that only slices and gathers whole bytes, if it is one. Most are. A device
// then receives just the part of its new tile that it lacks, so no other plan moves less.
std::optional<int64_t> BytesOfSliceAndGather(const Type& type, const Sharding& from,
                                             const Sharding& to) {
  const int bits = type.element == ElementType::kI1 ? 8 : BitWidth(type.element);
  if (!from.unreduced().empty() || bits % 8 != 0) return std::nullopt;
  int64_t wanted = bits / 8;
  int64_t held = bits / 8;
  for (int d = 0; d < type.rank(); ++d) {
    const bool gathers = from.dim(d).size() > to.dim(d).size();
    const AxisSpan fine = (gathers ? from : to).dim(d);
    const AxisSpan coarse = (gathers ? to : from).dim(d);
    if (fine.first(coarse.size()) != coarse || type.dims[d] % GroupSize(fine) != 0)
      return std::nullopt;
    if (!gathers && fine.size() > coarse.size() &&
        Conflict(fine.subspan(coarse.size()), from.SplitAxes()))
      return std::nullopt;
    wanted *= type.dims[d] / GroupSize(to.dim(d));
    held *= type.dims[d] / GroupSize(fine);
  }
  return wanted - held;
}

Collective NoMovement(int rank) { return {.kind = kSlice, .splits = std::vector<AxisList>(rank)}; }

}  // namespace

class Resharder::Impl {
 public:
  Impl(Tables& tables, Context& context) : tables_(tables), context_(context) {}

  const ReshardPlan& Plan(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
    const Key key = MakeKey(global, from, to, manual);
    if (const ReshardPlan* known = answers_[key].plan.get()) return *known;
    auto plan = std::make_unique<ReshardPlan>(MakePlan(global, from, to, manual, Effort::kSearch));
    return *(answers_[key].plan = std::move(plan));
  }

  // The plan that construction gives may have the better shortcut.
  const Shortcut* FindShortcut(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
    const Key key = MakeKey(global, from, to, manual);
    if (const auto known = shortcuts_.find(key); known != shortcuts_.end())
      return known->second.get();
    const ReshardPlan& searched = Plan(global, from, to, manual);
    std::unique_ptr<Shortcut> best;
    const auto try_plan = [&](const ReshardPlan& plan) {
      const reshard::Detour detour =
          reshard::WorstDetour(tables_, tables_[global], from, plan, manual);
      if (detour.saving == 0 || plan.bytes - detour.saving >= (best ? best->bytes : searched.bytes))
        return;
      best = std::make_unique<Shortcut>(
          reshard::CutShort(tables_, tables_[global], from, plan, detour));
    };
    try_plan(searched);
    if (searched.steps.size() > 1) {
      const ReshardPlan constructed = MakePlan(global, from, to, manual, Effort::kConstruct);
      if (constructed.largest_tile_bytes <= searched.largest_tile_bytes) try_plan(constructed);
    }
    return (shortcuts_[key] = std::move(best)).get();
  }

  int64_t EstimateBytes(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
    if (from == to) return 0;
    const Key key = MakeKey(global, from, to, manual);
    if (const int64_t known = answers_[key].estimate; known >= 0) return known;
    std::optional<int64_t> bytes = ConstructedBytes(global, from, to, manual);
    if (!bytes.has_value() && (answers_[key].plan != nullptr || estimate_steps_left_ > 0)) {
      const int64_t before = steps_;
      bytes = BytesIfCutShort(global, from, Plan(global, from, to, manual), manual);
      estimate_steps_left_ -= steps_ - before;
      answers_[key].estimate_is_plan = true;
    }
    if (!bytes.has_value())
      bytes = BytesIfCutShort(global, from, MakePlan(global, from, to, manual, Effort::kConstruct),
                              manual);
    return answers_[key].estimate = *bytes;
  }

  ReshardPlan EstimatePlan(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
    if (from != to && tables_.Bytes(global) > 0 && ConstructionIsClose(global, from, to)) {
      const Type& type = tables_[global];
      const Problem problem =
          MakeProblem(tables_.meshes(), type, tables_[from], tables_[to], manual);
      const Route route = Complete(problem, Route(problem, problem.source()));
      if (!route.cost().over_bound) return PlanOf(type, from, route, to);
    }
    EstimateBytes(global, from, to, manual);
    const bool is_plan = answers_[MakeKey(global, from, to, manual)].estimate_is_plan;
    return PlanWith(global, from, to, manual, is_plan ? Effort::kSearch : Effort::kConstruct);
  }

 private:
  using Key = std::array<int32_t, 4>;
  struct Answer {
    int64_t estimate = -1;
    bool estimate_is_plan = false;
    std::unique_ptr<ReshardPlan> plan;
  };

  Key MakeKey(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
    if (manual.empty()) return {global.index(), from.index(), to.index(), -1};
    if (manual != AxisSpan(last_manual_)) {
      last_manual_.assign(manual.begin(), manual.end());
      last_scope_ = tables_.Intern(Sharding({}, manual));
    }
    return {global.index(), from.index(), to.index(), last_scope_.index()};
  }

  static bool HasData(const Type& type) { return type.Bytes() > 0; }

  int64_t BytesIfCutShort(TypeId global, ShardingId from, const ReshardPlan& plan,
                          AxisSpan manual) const {
    return plan.bytes - reshard::WorstDetour(tables_, tables_[global], from, plan, manual).saving;
  }

  // The bytes of the route that needs no search, or nothing if those may be far from the plan's.
  std::optional<int64_t> ConstructedBytes(TypeId global, ShardingId from, ShardingId to,
                                          AxisSpan manual) {
    const Type& type = tables_[global];
    if (tables_.Bytes(global) == 0) return 0;
    if (!ConstructionIsClose(global, from, to)) return std::nullopt;
    // Larger tensors may have more bits than a number holds.
    if (tables_.Bytes(global) < kSaturated / 8) {
      if (const auto bytes = BytesOfSliceAndGather(type, tables_[from], tables_[to])) return bytes;
    }
    const Problem problem = MakeProblem(tables_.meshes(), type, tables_[from], tables_[to], manual);
    const Route route = Complete(problem, Route(problem, problem.source()));
    if (route.cost().over_bound) return std::nullopt;
    // Only a tile that is sent on twice can go a shorter way.
    const auto sends_tile = [](const reshard::Move& move) {
      return move.kind == kAllToAll || move.kind == kPermute;
    };
    if (std::ranges::count_if(route.moves(), sends_tile) < 2) return route.cost().bytes;
    return BytesIfCutShort(global, from, PlanOf(type, from, route, to), manual);
  }

  // Whether a constructed route that keeps to the bound on memory stands for the plan.
  bool ConstructionIsClose(TypeId global, ShardingId from, ShardingId to) const {
    return tables_.IsStatic(global) && !OnDifferentMeshes(tables_[from], tables_[to]);
  }

  ReshardPlan PlanOf(const Type& global, ShardingId from, const Route& route, ShardingId to) {
    ReshardPlan plan = {.largest_tile_bytes = global.Tile(tables_[from]).Bytes()};
    AddSteps(global, tables_[from], route, tables_[to], plan);
    return plan;
  }

  ReshardPlan PlanWith(TypeId global, ShardingId from, ShardingId to, AxisSpan manual,
                       Effort effort) {
    if (effort == Effort::kSearch) return Plan(global, from, to, manual);
    return MakePlan(global, from, to, manual, effort);
  }

  ReshardPlan MakePlan(TypeId global, ShardingId from, ShardingId to, AxisSpan manual,
                       Effort effort) {
    const Type& type = tables_[global];
    ReshardPlan plan = {.largest_tile_bytes = type.Tile(tables_[from]).Bytes()};
    if (from == to) return plan;
    if (!HasData(type)) {
      AddStep(type, tables_[from], NoMovement(type.rank()), tables_[to], plan);
    } else if (OnDifferentMeshes(tables_[from], tables_[to])) {
      plan = PlanAcrossMeshes(global, tables_[from], tables_[to], manual, effort);
    } else {
      AddStepsWithinMesh(type, tables_[from], tables_[to], manual, effort, plan);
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
                          AxisSpan manual, Effort effort, ReshardPlan& plan) {
    const Problem problem = MakeProblem(tables_.meshes(), global, from, to, manual);
    Route route = Complete(problem, Route(problem, problem.source()));
    if (effort == Effort::kSearch) steps_ += Improve(problem, route, context_);
    AddSteps(global, from, route, to, plan);
  }

  void AddSteps(const Type& global, const Sharding& from, const Route& route, const Sharding& to,
                ReshardPlan& plan) {
    const MeshSpan meshes = tables_.meshes();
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
  ReshardPlan PlanCrossing(TypeId global, const std::array<Sharding, 4>& stops, AxisSpan manual,
                           Effort effort) {
    const auto& [from, leave, arrive, to] = stops;
    const MeshSpan meshes = tables_.meshes();
    ReshardPlan plan =
        PlanWith(global, tables_.Intern(from), tables_.Intern(leave), manual, effort);
    if (leave != arrive) {
      AddStep(tables_[global], leave,
              reshard::SamePlacement(meshes, leave, arrive)
                  ? NoMovement(from.rank())
                  : Permute(leave.SplitAxes(), AllAxes(meshes, from.mesh().value_or(0)),
                            arrive.SplitAxes(), AllAxes(meshes, to.mesh().value_or(0))),
              arrive, plan);
    }
    const ReshardPlan rest =
        PlanWith(global, tables_.Intern(arrive), tables_.Intern(to), manual, effort);
    plan.steps.insert(plan.steps.end(), rest.steps.begin(), rest.steps.end());
    plan.bytes = SaturatingAdd(plan.bytes, rest.bytes);
    plan.largest_tile_bytes = std::max(plan.largest_tile_bytes, rest.largest_tile_bytes);
    return plan;
  }

  ReshardPlan PlanAcrossMeshes(TypeId global, const Sharding& from, const Sharding& to,
                               AxisSpan manual, Effort effort) {
    const MeshSpan meshes = tables_.meshes();
    if (const auto moved = Translate(meshes, from, to.mesh().value_or(0))) {
      return PlanCrossing(global, {from, from, *moved, to}, manual, effort);
    }
    if (const auto moved = Translate(meshes, to, from.mesh().value_or(0))) {
      return PlanCrossing(global, {from, *moved, to, to}, manual, effort);
    }
    const Sharding whole = Sharding::Replicated(from.rank());
    ReshardPlan best = PlanCrossing(global, {from, whole, whole, to}, manual, effort);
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
      ReshardPlan plan = PlanCrossing(global, stops, manual, effort);
      if (cost(plan) < cost(best)) best = std::move(plan);
    }
    return best;
  }

  Tables& tables_;
  Context& context_;
  absl::flat_hash_map<Key, Answer> answers_;
  absl::flat_hash_map<Key, std::unique_ptr<Shortcut>> shortcuts_;
  AxisList last_manual_;  // What MakeKey() last interned, and its id.
  ShardingId last_scope_;
  int64_t steps_ = 0;  // Of all searches so far.
  int64_t estimate_steps_left_ = kStepsForEstimates;
};

Resharder::Resharder(Tables& tables, Context& context)
    : impl_(std::make_unique<Impl>(tables, context)) {}

Resharder::~Resharder() = default;

const ReshardPlan& Resharder::Plan(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
  return impl_->Plan(global, from, to, manual);
}

const Shortcut* Resharder::FindShortcut(TypeId global, ShardingId from, ShardingId to,
                                        AxisSpan manual) {
  return impl_->FindShortcut(global, from, to, manual);
}

int64_t Resharder::FewestBytes(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
  const Shortcut* shortcut = FindShortcut(global, from, to, manual);
  return shortcut != nullptr ? shortcut->bytes : Plan(global, from, to, manual).bytes;
}

int64_t Resharder::EstimateBytes(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
  return impl_->EstimateBytes(global, from, to, manual);
}

ReshardPlan Resharder::EstimatePlan(TypeId global, ShardingId from, ShardingId to,
                                    AxisSpan manual) {
  return impl_->EstimatePlan(global, from, to, manual);
}

}  // namespace shardc
