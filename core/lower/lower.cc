#include "core/lower/lower.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/pace.h"
#include "core/base/status_macros.h"
#include "core/cost/trip_count.h"
#include "core/lower/block_exchange.h"
#include "core/lower/reason_recorder.h"
#include "core/ops/builder.h"
#include "core/ops/callback.h"
#include "core/ops/local/local_form.h"
#include "core/plan/simplify/analysis.h"

namespace shardc {
namespace {

class Lowerer {
 public:
  Lowerer(const Simplified& simplified, const Plan& plan, Choices& choices, Resharder& resharder,
          Context& context)
      : simplified_(simplified),
        source_(*simplified.program),
        tables_(source_.tables()),
        plan_(plan),
        choices_(choices),
        resharder_(resharder),
        context_(context),
        pace_(context),
        device_{.source = simplified.program, .program = Program(source_.shared_tables())},
        b_(device_.program, IndexTypeFor(source_)),
        recorder_(device_),
        newest_(source_.value_ids().size()),
        open_(source_.region_ids().size()) {}

  absl::StatusOr<DeviceProgram> Run() && {
    const int32_t size = source_.op_ids().size() + source_.op_ids().size() / 4;
    device_.program.Reserve(size);
    device_.steps.reserve(size);
    device_.tiles.reserve(size);
    Program::Interface& interface = device_.program.interface() = source_.interface();
    for (Port& port : interface.results) port.annotation = AnnotationId();
    ASSIGN_OR_RETURN(interface.main, LowerRegion(source_.interface().main, OpId(), {}));
    const TileList& arguments = device_.steps.begin()->results;
    const TileList& results = (device_.steps.end() - 1)->operands;
    device_.arguments.assign(arguments.begin(), arguments.end());
    device_.results.assign(results.begin(), results.end());
    device_.reasons = std::move(recorder_).Finish();
    return std::move(device_);
  }

 private:
  // The tiles of one value form a list, newest first.
  struct Link {
    TileId older;
    RegionId region;
  };

  Values Locals(const TileList& tiles) const {
    Values locals;
    for (const TileId tile : tiles) locals.push_back(device_.tiles[tile].local);
    return locals;
  }

  TypeId TileType(ValueId value, ShardingId sharding) {
    TypeId& type = tile_types_[std::pair(source_.value(value).type, sharding)];
    if (!type.valid()) type = tables_.Intern(source_.type(value).Tile(tables_[sharding]));
    return type;
  }

  TileId AddTile(ValueId local, ValueId global, ShardingId sharding, bool keep = true) {
    const TileId tile = device_.tiles.Add({local, global, sharding});
    links_.Add({newest_[global], region_});
    // Padding may hold anything, so nothing else may count on what happens to be there.
    if (!tables_[sharding].Divides(source_.type(global).dims)) b_.Forget(local);
    if (keep) newest_[global] = tile;
    return tile;
  }

  // Calls `visit` with each tile of `value` that is in scope, until it returns true.
  template <typename Visit>
  TileId FindTile(ValueId value, Visit visit) {
    // Regions close in the reverse order of opening, so those out of scope are the newest.
    TileId& newest = newest_[value];
    while (newest.valid() && open_[links_[newest].region] == 0) newest = links_[newest].older;
    for (TileId tile = newest; tile.valid(); tile = links_[tile].older) {
      if (visit(tile)) return tile;
    }
    return {};
  }

  TileId Existing(ValueId value, ShardingId sharding) {
    return FindTile(value, [&](TileId tile) { return device_.tiles[tile].sharding == sharding; });
  }

  // Ops added between these two belong to the step.
  void BeginStep(OpId source) {
    first_op_ = device_.program.op_ids().size();
    b_.set_location(source.valid() ? source_.op(source).location() : boundary_location_);
  }
  void EndStep(StepKind kind, OpId source, TileList operands, TileList results) {
    const StepId id =
        device_.steps.Add({kind,
                           source,
                           region_,
                           std::move(operands),
                           std::move(results),
                           {OpId(first_op_), device_.program.op_ids().size() - first_op_}});
    recorder_.Record(id);
  }

