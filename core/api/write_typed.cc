#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/api/attribute_messages.h"
#include "core/api/diagnostics.h"
#include "core/api/reply.h"
#include "core/api/sharding_messages.h"
#include "core/api/typed.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/table.h"

namespace shardc::api {
namespace {

void WriteAttributes(const Attributes& attributes, List<v1::Attribute>& out) {
  for (const Attribute& attribute : attributes) WriteAttribute(attribute, *out.Add());
}

class TypedWriter {
 public:
  TypedWriter(const Program& program, Context& context, v1::Program& out)
      : program_(program),
        meshes_(program.meshes()),
        context_(context),
        out_(out),
        entry_name_(program.interface().name.empty() ? "main"
                                                     : ValidUtf8(program.interface().name)),
        names_(program.value_ids().size()) {}

  absl::Status Write() {
    const Program::Interface& interface = program_.interface();
    for (const Mesh& mesh : meshes_) WriteMesh(mesh, *out_.add_meshes());
    if (interface.dialect == Dialect::kShard) out_.set_dialect(v1::DIALECT_SHARD);
    if (const ProcessGrid grid = program_.tables().grid(); program_.tables().mesh_copies() > 1) {
      out_.set_replica_count(grid.replicas);
      if (grid.partitions != DeviceCount(meshes_)) out_.set_partition_count(grid.partitions);
    }
    RETURN_IF_ERROR(WriteFunction(entry_name_, program_.main()));
    v1::Function& entry = *out_.mutable_functions(0);
    for (int i = 0; i < entry.arguments_size(); ++i) {
      WritePort(interface.arguments[i], *entry.mutable_arguments(i));
    }
    for (int i = 0; i < entry.results_size(); ++i) {
      const Port& port = interface.results[i];
      v1::Result& result = *entry.mutable_results(i);
      WritePort(port, result);
      if (port.annotation.valid()) {
        WriteAnnotation(meshes_, program_.tables()[port.annotation], *result.mutable_sharding());
      }
    }
    return absl::OkStatus();
  }

 private:
  template <typename Message>
  void WritePort(const Port& port, Message& out) const {
    out.set_label(ValidUtf8(port.name));
    WriteAttributes(program_.tables()[port.attributes], *out.mutable_attributes());
  }

  absl::Status WriteFunction(const std::string& name, const Region& region) {
    v1::Function& function = *out_.add_functions();
    function.set_name(name);
    for (const ValueId argument : region.arguments) WriteValue(argument, *function.add_arguments());
    for (const OpId op : region.ops) RETURN_IF_ERROR(WriteOp(program_.op(op), *function.add_ops()));
    for (const ValueId result : region.results) function.add_results()->set_value(names_[result]);
    return absl::OkStatus();
  }

  absl::Status WriteOp(const OpView& op, v1::Op& out) {
    RETURN_IF_ERROR(context_.Poll());
    out.set_kind(ValidUtf8(OpName(op)));
    for (const ValueId operand : op.operands()) out.add_operands(names_[operand]);
    WriteParameters(op, out);
    for (const RegionId region : op.regions()) {
      const std::string_view kind = Info(op.kind()).name;
      const std::string name =
          absl::StrCat(entry_name_, kind.substr(kind.find('.')), out_.functions_size());
      out.add_regions(name);
      RETURN_IF_ERROR(WriteFunction(name, program_.region(region)));
    }
    for (const ValueId result : op.results()) WriteValue(result, *out.add_results());
    if (const OriginId origin = op.location().origin; origin.valid()) {
      WriteOrigin(program_.tables(), origin, *out.mutable_origin());
    }
    return absl::OkStatus();
  }

  // Attributes that hold indices into the tables have fields of their own, which hold names.
  void WriteParameters(const OpView& op, v1::Op& out) const {
    Attributes attributes = op.attributes();
    if (op.kind() == OpKind::kCollective) {
      WriteStep(op.collective(), out);
      attributes.Remove(attr::kCollective);
    } else if (op.kind() == OpKind::kManualComputation) {
      const Mesh& mesh = meshes_[attributes.Int(attr::kMesh)];
      out.set_mesh(ValidUtf8(mesh.name));
      for (const int64_t axis : attributes.Ints(attr::kManualAxes)) {
        out.add_manual_axes(ValidUtf8(mesh.axes[axis].name));
      }
      attributes.Remove(attr::kMesh).Remove(attr::kManualAxes);
    } else if (op.kind() == OpKind::kUnknown) {
      attributes.Remove(attr::kOpName);
    }
    WriteAttributes(attributes, *out.mutable_attributes());
  }

  void WriteStep(const Collective& collective, v1::Op& out) const {
    v1::MeshStep& step = *out.mutable_step();
    if (!collective.axes.empty()) out.set_mesh(ValidUtf8(meshes_[collective.axes[0].mesh].name));
    step.set_kind(CollectiveName(collective.kind));
    WriteAxes(meshes_, collective.axes, *step.mutable_axes());
    for (const AxisList& axes : collective.joins) {
      WriteAxes(meshes_, axes, *step.add_joins()->mutable_axes());
    }
    for (const AxisList& axes : collective.splits) {
      WriteAxes(meshes_, axes, *step.add_splits()->mutable_axes());
    }
    if (collective.combiner != Combiner::kSum)
      step.set_combiner(CombinerMessage(collective.combiner));
    step.mutable_sources()->Assign(collective.sources.begin(), collective.sources.end());
  }

  void WriteValue(ValueId id, v1::Value& out) {
    const Value& value = program_.value(id);
    // Inlining repeats names, and some values have none.
    std::string name = ValidUtf8(value.name);
    while (name.empty() || !taken_.insert(name).second) absl::StrAppend(&name, ".", id.index());
    out.set_name(name);
    names_[id] = out.name();
    out.set_type(ValidUtf8(FormatType(program_.type(id))));
    if (value.annotation.valid()) {
      WriteAnnotation(meshes_, program_.tables()[value.annotation], *out.mutable_sharding());
    }
  }

  const Program& program_;
  MeshSpan meshes_;
  Context& context_;
  v1::Program& out_;
  std::string entry_name_;
  IdVector<ValueId, std::string_view> names_;  // They point into `out_`.
  absl::flat_hash_set<std::string> taken_;
};

}  // namespace

absl::Status WriteTyped(const Program& program, Context& context, v1::Program& out) {
  return TypedWriter(program, context, out).Write();
}

}  // namespace shardc::api
