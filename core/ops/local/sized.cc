// The local form of ops that take sizes as operands: those become the sizes of tiles.
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/local/local_form.h"
#include "core/ops/sizes/static_form.h"

namespace shardc {
namespace {

// Divides each of `sizes` by the number of tiles along that dimension of a tensor, rounding up.
ValueId SizesOfTile(Builder& b, const LocalOp& local, ValueId sizes, const TensorFactors& tensor) {
  std::vector<Scalar> counts;
  std::vector<Scalar> slack;
  for (const DimFactors& factors : tensor) {
    int64_t count = 1;
    for (const int32_t factor : factors) count *= GroupSize(local.layout.factors[factor]);
    counts.push_back(Scalar::Integer(count));
    slack.push_back(Scalar::Integer(count - 1));
  }
  if (absl::c_count(slack, Scalar()) == std::ssize(slack)) return sizes;
  const Type type = b.type(sizes);
  const ValueId rounded_up =
      b.Binary(OpKind::kAdd, sizes, b.Constant(type, ListLiteral(slack, type)));
  return b.Binary(OpKind::kDivide, rounded_up, b.Constant(type, ListLiteral(counts, type)));
}

// A slice or a gather splits only dimensions that it takes whole, or one element of.
Values EmitSized(Builder& b, const LocalOp& local) {
  Values operands = local.operands;
  const SizeOperands sizes = SizeOperandsOf(local.op).value_or(SizeOperands());
  for (int i = 0; i < std::ssize(sizes.uses); ++i) {
    const auto [attribute, result] = sizes.uses[i];
    ValueId& operand = operands[sizes.first + i];
    if (attribute.empty()) {
      operand = SizesOfTile(b, local, operand, local.rule.results[result]);
    } else if (attribute == attr::kLimitIndices || attribute == attr::kSliceSizes) {
      operand = SizesOfTile(b, local, operand, local.rule.operands[0]);
    }
  }
  return local.Emit(b, operands, local.op.attributes_id(), local.result_types);
}

}  // namespace

const LocalForm kSizedForm{.emit = EmitSized};

}  // namespace shardc