  // The tile of `value` in a layout, made now for `user` if there is none yet.
  TileId Get(ValueId value, ShardingId sharding, OpId user) {
    if (const TileId tile = Existing(value, sharding); tile.valid()) return tile;
    if (simplified_.recomputed[value] != 0)
      return Reshard(Recompute(value, sharding), sharding, user);
    TileId nearest = Get(value, plan_.source(value, region_, sharding), user);
    const auto bytes_from = [&](TileId tile) {
      return resharder_.EstimateBytes(source_.value(value).type, device_.tiles[tile].sharding,
                                      sharding, plan_.manual(region_));
    };
    int64_t tried = 0;
    FindTile(value, [&](TileId tile) {
      if (tile != nearest && bytes_from(tile) < bytes_from(nearest)) nearest = tile;
      return ++tried == kCopiesTried;
    });
    return Reshard(nearest, sharding, user);
  }

  // Always adds an op: a copy that is not kept must not be shared either.
  ValueId RunStep(const ReshardStep& step, ValueId operand) {
    auto& [type, attributes] = step_ops_[&step];
    if (!type.valid()) {
      type = tables_.Intern(tables_[step.collective].ResultType(tables_[step.operand]));
      attributes = tables_.CollectiveAttributes(tables_[step.collective]);
    }
    return b_.AddOp({OpKind::kCollective, {operand}, {type}, attributes, {}, {}})[0];
  }

  // Ends a step that gave `local` from the tile `from`, on the way from a tile of `pieces`.
  TileId EndReshardStep(TileId from, ValueId local, ShardingId to, int64_t pieces, OpId user) {
    const ValueId value = device_.tiles[from].global;
    const bool keep = plan_.SharesGathers(value) || GroupSize(tables_[to].SplitAxes()) >= pieces;
    const TileId tile = AddTile(local, value, to, keep);
    EndStep(StepKind::kReshard, user, {from}, {tile});
    return tile;
  }

  TileId RunSteps(TileId tile, absl::Span<const ReshardStep> steps, int64_t pieces, OpId user) {
    for (const ReshardStep& step : steps) {
      BeginStep(user);
      ValueId local = b_.Resize(device_.tiles[tile].local, tables_[step.operand].dims);
      local = RunStep(step, local);
      local = b_.Resize(local, tables_[TileType(device_.tiles[tile].global, step.to)].dims);
      tile = EndReshardStep(tile, local, step.to, pieces, user);
    }
    return tile;
  }

  TileId Reshard(TileId tile, ShardingId to, OpId user) {
    const ValueId value = device_.tiles[tile].global;
    const ShardingId from = device_.tiles[tile].sharding;
    if (from == to) return tile;
    const int64_t pieces = GroupSize(tables_[from].SplitAxes());
    const TypeId type = source_.value(value).type;
    const AxisSpan manual = plan_.manual(region_);
    const Shortcut* shortcut =
        plan_.takes_shortcuts() ? resharder_.FindShortcut(type, from, to, manual) : nullptr;
    if (shortcut == nullptr)
      return RunSteps(tile, resharder_.Plan(type, from, to, manual).steps, pieces, user);
    tile = RunSteps(tile, shortcut->before, pieces, user);
    BeginStep(user);
    const BlockExchange& exchange = shortcut->exchange;
    const ValueId local = EmitBlockExchange(b_, exchange, device_.tiles[tile].local,
                                            tables_[TileType(value, exchange.to)]);
    tile = EndReshardStep(tile, local, exchange.to, pieces, user);
    return RunSteps(tile, shortcut->after, pieces, user);
  }

  // Gives a tile that is at most a slice away from `sharding`.
  TileId Recompute(ValueId value, ShardingId sharding) {
    const OpView op = source_.op(source_.value(value).op);
    const SpaceId space = choices_.SpaceOf(op.id());
    const ChoiceId choice = space.valid() ? choices_.Giving(space, sharding) : ChoiceId();
    const TileId tile = Existing(value, ShardingOf(op, choice, op.operand_count()));
    if (tile.valid()) return tile;
    Compute(op, choice);
    return newest_[value];
  }

