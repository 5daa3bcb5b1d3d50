#include "core/formats/overrides/replace_mesh.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/overrides/regroup.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/table.h"
#include "core/ops/user_collectives.h"

namespace shardc {
namespace {

absl::Status Impossible(std::string_view cause, std::string_view fix) {
  return InvalidInput("MESH_CHANGE_IMPOSSIBLE", cause, fix);
}

constexpr std::string_view kLowerAgain = "lower the program again for the new mesh";

// Whether the op lists partitions by their ids, which the mesh decides.
bool NamesDevices(const OpView& op) {
  if (!UserTransferKind(op).has_value()) return false;
  const ListedIds listed = ListedIdsOf(op);
  const IdScope scope = listed.ScopeIn(op.program().tables().grid());
  return !listed.ids.empty() && (scope == IdScope::kPartitions || scope == IdScope::kDevices);
}

// Whether each device has the same coordinates on both.
bool SameDevices(Mesh a, Mesh b) {
  const auto is_trivial = [](const MeshAxis& axis) { return axis.size == 1; };
  std::erase_if(a.axes, is_trivial);
  std::erase_if(b.axes, is_trivial);
  return a.axes == b.axes && a.device_ids == b.device_ids;
}

// The mesh of all devices, whose major axis has a name that no other axis can have.
Mesh WithReplicas(Mesh mesh, int64_t replicas) {
  const int64_t partitions = mesh.DeviceCount();
  mesh.axes.insert(mesh.axes.begin(), {.name = "", .size = replicas});
  for (int64_t i = partitions; !mesh.device_ids.empty() && i < replicas * partitions; ++i) {
    mesh.device_ids.push_back(mesh.device_ids[i - partitions] + partitions);
  }
  return mesh;
}

// The meshes that the program will have.
absl::StatusOr<std::vector<Mesh>> NewMeshes(MeshSpan old, int index, Mesh mesh, Context& context) {
  std::vector<Mesh> meshes(old.begin(), old.end());
  mesh.name = old[index].name;
  if (mesh.device_ids.empty() && mesh.axes == old[index].axes) return meshes;
  if (mesh.device_ids.empty() && !old[index].device_ids.empty()) {
    context.Warn({.code = "DEVICE_ORDER_DROPPED",
                  .cause = absl::StrCat("the device_ids of mesh `", mesh.name,
                                        "` do not apply to its new axes, so devices are in order"),
                  .fix = "give the new mesh device_ids of its own"});
  }
  for (int i = 0; i < std::ssize(meshes); ++i) {
    Mesh& other = meshes[i];
    if (i == index || other.axes.empty()) continue;
    for (MeshAxis& axis : other.axes) {
      if (const auto same = mesh.FindAxis(axis.name)) axis.size = mesh.axes[*same].size;
    }
    if (other.DeviceCount() != mesh.DeviceCount()) {
      return Impossible(absl::StrCat("the program also has mesh `", other.name, "`, of ",
                                     other.DeviceCount(), " devices and not ", mesh.DeviceCount()),
                        absl::StrCat("keep the number of devices, or ", kLowerAgain));
    }
    if (!other.device_ids.empty() && other.axes != old[i].axes) {
      return Impossible(absl::StrCat("mesh `", other.name,
                                     "` shares a resized axis, and lists its devices one by one"),
                        kLowerAgain);
    }
  }
  meshes[index] = std::move(mesh);
  return meshes;
}

class MeshReplacer {
 public:
  MeshReplacer(Program& program, std::vector<Mesh> meshes, int index, Context& context)
      : program_(program),
        tables_(program.tables()),
        context_(context),
        old_(std::exchange(tables_.meshes(), std::move(meshes))),
        index_(index) {}

  absl::Status Run() {
    for (const OpId id : program_.op_ids()) {
      if (program_.op(id).kind() != OpKind::kManualComputation) continue;
      RETURN_IF_ERROR(AtOp(id, MoveManualAxes(program_.op(id))));
    }
    for (const OpId id : program_.op_ids()) {
      RETURN_IF_ERROR(context_.Poll());
      RETURN_IF_ERROR(AtOp(id, MoveDeviceIds(program_.op(id))));
    }
    return MoveAnnotations();
  }

 private:
  MeshSpan meshes() const { return program_.meshes(); }
  absl::Status AtOp(OpId op, const absl::Status& status) const {
    return status.ok() ? status : At(program_.op(op).place(), status);
  }

  absl::Status MoveManualAxes(const OpView& op) {
    const int64_t mesh = op.attributes().Int(attr::kMesh);
    Dims moved;
    for (const int64_t index : op.attributes().Ints(attr::kManualAxes)) {
      const MeshAxis& axis = old_[mesh].axes[index];
      const std::optional<int> found = meshes()[mesh].FindAxis(axis.name);
      if ((found ? meshes()[mesh].axes[*found].size : 1) != axis.size) {
        return Impossible(
            absl::StrCat("this region is manual over `", axis.name,
                         "`, and its shapes are those of tiles for ", axis.name, "=", axis.size),
            absl::StrCat("keep ", axis.name, "=", axis.size, ", or ", kLowerAgain));
      }
      if (found) moved.push_back(*found);
    }
    std::ranges::sort(moved);
    Attributes attributes = op.attributes();
    program_.SetAttributes(op.id(), tables_.Intern(attributes.SetInts(attr::kManualAxes, moved)));
    return absl::OkStatus();
  }

