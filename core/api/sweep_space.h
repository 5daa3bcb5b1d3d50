// The meshes that a sweep chooses from.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/api/diagnostics.h"
#include "core/base/context.h"
#include "core/ir/mesh.h"
#include "core/search/sweep_meshes.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

class MeshSpace {
 public:
  // The meshes with the axes of `own` that the request allows. It must have a device count.
  static absl::StatusOr<MeshSpace> Of(const Mesh& own, const v1::SweepRequest& request);

  int64_t size() const { return sweep::CountFactorisations(product_, free_.size()); }
  // What to try after these, which have the best first. Empty when the sweep is done.
  absl::StatusOr<std::vector<Mesh>> After(const List<v1::SweepTrial>& trials,
                                          Context& context) const;

 private:
  // Absent if the trial's mesh is not one of these.
  std::optional<sweep::Sizes> SizesOf(const v1::SweepTrial& trial) const;

  Mesh base_;              // With fixed axes at their sizes, and the others at their own.
  std::vector<int> free_;  // Those others.
  int64_t product_ = 1;    // Of their sizes.
  int64_t budget_ = 0;
};

// Whether the axes are those of the mesh, as a reply has them.
bool HasAxes(const Mesh& mesh, const List<v1::MeshAxis>& axes);

}  // namespace shardc::api