  ShardingId ShardingOf(const OpView& op, ChoiceId choice, int tensor) const {
    if (choice.valid()) return choices_[choice].shardings[tensor];
    if (op.kind() == OpKind::kShardingConstraint) return plan_.produced(op.result());
    const int operands = op.operand_count();
    if (IsPartitionedByCallback(op)) {
      return tensor < operands ? plan_.wanted(op, tensor)
                               : plan_.produced(op.result(tensor - operands));
    }
    return tables_.Replicated(
        (tensor < operands ? op.operand_type(tensor) : op.result_type(tensor - operands)).rank());
  }

  // Makes whole copies of what a scalar region uses from outside `op`.
  void GetCaptured(const OpView& op, const OpView& inner, TileList& tiles) {
    const auto get = [&](ValueId value) {
      if (open_[source_.value(value).region] == 0) return;
      tiles.push_back(Get(value, tables_.Replicated(source_.type(value).rank()), op.id()));
    };
    for (const RegionId id : inner.regions()) {
      for (const OpId nested : source_.region(id).ops) {
        for (const ValueId operand : source_.op(nested).operands()) get(operand);
        GetCaptured(op, source_.op(nested), tiles);
      }
      for (const ValueId result : source_.region(id).results) get(result);
    }
  }

  Values Emit(const OpView& op, ChoiceId choice, ValueSpan operands,
              absl::FunctionRef<ValueId(ValueId)> captured) {
    if (choice.valid()) {
      return EmitLocal(b_, op, choices_.space(choices_[choice].space).rule(),
                       choices_[choice].layout, operands, choices_[choice].result_tiles, captured,
                       pace_);
    }
    if (!IsPartitionedByCallback(op)) {
      return EmitWhole(b_, op, operands, plan_.manual(region_), captured);
    }
    std::vector<TypeId> types;
    for (const ValueId result : op.results())
      types.push_back(TileType(result, plan_.produced(result)));
    int64_t parts = 1;
    for (int tensor = 0; tensor < op.operand_count() + op.result_count(); ++tensor) {
      const Sharding& layout = tables_[ShardingOf(op, choice, tensor)];
      parts = std::max(parts, GroupSize(layout.SplitAxes()) * GroupSize(layout.unreduced()));
    }
    return EmitOnTiles(b_, op, operands, types, parts, captured);
  }

  void Compute(const OpView& op, ChoiceId choice) {
    TileList operands;
    for (int i = 0; i < op.operand_count(); ++i) {
      operands.push_back(Get(op.operand(i), ShardingOf(op, choice, i), op.id()));
    }
    TileList outside;
    GetCaptured(op, op, outside);
    const auto captured = [&](ValueId value) {
      const auto holds_it = [&](TileId tile) { return device_.tiles[tile].global == value; };
      return device_.tiles[*absl::c_find_if(outside, holds_it)].local;
    };
    BeginStep(op.id());
    const Values locals = Emit(op, choice, Locals(operands), captured);
    TileList results;
    for (int i = 0; i < op.result_count(); ++i) {
      results.push_back(
          AddTile(locals[i], op.result(i), ShardingOf(op, choice, op.operand_count() + i)));
    }
    EndStep(StepKind::kCompute, op.id(), std::move(operands), std::move(results));
  }

  // Lowers a region's ops into the builder's region, and gives the tiles of its results.
  absl::StatusOr<TileList> LowerBody(RegionId id, OpId parent, const TileList& operands,
                                     ValueSpan arguments) {
    const Region& region = source_.region(id);
    const RegionId outer = std::exchange(region_, id);
    open_[id] = 1;
    TileList tiles;
    for (size_t i = 0; i < arguments.size(); ++i) {
      tiles.push_back(
          AddTile(arguments[i], region.arguments[i], plan_.produced(region.arguments[i])));
    }
    BeginStep(parent);
    EndStep(StepKind::kEnterRegion, parent, operands, std::exchange(tiles, {}));
    for (const OpId op : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      RETURN_IF_ERROR(LowerOp(source_.op(op)));
      RETURN_IF_ERROR(pace_.status());
    }
    for (size_t i = 0; i < region.results.size(); ++i) {
      if (!parent.valid()) boundary_location_ = source_.interface().results[i].location;
      tiles.push_back(Get(region.results[i], plan_.yielded(id, i), parent));
    }
    BeginStep(parent);
    EndStep(StepKind::kLeaveRegion, parent, tiles, {});
    open_[id] = 0;
    region_ = outer;
    return tiles;
  }

