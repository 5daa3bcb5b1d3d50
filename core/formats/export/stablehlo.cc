#include "core/formats/export/stablehlo.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/export/barriers.h"
#include "core/formats/export/crops.h"
#include "core/formats/export/locations.h"
#include "core/formats/export/meshes.h"
#include "core/formats/export/nested_slices.h"
#include "core/formats/export/op_writer.h"
#include "core/formats/export/outline.h"
#include "core/formats/export/outside.h"
#include "core/formats/export/spelling.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

// An argument or a result of @main.
struct Boundary {
  const Port* port = nullptr;
  Sharding sharding;
  std::string type;  // Of all its tiles together, with their padding.
};

absl::Status RefuseDynamicShapes(const Program& program) {
  for (const ValueId id : program.value_ids()) {
    if (program.type(id).IsStatic()) continue;
    const OpId op = program.value(id).op;
    return At(op.valid() ? program.op(op).place() : Place(),
              Unsupported("NOT_EXPORTABLE",
                          absl::StrCat("XLA cannot run a plan with dynamic shapes, such as ",
                                       FormatType(program.type(id))),
                          "give every dimension a size, or ask for another format"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Boundary>> BoundaryOf(const DeviceProgram& plan,
                                                 absl::Span<const TileId> tiles,
                                                 absl::Span<const Port> ports) {
  std::vector<Boundary> values;
  for (size_t i = 0; i < tiles.size(); ++i) {
    const Tile& tile = plan.tiles[tiles[i]];
    Sharding sharding = plan.program.tables()[tile.sharding];
    const Type padded = Untiled(plan.program.type(tile.local), sharding);
    for (int d = 0; d < padded.rank(); ++d) {
      if (padded.dims[d] == 0) sharding = sharding.WithDim(d, {});  // Shardy refuses to split it.
    }
    if (sharding.combiner() != Combiner::kSum) {
      return At(PlaceOf(ports[i].location),
                Unsupported("NOT_EXPORTABLE",
                            absl::StrCat("XLA has no sharding for a pending ",
                                         CombinerName(sharding.combiner())),
                            "reduce the value inside the program, or ask for another format"));
    }
    values.push_back({&ports[i], std::move(sharding), SpellType(padded)});
  }
  return values;
}

// Its manual computation needs a result that @main does not have, which splitting gives it.
bool HasOnlyEffects(const Program& program) {
  return program.main().results.empty() &&
         std::ranges::any_of(program.op_ids(), [&](OpId op) { return HasEffects(program.op(op)); });
}

std::vector<Sharding> OnManualMesh(const ExportedMeshes& meshes,
                                   absl::Span<const Boundary> values) {
  std::vector<Sharding> shardings;
  for (const Boundary& value : values)
    shardings.push_back(meshes.OnManualMesh(value.sharding).value_or(value.sharding));
  return shardings;
}

class ModuleWriter {
 public:
  ModuleWriter(const Tables& tables, const ExportedMeshes& meshes,
               absl::Span<const Boundary> arguments, absl::Span<const Boundary> results)
      : tables_(tables), meshes_(meshes), arguments_(arguments), results_(results) {}

  // The ops become the body of one manual computation.
  absl::StatusOr<std::string> WriteAroundManual(OpWriter& ops) const {
    const std::string block = ops.DefineMainArguments();
    ASSIGN_OR_RETURN(const std::string body, ops.WriteMain(/*indent=*/4, "sdy.return"));
    const std::string results = Numbered("%result", results_.size());
    const std::string result_types = absl::StrJoin(results_, ", ", AppendType);
    std::string text = absl::StrCat(
        Opening(ops, "%arg"), "    ", results, results.empty() ? "" : " = ",
        "sdy.manual_computation(", Numbered("%arg", arguments_.size()),
        ")\n        in_shardings=", meshes_.SpellList(OnManualMesh(meshes_, arguments_)),
        "\n        out_shardings=", meshes_.SpellList(OnManualMesh(meshes_, results_)),
        "\n        manual_axes=", meshes_.SpellManualAxes(), " (", block, ") {\n");
    absl::StrAppend(&text, body, "    } : (", absl::StrJoin(arguments_, ", ", AppendType), ") -> (",
                    result_types, ")", ops.WrapperLocation(), "\n    return",
                    results.empty() ? "" : " ", results, results.empty() ? "" : " : ", result_types,
                    "\n", Closing(ops));
    return text;
  }

  // The ops become the body of @main.
  absl::StatusOr<std::string> WriteAsMain(OpWriter& ops) const {
    ops.DefineMainArguments();
    ASSIGN_OR_RETURN(const std::string body, ops.WriteMain(/*indent=*/2, "return"));
    return absl::StrCat(Opening(ops, "%"), body, Closing(ops));
  }

 private:
  static void AppendType(std::string* out, const Boundary& value) { *out += value.type; }

  static std::string Numbered(std::string_view prefix, size_t count) {
    std::string names;
    for (size_t i = 0; i < count; ++i) absl::StrAppend(&names, i > 0 ? ", " : "", prefix, i);
    return names;
  }

  std::string Opening(const OpWriter& ops, std::string_view argument_prefix) const {
    std::string text = absl::StrCat(
        ops.aliases(), "module @plan attributes {mhlo.num_partitions = ", meshes_.device_count(),
        " : i32, mhlo.num_replicas = ", tables_.grid().replicas, " : i32} {\n",
        meshes_.Declarations(), "  func.func public @main(");
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const std::string_view name = arguments_[i].port->name;
      absl::StrAppend(&text, i > 0 ? "," : "", "\n      ", argument_prefix, i, ": ",
                      SpellPort(arguments_[i], {}));
      if (!name.empty()) absl::StrAppend(&text, " loc(", SpellString(name), ")");
    }
    text += ") -> (";
    for (size_t i = 0; i < results_.size(); ++i) {
      absl::StrAppend(&text, i > 0 ? "," : "", "\n      ",
                      SpellPort(results_[i], results_[i].port->name));
    }
    return text + ") {\n";
  }

  static std::string Closing(const OpWriter& ops) {
    return absl::StrCat("  }\n", ops.functions(), "}\n", ops.location_aliases());
  }

  // An alias holds only if the two tiles have one shape. A donated buffer is reused where it can
  // be.
  Attributes WithValidAlias(const Boundary& value) const {
    Attributes attributes = tables_[value.port->attributes];
    if (!attributes.Has(attr::kAliasingOutput)) return attributes;
    size_t result = 0;
    if (absl::SimpleAtoi(Unquoted(attributes.Text(attr::kAliasingOutput)), &result) &&
        result < results_.size() && results_[result].type == value.type &&
        results_[result].sharding == value.sharding) {
      return attributes;
    }
    return attributes.Remove(attr::kAliasingOutput)
        .SetText(attr::kBufferDonor, AttributeKind::kRaw, "true");
  }

  std::string SpellPort(const Boundary& value, std::string_view result_name) const {
    std::vector<SpelledAttribute> attributes = SpellPortAttributes(WithValidAlias(value));
    if (!result_name.empty()) attributes.push_back({"jax.result_info", SpellString(result_name)});
    attributes.push_back({"sdy.sharding", "#sdy.sharding" + meshes_.Spell(value.sharding)});
    return absl::StrCat(value.type, " {", JoinAttributes(attributes), "}");
  }

  const Tables& tables_;
  const ExportedMeshes& meshes_;
  absl::Span<const Boundary> arguments_;
  absl::Span<const Boundary> results_;
};

}  // namespace

absl::Status RefuseSplitScales(const DeviceProgram& device) {
  for (const Tile& tile : device.tiles) {
    const Type& type = device.source->type(tile.global);
    if (type.quantization.find('{') == std::string_view::npos ||
        type == device.program.type(tile.local))
      continue;
    return Unsupported("NOT_EXPORTABLE", "a tensor that is quantized per axis is split",
                       "replicate it, or ask for another format");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ExportStableHlo(DeviceProgram plan, Context& context) {
  RETURN_IF_ERROR(RefuseDynamicShapes(plan.program));
  RETURN_IF_ERROR(RefuseSplitScales(plan));
  const Tables& tables = plan.program.tables();
  const Program::Interface& interface = plan.source->interface();
  ASSIGN_OR_RETURN(const std::vector<Boundary> arguments,
                   BoundaryOf(plan, plan.arguments, interface.arguments));
  ASSIGN_OR_RETURN(const std::vector<Boundary> results,
                   BoundaryOf(plan, plan.results, interface.results));
  std::vector<Sharding> shardings;
  for (const Boundary& value : arguments) shardings.push_back(value.sharding);
  for (const Boundary& value : results) shardings.push_back(value.sharding);
  ASSIGN_OR_RETURN(const ExportedMeshes meshes, ExportedMeshes::For(tables, shardings));

  LocateReshards(plan);
  ASSIGN_OR_RETURN(const bool has_outside_ops, MarkOutsideOps(plan, meshes));
  const bool on_one_device = meshes.device_count() == 1;
  const bool split = !on_one_device && (has_outside_ops || HasOnlyEffects(plan.program));
  ASSIGN_OR_RETURN(std::optional<Program> outlined, Outline(plan, context));
  Program program = outlined.has_value() ? *std::move(outlined) : std::move(plan.program);
  ASSIGN_OR_RETURN(std::optional<Program> ordered, WithBarriers(program, context));
  if (ordered.has_value()) program = *std::move(ordered);
  if (split) {
    ASSIGN_OR_RETURN(program, SplitAtOutsideOps(program, meshes, OnManualMesh(meshes, arguments),
                                                OnManualMesh(meshes, results), context));
  }
  RETURN_IF_ERROR(ReplaceCroppingPads(program, context));
  RETURN_IF_ERROR(GuardNestedSlices(program, context));
  OpWriter ops(program, context);
  const ModuleWriter module(tables, meshes, arguments, results);
  return split || on_one_device ? module.WriteAsMain(ops) : module.WriteAroundManual(ops);
}

}  // namespace shardc
