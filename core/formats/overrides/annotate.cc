#include "core/formats/overrides/annotate.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/select.h"
#include "core/base/status_macros.h"
#include "core/formats/exchanges.h"
#include "core/formats/overrides/constraints.h"
#include "core/formats/overrides/replace_mesh.h"
#include "core/formats/overrides/trip_counts.h"
#include "core/ir/spec.h"
#include "core/ops/sizes/refine.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/types/validate.h"

namespace shardc {
namespace {

// The arguments or the results of a program.
struct Side {
  std::string_view noun;
  std::vector<std::string_view> names;
  std::vector<ValueId> values;
  std::vector<AnnotationId*> annotations;
  std::vector<const ShardingOverride*> overrides;  // The one that counts, if any.
};

Side Arguments(Program& program) {
  Side side{.noun = "argument", .values = program.main().arguments};
  for (size_t i = 0; i < side.values.size(); ++i) {
    Value& value = program.value(side.values[i]);
    const std::string_view name = program.interface().arguments[i].name;
    side.names.push_back(name.empty() ? value.name : name);
    side.annotations.push_back(&value.annotation);
  }
  return side;
}

Side Results(Program& program) {
  Side side{.noun = "result", .values = program.main().results};
  for (Port& port : program.interface().results) {
    side.names.push_back(port.name);
    side.annotations.push_back(&port.annotation);
  }
  return side;
}

// Says which value an error is about.
absl::Status About(const Side& side, size_t index, const Place& place, const absl::Status& status) {
  if (!absl::IsInvalidArgument(status)) return At(place, status);
  const Diagnostic error = ToDiagnostic(status);
  const std::string_view name = side.names[index];
  const std::string subject =
      absl::StrCat(side.noun, " ", index, name.empty() ? "" : absl::StrCat(" (`", name, "`)"));
  return At(place, InvalidInput(error.code, absl::StrCat(subject, ": ", error.cause), error.fix));
}

// Clears the annotations that are overridden, so that they do not stand in the way of a new mesh.
absl::Status Assign(const std::vector<ShardingOverride>& overrides, Side& side, Context& context) {
  side.overrides.resize(side.values.size());
  for (const ShardingOverride& override : overrides) {
    RETURN_IF_ERROR(context.Poll(std::ssize(side.names)));
    const absl::StatusOr<std::vector<int>> selected =
        Select(override.select, side.names, side.noun);
    RETURN_IF_ERROR(At(override.place, selected.status()));
    for (const int i : *selected) {
      side.overrides[i] = &override;
      *side.annotations[i] = AnnotationId();
    }
  }
  return absl::OkStatus();
}

absl::Status Annotate(const Side& side, int mesh, Program& program, Context& context) {
  for (size_t i = 0; i < side.values.size(); ++i) {
    const ShardingOverride* override = side.overrides[i];
    if (override == nullptr) continue;
    RETURN_IF_ERROR(context.Poll());
    if (mesh == std::ssize(program.meshes())) {
      return At(override->place, InvalidInput("NO_MESH", "the program has no mesh to shard it over",
                                              "give one, as with --mesh x=2,y=4"));
    }
    const int rank = program.type(side.values[i]).rank();
    const absl::StatusOr<Annotation> annotation = override->read(program.meshes(), mesh, rank);
    const absl::Status status = annotation.ok()
                                    ? ValidateAnnotation(program.meshes(), *annotation, rank)
                                    : annotation.status();
    if (!status.ok()) return About(side, i, override->place, status);
    *side.annotations[i] = program.tables().Intern(*annotation);
  }
  return absl::OkStatus();
}

// The mesh that overrides speak of. One past the end if the program has none to offer.
int TargetMesh(MeshSpan meshes, std::string_view name) {
  const auto index_of = [&](auto wanted) {
    return static_cast<int>(std::ranges::find_if(meshes, wanted) - meshes.begin());
  };
  const int named = index_of([&](const Mesh& m) { return m.name == name && !m.maximal(); });
  if (named < std::ssize(meshes)) return named;
  return index_of([](const Mesh& m) { return !m.axes.empty(); });
}

absl::Status SetMesh(Mesh mesh, int index, Program& program, Context& context) {
  RETURN_IF_ERROR(ValidateMesh(mesh, context.limits()));
  std::vector<Mesh>& meshes = program.tables().meshes();
  const ProcessGrid grid = program.tables().grid();
  if (grid.partitions != DeviceCount(meshes)) {
    return InvalidInput("MESH_CHANGE_IMPOSSIBLE",
                        absl::StrCat("the program is already written for each of ", grid.partitions,
                                     " partitions, and has no mesh to replace"),
                        "give the program as it was before it was partitioned");
  }
  RETURN_IF_ERROR(CheckGridSize({grid.replicas, mesh.DeviceCount()}, context.limits()));
  if (index < std::ssize(meshes)) return ReplaceMesh(program, index, std::move(mesh), context);
  if (mesh.name.empty()) mesh.name = "mesh";
  while (std::ranges::find(meshes, mesh.name, &Mesh::name) != meshes.end()) mesh.name += '_';
  meshes.push_back(std::move(mesh));
  return absl::OkStatus();
}

absl::Status BindSize(const SizeBinding& binding, const Type& written, Type& type) {
  if (binding.dim < 0 || binding.dim >= type.rank() || binding.size < 0) {
    return InvalidInput("INVALID_SIZE",
                        absl::StrCat("cannot give size ", binding.size, " to dimension ",
                                     binding.dim, " of ", FormatType(written)),
                        "count dimensions from 0, and give a size that is not negative");
  }
  if (written.dims[binding.dim] != kDynamic && written.dims[binding.dim] != binding.size) {
    return InvalidInput(
        "INVALID_SIZE",
        absl::StrCat("dimension ", binding.dim, " of ", FormatType(written), " is not dynamic"),
        "bind only dimensions that are written as ?");
  }
  type.dims[binding.dim] = binding.size;
  return CheckSizes(type);
}

absl::Status BindSizes(const std::vector<SizeBinding>& bindings, const Side& arguments,
                       Program& program, Context& context) {
  if (bindings.empty()) return absl::OkStatus();
  // Refining trusts the new mesh and annotations.
  RETURN_IF_ERROR(Validate(program, context));
  std::vector<Type> types;
  for (const ValueId value : arguments.values) types.push_back(program.type(value));
  for (const SizeBinding& binding : bindings) {
    RETURN_IF_ERROR(context.Poll(std::ssize(types)));
    const absl::StatusOr<std::vector<int>> selected =
        Select(binding.select, arguments.names, arguments.noun);
    RETURN_IF_ERROR(At(binding.place, selected.status()));
    for (const int i : *selected) {
      const absl::Status status = BindSize(binding, program.type(arguments.values[i]), types[i]);
      if (!status.ok()) return About(arguments, i, binding.place, status);
    }
  }
  for (size_t i = 0; i < types.size(); ++i) {
    program.value(arguments.values[i]).type = program.tables().Intern(types[i]);
  }
  return RefineSizes(program, context);
}

}  // namespace

ShardingOverride::Reader SpecReader(std::string spec) {
  return [spec = std::move(spec)](MeshSpan meshes, int mesh, int rank) {
    return ParseSpec(spec, meshes, mesh, rank);
  };
}

absl::Status ApplyOverrides(const Overrides& overrides, Program& program, Context& context) {
  for (const auto& [select, place] : overrides.freed_constraints)
    RETURN_IF_ERROR(At(place, FreeConstraints(select, program, context)));
  Side arguments = Arguments(program);
  Side results = Results(program);
  RETURN_IF_ERROR(Assign(overrides.arguments, arguments, context));
  RETURN_IF_ERROR(Assign(overrides.results, results, context));
  const int mesh = TargetMesh(program.meshes(), overrides.mesh ? overrides.mesh->name : "mesh");
  if (overrides.mesh.has_value()) {
    RETURN_IF_ERROR(At(overrides.mesh_place, SetMesh(*overrides.mesh, mesh, program, context)));
  }
  RETURN_IF_ERROR(Annotate(arguments, mesh, program, context));
  RETURN_IF_ERROR(Annotate(results, mesh, program, context));
  RETURN_IF_ERROR(StateTripCounts(overrides.trip_counts, program, context));
  RETURN_IF_ERROR(BindSizes(overrides.sizes, arguments, program, context));
  RETURN_IF_ERROR(ApplyKernelOverrides(overrides.kernels, program, context));
  const bool reshaped = overrides.mesh.has_value() || !overrides.sizes.empty();
  return reshaped ? Validate(program, context) : absl::OkStatus();
}

}  // namespace shardc