  absl::StatusOr<RegionId> LowerRegion(RegionId id, OpId parent, const TileList& operands) {
    const RegionId outer = b_.region();
    const RegionId local = device_.program.AddRegion();
    b_.set_region(local);
    Values arguments;
    for (const ValueId argument : source_.region(id).arguments) {
      arguments.push_back(
          device_.program.AddArgument(local, TileType(argument, plan_.produced(argument))));
    }
    ASSIGN_OR_RETURN(const TileList results, LowerBody(id, parent, operands, arguments));
    const Values locals = Locals(results);
    device_.program.region(local).results.assign(locals.begin(), locals.end());
    b_.set_region(outer);
    return local;
  }

  // Loops, branches, barriers and manual regions, which hand tiles on as they are.
  absl::Status LowerStructure(const OpView& op) {
    for (const auto& [value, sharding] : plan_.hoisted(op.id())) Get(value, sharding, op.id());
    TileList operands;
    for (int i = 0; i < op.operand_count(); ++i)
      operands.push_back(Get(op.operand(i), plan_.wanted(op, i), op.id()));
    Values locals;
    if (op.kind() == OpKind::kManualComputation) {
      ASSIGN_OR_RETURN(const TileList inner,
                       LowerBody(op.regions()[0], op.id(), operands, Locals(operands)));
      BeginStep(op.id());
      locals = Locals(inner);
    } else {
      absl::InlinedVector<RegionId, 2> regions;
      for (const RegionId region : op.regions()) {
        ASSIGN_OR_RETURN(regions.emplace_back(), LowerRegion(region, op.id(), operands));
      }
      std::vector<TypeId> types;
      for (const ValueId result : op.results())
        types.push_back(TileType(result, plan_.produced(result)));
      BeginStep(op.id());
      for (const ValueId local :
           b_.AddOp({op.kind(), Locals(operands), types, WithoutTripCounts(op), regions, {}})) {
        locals.push_back(local);
      }
    }
    TileList results;
    for (int i = 0; i < op.result_count(); ++i) {
      results.push_back(AddTile(locals[i], op.result(i), plan_.produced(op.result(i))));
    }
    EndStep(StepKind::kCompute, op.id(), std::move(operands), std::move(results));
    return absl::OkStatus();
  }

  absl::Status LowerOp(const OpView& op) {
    if (HasLanes(op) || HasPartitionedRegions(op)) return LowerStructure(op);
    if (op.result_count() != 1 || simplified_.recomputed[op.result()] == 0) {
      Compute(op, plan_.choice(op.id()));
      return absl::OkStatus();
    }
    // A recomputed op is emitted later, for each user. Those may be in a loop, so any pending
    // reduction of its scalar operands is finished here, once.
    for (const ValueId operand : op.operands()) {
      if (simplified_.recomputed[operand] == 0) Get(operand, tables_.Replicated(0), op.id());
    }
    return absl::OkStatus();
  }

  // Beside the planned source, this many of a value's newest copies are tried as the source.
  static constexpr int64_t kCopiesTried = 8;

  const Simplified& simplified_;
  const Program& source_;
  Tables& tables_;
  const Plan& plan_;
  Choices& choices_;
  Resharder& resharder_;
  Context& context_;
  Pace pace_;
  DeviceProgram device_;
  Builder b_;
  ReasonRecorder recorder_;
  RegionId region_;  // Of the source.
  Location boundary_location_;
  int32_t first_op_ = 0;
  IdVector<ValueId, TileId> newest_;
  IdVector<TileId, Link> links_;
  IdVector<RegionId, char> open_;
  absl::flat_hash_map<std::pair<TypeId, ShardingId>, TypeId> tile_types_;
  absl::flat_hash_map<const ReshardStep*, std::pair<TypeId, AttributesId>> step_ops_;
};

}  // namespace

absl::StatusOr<DeviceProgram> Lower(const Simplified& simplified, const Plan& plan,
                                    Choices& choices, Resharder& resharder, Context& context) {
  return Lowerer(simplified, plan, choices, resharder, context).Run();
}

}  // namespace shardc
