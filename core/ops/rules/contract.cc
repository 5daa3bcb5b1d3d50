// Rules of ops that multiply and sum.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/rule_set.h"
#include "core/ops/rules/rules.h"

namespace shardc {
namespace {

// A product is linear in each operand, unless it widens integers: their partial sums wrap around.
void AddLinearOperands(RuleBuilder& rule, const OpView& op) {
  for (const int i : {0, 1}) {
    const ElementType element = op.operand_type(i).element;
    const bool inexact = ClassOf(element) >= ElementClass::kFloat &&
                         ClassOf(op.result_type().element) >= ElementClass::kFloat;
    if (inexact || element == op.result_type().element) rule.Linear(OperandSet{1} << i);
  }
}

// How many of a ragged dot's batch dimensions its group sizes start with.
int64_t GroupedBatchDims(const OpView& op) {
  if (op.kind() != OpKind::kRaggedDot) return 0;
  return std::min<int64_t>(op.operand_type(2).rank() - 1,
                           std::ssize(op.attributes().Ints(attr::kLhsBatchingDimensions)));
}

// Adds the factors of a dot's dimension numbers. The result's dimensions start at `result_dim`.
void AddDotFactors(RuleBuilder& rule, const OpView& op, int64_t result_dim,
                   absl::FunctionRef<bool(int64_t lhs_dim)> whole) {
  const Attributes& dims = op.attributes();
  const Dims& lhs = op.operand_type(0).dims;
  const Dims& rhs = op.operand_type(1).dims;
  const DimSpan lhs_batch = dims.Ints(attr::kLhsBatchingDimensions);
  const DimSpan rhs_batch = dims.Ints(attr::kRhsBatchingDimensions);
  const DimSpan lhs_summed = dims.Ints(attr::kLhsContractingDimensions);
  const DimSpan rhs_summed = dims.Ints(attr::kRhsContractingDimensions);
  const auto of_lhs = [&](int64_t d, FactorKind kind) {
    return Factor{lhs[d], whole(d) ? FactorKind::kWhole : kind};
  };
  for (size_t i = 0; i < lhs_batch.size(); ++i) {
    Dims operands = {lhs_batch[i], rhs_batch[i]};
    if (std::cmp_less(i, GroupedBatchDims(op))) operands.push_back(static_cast<int64_t>(i));
    rule.Add(operands, {result_dim++}, of_lhs(lhs_batch[i], FactorKind::kParallel));
  }
  for (const int64_t d : OtherDims(std::ssize(lhs), lhs_batch, lhs_summed)) {
    rule.Add({d}, {result_dim++}, of_lhs(d, FactorKind::kParallel));
  }
  for (const int64_t d : OtherDims(std::ssize(rhs), rhs_batch, rhs_summed)) {
    if (!Lists(dims.Ints(attr::kRhsGroupDimensions), d))
      rule.Add({kAbsent, d}, {result_dim++}, {rhs[d]});
  }
  for (size_t i = 0; i < lhs_summed.size(); ++i) {
    rule.Add({lhs_summed[i], rhs_summed[i]}, {}, of_lhs(lhs_summed[i], FactorKind::kReduced));
  }
  AddLinearOperands(rule, op);
}

bool SumsRaggedDim(const OpView& op) {
  return Lists(op.attributes().Ints(attr::kLhsContractingDimensions),
               op.attributes().Int(attr::kLhsRaggedDimensions));
}

// Group sizes count along the ragged dimension, so it stays whole. If they have dimensions of
// their own, those follow the left operand's, which then all stay whole.
void AddRaggedDotFactors(RuleBuilder& rule, const OpView& op) {
  const int64_t ragged = op.attributes().Int(attr::kLhsRaggedDimensions);
  const DimSpan grouped =
      op.attributes().Ints(attr::kLhsBatchingDimensions).first(GroupedBatchDims(op));
  AddDotFactors(rule, op, SumsRaggedDim(op) ? 1 : 0, [&](int64_t d) {
    return d == ragged || (op.operand_type(2).rank() > 1 && !Lists(grouped, d));
  });
  // Padding would be taken for group sizes.
  if (!grouped.empty()) rule.NeedEvenTiles();
}

struct SpatialDim {
  int64_t input, kernel, output;                 // Dimensions.
  int64_t input_size, kernel_size, output_size;  // Their sizes.
};

// A group count is the major factor of the input's batch or features, and of the output features.
FactorRule ConvolutionRuleWith(
    const OpView& op, absl::FunctionRef<void(RuleBuilder&, const SpatialDim&)> add_spatial) {
  const Attributes& dims = op.attributes();
  const Dims& input = op.operand_type(0).dims;
  const Dims& kernel = op.operand_type(1).dims;
  const Dims& output = op.result_type().dims;
  const int64_t batch = dims.Int(attr::kInputBatchDimension);
  const int64_t feature = dims.Int(attr::kInputFeatureDimension);
  const int64_t kernel_in = dims.Int(attr::kKernelInputFeatureDimension);
  const int64_t kernel_out = dims.Int(attr::kKernelOutputFeatureDimension);
  const int64_t output_batch = dims.Int(attr::kOutputBatchDimension);
  const int64_t output_feature = dims.Int(attr::kOutputFeatureDimension);
  const int64_t batch_groups = dims.Int(attr::kBatchGroupCount, 1);
  const int64_t feature_groups = dims.Int(attr::kFeatureGroupCount, 1);

  RuleBuilder rule(op);
  if (batch_groups > 1) rule.Add({batch, kernel_out}, {output_feature}, {batch_groups});
  rule.Add({batch}, {output_batch}, {output[output_batch]});
  for (size_t i = 0; i + 2 < input.size(); ++i) {
    const int64_t in = dims.Ints(attr::kInputSpatialDimensions)[i];
    const int64_t window = dims.Ints(attr::kKernelSpatialDimensions)[i];
    const int64_t out = dims.Ints(attr::kOutputSpatialDimensions)[i];
    add_spatial(rule, {in, window, out, input[in], kernel[window], output[out]});
  }
  if (feature_groups > 1) rule.Add({feature, kernel_out}, {output_feature}, {feature_groups});
  rule.Add({feature, kernel_in}, {}, {kernel[kernel_in], FactorKind::kReduced});
  rule.Add({kAbsent, kernel_out}, {output_feature},
           {output[output_feature] / (batch_groups * feature_groups)});
  AddLinearOperands(rule, op);
  return rule.Build();
}

bool HasStaticShapes(const OpView& op) {
  return op.operand_type(0).IsStatic() && op.operand_type(1).IsStatic() &&
         op.result_type().IsStatic();
}

// The combiner, if the body is `out = combine(out, f(ins))`.
std::optional<Combiner> LinalgCombiner(const OpView& op) {
  const Program& program = op.program();
  const Region& body = op.region();
  if (op.result_count() != 1 || !program.value(body.results[0]).op.valid()) return std::nullopt;
  const OpView last = program.op(program.value(body.results[0]).op);
  const ValueId so_far = body.arguments.back();
  int64_t uses = 0;
  for (const OpId inner : body.ops) {
    if (!program.op(inner).regions().empty()) return std::nullopt;
    uses += absl::c_count(program.op(inner).operands(), so_far);
  }
  if (uses != 1 || !absl::c_linear_search(last.operands(), so_far)) return std::nullopt;
  return OpCombiner(last);
}

}  // namespace

std::optional<FactorRule> DotGeneralRule(const OpView& op) {
  RuleBuilder rule(op);
  AddDotFactors(rule, op, 0, [](int64_t) { return false; });
  return rule.Build();
}

// A local form can split the ragged dimension, given all the group sizes. If there is only one list
// of those, it can also split the groups. They come first, so that the baseline tries to leave
// split weights where they are.
std::optional<FactorRule> RaggedDotRule(const OpView& op) {
  const Attributes& dims = op.attributes();
  const Factor groups{op.operand_type(2).dims.back(), FactorKind::kWindowed};
  RuleBuilder builder(op);
  if (op.operand_type(2).rank() == 1) {
    if (dims.Has(attr::kRhsGroupDimensions))
      builder.Add({kAbsent, dims.Int(attr::kRhsGroupDimensions)}, {}, groups);
    if (SumsRaggedDim(op)) builder.Add({}, {0}, groups);
  }
  AddRaggedDotFactors(builder, op);
  FactorRule rule = builder.Build();
  rule.factors[rule.operands[0][dims.Int(attr::kLhsRaggedDimensions)][0]].kind =
      FactorKind::kWindowed;
  return rule;
}

std::optional<FactorRule> RaggedDotPropagationRule(const OpView& op) {
  RuleBuilder rule(op);
  AddRaggedDotFactors(rule, op);
  return rule.Build();
}

// The input's spatial dimension goes with the output's, or else with the kernel's, whichever is
// longer. The second is the gradient of the weights, which sums over space.
std::optional<FactorRule> ConvolutionRule(const OpView& op) {
  if (!HasStaticShapes(op)) return std::nullopt;
  return ConvolutionRuleWith(op, [](RuleBuilder& rule, const SpatialDim& d) {
    if (d.output_size >= d.kernel_size) {
      rule.Add({d.input}, {d.output}, {d.output_size, FactorKind::kWindowed});
    } else {
      rule.Add({d.input, d.kernel}, {}, {d.kernel_size, FactorKind::kWindowed});
    }
  });
}

// Shardy sees the input's spatial dimension as the product of the other two, the longer first.
std::optional<FactorRule> ConvolutionPropagationRule(const OpView& op) {
  if (!HasStaticShapes(op)) return std::nullopt;
  return ConvolutionRuleWith(op, [](RuleBuilder& rule, const SpatialDim& d) {
    int64_t left = d.input_size;
    const bool output_first = d.output_size >= d.kernel_size;
    for (const bool output : {output_first, !output_first}) {
      const int64_t size = std::min(left, output ? d.output_size : d.kernel_size);
      if (size <= 1) continue;
      if (output) {
        rule.Add({d.input}, {d.output}, {size, FactorKind::kWindowed});
      } else {
        rule.Add({d.input, d.kernel}, {}, {size, FactorKind::kReduced});
      }
      left /= size;
    }
  });
}

// Each loop is a factor. Padding cannot be masked, since the body may make anything of a zero.
std::optional<FactorRule> LinalgGenericRule(const OpView& op) {
  const Attributes& attributes = op.attributes();
  const int64_t inputs = attributes.Int(attr::kInputCount);
  const DimSpan reductions = attributes.Ints(attr::kReductionLoops);
  const std::optional<Combiner> combiner = LinalgCombiner(op);
  RuleBuilder rule(op);
  for (int64_t loop = 0; loop < attributes.Int(attr::kLoopCount); ++loop) {
    Factor factor{kDynamic};
    if (Lists(reductions, loop)) factor.kind = combiner ? FactorKind::kReduced : FactorKind::kWhole;
    Dims dims(op.operand_count(), kAbsent);
    const int64_t* index = attributes.Ints(attr::kIndexing).data();
    for (int i = 0; i < op.operand_count(); ++i) {
      for (int d = 0; d < op.operand_type(i).rank(); ++d) {
        if (*index++ != loop) continue;
        if (dims[i] != kAbsent) factor.kind = FactorKind::kWhole;  // A diagonal.
        dims[i] = d;
        factor.size = std::max(factor.size, op.operand_type(i).dims[d]);
      }
    }
    const DimSpan outputs = DimSpan(dims).subspan(inputs);
    if (Lists(reductions, loop) != Lists(outputs, kAbsent)) factor.kind = FactorKind::kWhole;
    rule.Add(dims, outputs, factor);
  }
  if (combiner && inputs < 31) rule.Reduce(*combiner, OperandSet{1} << inputs);
  if (combiner && inputs >= 31) return std::nullopt;
  if (!reductions.empty()) rule.NeedEvenTiles();
  return rule.Build();
}

}  // namespace shardc
