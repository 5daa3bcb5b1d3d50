// The op table: everything that the stages know about an op.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "core/ir/op_kind.h"
#include "core/ir/program.h"
#include "core/ops/rule.h"

namespace shardc {

class ShapeCheck;  // See core/ops/types/shape_check.h.
using ShapeFunction = bool(ShapeCheck& op);
class Evaluation;  // See core/ops/eval/evaluation.h.
using EvalFunction = absl::Status(Evaluation& op);
struct Element;  // See core/ops/eval/element.h.
class Scalar;
using ElementFunction = Scalar(const Element& op);

// Takes an op that passed Validate(). Gives nothing if this particular op has no rule.
using RuleFunction = std::optional<FactorRule>(const OpView& op);

struct OpInfo {
  OpKind kind = OpKind::kUnknown;
  std::string_view name;  // With its dialect: "stablehlo.add".
  ShapeFunction* shape = nullptr;
  RuleFunction* rule = nullptr;
  // How to run it: on tensors, or on each element by itself. An op with neither is run by the
  // interpreter, as control flow and collectives are, or has no defined result.
  EvalFunction* eval = nullptr;
  ElementFunction* eval_element = nullptr;
  // Only where Shardy propagates by a rule that does not say how the op can be split.
  RuleFunction* propagation_rule = nullptr;
  bool elementwise = false;
  // Whether it must run although nothing uses its results, and as often as it is written.
  bool has_effects = false;
};

const OpInfo& Info(OpKind kind);
// By its name with its dialect.
std::optional<OpKind> OpKindNamed(std::string_view name);
// The name of this op, known or not.
std::string_view OpName(const OpView& op);

}  // namespace shardc
