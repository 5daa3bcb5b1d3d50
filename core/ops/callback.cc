#include "core/ops/callback.h"

#include <cstdint>
#include <optional>

#include "absl/algorithm/container.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/rules/rules.h"
#include "core/ops/table.h"
#include "core/ops/work/kernels.h"

namespace shardc {

void PinToDevices(Program& program) {
  Tables& tables = program.tables();
  if (absl::c_none_of(program.meshes(), [](const Mesh& mesh) { return mesh.maximal(); })) return;
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    if (!HasEffects(op) && !Has(op, Trait::kCallsHost)) continue;
    Attributes attributes = op.attributes();
    for (const ValueId result : op.results()) {
      const AnnotationId annotation = program.value(result).annotation;
      if (!annotation.valid()) continue;
      const Mesh& mesh = program.meshes()[tables[annotation].mesh];
      if (mesh.maximal()) attributes.SetInt(kOnlyDevice, mesh.device_ids[0]);
    }
    if (Has(op, Trait::kPartitionedByCallback)) attributes.Remove(kOnlyDevice);
    program.SetAttributes(id, tables.Intern(attributes));
  }
}

bool IsPartitionedByCallback(const OpView& op) {
  return Has(op, Trait::kPartitionedByCallback) && !op.attributes().Flag(kStatedRule);
}

std::vector<Sharding> CallbackLayouts(const OpView& op, absl::Span<const Sharding> propagated) {
  const std::optional<FactorRule> rule = WrittenPropagationRule(op);
  std::vector<Sharding> layouts;
  AxisList reduced;
  for (int tensor = 0; tensor < std::ssize(propagated); ++tensor) {
    const int result = tensor - op.operand_count();
    const Type& type = result < 0 ? op.operand_type(tensor) : op.result_type(result);
    const auto has = [&](int dim, FactorKind kind) {
      return rule.has_value() &&
             absl::c_any_of((result < 0 ? rule->operands[tensor] : rule->results[result])[dim],
                            [&](int32_t factor) { return rule->factors[factor].kind == kind; });
    };
    // A sharding has the axes of one mesh.
    const bool partial = result >= 0 && !reduced.empty();
    const bool keeps_axes = !partial || propagated[tensor].mesh() == reduced[0].mesh;
    std::vector<AxisList> dims(type.rank());
    for (int d = 0; d < type.rank() && keeps_axes; ++d) {
      if (has(d, FactorKind::kWhole) || type.dims[d] == 0) continue;
      for (const AxisRef axis : propagated[tensor].dim(d)) {
        if (partial && Conflict({axis}, reduced)) break;
        dims[d].push_back(axis);
      }
      if (type.dims[d] != kDynamic) dims[d] = DividingPrefix(dims[d], type.dims[d]);
      if (result >= 0 || !has(d, FactorKind::kReduced)) continue;
      for (const AxisRef axis : dims[d]) {
        const bool same_mesh = reduced.empty() || reduced[0].mesh == axis.mesh;
        if (same_mesh && !Conflict({axis}, reduced)) reduced.push_back(axis);
      }
    }
    layouts.emplace_back(dims, partial ? AsSet(reduced) : AxisList(),
                         rule.has_value() ? rule->combiner : Combiner::kSum);
  }
  return layouts;
}

}  // namespace shardc
