#include "core/check/verify/local_op.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "core/check/verify/budget.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/eval/element.h"
#include "core/ops/eval/evals.h"
#include "core/ops/eval/fold.h"
#include "core/ops/sizes/static_form.h"
#include "core/ops/sorting.h"
#include "core/ops/table.h"
#include "core/ops/types/shape_check.h"

namespace shardc {
namespace {

absl::Status NotEvaluated(std::string_view what) {
  return Inconclusive("NOT_EVALUATED",
                      absl::StrCat("the interpreter has no result for `", what, "`"),
                      "verify the program with plain ops in its place");
}

// What "!quant.uniform<i8<-127:127>:f32:1, {0.5:3, 0.25}>" says: the range of the stored integers,
// the dimension along which the scales differ, and each scale with its zero point.
struct Quantization {
  double lowest = 0;
  double highest = 0;
  int64_t run = 1;  // How many elements in a row have one scale.
  std::vector<std::pair<double, double>> scales;
};

// Splits "a:b" into numbers. The second stays as it is if there is none.
bool ParsePair(std::string_view text, double& first, double& second) {
  const size_t colon = text.find(':');
  return absl::SimpleAtod(text.substr(0, colon), &first) &&
         (colon == std::string_view::npos || absl::SimpleAtod(text.substr(colon + 1), &second));
}

absl::StatusOr<Quantization> ParseQuantization(const Type& type, DimSpan shape) {
  const auto number = [&](Scalar bound) {
    return Convert(bound, type.element, ElementType::kF64).real();
  };
  Quantization parsed{number(Lowest(type.element)), number(Highest(type.element)), 1, {}};
  std::string_view text = type.quantization;
  text.remove_prefix(text.find('<') + 1);
  std::string_view head = text.substr(0, text.find(','));
  text.remove_prefix(head.size());
  bool ok = true;
  if (const size_t open = head.find('<'); open != std::string_view::npos) {
    const size_t close = head.rfind('>');
    ok = ParsePair(head.substr(open + 1, close - open - 1), parsed.lowest, parsed.highest);
  }
  for (const std::string_view scale :
       absl::StrSplit(text, absl::ByAnyChar(",{}>"), absl::SkipWhitespace())) {
    auto& [size, zero] = parsed.scales.emplace_back(0, 0);
    ok = ok && ParsePair(scale, size, zero);
  }
  if (size_t dim = 0; parsed.scales.size() != 1) {
    ok = ok && absl::SimpleAtoi(head.substr(head.rfind(':') + 1), &dim) && dim < shape.size() &&
         shape[dim] == std::ssize(parsed.scales);
    if (ok) parsed.run = View::Of(shape).strides[dim];
  }
  if (!ok || !(parsed.lowest <= parsed.highest)) return NotEvaluated(FormatType(type));
  return parsed;
}

// Takes a tensor of real numbers, or else of stored integers, to the real numbers that `type` has.
absl::Status ToQuantizedReals(const Type& type, Tensor& tensor, Pace& pace) {
  ASSIGN_OR_RETURN(const Quantization quantization, ParseQuantization(type, tensor.dims()));
  const ElementType from =
      std::exchange(tensor.type, HeldType(type.WithDims(tensor.dims()))).element;
  for (const int64_t i : pace.Upto(tensor.size())) {
    const auto [scale, zero] =
        quantization.scales[i / quantization.run % std::ssize(quantization.scales)];
    double stored = Convert(Narrow(tensor[i], from), from, ElementType::kF64).real();
    if (IsInexact(from)) {
      stored = std::clamp(std::nearbyint(stored / scale + zero), quantization.lowest,
                          quantization.highest);
    }
    tensor[i] = Scalar::Real((stored - zero) * scale);
  }
  return pace.status();
}

// An op whose shapes are in its attributes and result types, and not in operands.
struct StaticOp {
  OpKind kind;
  std::optional<Attributes> changed_attributes;
  absl::Span<const Tensor* const> operands;
  std::vector<Type> results;
};

Dims Integers(const Tensor& tensor) {
  Dims values;
  for (int64_t i = 0; i < tensor.size(); ++i) values.push_back(tensor.Index(i));
  return values;
}

void ReadSizeOperands(const OpView& op, StaticOp& form) {
  const std::optional<SizeOperands> sizes = SizeOperandsOf(op);
  if (sizes && sizes->static_kind != OpKind::kCustomCall) {
    std::vector<Dims> values;
    for (const Tensor* size : form.operands.subspan(sizes->first))
      values.push_back(Integers(*size));
    StaticForm made = MakeStatic(op, *sizes, values);
    for (Type& type : made.results) type = HeldType(type);
    form = {made.kind, std::move(made.attributes), form.operands.first(sizes->first),
            std::move(made.results)};
  } else if (op.kind() == OpKind::kSetDimensionSize) {
    Dims limits = form.operands[0]->dims();
    limits[op.attributes().Int(attr::kDimension)] = form.operands[1]->Index(0);
    form.kind = OpKind::kSlice;
    form.changed_attributes = Attributes().SetInts(attr::kLimitIndices, limits);
    form.operands = form.operands.first(1);
  } else if (op.kind() == OpKind::kEmpty) {
    for (int64_t& size : form.results[0].dims) {
      if (size != kDynamic) continue;
      size = form.operands.front()->Index(0);
      form.operands.remove_prefix(1);
    }
  }
}

// Checks the op anew, with the shapes that its operands turned out to have.
absl::Status ResolveShapes(const OpView& op, const Attributes& attributes, StaticOp& form) {
  std::vector<Type> types;
  for (const Tensor* operand : form.operands) types.push_back(operand->type);
  for (const Type& type : form.results) RETURN_IF_ERROR(CheckSizes(type));
  ShapeCheck check(op.program(), attributes, std::move(types), form.results, op.regions());
  ASSIGN_OR_RETURN(form.results, check.Run(Info(form.kind).shape, OpName(op)));
  if (absl::c_all_of(form.results, [](const Type& type) { return type.IsStatic(); })) {
    return absl::OkStatus();
  }
  return Inconclusive("UNBOUND_DYNAMIC_SIZE",
                      absl::StrCat("the shape that `", OpName(op), "` gives cannot be told"),
                      "give its result a static type");
}

bool HasDynamicTypes(const OpView& op) {
  const auto dynamic = [&](ValueId value) { return !op.program().type(value).IsStatic(); };
  return absl::c_any_of(op.operands(), dynamic) || absl::c_any_of(op.results(), dynamic);
}

}  // namespace

Type HeldType(const Type& type) {
  return type.quantization.empty() ? type : type.WithElement(ElementType::kF32);
}

absl::Status Quantize(const Type& type, Tensor& tensor, Pace& pace) {
  return type.quantization.empty() ? absl::OkStatus() : ToQuantizedReals(type, tensor, pace);
}

absl::StatusOr<std::vector<Tensor>> RunLocalOp(const OpView& op,
                                               absl::Span<const Tensor* const> operands,
                                               Evaluation::Host& host) {
  StaticOp form{op.kind(), std::nullopt, operands, {}};
  for (const ValueId result : op.results()) {
    const Type& type = op.program().type(result);
    // A literal holds the stored integers.
    form.results.push_back(op.kind() == OpKind::kConstant ? type : HeldType(type));
  }
  ReadSizeOperands(op, form);
  const OpInfo& info = form.kind == op.kind() ? Info(op) : Info(form.kind);
  const bool sees_bits = op.kind() == OpKind::kBitcastConvert;
  if ((info.eval == nullptr && info.eval_element == nullptr) ||
      (sees_bits && (operands[0]->type.element != op.operand_type(0).element ||
                     form.results[0].element != op.result_type().element))) {
    return NotEvaluated(OpName(op));
  }
  EvalFunction* const eval =
      info.eval == EvalExactTopK && !IsExactTopK(op) ? EvalUnknownTarget : info.eval;
  const Attributes& attributes =
      form.changed_attributes ? *form.changed_attributes : op.attributes();
  if (form.kind != op.kind() || HasDynamicTypes(op)) {
    RETURN_IF_ERROR(ResolveShapes(op, attributes, form));
  }
  std::vector<Tensor> results;
  int64_t elements = 0;
  for (const Type& type : form.results) {
    RETURN_IF_ERROR(host.CanHold(type));
    ASSIGN_OR_RETURN(results.emplace_back(), Filled(type, {}, host.pace()));
    elements += results.back().size();
  }
  Evaluation evaluation(attributes, form.operands, absl::MakeSpan(results), host);
  if (info.eval_element != nullptr) {
    ApplyToElements(info.eval_element, evaluation);
  } else if (elements > 0) {
    RETURN_IF_ERROR(eval(evaluation));
  }
  for (const Tensor* operand : operands) elements += operand->size();
  RETURN_IF_ERROR(host.Spend(elements));
  for (int i = 0; i < op.result_count(); ++i)
    RETURN_IF_ERROR(Quantize(op.result_type(i), results[i], host.pace()));
  return results;
}

}  // namespace shardc
