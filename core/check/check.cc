#include "core/check/check.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/diagnostic.h"
#include "core/base/key_table.h"
#include "core/base/status_macros.h"
#include "core/check/claims.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/callback.h"
#include "core/ops/rule_set.h"
#include "core/ops/sizes/static_form.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using enum OpKind;

bool Meets(const Sharding& sharding, const Annotation& annotation) {
  const Sharding least = annotation.ToSharding(sharding.rank());
  for (size_t d = 0; d < annotation.dims.size(); ++d) {
    const AxisList& given = least.dims()[d];
    const AxisList& found = sharding.dims()[d];
    if (annotation.dims[d].open ? !IsPrefix(given, found) : given != found) return false;
  }
  return sharding.unreduced() == least.unreduced() && sharding.combiner() == least.combiner() &&
         !Conflict(sharding.SplitAxes(), Joined(annotation.replicated));
}

// Whether tiles of `outer` are tiles of `inner` within the blocks that the manual axes cut.
bool AgreeAtManualBoundary(const Type& global, const Sharding& outer, const Annotation& written,
                           AxisSpan manual, const Sharding& inner) {
  const Sharding given = written.ToSharding(global.rank());
  for (int d = 0; d < global.rank(); ++d) {
    const AxisList blocks = Within(given.dim(d), manual);
    const bool padded = global.dims[d] != kDynamic && global.dims[d] % GroupSize(outer.dim(d)) != 0;
    if (outer.dim(d) != Joined(blocks, inner.dim(d)) || (padded && !blocks.empty())) return false;
  }
  return outer.unreduced() == AsSet(Joined(Within(given.unreduced(), manual), inner.unreduced())) &&
         (inner.unreduced().empty() || inner.combiner() == outer.combiner());
}

bool AllAre(DimSpan numbers, int64_t value) {
  return std::ranges::all_of(numbers, [&](int64_t number) { return number == value; });
}

class Checker {
 public:
  explicit Checker(const DeviceProgram& device)
      : device_(device),
        source_(*device.source),
        local_(device.program),
        tables_(device.program.tables()),
        rules_(source_),
        homes_(device.tiles.size()),
        scopes_(source_.region_ids().size()) {}

  absl::Status Run(Context& context) {
    int32_t ops = 0;
    for (const StepId id : device_.steps.ids()) {
      RETURN_IF_ERROR(context.Poll());
      const Step& step = device_.steps[id];
      if (const absl::Status status = Check(step); !status.ok()) return Failure(id, status);
      ops += step.ops.size();
    }
    if (ops != local_.op_ids().size())
      return Bug("the layout check found ops that belong to no step");
    if (const absl::Status status = CheckBoundary(); !status.ok()) {
      return Bug(absl::StrCat("the layout check failed: ", status.message()));
    }
    return absl::OkStatus();
  }

 private:
  struct Scope {
    const Step* enter = nullptr;
    const Step* leave = nullptr;
    int32_t depth = 0;
    ShardingId manual;  // The manual axes around it, as the unreduced ones of a sharding.

    bool open() const { return enter != nullptr && leave == nullptr; }
  };

  const Tile& tile(TileId id) const { return device_.tiles[id]; }
  const Sharding& layout(TileId id) const { return tables_[tile(id).sharding]; }
  const Type& global_type(TileId id) const { return source_.type(tile(id).global); }
  const AxisList& manual_axes(RegionId region) const {
    return tables_[scopes_[region].manual].unreduced();
  }

  template <typename Values>
  bool Are(absl::Span<const TileId> tiles, ValueId Tile::* side, const Values& values) const {
    return std::ranges::equal(tiles, values, {}, [&](TileId id) { return tile(id).*side; });
  }
  bool SameLayouts(absl::Span<const TileId> a, absl::Span<const TileId> b) const {
    const auto sharding = [&](TileId id) { return tile(id).sharding; };
    return std::ranges::equal(a, b, {}, sharding, sharding);
  }

