#include "core/ops/eval/scalar_program.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

// A longer region would gain little, and slots are found by a linear search.
constexpr size_t kMostOps = 256;

bool IsPlainScalar(const Type& type) { return type.rank() == 0 && type.quantization.empty(); }

std::optional<Scalar> ConstantValue(const OpView& op) {
  if (op.kind() != OpKind::kConstant) return std::nullopt;
  const auto elements = DecodeLiteral(op.attributes().Text(attr::kValue), op.result_type());
  return elements.ok() ? std::optional(elements->front()) : std::nullopt;
}

}  // namespace

std::optional<ScalarProgram> ScalarProgram::Compile(const Program& program, RegionId id) {
  const Region& region = program.region(id);
  if (region.ops.size() > kMostOps) return std::nullopt;
  ScalarProgram compiled;
  compiled.argument_count_ = region.arguments.size();
  std::vector<ValueId> values = region.arguments;
  compiled.slots_.resize(values.size());
  const auto slot = [&](ValueId value) {
    const auto found = static_cast<int>(absl::c_find(values, value) - values.begin());
    if (found < std::ssize(values)) return found;
    values.push_back(value);
    compiled.slots_.emplace_back();
    if (program.value(value).region != id) compiled.captured_.emplace_back(value, found);
    return found;
  };
  for (const OpId op_id : region.ops) {
    const OpView op = program.op(op_id);
    if (op.result_count() != 1 || !IsPlainScalar(op.result_type())) return std::nullopt;
    const int result = slot(op.result());
    if (const std::optional<Scalar> constant = ConstantValue(op)) {
      compiled.slots_[result] = *constant;
      continue;
    }
    ElementFunction* const function = Info(op.kind()).eval_element;
    if (function == nullptr) return std::nullopt;
    const int last = op.operand_count() - 1;
    compiled.instructions_.push_back(
        {Element(function, op.attributes(), op.operand_type(last).element,
                 op.result_type().element),
         {slot(op.operand(0)), slot(op.operand(std::min(1, last))), slot(op.operand(last))},
         result});
  }
  for (const ValueId result : region.results) compiled.results_.push_back(slot(result));
  if (!absl::c_all_of(values, [&](ValueId value) { return IsPlainScalar(program.type(value)); })) {
    return std::nullopt;
  }
  return compiled;
}

std::optional<ScalarProgram> ScalarProgram::CompileClosed(const Program& program, RegionId id) {
  std::optional<ScalarProgram> compiled = Compile(program, id);
  if (compiled.has_value() && !compiled->captured_.empty()) return std::nullopt;
  return compiled;
}

void ScalarProgram::Capture(absl::FunctionRef<Scalar(ValueId)> value_of) {
  for (const auto& [value, slot] : captured_) slots_[slot] = value_of(value);
}

void ScalarProgram::Apply(const Scalar* arguments, Scalar* results) {
  for (size_t i = 0; i < argument_count_; ++i) slots_[i] = arguments[i];
  for (auto& [element, operands, result] : instructions_) {
    element.operands = {slots_[operands[0]], slots_[operands[1]], slots_[operands[2]]};
    slots_[result] = element.Apply();
  }
  for (const int result : results_) *results++ = slots_[result];
}

}  // namespace shardc
