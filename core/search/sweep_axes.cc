#include "core/search/sweep_axes.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace shardc::sweep {
namespace {

// A manual region's own specs are no evidence: they list axes that the rest of the program drops.
absl::flat_hash_set<std::string_view> AxesInShardings(const Program& program) {
  absl::flat_hash_set<std::string_view> names;
  const auto add = [&](AnnotationId id) {
    if (!id.valid()) return;
    for (const DimAnnotation& dim : program.tables()[id].dims) {
      for (const AxisRef axis : dim.axes)
        names.insert(program.meshes()[axis.mesh].axes[axis.axis].name);
    }
  };
  for (const ValueId id : program.value_ids()) {
    const Value& value = program.value(id);
    const OpId op = value.op.valid() ? value.op : program.region(value.region).parent;
    if (!op.valid() || program.op(op).kind() != OpKind::kManualComputation) add(value.annotation);
  }
  for (const Port& result : program.interface().results) add(result.annotation);
  return names;
}

}  // namespace

std::vector<std::string> AxesPerhapsDropped(const Program& as_written, const Program& overridden) {
  const absl::flat_hash_set<std::string_view> written = AxesInShardings(as_written);
  absl::flat_hash_set<std::string_view> settled = AxesInShardings(overridden);
  std::vector<std::string> dropped;
  for (const Mesh& mesh : as_written.meshes()) {
    for (const MeshAxis& axis : mesh.axes) {
      if (axis.size != 1) continue;
      if (written.contains(axis.name)) return {};
      if (settled.insert(axis.name).second) dropped.push_back(axis.name);
    }
  }
  return dropped;
}

}  // namespace shardc::sweep