  absl::Status Check(const Step& step) {
    if (step.kind == StepKind::kEnterRegion) RETURN_IF_ERROR(Enter(step));
    const Scope& scope = scopes_[step.region];
    RETURN_IF_ERROR(Require(scope.open(), "it stands outside its region"));
    for (const TileId operand : step.operands) {
      const RegionId home = homes_[operand];
      RETURN_IF_ERROR(
          Require(home.valid() && scopes_[home].open() && scopes_[home].depth <= scope.depth,
                  "an operand is not defined before it, or not in scope"));
    }
    for (const TileId result : step.results) RETURN_IF_ERROR(Define(result, step.region));
    switch (step.kind) {
      case StepKind::kCompute:
        return CheckComputeStep(step, source_.op(step.source));
      case StepKind::kReshard:
        return CheckReshardStep(step);
      case StepKind::kEnterRegion:
        return Require(Are(step.results, &Tile::global, source_.region(step.region).arguments),
                       "its results are not the region's arguments");
      case StepKind::kLeaveRegion:
        break;
    }
    scopes_[step.region].leave = &step;
    return Require(Are(step.operands, &Tile::global, source_.region(step.region).results),
                   "its operands are not the region's results");
  }

  absl::Status Enter(const Step& step) {
    Scope& scope = scopes_[step.region];
    RETURN_IF_ERROR(
        Require(scope.enter == nullptr && step.source == source_.region(step.region).parent,
                "it enters the wrong region"));
    scope = {.enter = &step, .manual = tables_.Replicated(0)};
    if (!step.source.valid()) return absl::OkStatus();
    const OpView op = source_.op(step.source);
    const Scope& outer = scopes_[op.parent()];
    RETURN_IF_ERROR(Require(outer.open(), "the region around it is not open"));
    scope.depth = outer.depth + 1;
    scope.manual =
        op.kind() == kManualComputation
            ? tables_.Intern(Sharding({}, Joined(manual_axes(op.parent()), ManualAxes(op))))
            : outer.manual;
    return absl::OkStatus();
  }

  absl::Status Define(TileId id, RegionId region) {
    RETURN_IF_ERROR(Require(!homes_[id].valid(), "a result was defined before"));
    homes_[id] = region;
    const TypeId local = local_.type_id(tile(id).local);
    const KeyTable::Found claim =
        tile_claims_.Insert({source_.type_id(tile(id).global).index(), tile(id).sharding.index(),
                             local.index(), scopes_[region].manual.index()});
    return claim.is_new ? CheckTile(id, local, region) : absl::OkStatus();
  }

  absl::Status CheckTile(TileId id, TypeId local, RegionId region) const {
    const Sharding& sharding = layout(id);
    RETURN_IF_ERROR(
        Require(sharding.rank() == global_type(id).rank(), "a layout has the wrong rank"));
    if (!sharding.IsReplicated()) {
      Annotation annotation = Annotation::Closed(sharding);
      annotation.replicated = manual_axes(region);
      RETURN_IF_ERROR(ValidateAnnotation(tables_.meshes(), annotation, sharding.rank()));
    }
    return Require(tables_[local] == global_type(id).Tile(sharding),
                   "a local type is not the tile of its global type");
  }

  // Steps back from `value` over ops of this kind that only pad or crop high ends, but not past
  // `start`.
  ValueId BeforeEdgeOps(OpKind kind, ValueId start, ValueId value) const {
    while (value != start && local_.value(value).op.valid()) {
      const OpView op = local_.op(local_.value(value).op);
      if (op.kind() != kind) break;
      const Attributes& attributes = op.attributes();
      if (!AllAre(attributes.Ints(attr::kStartIndices), 0) ||
          !AllAre(attributes.Ints(attr::kStrides), 1) ||
          !AllAre(attributes.Ints(attr::kEdgePaddingLow), 0) ||
          !AllAre(attributes.Ints(attr::kInteriorPadding), 0)) {
        break;
      }
      value = op.operand(0);
    }
    return value;
  }