  // The mesh of the manual region around the op, or else the one that is replaced.
  int64_t MeshAround(const OpView& op) const {
    for (OpId id = op.id(); id.valid(); id = program_.region(program_.op(id).parent()).parent) {
      const OpView outer = program_.op(id);
      if (outer.kind() == OpKind::kManualComputation) return outer.attributes().Int(attr::kMesh);
    }
    return index_;
  }

  absl::Status MoveDeviceIds(const OpView& op) {
    if (op.kind() != OpKind::kPartitionId && !NamesDevices(op)) return absl::OkStatus();
    const Mesh& from = old_[MeshAround(op)];
    const Mesh& to = meshes()[MeshAround(op)];
    if (SameDevices(from, to)) return absl::OkStatus();
    if (op.kind() == OpKind::kPartitionId) {
      return Impossible("the program computes with device ids, which the new mesh would change",
                        kLowerAgain);
    }
    if (Has(op, Trait::kOpaque)) {
      return Impossible(
          absl::StrCat(OpTitle(op), " lists device ids, which the new mesh would change"),
          kLowerAgain);
    }
    const ListedIds listed = ListedIdsOf(op);
    const int64_t replicas = listed.scope == IdScope::kDevices ? tables_.grid().replicas : 1;
    RETURN_IF_ERROR(context_.Poll(replicas * (from.DeviceCount() + to.DeviceCount())));
    const std::optional<std::vector<int64_t>> ids = Regroup(
        listed.ids, listed.row_size, WithReplicas(from, replicas), WithReplicas(to, replicas));
    if (!ids.has_value()) {
      return Impossible(
          absl::StrCat("the devices that ", OpName(op), " lists depend on an axis that changes"),
          kLowerAgain);
    }
    Attributes attributes = op.attributes();
    attributes.SetInts(listed.pairs ? attr::kSourceTargetPairs : attr::kReplicaGroups, *ids);
    program_.SetAttributes(op.id(), tables_.Intern(attributes));
    return absl::OkStatus();
  }

  // An axis that is gone is dropped if it `may_vanish` or had size 1.
  absl::Status MoveAxes(AxisList& axes, bool may_vanish) const {
    AxisList moved;
    for (const AxisRef axis : axes) {
      const MeshAxis& was = old_[axis.mesh].axes[axis.axis];
      const std::optional<int> found = meshes()[axis.mesh].FindAxis(was.name);
      if (!found && (may_vanish || was.size == 1)) continue;
      if (!found) {
        return Impossible(
            absl::StrCat("this sharding uses axis `", was.name, "`, which the new mesh lacks"),
            absl::StrCat("add ", was.name, "=1 to the mesh, or override the sharding"));
      }
      const AxisRef whole = WholeAxis(meshes(), axis.mesh, *found);
      if (axis.size != was.size && whole.size % axis.end() != 0) {
        return Impossible(absl::StrCat("this sharding uses `", AxisName(old_, axis),
                                       "`, which is not a part of an axis of size ", whole.size),
                          absl::StrCat("make `", was.name, "` a multiple of ", axis.end(),
                                       ", or override the sharding"));
      }
      moved.push_back(
          axis.size == was.size ? whole : AxisRef{axis.mesh, whole.axis, axis.pre_size, axis.size});
    }
    axes = std::move(moved);
    return absl::OkStatus();
  }

  absl::Status Move(AnnotationId& id) {
    if (!id.valid()) return absl::OkStatus();
    moved_.resize(std::max(moved_.size(), id.index() + 1));
    if (!moved_[id].valid()) {
      Annotation annotation = tables_[id];
      for (DimAnnotation& dim : annotation.dims) RETURN_IF_ERROR(MoveAxes(dim.axes, false));
      RETURN_IF_ERROR(MoveAxes(annotation.replicated, true));
      RETURN_IF_ERROR(MoveAxes(annotation.unreduced, false));
      moved_[id] = tables_.Intern(annotation);
    }
    id = moved_[id];
    return absl::OkStatus();
  }

  absl::Status MoveAnnotations() {
    Program::Interface& interface = program_.interface();
    for (size_t i = 0; i < interface.arguments.size(); ++i) {
      RETURN_IF_ERROR(At(PlaceOf(interface.arguments[i].location),
                         Move(program_.value(program_.main().arguments[i]).annotation)));
    }
    for (const ValueId id : program_.value_ids()) {
      Value& value = program_.value(id);
      const OpId op = value.op.valid() ? value.op : program_.region(value.region).parent;
      if (op.valid()) RETURN_IF_ERROR(AtOp(op, Move(value.annotation)));
    }
    for (Port& result : interface.results) {
      RETURN_IF_ERROR(At(PlaceOf(result.location), Move(result.annotation)));
    }
    return absl::OkStatus();
  }

  Program& program_;
  Tables& tables_;
  Context& context_;
  const std::vector<Mesh> old_;
  const int index_;
  IdVector<AnnotationId, AnnotationId> moved_;
};

}  // namespace

absl::Status ReplaceMesh(Program& program, int index, Mesh mesh, Context& context) {
  ASSIGN_OR_RETURN(std::vector<Mesh> meshes,
                   NewMeshes(program.meshes(), index, std::move(mesh), context));
  return MeshReplacer(program, std::move(meshes), index, context).Run();
}

}  // namespace shardc
