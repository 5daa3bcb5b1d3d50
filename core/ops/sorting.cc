#include "core/ops/sorting.h"

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ir/attribute_keys.h"
#include "core/ops/work/config.h"

namespace shardc {
namespace {

bool TakesInputsAndComparator(const OpView& op) {
  const int count = op.result_count();
  if (count == 0 || op.operand_count() != 2 * count || op.regions().size() != 1) return false;
  const Program& program = op.program();
  const Region& region = op.region();
  if (std::ssize(region.arguments) != 2 * count || region.results.size() != 1 ||
      program.type(region.results[0]) != Type{.element = ElementType::kI1}) {
    return false;
  }
  for (int i = 0; i < count; ++i) {
    const Type scalar = op.operand_type(i).WithDims({});
    if (op.operand_type(i).dims != op.operand_type(0).dims ||
        op.operand_type(count + i) != scalar ||
        op.result_type(i) != scalar.WithDims(op.result_type().dims) ||
        program.type(region.arguments[2 * i]) != scalar ||
        program.type(region.arguments[2 * i + 1]) != scalar) {
      return false;
    }
  }
  return op.operand_type(0).IsStatic();
}

}  // namespace

int64_t SortedDim(const OpView& sort) {
  const int64_t dim = sort.attributes().Int(attr::kDimension, -1);
  return dim < 0 ? dim + sort.operand_type(0).rank() : dim;
}

Values AddSort(Builder& b, ValueSpan operands, int64_t dim, RegionId comparator) {
  std::vector<TypeId> types;
  for (const ValueId operand : operands) types.push_back(b.program().value(operand).type);
  const AttributesId attributes =
      b.tables().Intern(Attributes().SetInt(attr::kDimension, dim).SetInt(attr::kIsStable, 1));
  Values results;
  for (const ValueId result :
       b.AddOp({OpKind::kSort, operands, types, attributes, {comparator}, {}}))
    results.push_back(result);
  return results;
}

std::optional<int64_t> SearchedDim(const OpView& op) {
  if (!TakesInputsAndComparator(op) || LeadingWord(FieldOf(op, "aggregate_to_topk")) == "false")
    return std::nullopt;
  const std::optional<int64_t> dim = LeadingCount(FieldOf(op, "reduction_dim"));
  const std::optional<int64_t> k = LeadingCount(FieldOf(op, "top_k"));
  Dims shape = op.operand_type(0).dims;
  if (!dim || !k || *dim >= std::ssize(shape) || *k > shape[*dim]) return std::nullopt;
  shape[*dim] = *k;
  return shape == op.result_type().dims ? dim : std::nullopt;
}

bool IsExactTopK(const OpView& op) {
  return SearchedDim(op) && LeadingWord(FieldOf(op, "is_fallback")) == "true";
}

}  // namespace shardc
