// Losses that lie in the mesh and the annotations.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/explain/warn/losses.h"
#include "core/explain/warn/warn.h"
#include "core/ops/table.h"
#include "core/plan/simplify/analysis.h"

namespace shardc {
namespace warn {
namespace {

// The position of an argument of the program, or -1. Their ids rise with their positions.
int64_t ArgumentIndex(const Program& program, ValueId value) {
  if (program.value(value).op.valid() || program.value(value).region != program.interface().main) {
    return -1;
  }
  const std::vector<ValueId>& arguments = program.main().arguments;
  return std::ranges::lower_bound(arguments, value) - arguments.begin();
}

Place DefinitionPlace(const Program& program, ValueId id) {
  const Value& value = program.value(id);
  if (const int64_t index = ArgumentIndex(program, id); index >= 0) {
    return PlaceOf(program.interface().arguments[index].location);
  }
  const OpId op = value.op.valid() ? value.op : program.region(value.region).parent;
  return op.valid() ? program.op(op).place() : Place();
}

// Each axis or part of one that splits a tile, is pending in one, or is manual.
std::vector<AxisRef> AxesInUse(const DeviceProgram& device) {
  const Program& program = *device.source;
  std::vector<AxisRef> used;
  const auto add = [&](AxisSpan axes) {
    for (const AxisRef axis : axes) {
      if (std::ranges::find(used, axis) == used.end()) used.push_back(axis);
    }
  };
  IdVector<ShardingId, char> seen(program.tables().sharding_ids().size());
  for (const Tile& tile : device.tiles) {
    if (seen[tile.sharding] != 0) continue;
    seen[tile.sharding] = 1;
    add(program.tables()[tile.sharding].SplitAxes());
    add(program.tables()[tile.sharding].unreduced());
  }
  for (const RegionId region : program.region_ids()) {
    const OpId op = program.region(region).parent;
    if (op.valid() && program.op(op).kind() == OpKind::kManualComputation) {
      add(ManualAxes(program.op(op)));
    }
  }
  return used;
}

void WarnIfUneven(const Program& program, std::string_view title, const Type& type,
                  const Sharding& sharding, const Place& place, Context& context) {
  for (int d = 0; d < type.rank(); ++d) {
    const int64_t size = type.dims[d];
    const int64_t pieces = GroupSize(sharding.dim(d));
    if (size == kDynamic || size % pieces == 0) continue;
    const int64_t padded = SaturatingMultiply(CeilDivide(size, pieces), pieces);
    context.Warn(
        {.code = "UNEVEN_SHARDING",
         .cause = absl::StrCat("dimension ", d, " of ", title, " is split ", pieces, " ways by ",
                               AxisNames(program.meshes(), sharding.dim(d)),
                               ", so it is padded from ", size, " to ", padded),
         .fix = absl::StrCat("make its size a multiple of ", pieces, ", or split it by fewer axes"),
         .place = place});
  }
}

IdVector<ValueId, char> FindUsed(const Program& program) {
  IdVector<ValueId, char> used(program.value_ids().size());
  for (const OpId id : program.op_ids()) {
    for (const ValueId operand : program.op(id).operands()) used[operand] = 1;
  }
  for (const RegionId region : program.region_ids()) {
    for (const ValueId result : program.region(region).results) used[result] = 1;
  }
  return used;
}

// What became of the tile that a constraint gave.
struct TileFlow {
  bool moved_here = false;  // Data moved on the way to it.
  bool reduced = false;     // A reduction was pending on the way to it.
  bool used = false;        // Something other than a reshard takes it.
  bool moved_on = false;    // Data moved on the way from it to `user`.
  StepId user;              // The first step that takes a copy of it.
  TileId copy;              // That copy.
};

bool IsPending(const DeviceProgram& device, TileId tile) {
  return !device.program.tables()[device.tiles[tile].sharding].unreduced().empty();
}

IdVector<TileId, TileFlow> FindTileFlows(const DeviceProgram& device, const Schedule& schedule) {
  IdVector<OpId, char> moving(device.program.op_ids().size());
  for (const Transfer& transfer : schedule.transfers) moving[transfer.op] = 1;
  const auto moves = [&](const Step& step) {
    for (const OpId op : step.ops) {
      if (moving[op] != 0) return true;
    }
    return false;
  };
  IdVector<TileId, TileFlow> flows(device.tiles.size());
  for (const Step& step : device.steps) {
    if (step.kind != StepKind::kReshard) continue;
    const TileFlow& before = flows[step.operands[0]];
    flows[step.results[0]] = {.moved_here = before.moved_here || moves(step),
                              .reduced = before.reduced || IsPending(device, step.operands[0])};
  }
  for (int32_t index = device.steps.size() - 1; index >= 0; --index) {
    const Step& step = device.steps[StepId(index)];
    for (const TileId operand : step.operands) {
      TileFlow& flow = flows[operand];
      if (step.kind != StepKind::kReshard) {
        flow.used = true;
        flow.user = StepId(index);
        flow.copy = operand;
        continue;
      }
      const TileFlow& next = flows[step.results[0]];
      flow.moved_on = moves(step) || next.moved_on;
      flow.user = next.user;
      flow.copy = next.copy;
    }
  }
  return flows;
}

}  // namespace

std::string Describe(const Program& program, ValueId id) {
  const Value& value = program.value(id);
  std::string_view name = value.name;
  if (const int64_t index = ArgumentIndex(program, id); index >= 0) {
    const std::string_view given = program.interface().arguments[index].name;
    if (!given.empty()) name = given;
  }
  const std::string type = FormatType(program.type(id));
  if (!name.empty()) return absl::StrCat("`", name, "` (", type, ")");
  if (!value.op.valid()) return absl::StrCat("the ", type);
  return absl::StrCat("the ", type, " of `", OpName(program.op(value.op)), "`");
}

int MeshOf(MeshSpan meshes, AxisSpan used) {
  if (!used.empty()) return used[0].mesh;
  const auto* first = std::ranges::find_if(meshes, [](const Mesh& m) { return !m.axes.empty(); });
  return static_cast<int>(first - meshes.begin());
}

AxisList UnusedAxes(const DeviceProgram& device, Context& context) {
  const MeshSpan meshes = device.program.meshes();
  const std::vector<AxisRef> used = AxesInUse(device);
  // Meshes are views of the same devices, so what one leaves unused another may use.
  if (std::ranges::any_of(used, [&](AxisRef axis) { return axis.mesh != used[0].mesh; })) return {};
  if (DeviceCount(meshes) == 1) return {};

  AxisList unused;
  for (const AxisRef axis : AllAxes(meshes, MeshOf(meshes, used))) {
    if (Conflict({axis}, used)) continue;
    unused.push_back(axis);
    context.Warn({.code = "UNUSED_MESH_AXIS",
                  .cause = absl::StrCat(
                      "mesh axis `", AxisName(meshes, axis), "` splits nothing, so the ", axis.size,
                      " devices along it hold the same data and do the same work"),
                  .fix = "split an argument by it, or take it out of the mesh"});
  }
  return unused;
}

void UnevenAnnotations(const Program& program, const Propagation& propagation, Context& context) {
  const Tables& tables = program.tables();
  std::optional<Analysis> analysis;
  for (const ValueId value : program.value_ids()) {
    if (!program.value(value).annotation.valid()) continue;
    const Sharding& sharding = tables[propagation.values[value]];
    if (sharding.Divides(program.type(value).dims)) continue;
    // The plan does not hold a value that nothing needs, so that is not padded.
    if (!analysis.has_value()) analysis.emplace(program);
    if (program.value(value).op.valid() && !analysis->live(analysis->Original(value))) continue;
    WarnIfUneven(program, Describe(program, value), program.type(value), sharding,
                 DefinitionPlace(program, value), context);
  }
  for (size_t i = 0; i < propagation.results.size(); ++i) {
    const Port& port = program.interface().results[i];
    const Type& type = program.type(program.main().results[i]);
    if (!port.annotation.valid() || tables[propagation.results[i]].Divides(type.dims)) continue;
    WarnIfUneven(program, absl::StrCat("result ", i, " (", FormatType(type), ")"), type,
                 tables[propagation.results[i]], PlaceOf(port.location), context);
  }
}

// A constraint with an unused result only suggests a sharding for its operand, which another
// annotation may override.
void IgnoredConstraints(const Program& program, const Propagation& propagation, Context& context) {
  // Those that ask for another sharding than their operand has.
  std::vector<OpView> constraints;
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    if (op.kind() == OpKind::kShardingConstraint &&
        propagation.values[op.result()] != propagation.values[op.operand(0)]) {
      constraints.push_back(op);
    }
  }
  if (constraints.empty()) return;
  const IdVector<ValueId, char> used = FindUsed(program);
  for (const OpView& op : constraints) {
    if (used[op.result()] != 0) continue;
    const ShardingId asked = propagation.values[op.result()];
    const ShardingId given = propagation.values[op.operand(0)];
    context.Warn({.code = "CONSTRAINT_OVERRIDDEN",
                  .cause = absl::StrCat(
                      "the constraint ", FormatSpec(program.meshes(), program.tables()[asked]),
                      " has no effect: nothing uses its result, and propagation gives ",
                      Describe(program, op.operand(0)), " the sharding ",
                      FormatSpec(program.meshes(), program.tables()[given])),
                  .fix = "use the value that the constraint returns, or remove the constraint",
                  .place = op.place()});
  }
}

// A constraint is always met. It is undone if nothing runs in its layout, and either data moved to
// get there or another annotation moves the data straight on. A sum has to pass through some
// layouts as it is finished, so one on its way loses nothing.
void UndoneConstraints(const DeviceProgram& device, const Schedule& schedule, Context& context) {
  const Program& source = *device.source;
  const auto is_constraint = [&](const Step& step) {
    return step.kind == StepKind::kCompute &&
           source.op(step.source).kind() == OpKind::kShardingConstraint;
  };
  if (std::ranges::none_of(device.steps, is_constraint)) return;
  const IdVector<TileId, TileFlow> flows = FindTileFlows(device, schedule);
  const auto spec = [&](TileId tile) {
    return FormatSpec(source.meshes(), source.tables()[device.tiles[tile].sharding]);
  };
  for (const Step& step : device.steps) {
    if (!is_constraint(step)) continue;
    const TileFlow& flow = flows[step.results[0]];
    if (flow.used || !flow.user.valid()) continue;
    if (flows[step.operands[0]].reduced || IsPending(device, step.results[0])) continue;
    const Step& user = device.steps[flow.user];
    const bool annotated = !user.source.valid() || is_constraint(user);
    if (!flows[step.operands[0]].moved_here && !(annotated && flow.moved_on)) continue;
    const std::string taker = !user.source.valid() ? "a result of the program"
                              : annotated ? "the next constraint"
                                          : absl::StrCat("`", OpName(source.op(user.source)), "`");
    context.Warn({.code = "CONSTRAINT_OVERRIDDEN",
                  .cause = absl::StrCat("nothing runs in the layout ", spec(step.results[0]),
                                        " of this constraint: ", taker, " takes the ",
                                        FormatType(source.op(step.source).result_type()), " as ",
                                        spec(flow.copy)),
                  .fix = absl::StrCat("remove the constraint, or make it ", spec(flow.copy)),
                  .place = source.op(step.source).place()});
  }
}

}  // namespace warn

void WarnOfLosses(const Program& program, const Propagation& propagation,
                  const DeviceProgram& device, const Schedule& schedule, Context& context) {
  const AxisList unused = warn::UnusedAxes(device, context);
  warn::UnevenAnnotations(program, propagation, context);
  warn::IgnoredConstraints(program, propagation, context);
  const ProgramFacts facts(device.program);
  warn::Kernels(facts, context);
  warn::UndoneConstraints(device, schedule, context);
  warn::InexactExchanges(device, schedule, context);
  warn::Waste(device, facts, schedule, unused, context);
}

}  // namespace shardc
