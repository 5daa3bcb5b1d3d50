#include "core/formats/export/stablehlo.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/export/barriers.h"
#include "core/formats/export/op_writer.h"
#include "core/formats/export/outline.h"
#include "core/formats/export/spelling.h"
#include "core/ir/translate.h"

namespace shardc {
namespace {

// An argument or a result of @main.
struct Boundary {
  const Port* port = nullptr;
  Sharding sharding;
  std::string type;  // Of all its tiles together, with their padding.
};

// A type with a scale for each index of a dimension would need other scales on each device.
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
    Type padded = plan.program.type(tile.local);
    for (int d = 0; d < padded.rank(); ++d) {
      padded.dims[d] = SaturatingMultiply(padded.dims[d], GroupSize(sharding.dim(d)));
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

class ModuleWriter {
 public:
  ModuleWriter(const Program& program, std::vector<Boundary> arguments,
               std::vector<Boundary> results)
      : meshes_(program.meshes().begin(), program.meshes().end()),
        tables_(program.tables()),
        arguments_(std::move(arguments)),
        results_(std::move(results)) {}

  // A manual computation has all its shardings on one mesh. Those of @main may be on others.
  absl::Status ChooseMesh() {
    if (std::ranges::all_of(meshes_, [](const Mesh& mesh) { return mesh.axes.empty(); })) {
      meshes_ = {{.name = "mesh", .axes = {{"device", tables_.grid().partitions}}}};
    }
    for (mesh_ = 0; mesh_ < std::ssize(meshes_); ++mesh_) {
      const auto fits = [&](const Boundary& value) { return OnManualMesh(value).has_value(); };
      if (!meshes_[mesh_].axes.empty() && std::ranges::all_of(arguments_, fits) &&
          std::ranges::all_of(results_, fits)) {
        return absl::OkStatus();
      }
    }
    return Unsupported("NOT_EXPORTABLE",
                       "no one mesh can name the shardings of all arguments and results, as an "
                       "sdy.manual_computation needs",
                       "put them on meshes with one order of devices and sizes that divide one "
                       "another, or ask for another format");
  }

  absl::StatusOr<std::string> Write(OpWriter& ops) const {
    ASSIGN_OR_RETURN(const std::string body, ops.WriteMain(/*indent=*/4));
    std::string text = absl::StrCat(
        ops.aliases(), "module @plan attributes {mhlo.num_partitions = ", DeviceCount(meshes_),
        " : i32, mhlo.num_replicas = ", tables_.grid().replicas, " : i32} {\n", SpellMeshes(),
        SpellSignature());
    const std::string results = Numbered("%result", results_.size());
    const std::string result_types = absl::StrJoin(results_, ", ", AppendType);
    absl::StrAppend(&text, "    ", results, results.empty() ? "" : " = ", "sdy.manual_computation(",
                    Numbered("%arg", arguments_.size()),
                    ")\n        in_shardings=", SpellManualShardings(arguments_),
                    "\n        out_shardings=", SpellManualShardings(results_),
                    "\n        manual_axes=", SpellManualAxes(), " ");
    absl::StrAppend(&text, body, "    } : (", absl::StrJoin(arguments_, ", ", AppendType), ") -> (",
                    result_types, ")\n    return", results.empty() ? "" : " ", results,
                    results.empty() ? "" : " : ", result_types, "\n  }\n", ops.functions(), "}\n");
    return text;
  }

 private:
  static void AppendType(std::string* out, const Boundary& value) { *out += value.type; }

  static std::string Numbered(std::string_view prefix, size_t count) {
    std::string names;
    for (size_t i = 0; i < count; ++i) absl::StrAppend(&names, i > 0 ? ", " : "", prefix, i);
    return names;
  }

  std::optional<Sharding> OnManualMesh(const Boundary& value) const {
    if (value.sharding.mesh().value_or(mesh_) == mesh_) return value.sharding;
    return Translate(meshes_, value.sharding, mesh_);
  }

  // A mesh keeps its name, unless that needs quotes or another symbol could have it.
  std::string MeshSymbol(int mesh) const {
    const std::string& name = meshes_[mesh].name;
    const auto is_bare = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
    const bool usable = !name.empty() && absl::ascii_isalpha(name[0]) &&
                        std::ranges::all_of(name, is_bare) && name != "main" &&
                        !name.starts_with("computation");
    return usable ? absl::StrCat("@", name) : absl::StrCat("@_mesh", mesh);
  }

  std::string SpellMeshes() const {
    std::vector<int> used = {mesh_};
    for (const std::vector<Boundary>* side : {&arguments_, &results_}) {
      for (const Boundary& value : *side) {
        const int mesh = value.sharding.mesh().value_or(mesh_);
        if (std::ranges::count(used, mesh) == 0) used.push_back(mesh);
      }
    }
    const auto format_axis = [](std::string* out, const MeshAxis& axis) {
      absl::StrAppend(out, SpellString(axis.name), "=", axis.size);
    };
    std::string text;
    for (const int index : used) {
      const Mesh& mesh = meshes_[index];
      absl::StrAppend(&text, "  sdy.mesh ", MeshSymbol(index), " = <[",
                      absl::StrJoin(mesh.axes, ", ", format_axis), "]");
      if (!std::ranges::is_sorted(mesh.device_ids)) {
        absl::StrAppend(&text, ", device_ids=[", absl::StrJoin(mesh.device_ids, ", "), "]");
      }
      text += ">\n";
    }
    return text;
  }

  std::string SpellSignature() const {
    std::string text = "  func.func public @main(";
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const std::string_view name = arguments_[i].port->name;
      absl::StrAppend(&text, i > 0 ? "," : "", "\n      %arg", i, ": ",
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

  std::string SpellPort(const Boundary& value, std::string_view result_name) const {
    std::vector<SpelledAttribute> attributes = SpellAttributes(*value.port, tables_);
    if (!result_name.empty()) attributes.push_back({"jax.result_info", SpellString(result_name)});
    attributes.push_back({"sdy.sharding", "#sdy.sharding" + SpellSharding(value.sharding)});
    return absl::StrCat(value.type, " {", JoinAttributes(attributes), "}");
  }

  std::string SpellManualShardings(absl::Span<const Boundary> values) const {
    const auto format = [&](std::string* out, const Boundary& value) {
      *out += SpellSharding(OnManualMesh(value).value_or(value.sharding));
    };
    return absl::StrCat("[", absl::StrJoin(values, ", ", format), "]");
  }

  std::string SpellManualAxes() const {
    AxisList axes;
    for (int i = 0; i < std::ssize(meshes_[mesh_].axes); ++i) {
      axes.push_back(WholeAxis(meshes_, mesh_, i));
    }
    return SpellAxes(axes);
  }

  std::string SpellSharding(const Sharding& sharding) const {
    const auto format = [&](std::string* out, const AxisList& axes) { *out += SpellAxes(axes); };
    std::string text = absl::StrCat("<", MeshSymbol(sharding.mesh().value_or(mesh_)), ", [",
                                    absl::StrJoin(sharding.dims(), ", ", format), "]");
    if (!sharding.unreduced().empty()) {
      absl::StrAppend(&text, ", unreduced=", SpellAxes(sharding.unreduced()));
    }
    return text + ">";
  }

  std::string SpellAxes(AxisSpan axes) const {
    const auto format = [&](std::string* out, AxisRef axis) {
      const MeshAxis& whole = meshes_[axis.mesh].axes[axis.axis];
      *out += SpellString(whole.name);
      if (axis.size != whole.size) absl::StrAppend(out, ":(", axis.pre_size, ")", axis.size);
    };
    return absl::StrCat("{", absl::StrJoin(axes, ", ", format), "}");
  }

  std::vector<Mesh> meshes_;
  const Tables& tables_;
  std::vector<Boundary> arguments_;
  std::vector<Boundary> results_;
  int mesh_ = 0;  // That of the manual computation.
};

}  // namespace

absl::StatusOr<std::string> ExportStableHlo(const DeviceProgram& plan, Context& context) {
  RETURN_IF_ERROR(RefuseDynamicShapes(plan.program));
  RETURN_IF_ERROR(RefuseSplitScales(plan));
  const Program::Interface& interface = plan.source->interface();
  ASSIGN_OR_RETURN(std::vector<Boundary> arguments,
                   BoundaryOf(plan, plan.arguments, interface.arguments));
  ASSIGN_OR_RETURN(std::vector<Boundary> results,
                   BoundaryOf(plan, plan.results, interface.results));
  ModuleWriter module(plan.program, std::move(arguments), std::move(results));
  RETURN_IF_ERROR(module.ChooseMesh());
  ASSIGN_OR_RETURN(const std::optional<Program> outlined, Outline(plan, context));
  const Program& unordered = outlined.has_value() ? *outlined : plan.program;
  ASSIGN_OR_RETURN(const std::optional<Program> ordered, WithBarriers(unordered, context));
  OpWriter ops(ordered.has_value() ? *ordered : unordered, context);
  return module.Write(ops);
}

}  // namespace shardc