  absl::Status CheckReshardStep(const Step& step) {
    RETURN_IF_ERROR(Require(step.operands.size() == 1 && step.results.size() == 1 &&
                                tile(step.operands[0]).global == tile(step.results[0]).global,
                            "it does not take one value to another layout"));
    const Tile& from = tile(step.operands[0]);
    const Tile& to = tile(step.results[0]);
    const Type& global = global_type(step.results[0]);
    const TypeId global_id = source_.type_id(to.global);
    if (tables_.Bytes(global_id) == 0) return absl::OkStatus();
    if (const OpId last = local_.value(to.local).op;
        to.local != from.local && last.valid() && local_.op(last).kind() == kDynamicUpdateSlice) {
      return CheckBlockExchange(local_, global, tables_[from.sharding], from.local,
                                tables_[to.sharding], to.local, manual_axes(step.region));
    }
    // A dynamic shape cannot be sliced, so a pad crops it.
    ValueId value =
        BeforeEdgeOps(tables_.IsStatic(global_id) ? kSlice : kPad, from.local, to.local);
    const OpId maker = local_.value(value).op;
    const bool moves = value != from.local && maker.valid() &&
                       local_.op(maker).kind() == kCollective &&
                       local_.op(maker).operand_count() == 1;
    if (moves) value = local_.op(maker).operand(0);
    const TypeId operand = local_.value(value).type;
    RETURN_IF_ERROR(Require(BeforeEdgeOps(kPad, from.local, value) == from.local,
                            "its ops are not a pad, a collective and a crop"));
    const KeyTable::Found claim = reshard_claims_.Insert(
        {global_id.index(), from.sharding.index(), to.sharding.index(), operand.index(),
         moves ? local_.op(maker).attributes_id().index() : -1,
         scopes_[step.region].manual.index()});
    if (!claim.is_new) return absl::OkStatus();
    const Collective collective =
        moves ? local_.op(maker).collective() : Collective{.kind = CollectiveKind::kSlice};
    RETURN_IF_ERROR(
        Require(!Conflict(collective.axes, manual_axes(step.region)), "it spans a manual axis"));
    return CheckReshard(tables_.meshes(), global, tables_[from.sharding], tables_[operand],
                        collective, tables_[to.sharding]);
  }

  absl::Status CheckComputeStep(const Step& step, const OpView& op) {
    RETURN_IF_ERROR(Require(Are(step.operands, &Tile::global, op.operands()) &&
                                Are(step.results, &Tile::global, op.results()),
                            "its tiles are not of the op's operands and results"));
    if (op.kind() == kManualComputation) return CheckManual(step, op);
    const OpInfo& row = Info(op);
    if (row.Has(Trait::kPartitionedRegions)) return CheckControlFlow(step, op);
    if (row.Has(Trait::kSetsLayout)) {
      RETURN_IF_ERROR(CheckAnnotation(step.results[0], source_.value(op.result()).annotation));
    }
    if (row.Has(Trait::kPassesOn)) {
      return Require(step.results.empty() || SameLayouts(step.operands, step.results),
                     "it changes a layout");
    }
    if (op.kind() == kEmpty) return absl::OkStatus();
    if (op.kind() == kConstant) return CheckConstant(step.results[0], op);
    // What the callback makes of its tiles is an assumption, of which the plan warns.
    if (row.Has(Trait::kPartitionedByCallback) && IsPartitionedByCallback(op))
      return CheckPlainOps(step, op, /*masks=*/false);
    const auto [number, is_new] = compute_claims_.Insert(ClaimOf(step));
    if (is_new) {
      ASSIGN_OR_RETURN(needs_.emplace_back(), NeedsOf(step));
    }
    const LocalNeeds needs = needs_[number];
    return needs.own_form || op.kind() == kCollective ? absl::OkStatus()
                                                      : CheckPlainOps(step, op, needs.masks);
  }

  // Every device may hold the constant as its part of a reduction only if that leaves it as it is.
  absl::Status CheckConstant(TileId result, const OpView& op) const {
    const Combiner combiner = layout(result).combiner();
    const bool idempotent =
        combiner != Combiner::kSum && combiner != Combiner::kProduct && combiner != Combiner::kXor;
    return Require(
        layout(result).unreduced().empty() || idempotent ||
            IsIdentityLiteral(op.attributes().Text(attr::kValue), op.result_type(), combiner),
        "a constant would count once for each device");
  }

  // The op's signature, and the layouts of its tiles. Valid until the next call.
  KeyTable::Key ClaimOf(const Step& step) {
    const size_t length = 1 + step.operands.size() + step.results.size();
    if (key_.size() < length) key_.resize(length);
    int32_t* next = key_.data();
    *next++ = rules_.signature(step.source).index();
    for (const TileId id : step.operands) *next++ = tile(id).sharding.index();
    for (const TileId id : step.results) *next++ = tile(id).sharding.index();
    return {key_.data(), length};
  }

