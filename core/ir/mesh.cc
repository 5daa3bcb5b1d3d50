#include "core/ir/mesh.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"

namespace shardc {
namespace {

constexpr size_t kMaxAxes = 64;
constexpr size_t kLongestAxisName = 1024;  // A reply repeats it for every tensor and collective.
constexpr int64_t kMostDevices = int64_t{1} << 30;  // AxisRef holds sizes in 32 bits.

absl::Status ValidateAxis(const Mesh& mesh, int index) {
  const MeshAxis& axis = mesh.axes[index];
  if (axis.name.size() > kLongestAxisName) {
    return OverLimit("NAME_TOO_LONG",
                     absl::StrCat("the name of mesh axis ", index, " has ", axis.name.size(),
                                  " bytes, over ", kLongestAxisName),
                     "shorten it");
  }
  if (axis.name.empty() || axis.name.find(':') != std::string::npos) {
    return InvalidInput("INVALID_MESH", absl::StrCat("`", axis.name, "` cannot name a mesh axis"),
                        "use a name that is not empty and holds no colon");
  }
  if (mesh.FindAxis(axis.name) != index) {
    return InvalidInput("INVALID_MESH", absl::StrCat("the mesh has two axes `", axis.name, "`"),
                        "rename one of them");
  }
  if (axis.size < 1) {
    return InvalidInput("INVALID_MESH",
                        absl::StrCat("mesh axis `", axis.name, "` has size ", axis.size),
                        "give it a size of at least 1");
  }
  return absl::OkStatus();
}

bool HasValidIds(const Mesh& mesh) {
  if (mesh.device_ids.empty()) return true;
  if (mesh.maximal()) return mesh.device_ids[0] >= 0;
  const int64_t count = mesh.DeviceCount();
  if (std::ssize(mesh.device_ids) != count) return false;
  std::vector<char> seen(count);
  return std::ranges::all_of(mesh.device_ids,
                             [&](int64_t id) { return id >= 0 && id < count && seen[id]++ == 0; });
}

}  // namespace

int64_t Mesh::DeviceCount() const {
  int64_t count = 1;
  for (const MeshAxis& axis : axes) count = SaturatingMultiply(count, axis.size);
  return count;
}

std::optional<int> Mesh::FindAxis(std::string_view axis_name) const {
  const auto found = std::ranges::find(axes, axis_name, &MeshAxis::name);
  if (found == axes.end()) return std::nullopt;
  return static_cast<int>(found - axes.begin());
}

absl::Status ValidateMesh(const Mesh& mesh, const Limits& limits) {
  if (mesh.axes.size() > kMaxAxes) {
    return OverLimit("TOO_MANY_AXES",
                     absl::StrCat("the mesh has ", mesh.axes.size(), " axes, over ", kMaxAxes),
                     "drop the axes of size 1");
  }
  for (int i = 0; i < std::ssize(mesh.axes); ++i) RETURN_IF_ERROR(ValidateAxis(mesh, i));
  if (const int64_t most = std::min(limits.max_devices, kMostDevices); mesh.DeviceCount() > most) {
    return OverLimit("TOO_MANY_DEVICES",
                     absl::StrCat("the mesh has more than the limit of ", most, " devices"),
                     "use a smaller mesh, or raise --max-devices");
  }
  if (!HasValidIds(mesh)) {
    return InvalidInput("INVALID_MESH", "the mesh's device_ids are not an order of its devices",
                        absl::StrCat("list each of 0 to ", mesh.DeviceCount() - 1, " once"));
  }
  return absl::OkStatus();
}

int64_t DeviceCount(MeshSpan meshes) {
  int64_t count = 1;
  for (const Mesh& mesh : meshes) count = std::max(count, mesh.DeviceCount());
  return count;
}

AxisRef WholeAxis(MeshSpan meshes, int mesh, int axis) {
  return {static_cast<int16_t>(mesh), static_cast<int16_t>(axis), 1,
          static_cast<int32_t>(meshes[mesh].axes[axis].size)};
}

AxisList AllAxes(MeshSpan meshes, int mesh) {
  AxisList axes;
  for (int i = 0; i < std::ssize(meshes[mesh].axes); ++i) Append(axes, WholeAxis(meshes, mesh, i));
  return axes;
}

int64_t Stride(MeshSpan meshes, AxisRef axis) {
  const std::vector<MeshAxis>& axes = meshes[axis.mesh].axes;
  int64_t stride = axes[axis.axis].size / axis.end();
  for (size_t i = axis.axis + 1; i < axes.size(); ++i) stride *= axes[i].size;
  return stride;
}

std::string AxisName(MeshSpan meshes, AxisRef axis) {
  const MeshAxis& whole = meshes[axis.mesh].axes[axis.axis];
  if (axis.size == whole.size) return whole.name;
  return absl::StrCat(whole.name, ":(", axis.pre_size, ")", axis.size);
}

std::string AxisNames(MeshSpan meshes, AxisSpan axes) {
  std::string names;
  for (const AxisRef axis : axes) {
    absl::StrAppend(&names, names.empty() ? "" : ", ", AxisName(meshes, axis));
  }
  return names;
}

}  // namespace shardc
