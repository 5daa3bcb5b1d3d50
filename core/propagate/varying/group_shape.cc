#include "core/propagate/varying/group_shape.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/ops/user_collectives.h"

namespace shardc {
namespace {

// What a device does in an exchange, in terms that are the same wherever the pattern repeats.
struct Role {
  int64_t index = -1;  // In its row. Negative if it gets nothing.
  int64_t offset = 0;  // In position, to the member before it in the row, or else to the last.
  int64_t row = -1;

  bool IsLike(const Role& other) const { return index == other.index && offset == other.offset; }
};

// By position. Each copy of the mesh follows on the one before.
std::vector<Role> RolesOf(const OpView& op, const Mesh& mesh, bool pairs) {
  const int64_t count = mesh.DeviceCount();
  std::vector<int64_t> positions(count);
  for (int64_t p = 0; p < count; ++p)
    positions[mesh.device_ids.empty() ? p : mesh.device_ids[p]] = p;
  const ReplicaGroups rows = DeviceRows(op);
  std::vector<Role> roles(op.program().tables().grid().size());
  std::vector<int64_t> members;
  for (int64_t row = 0; row < rows.count; ++row) {
    members.clear();
    for (const int64_t id : DimSpan(rows.ids).subspan(row * rows.size, rows.size)) {
      if (id >= 0) members.push_back(id - id % count + positions[id % count]);
    }
    // The order of a reduction's terms does not matter.
    if (UserTransferKind(op) == TransferKind::kAllReduce) std::ranges::sort(members);
    const int64_t size = std::ssize(members);
    for (int64_t i = pairs ? 1 : 0; i < size; ++i) {
      roles[members[i]] = {i, members[(i + size - 1) % size] - members[i], row};
    }
  }
  return roles;
}

}  // namespace

GroupShape ShapeOfGroups(const OpView& op, int mesh) {
  const MeshSpan meshes = op.program().meshes();
  if (meshes[mesh].axes.empty()) return {};
  const bool pairs = ListedIdsOf(op).pairs;
  const std::vector<Role> roles = RolesOf(op, meshes[mesh], pairs);
  GroupShape shape = {.leaves_out = std::ranges::count(roles, -1, &Role::index) > 0};
  for (const AxisRef axis : AllAxes(meshes, mesh)) {
    const int64_t stride = Stride(meshes, axis);
    const auto coordinate = [&](int64_t position) { return position / stride % axis.size; };
    bool crosses = false;
    bool covers = !pairs;
    bool repeats = true;
    for (int64_t position = 0; position < std::ssize(roles); ++position) {
      const Role& role = roles[position];
      crosses |= coordinate(position + role.offset) != coordinate(position);
      if (coordinate(position) == 0) continue;
      const Role& neighbour = roles[position - stride];
      covers &= role.row >= 0 && role.row == neighbour.row;
      repeats &= role.IsLike(neighbour);
    }
    const AxisBits bit = AxisBits{1} << axis.axis;
    if (crosses) shape.crossed |= bit;
    if (covers) shape.covered |= bit;
    if (!crosses && !repeats) shape.uneven |= bit;
  }
  return shape;
}

}  // namespace shardc