  absl::StatusOr<LocalNeeds> NeedsOf(const Step& step) const {
    absl::InlinedVector<const Sharding*, 4> layouts;
    for (const TileId id : step.operands) layouts.push_back(&layout(id));
    for (const TileId id : step.results) layouts.push_back(&layout(id));
    if (const FactorRule* rule = rules_.rule(step.source)) {
      const auto all = absl::MakeConstSpan(layouts);
      return CheckCompute(*rule, all.first(step.operands.size()), all.last(step.results.size()));
    }
    RETURN_IF_ERROR(Require(std::ranges::all_of(layouts, &Sharding::IsReplicated),
                            "an op without a rule does not run on whole tensors"));
    return LocalNeeds();
  }

  // Without a form of its own, the op runs on its tiles as they are, or masked where it must be.
  absl::Status CheckPlainOps(const Step& step, const OpView& op, bool masks) const {
    for (const OpId id : step.ops) {
      const OpView added = local_.op(id);
      if (added.kind() != kCollective || !added.collective().MovesData()) continue;
      // Devices that draw random numbers must agree on them, and all need what one has made.
      RETURN_IF_ERROR(Require(op.kind() == kRng || op.attributes().Has(kOnlyDevice),
                              "it holds a collective that its layouts do not call for"));
    }
    const OpId maker = step.results.empty() ? OpId() : local_.value(tile(step.results[0]).local).op;
    // A result that another kind of op makes comes from a local form, such as an iota plus an
    // offset. Those are trusted.
    if (step.ops.empty() || !maker.valid() || maker < step.ops[0] ||
        local_.op(maker).kind() != op.kind()) {
      return absl::OkStatus();
    }
    const ValueSpan taken = local_.op(maker).operands();
    const bool on_tiles = Are(step.operands, &Tile::local, taken) || TakesTensors(step, op, taken);
    if (masks) return Require(!on_tiles, "padding reaches a reduction unmasked");
    return Require(on_tiles || step.ops.size() > 1, "its local op does not take its tiles");
  }

  // Operands that give sizes must become those of tiles, so only those before them are compared.
  bool TakesTensors(const Step& step, const OpView& op, ValueSpan taken) const {
    const std::optional<SizeOperands> sizes = SizeOperandsOf(op);
    return sizes.has_value() && Are(absl::MakeConstSpan(step.operands).subspan(0, sizes->first),
                                    &Tile::local, taken.subspan(0, sizes->first));
  }

  absl::Status CheckControlFlow(const Step& step, const OpView& op) const {
    const bool is_loop = op.kind() == kWhile;
    for (const RegionId region : op.regions()) {
      const Scope& scope = scopes_[region];
      RETURN_IF_ERROR(Require(scope.leave != nullptr, "a region of it was never left"));
      const bool is_test = is_loop && region == op.regions()[0];
      RETURN_IF_ERROR(Require(is_test ? layout(scope.leave->operands[0]).IsReplicated()
                                      : SameLayouts(scope.leave->operands, step.results),
                              "a region ends with the wrong layouts"));
      RETURN_IF_ERROR(Require(!is_loop || SameLayouts(scope.enter->results, step.operands),
                              "a region begins with the wrong layouts"));
    }
    RETURN_IF_ERROR(Require(is_loop ? SameLayouts(step.operands, step.results)
                                    : layout(step.operands[0]).IsReplicated(),
                            "an operand has the wrong layout"));
    return Require(
        !step.ops.empty() && RunsOnTiles(step, op, local_.op(step.ops[step.ops.size() - 1])),
        "its local op does not take and give its tiles");
  }

  bool RunsOnTiles(const Step& step, const OpView& op, const OpView& local) const {
    const auto agree = [&](RegionId global, RegionId mine) {
      return HasTiles(global, local_.region(mine));
    };
    return local.kind() == op.kind() && Are(step.operands, &Tile::local, local.operands()) &&
           Are(step.results, &Tile::local, local.results()) &&
           std::ranges::equal(op.regions(), local.regions(), agree);
  }

  bool HasTiles(RegionId global, const Region& local) const {
    return Are(scopes_[global].enter->results, &Tile::local, local.arguments) &&
           Are(scopes_[global].leave->operands, &Tile::local, local.results);
  }

