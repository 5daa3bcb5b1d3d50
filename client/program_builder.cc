#include "client/program_builder.h"

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"

namespace shardc::client {
namespace {

std::string Describe(std::string_view name, std::string_view type, std::string_view spec,
                     v1::Value& value) {
  value.set_name(name);
  value.set_type(type);
  if (!spec.empty()) value.mutable_sharding()->set_spec(spec);
  return value.name();
}

void Assign(Names names, google::protobuf::RepeatedPtrField<std::string>& field) {
  field.Clear();
  for (const std::string_view name : names) field.Add(std::string(name));
}

}  // namespace

v1::Attribute& OpBuilder::AddAttribute(std::string_view name) {
  v1::Attribute& attribute = *op_->add_attributes();
  attribute.set_name(name);
  return attribute;
}

OpBuilder& OpBuilder::SetInts(std::string_view name, absl::Span<const int64_t> values) {
  AddAttribute(name).mutable_ints()->Assign(values.begin(), values.end());
  return *this;
}

OpBuilder& OpBuilder::SetWord(std::string_view name, std::string_view word) {
  AddAttribute(name).set_word(word);
  return *this;
}

OpBuilder& OpBuilder::SetText(std::string_view name, std::string_view text) {
  AddAttribute(name).set_text(text);
  return *this;
}

OpBuilder& OpBuilder::SetRegions(Names functions) {
  Assign(functions, *op_->mutable_regions());
  return *this;
}

OpBuilder& OpBuilder::SetRule(std::string_view factor_rule) {
  op_->set_rule(factor_rule);
  return *this;
}

OpBuilder& OpBuilder::SetManualAxes(Names axes) {
  Assign(axes, *op_->mutable_manual_axes());
  return *this;
}

std::string OpBuilder::AddResult(std::string_view type, std::string_view spec) {
  const int index = op_->results_size();
  const std::string name = index == 0 ? prefix_ : absl::StrCat(prefix_, "#", index);
  return Describe(name, type, spec, *op_->add_results());
}

std::string FunctionBuilder::AddArgument(std::string_view name, std::string_view type,
                                         std::string_view spec) {
  return Describe(name, type, spec, *function_->add_arguments());
}

OpBuilder FunctionBuilder::AddOp(std::string_view kind, Names operands) {
  // With the function's name in them, a region's results hide none of the values around it.
  const std::string prefix = absl::StrCat(function_->name(), "%", function_->ops_size());
  v1::Op& op = *function_->add_ops();
  op.set_kind(kind);
  Assign(operands, *op.mutable_operands());
  return {op, prefix};
}

OpBuilder FunctionBuilder::AddEinsum(std::string_view equation, Names operands) {
  OpBuilder op = AddOp("einsum", operands);
  op.message().set_equation(equation);
  return op;
}

std::string FunctionBuilder::AddConstant(std::string_view type, std::string_view literal) {
  OpBuilder op = AddOp("constant");
  op.AddAttribute("value").set_literal(literal);
  return op.AddResult(type);
}

void FunctionBuilder::Return(std::string_view value, std::string_view spec) {
  v1::Result& result = *function_->add_results();
  result.set_value(value);
  if (!spec.empty()) result.mutable_sharding()->set_spec(spec);
}

void ProgramBuilder::AddMesh(absl::Span<const Axis> axes, std::string_view name) {
  v1::Mesh& mesh = *program_->add_meshes();
  mesh.set_name(name);
  for (const auto& [axis_name, size] : axes) {
    v1::MeshAxis& axis = *mesh.add_axes();
    axis.set_name(axis_name);
    axis.set_size(size);
  }
}

FunctionBuilder ProgramBuilder::AddFunction(std::string_view name) {
  v1::Function& function = *program_->add_functions();
  function.set_name(name);
  return FunctionBuilder(function);
}

}  // namespace shardc::client
