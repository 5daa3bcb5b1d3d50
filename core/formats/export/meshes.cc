#include "core/formats/export/meshes.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/diagnostic.h"
#include "core/formats/export/spelling.h"
#include "core/ir/translate.h"

namespace shardc {

absl::StatusOr<ExportedMeshes> ExportedMeshes::For(const Tables& tables,
                                                   absl::Span<const Sharding> boundary) {
  ExportedMeshes chosen;
  chosen.meshes_.assign(tables.meshes().begin(), tables.meshes().end());
  if (std::ranges::all_of(chosen.meshes_, [](const Mesh& mesh) { return mesh.axes.empty(); })) {
    chosen.meshes_ = {{.name = "mesh", .axes = {{"device", tables.grid().partitions}}}};
  }
  const auto fits = [&](const Sharding& given) { return chosen.OnManualMesh(given).has_value(); };
  for (; chosen.manual_ < std::ssize(chosen.meshes_); ++chosen.manual_) {
    if (chosen.meshes_[chosen.manual_].axes.empty() || !std::ranges::all_of(boundary, fits))
      continue;
    chosen.declared_ = {chosen.manual_};
    for (const Sharding& sharding : boundary) {
      const int mesh = sharding.mesh().value_or(chosen.manual_);
      if (std::ranges::count(chosen.declared_, mesh) == 0) chosen.declared_.push_back(mesh);
    }
    return chosen;
  }
  return Unsupported("NOT_EXPORTABLE",
                     "no one mesh can name the shardings of all arguments and results, as an "
                     "sdy.manual_computation needs",
                     "put them on meshes with one order of devices and sizes that divide one "
                     "another, or ask for another format");
}

std::optional<Sharding> ExportedMeshes::OnManualMesh(const Sharding& sharding) const {
  if (sharding.mesh().value_or(manual_) == manual_) return sharding;
  return Translate(meshes_, sharding, manual_);
}

// A mesh keeps its name, unless that needs quotes or another symbol could have it.
std::string ExportedMeshes::Symbol(int mesh) const {
  const std::string& name = meshes_[mesh].name;
  const auto is_bare = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  const bool usable = !name.empty() && absl::ascii_isalpha(name[0]) &&
                      std::ranges::all_of(name, is_bare) && name != "main" &&
                      !name.starts_with("computation");
  return usable ? absl::StrCat("@", name) : absl::StrCat("@_mesh", mesh);
}

std::string ExportedMeshes::Declarations() const {
  const auto format_axis = [](std::string* out, const MeshAxis& axis) {
    absl::StrAppend(out, SpellString(axis.name), "=", axis.size);
  };
  std::string text;
  for (const int index : declared_) {
    const Mesh& mesh = meshes_[index];
    absl::StrAppend(&text, "  sdy.mesh ", Symbol(index), " = <[",
                    absl::StrJoin(mesh.axes, ", ", format_axis), "]");
    if (!std::ranges::is_sorted(mesh.device_ids)) {
      absl::StrAppend(&text, ", device_ids=[", absl::StrJoin(mesh.device_ids, ", "), "]");
    }
    text += ">\n";
  }
  return text;
}

std::string ExportedMeshes::Spell(const Sharding& sharding) const {
  const auto format = [&](std::string* out, const AxisList& axes) { *out += SpellAxes(axes); };
  std::string text = absl::StrCat("<", Symbol(sharding.mesh().value_or(manual_)), ", [",
                                  absl::StrJoin(sharding.dims(), ", ", format), "]");
  if (!sharding.unreduced().empty()) {
    absl::StrAppend(&text, ", unreduced=", SpellAxes(sharding.unreduced()));
  }
  return text + ">";
}

std::string ExportedMeshes::SpellList(absl::Span<const Sharding> shardings) const {
  const auto format = [&](std::string* out, const Sharding& sharding) { *out += Spell(sharding); };
  return absl::StrCat("[", absl::StrJoin(shardings, ", ", format), "]");
}

std::string ExportedMeshes::SpellAxes(AxisSpan axes) const {
  const auto format = [&](std::string* out, AxisRef axis) {
    const MeshAxis& whole = meshes_[axis.mesh].axes[axis.axis];
    *out += SpellString(whole.name);
    if (axis.size != whole.size) absl::StrAppend(out, ":(", axis.pre_size, ")", axis.size);
  };
  return absl::StrCat("{", absl::StrJoin(axes, ", ", format), "}");
}

std::string ExportedMeshes::SpellManualAxes() const {
  AxisList axes;
  for (int i = 0; i < std::ssize(meshes_[manual_].axes); ++i) {
    axes.push_back(WholeAxis(meshes_, manual_, i));
  }
  return SpellAxes(axes);
}

}  // namespace shardc
