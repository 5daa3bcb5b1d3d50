#include "core/ir/program.h"

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "core/ir/attribute_keys.h"

namespace shardc {

Place PlaceOf(const Location& location) {
  const int32_t origin = location.origin.index();
  if (location.line >= 0)
    return {.line = location.line, .column = location.column, .origin = origin};
  Place place{.field = absl::StrCat("program.functions[", -1 - location.line, "]"),
              .origin = origin};
  if (location.column >= 0) absl::StrAppend(&place.field, ".ops[", location.column, "]");
  return place;
}

Program Program::Fork() const {
  Program fork = *this;
  fork.tables_ = tables_->Fork();
  return fork;
}

ValueId Program::AddArgument(RegionId region, TypeId type) {
  const ValueId id = values_.Add({.type = type, .region = region});
  regions_[region].arguments.push_back(id);
  return id;
}

void Program::Reserve(int32_t op_count) {
  ops_.reserve(op_count);
  values_.reserve(op_count + op_count / 4);
  operands_.reserve(static_cast<size_t>(op_count) * 2);
}

void Program::SetOperand(OpId op, int index, ValueId value) {
  operands_[ops_[op].first_operand + index] = value;
}

const Collective& OpView::collective() const {
  return program_->tables()[CollectiveId(attributes().Int(attr::kCollective))];
}

AxisList ManualAxes(const OpView& op) {
  const auto mesh = static_cast<int>(op.attributes().Int(attr::kMesh));
  AxisList axes;
  for (const int64_t axis : op.attributes().Ints(attr::kManualAxes)) {
    axes.push_back(WholeAxis(op.program().meshes(), mesh, static_cast<int>(axis)));
  }
  return AsSet(axes);
}

}  // namespace shardc
