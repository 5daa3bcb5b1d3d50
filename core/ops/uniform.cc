#include "core/ops/uniform.h"

#include <optional>
#include <string>

#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"

namespace shardc {
namespace {

constexpr int kMostOps = 8;

std::optional<Scalar> UniformValue(const Program& program, ValueId value, int ops_left) {
  const Type& type = program.type(value);
  if (ops_left == 0 || !program.value(value).op.valid() || !type.quantization.empty())
    return std::nullopt;
  const OpView op = program.op(program.value(value).op);
  if (op.kind() == OpKind::kConstant) {
    const std::optional<std::string> splat = SplatLiteral(op.attributes().Text(attr::kValue), type);
    if (!splat) return std::nullopt;
    const auto decoded = DecodeLiteral(*splat, type.WithDims({}));
    return decoded.ok() ? std::optional(decoded->front()) : std::nullopt;
  }
  if (op.kind() != OpKind::kBroadcastInDim && op.kind() != OpKind::kConvert) return std::nullopt;
  const std::optional<Scalar> operand = UniformValue(program, op.operand(0), ops_left - 1);
  const ElementType from = op.operand_type(0).element;
  if (!operand || from == type.element) return operand;
  // Devices may round other values otherwise.
  const bool stays_zero = *operand == Scalar() && type.element != ElementType::kF8E8M0FNU;
  return stays_zero ? operand : std::nullopt;
}

}  // namespace

std::optional<Scalar> UniformValue(const Program& program, ValueId value) {
  return UniformValue(program, value, kMostOps);
}

}  // namespace shardc
