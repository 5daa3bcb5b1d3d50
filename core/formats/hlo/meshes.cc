#include "core/formats/hlo/meshes.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/formats/hlo/values.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/replica_groups.h"
#include "core/ir/spec.h"

namespace shardc::hlo {
namespace {

bool IsXlasOwn(const MeshAxis& axis) {
  return absl::StripPrefix(axis.name, "_").starts_with("axis_");
}

// The first of `{mesh = #sdy.mesh<["x"=2, "y"=4]>}`.
std::optional<Mesh> ShardyMesh(std::string_view meshes, const Limits& limits) {
  constexpr std::string_view kStart = "#sdy.mesh<[";
  const size_t start =
      meshes.find(absl::StrCat(kStart, absl::StrContains(meshes, "\\\"") ? "\\" : "\""));
  if (start == std::string_view::npos) return std::nullopt;
  meshes.remove_prefix(start + kStart.size() - 2);
  const std::string text =
      absl::StrReplaceAll(meshes.substr(0, meshes.find('>') + 1), {{"\\\"", "\""}});
  absl::StatusOr<Mesh> mesh = ParseMesh(text, limits);
  return mesh.ok() ? std::optional(*std::move(mesh)) : std::nullopt;
}

// Adds a stride at which the devices are cut into axes, if axes can have it beside the others.
void Cut(int64_t stride, std::set<int64_t>& cuts) {
  const auto nests = [&](int64_t cut) { return cut % stride == 0 || stride % cut == 0; };
  if (std::ranges::all_of(cuts, nests)) cuts.insert(stride);
}

std::optional<AxisList> AxesOn(const Mesh& mesh, int index, MeshSpan from, AxisSpan axes) {
  if (axes.empty()) return AxisList();
  std::optional<AxisList> found =
      AxesOfGroups({&mesh, 1}, ListDevices(GroupsOver(from, axes)), GroupSize(axes));
  if (!found.has_value()) return std::nullopt;
  for (AxisRef& axis : *found) axis.mesh = static_cast<int16_t>(index);
  return found;
}

}  // namespace

std::vector<Mesh> UsersMeshes(const Module& module, std::vector<Mesh> written, int64_t devices,
                              const Limits& limits) {
  const std::string_view stated =
      EntryOf(Find(module.fields, "frontend_attributes"), "xla.sdy.meshes");
  if (std::optional<Mesh> mesh = ShardyMesh(stated, limits)) written.push_back(*std::move(mesh));
  std::ranges::stable_partition(written, [](const Mesh& mesh) { return mesh.device_ids.empty(); });
  std::vector<Mesh> meshes;
  for (Mesh& mesh : written) {
    if (mesh.DeviceCount() != devices || std::ranges::all_of(mesh.axes, IsXlasOwn) ||
        std::ranges::count(meshes, mesh.axes, &Mesh::axes) > 0) {
      continue;
    }
    mesh.name = meshes.empty() ? "mesh" : absl::StrCat("mesh_", meshes.size());
    meshes.push_back(std::move(mesh));
  }
  return meshes;
}

Mesh DeriveMesh(const Program& program, MeshSpan hints) {
  const int64_t devices = program.tables().grid().partitions;
  std::set<int64_t> cuts = {1, devices};
  for (int mesh = 0; mesh < std::ssize(hints); ++mesh) {
    for (const AxisRef axis : AllAxes(hints, mesh)) Cut(Stride(hints, axis), cuts);
  }
  const Mesh line = {.axes = {{"line", devices}}};
  absl::flat_hash_set<AttributesId> seen;
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    const DimSpan ids = op.attributes().Ints(attr::kReplicaGroups);
    if (ids.empty() || !seen.insert(op.attributes_id()).second) continue;
    const std::optional<AxisList> axes =
        AxesOfGroups({&line, 1}, ids, op.attributes().Int(attr::kReplicaGroupSize));
    for (const AxisRef axis : axes.value_or(AxisList())) {
      Cut(devices / axis.pre_size, cuts);
      Cut(devices / axis.end(), cuts);
    }
  }
  Mesh mesh = {.name = "mesh"};
  for (auto cut = cuts.rbegin(); *cut > 1; ++cut) {
    mesh.axes.push_back({absl::StrCat("_axis_", mesh.axes.size()), *cut / *std::next(cut)});
  }
  return mesh;
}

std::optional<Sharding> Translate(const Sharding& sharding, MeshSpan from, MeshSpan to) {
  std::vector<AxisList> lists = sharding.dims();
  lists.push_back(sharding.unreduced());
  for (int mesh = 0; mesh < std::ssize(to); ++mesh) {
    std::vector<AxisList> found;
    for (const AxisList& list : lists) {
      const std::optional<AxisList> axes = AxesOn(to[mesh], mesh, from, list);
      if (!axes.has_value()) break;
      found.push_back(*axes);
    }
    if (found.size() < lists.size()) continue;
    return Sharding(absl::MakeConstSpan(found).first(sharding.rank()), found.back(),
                    sharding.combiner());
  }
  return std::nullopt;
}

}  // namespace shardc::hlo
