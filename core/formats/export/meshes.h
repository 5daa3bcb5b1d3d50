// The meshes of an exported plan, and shardings on them as Shardy writes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/ir/tables.h"

namespace shardc {

// A manual computation has all its shardings on one mesh, the manual mesh. Those of @main may be on
// others.
class ExportedMeshes {
 public:
  // The manual mesh is the first that can name all the shardings of `boundary`.
  static absl::StatusOr<ExportedMeshes> For(const Tables& tables,
                                            absl::Span<const Sharding> boundary);

  int64_t device_count() const { return DeviceCount(meshes_); }
  int manual_mesh() const { return manual_; }
  // The same placement, if the manual mesh can name it.
  std::optional<Sharding> OnManualMesh(const Sharding& sharding) const;

  // A line for each `sdy.mesh`.
  std::string Declarations() const;
  // <@mesh, [{"x"}, {}], unreduced={"y"}>
  std::string Spell(const Sharding& sharding) const;
  // [<@mesh, [{"x"}]>, <@mesh, []>]
  std::string SpellList(absl::Span<const Sharding> shardings) const;
  // {"x", "y":(1)2}
  std::string SpellAxes(AxisSpan axes) const;
  // All axes of the manual mesh, even those of size 1.
  std::string SpellManualAxes() const;

 private:
  std::string Symbol(int mesh) const;

  std::vector<Mesh> meshes_;
  int manual_ = 0;
  std::vector<int> declared_;
};

}  // namespace shardc
