#include "core/lower/lower.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/fixed_array.h"
#include "core/base/pace.h"
#include "core/base/status_macros.h"
#include "core/cost/trip_count.h"
#include "core/lower/block_exchange.h"
#include "core/lower/reason_recorder.h"
#include "core/lower/routes.h"
#include "core/ops/builder.h"
#include "core/ops/callback.h"
#include "core/ops/local/local_form.h"
#include "core/ops/rule_set.h"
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
        routes_(tables_, plan, resharder),
        newest_(source_.value_ids().size()),
        open_(source_.region_ids().size()) {}

  absl::StatusOr<DeviceProgram> Run() && {
    const int32_t size = source_.op_ids().size() + source_.op_ids().size() / 4;
    device_.program.Reserve(size);
    device_.steps.reserve(size);
    device_.tiles.reserve(size);
    links_.reserve(size);
    Program::Interface& interface = device_.program.interface() = source_.interface();
    for (Port& port : interface.results) port.annotation = AnnotationId();
    ASSIGN_OR_RETURN(interface.main, LowerRegion(source_.interface().main, OpId(), {}));
    const TileList& arguments = device_.steps.begin()->results;
    const TileList& results = (device_.steps.end() - 1)->operands;
    device_.arguments.assign(arguments.begin(), arguments.end());
    device_.results.assign(results.begin(), results.end());
    return std::move(device_);
  }

 private:
  // The tiles of one value form a list, newest first.
  struct Link {
    TileId older;
    RegionId region;
  };

  // How the ops of one choice are emitted.
  struct Recipe {
    enum class Kind : uint8_t { kUnknown, kLocalForm, kItself, kOneOp, kNoOp };

    Kind kind = Kind::kUnknown;
    bool padded = false;  // Whether a result has padding.
    // Of that one op.
    OpKind op = OpKind::kUnknown;
    AttributesId attributes;
    TypeId type;
  };

  Values Locals(const TileList& tiles) const {
    Values locals;
    for (const TileId tile : tiles) locals.push_back(device_.tiles[tile].local);
    return locals;
  }

  TypeId TileType(ValueId value, ShardingId sharding) {
    return tables_.Tile(source_.type_id(value), sharding);
  }
  bool IsPadded(ValueId value, ShardingId sharding) const {
    return !tables_[sharding].Divides(source_.type(value).dims);
  }

  // For a value that the builder will not give again, or that has no padding.
  TileId AddOwnTile(ValueId local, ValueId global, ShardingId sharding, bool keep = true) {
    const TileId tile = device_.tiles.Add({local, global, sharding});
    links_.Add({newest_[global], region_});
    if (keep) newest_[global] = tile;
    return tile;
  }
  // Padding may hold anything, so nothing else may count on what happens to be there.
  TileId AddTile(ValueId local, ValueId global, ShardingId sharding, bool keep = true) {
    if (IsPadded(global, sharding)) b_.Forget(local);
    return AddOwnTile(local, global, sharding, keep);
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
  void EndStep(StepKind kind, OpId source, absl::Span<const TileId> operands,
               absl::Span<const TileId> results) {
    Step& step = device_.steps[device_.steps.Add({})];
    step.kind = kind;
    step.source = source;
    step.region = region_;
    for (const TileId tile : operands) step.operands.push_back(tile);
    for (const TileId tile : results) step.results.push_back(tile);
    step.ops = {OpId(first_op_), device_.program.op_ids().size() - first_op_};
  }

  // The tile of `value` in a layout, made now for `user` if there is none yet.
  TileId Get(ValueId value, ShardingId sharding, OpId user) {
    const TileId newest = newest_[value];
    const bool fits = newest.valid() && device_.tiles[newest].sharding == sharding &&
                      links_[newest].region == region_;
    return fits ? newest : FindOrMake(value, sharding, user);
  }

  TileId FindOrMake(ValueId value, ShardingId sharding, OpId user) {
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

  TileId Reshard(TileId tile, ShardingId to, OpId user) {
    const ValueId value = device_.tiles[tile].global;
    const ShardingId from = device_.tiles[tile].sharding;
    if (from == to) return tile;
    for (const lower::Hop& hop : routes_.Between(source_.type_id(value), from, to, region_)) {
      BeginStep(user);
      const ValueId local = EmitHop(hop, device_.tiles[tile].local);
      const bool keep = !hop.gathers || plan_.SharesGathers(value);
      const TileId next = hop.result == hop.tile ? AddOwnTile(local, value, hop.to, keep)
                                                 : AddTile(local, value, hop.to, keep);
      EndStep(StepKind::kReshard, user, {tile}, {next});
      tile = next;
    }
    return tile;
  }

  ValueId EmitHop(const lower::Hop& hop, ValueId x) {
    if (hop.exchange != nullptr) return EmitBlockExchange(b_, *hop.exchange, x, tables_[hop.tile]);
    if (device_.program.type_id(x) != hop.operand) x = b_.Resize(x, tables_[hop.operand].dims);
    // Always a new op: a copy that is not kept must not be shared either.
    x = b_.AddOp({OpKind::kCollective, {x}, {hop.result}, hop.attributes, {}, {}})[0];
    return hop.result == hop.tile ? x : b_.Resize(x, tables_[hop.tile].dims);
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
    if (!choice.valid() || op.result_count() != 1) return ComputeByForm(op, choice);
    if (choice.index() >= recipes_.size()) recipes_.resize(static_cast<int32_t>(choices_.size()));
    const Recipe recipe = recipes_[choice];
    if (recipe.kind == Recipe::Kind::kUnknown) {
      ComputeByForm(op, choice);
      recipes_[choice] = RecipeOfLastStep(op, choices_[choice]);
    } else if (recipe.kind == Recipe::Kind::kLocalForm ||
               (!op.regions().empty() && !OnlyCombines(op))) {
      ComputeByForm(op, choice);
    } else {
      ComputeByRecipe(op, choices_[choice], recipe);
    }
  }

  Recipe RecipeOfLastStep(const OpView& op, const Choice& choice) const {
    const Emitted emitted = WhatIsEmitted(op, choices_.space(choice.space).rule(), choice.layout);
    if (emitted == Emitted::kAnyOps) return {.kind = Recipe::Kind::kLocalForm};
    if (emitted == Emitted::kItself) return {.kind = Recipe::Kind::kItself};
    const Step& step = *(device_.steps.end() - 1);
    const Tile& result = device_.tiles[step.results[0]];
    const bool padded = IsPadded(result.global, result.sharding);
    if (result.local == device_.tiles[step.operands[0]].local)
      return {.kind = Recipe::Kind::kNoOp, .padded = padded};
    const OpView made = device_.program.op(device_.program.value(result.local).op);
    return {Recipe::Kind::kOneOp, padded, made.kind(), made.attributes_id(),
            device_.program.type_id(result.local)};
  }

  // Gives what ComputeByForm() would.
  void ComputeByRecipe(const OpView& op, const Choice& choice, const Recipe& recipe) {
    const ValueSpan values = op.operands();
    absl::FixedArray<TileId, 8> operands(values.size());
    absl::FixedArray<ValueId, 8> inputs(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      operands[i] = Get(values[i], choice.shardings[i], op.id());
      inputs[i] = device_.tiles[operands[i]].local;
    }
    BeginStep(op.id());
    const TypeId type = choice.result_tiles[0];
    const ValueId local = recipe.kind == Recipe::Kind::kItself ? EmitItself(op, inputs, type)
                          : recipe.kind == Recipe::Kind::kOneOp
                              ? b_.Add(recipe.op, inputs, recipe.type, recipe.attributes)
                              : inputs[0];
    if (recipe.padded) b_.Forget(local);
    const TileId result = AddOwnTile(local, op.result(), choice.shardings[values.size()]);
    EndStep(StepKind::kCompute, op.id(), operands, {result});
  }

  bool OnlyCombines(const OpView& op) const {
    return op.regions().size() == 1 && RegionCombiner(source_, op.region()).has_value();
  }

  // Takes an op that has no region, or only combines.
  ValueId EmitItself(const OpView& op, ValueSpan inputs, TypeId type) {
    const RegionId region = op.regions().empty() ? RegionId() : CopyCombiner(op.region());
    const ValueId result(device_.program.value_ids().size());
    device_.program.AddOp(b_.region(), {op.kind(),
                                        inputs,
                                        {type},
                                        op.attributes_id(),
                                        {&region, op.regions().size()},
                                        op.location()});
    return result;
  }

  RegionId CopyCombiner(const Region& region) {
    Program& local = device_.program;
    const RegionId copy = local.AddRegion();
    local.region(copy).arguments.reserve(2);
    std::array inputs = {local.AddArgument(copy, source_.type_id(region.arguments[0])),
                         local.AddArgument(copy, source_.type_id(region.arguments[1]))};
    const OpView op = source_.op(region.ops[0]);
    if (op.operand(0) != region.arguments[0]) std::swap(inputs[0], inputs[1]);
    const OpId made = local.AddOp(
        copy,
        {op.kind(), inputs, {source_.type_id(op.result())}, op.attributes_id(), {}, op.location()});
    local.region(copy).results = {local.op(made).result()};
    return copy;
  }

  void ComputeByForm(const OpView& op, ChoiceId choice) {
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
    EndStep(StepKind::kCompute, op.id(), operands, results);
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
    EndStep(StepKind::kEnterRegion, parent, operands, tiles);
    tiles.clear();
    for (const OpId op : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      RETURN_IF_ERROR(LowerOp(source_.op(op)));
      if (!pace_.status().ok()) return pace_.status();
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
    EndStep(StepKind::kCompute, op.id(), operands, results);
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
  lower::Routes routes_;
  RegionId region_;  // Of the source.
  Location boundary_location_;
  int32_t first_op_ = 0;
  IdVector<ValueId, TileId> newest_;
  IdVector<TileId, Link> links_;
  IdVector<RegionId, char> open_;
  IdVector<ChoiceId, Recipe> recipes_;
};

}  // namespace

absl::StatusOr<DeviceProgram> LowerWithoutReasons(const Simplified& simplified, const Plan& plan,
                                                  Choices& choices, Resharder& resharder,
                                                  Context& context) {
  return Lowerer(simplified, plan, choices, resharder, context).Run();
}

void AddReasons(DeviceProgram& device) { device.reasons = ReasonRecorder(device).Run(); }

absl::StatusOr<DeviceProgram> Lower(const Simplified& simplified, const Plan& plan,
                                    Choices& choices, Resharder& resharder, Context& context) {
  ASSIGN_OR_RETURN(DeviceProgram device,
                   LowerWithoutReasons(simplified, plan, choices, resharder, context));
  AddReasons(device);
  return device;
}

}  // namespace shardc
