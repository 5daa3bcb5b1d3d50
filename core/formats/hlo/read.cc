#include "core/formats/hlo/read.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/decode.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/exchanges.h"
#include "core/formats/hlo/boundary.h"
#include "core/formats/hlo/device_lists.h"
#include "core/formats/hlo/import.h"
#include "core/formats/hlo/local_ops.h"
#include "core/formats/hlo/meshes.h"
#include "core/formats/hlo/module.h"
#include "core/formats/hlo/survey.h"
#include "core/formats/overrides/kernels.h"
#include "core/formats/overrides/trip_counts.h"

namespace shardc::hlo {
namespace {

// XLA's partitioner takes away these calls, and renames the entry.
absl::Status RefuseUnpartitioned(const Module& module, bool scheduled) {
  bool annotated = false;
  bool has_calls = false;
  for (const Computation& computation : module.computations) {
    for (const Instruction& instruction : computation.instructions) {
      const std::string_view target = TargetOf(instruction);
      annotated |= !instruction["sharding"].empty();
      has_calls |=
          target == "Sharding" || target.starts_with("SPMD") || target.starts_with("xla.sdy.");
    }
  }
  const bool partitioned = scheduled ||
                           absl::StrContains(module.computations[module.entry].name, "_spmd") ||
                           (!annotated && Survey(module)[module.entry].communicates);
  if (partitioned && !has_calls) return absl::OkStatus();
  return At(
      PlaceOf(module.location),
      InvalidInput("NOT_COMPILED_HLO", "XLA has not yet partitioned and compiled this module",
                   "save lowered.compile().as_text(), or take the dump named "
                   "*after_optimizations.txt; or plan lowered.as_text() with `shardc compile`"));
}

// 0 if the module does not say.
absl::StatusOr<int64_t> StatedCount(const Module& module, std::string_view name) {
  const std::string_view text = Find(module.fields, name);
  int64_t count = 0;
  if (text.empty() || (absl::SimpleAtoi(text, &count) && count > 0)) return count;
  return Damaged(absl::StrCat("`", name, "` is no count"));
}

// Older versions state no counts, so there are then as many partitions as anything names.
absl::StatusOr<ProcessGrid> FindGrid(const Module& module, MeshSpan written, MeshSpan given,
                                     DeviceLists& lists) {
  ASSIGN_OR_RETURN(const int64_t replicas, StatedCount(module, "replica_count"));
  ASSIGN_OR_RETURN(const int64_t partitions, StatedCount(module, "num_partitions"));
  ProcessGrid grid = {std::max<int64_t>(replicas, 1), std::max(partitions, DeviceCount(written))};
  if (partitions > 0) grid.partitions = partitions;
  if (partitions > 0 || replicas > 1) return grid;
  bool names_all = false;
  for (const Computation& computation : module.computations) {
    for (const Instruction& instruction : computation.instructions) {
      ASSIGN_OR_RETURN(const DeviceList* list, lists.Of(instruction));
      if (list == nullptr) continue;
      grid.partitions = std::max(grid.partitions, list->id_count);
      names_all |= !list->pairs && list->ids.empty();
    }
  }
  if (grid.partitions > 1 || !names_all) return grid;
  if (!given.empty()) return ProcessGrid{.partitions = DeviceCount(given)};
  return InvalidInput("INVALID_HLO",
                      "the module does not say how many devices its collectives span",
                      "give its mesh, as with --mesh x=8");
}

absl::Status CheckSpan(MeshSpan meshes, int64_t devices, std::string_view what) {
  for (const Mesh& mesh : meshes) {
    if (mesh.DeviceCount() == devices) continue;
    return InvalidInput("INVALID_MESH",
                        absl::StrCat(what, " has ", mesh.DeviceCount(),
                                     " devices, but the module was compiled for ", devices),
                        "give the mesh that it was compiled for");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CompiledModule> ReadCompiled(std::string_view bytes, std::vector<Mesh> meshes,
                                            const Overrides& overrides, Context& context) {
  const auto tables = std::make_shared<Tables>();
  std::string storage;
  ASSIGN_OR_RETURN(std::string_view text, DecodeText(bytes, context, storage));
  RETURN_IF_ERROR(RefuseAllButHlo(text));
  if (storage.empty()) {
    tables->Borrow(text);
  } else {
    text = tables->Adopt(std::move(storage));
  }
  Cursor cursor(text, context);
  ASSIGN_OR_RETURN(const Module module, ParseModule(text, cursor, *tables, context));
  CompiledModule compiled = {.device = {.program = Program(tables)},
                             .scheduled = Find(module.fields, "is_scheduled") == "true"};
  RETURN_IF_ERROR(RefuseUnpartitioned(module, compiled.scheduled));

  const Place header = PlaceOf(module.location);
  DeviceLists lists(cursor, context);
  ASSIGN_OR_RETURN(const WrittenBoundary written, ReadBoundary(module, *tables, lists, context));
  const absl::StatusOr<ProcessGrid> grid = FindGrid(module, written.meshes, meshes, lists);
  RETURN_IF_ERROR(At(header, grid.status()));
  RETURN_IF_ERROR(At(header, CheckGridSize(*grid, context.limits())));
  RETURN_IF_ERROR(At(header, CheckSpan(written.meshes, grid->partitions, "a sharding")));
  RETURN_IF_ERROR(At(overrides.mesh_place, CheckSpan(meshes, grid->partitions, "the mesh")));
  tables->SetGrid(grid->replicas, grid->partitions);

  Program& program = compiled.device.program;
  RETURN_IF_ERROR(
      At(header, Import(module, cursor, lists, context, program, compiled.compilation)));
  if (meshes.empty()) {
    meshes = written.meshes;
    meshes.insert(meshes.end(), lists.meshes().begin(), lists.meshes().end());
    meshes = UsersMeshes(module, std::move(meshes), grid->partitions, context.limits());
  }
  if (meshes.empty() && grid->partitions > 1) meshes = {DeriveMesh(program, written.meshes)};
  tables->meshes() = std::move(meshes);
  RETURN_IF_ERROR(At(header, AddBoundary(written, overrides, context, compiled)));
  RETURN_IF_ERROR(StateTripCounts(overrides.trip_counts, program, context));
  RETURN_IF_ERROR(ApplyKernelOverrides(overrides.kernels, program, context));
  return compiled;
}

}  // namespace shardc::hlo