  absl::Status CheckManual(const Step& step, const OpView& op) const {
    const Scope& scope = scopes_[op.regions()[0]];
    RETURN_IF_ERROR(Require(scope.leave != nullptr, "its region was never left"));
    const AxisList manual = ManualAxes(op);
    const auto agree = [&](TileId outer, TileId inner, TileId annotated) {
      const Annotation& written = tables_[source_.value(tile(annotated).global).annotation];
      return tile(outer).local == tile(inner).local &&
             AgreeAtManualBoundary(global_type(outer), layout(outer), written, manual,
                                   layout(inner));
    };
    RETURN_IF_ERROR(Require(
        std::ranges::equal(step.operands, scope.enter->results,
                           [&](TileId outer, TileId inner) { return agree(outer, inner, inner); }),
        "an operand does not enter as in_shardings say"));
    return Require(
        std::ranges::equal(step.results, scope.leave->operands,
                           [&](TileId outer, TileId inner) { return agree(outer, inner, outer); }),
        "a result does not leave as out_shardings say");
  }

  absl::Status CheckAnnotation(TileId id, AnnotationId annotation) {
    if (!annotation.valid() || tables_.Bytes(source_.type_id(tile(id).global)) == 0)
      return absl::OkStatus();
    const bool is_new =
        annotation_claims_.Insert({tile(id).sharding.index(), annotation.index()}).is_new;
    return Require(!is_new || Meets(layout(id), tables_[annotation]),
                   "a value does not have the sharding that was asked for");
  }

  // An open dimension of an argument or a result need keep only its whole axes that divide it.
  absl::Status CheckPort(TileId id, AnnotationId written) {
    if (!written.valid() || tables_[written].IsClosed()) return CheckAnnotation(id, written);
    Annotation least = tables_[written];
    for (size_t d = 0; d < least.dims.size(); ++d) {
      if (!least.dims[d].open) continue;
      const int64_t size = global_type(id).dims[d];
      AxisList kept;
      for (const AxisRef axis : Joined(least.dims[d].axes)) {
        const bool divides = size == kDynamic || size % (GroupSize(kept) * axis.size) == 0;
        if (!divides || axis != WholeAxis(tables_.meshes(), axis.mesh, axis.axis)) break;
        kept.push_back(axis);
      }
      least.dims[d].axes = kept;
    }
    return CheckAnnotation(id, source_.tables().Intern(least));
  }

  absl::Status CheckBoundary() {
    const Scope& main = scopes_[source_.interface().main];
    RETURN_IF_ERROR(Require(main.leave != nullptr &&
                                HasTiles(source_.interface().main, local_.main()) &&
                                std::ranges::equal(main.enter->results, device_.arguments) &&
                                std::ranges::equal(main.leave->operands, device_.results),
                            "the program does not take and give the tiles that it promises"));
    for (const TileId argument : device_.arguments) {
      RETURN_IF_ERROR(CheckPort(argument, source_.value(tile(argument).global).annotation));
    }
    for (size_t i = 0; i < device_.results.size(); ++i) {
      RETURN_IF_ERROR(CheckPort(device_.results[i], source_.interface().results[i].annotation));
    }
    return absl::OkStatus();
  }

  absl::Status Failure(StepId id, const absl::Status& reason) const {
    const Step& step = device_.steps[id];
    const auto specs = [&](absl::Span<const TileId> tiles) {
      constexpr size_t kShown = 8;
      return absl::StrJoin(tiles.subspan(0, kShown), ", ", [&](std::string* out, TileId shown) {
        absl::StrAppend(out, FormatSpec(tables_.meshes(), layout(shown)));
      });
    };
    const absl::Status bug = Bug(absl::StrCat(
        "the layout check failed at step ", id.index(), ", ",
        step.kind == StepKind::kReshard ? "a reshard for " : "",
        step.source.valid() ? OpName(source_.op(step.source)) : "the boundary", " from (",
        specs(step.operands), ") to (", specs(step.results), "): ", ToDiagnostic(reason).cause));
    return step.source.valid() ? At(source_.op(step.source).place(), bug) : bug;
  }

  const DeviceProgram& device_;
  const Program& source_;
  const Program& local_;
  Tables& tables_;
  RuleSet rules_;
  IdVector<TileId, RegionId> homes_;  // Where each tile is defined, once it is.
  IdVector<RegionId, Scope> scopes_;
  // The claims that have been checked. A failure ends the check, so all of them hold.
  KeyTable tile_claims_;
  KeyTable reshard_claims_;
  KeyTable annotation_claims_;
  KeyTable compute_claims_;
  std::vector<LocalNeeds> needs_;  // By the number of a compute claim.
  std::vector<int32_t> key_;
};

}  // namespace

absl::Status CheckLayouts(const DeviceProgram& device, Context& context) {
  return Checker(device).Run(context);
}

}  // namespace shardc
