// The factor rules that the op table names, by family.
#pragma once

#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "core/ops/rule.h"
#include "core/ops/table.h"

namespace shardc {

// elementwise.cc. Scalar operands, such as a select's predicate, have no factors.
RuleFunction ElementwiseRule, AdditiveRule, MultiplyRule, SelectRule, ConvertRule,
    BitcastConvertRule, UserCollectiveRule, RaggedAllToAllRule;

// rearrange.cc
RuleFunction BroadcastRule, ConcatenateRule, PadRule, ReshapeRule, ReverseRule, SliceRule,
    TransposeRule, DimensionSizeRule;

// index.cc
RuleFunction DynamicSliceRule, DynamicUpdateSliceRule, GatherRule, ScatterRule;

// contract.cc
RuleFunction DotGeneralRule, RaggedDotRule, RaggedDotPropagationRule, ConvolutionRule,
    ConvolutionPropagationRule, LinalgGenericRule;

// reduce.cc
RuleFunction ReduceRule, ReduceWindowRule, SelectAndScatterRule, SortRule, TopKRule;

// routines.cc
RuleFunction BatchNormRule, MatrixRoutineRule, FftRule, TriangularSolveRule, SharedDimsRule,
    ShrinkingRule, ApproxTopKRule, EighRule, AllocationRule, ShiftTargetRule;

// as_shardy.cc
RuleFunction PadPropagationRule, DynamicUpdateSlicePropagationRule, ScatterPropagationRule,
    SelectAndScatterPropagationRule, TriangularSolvePropagationRule;

// written.cc. The rule in an op's "sdy.sharding_rule" attribute, if it has one.
RuleFunction WrittenRule;
// Exactly as it is written, which may claim more than the op can do.
RuleFunction WrittenPropagationRule;
// The same, or why it does not fit the op, which must have the attribute.
absl::StatusOr<FactorRule> ParseWrittenRule(const OpView& op);

inline constexpr TextKey kWrittenRule("sdy.sharding_rule");

inline bool Lists(DimSpan dims, int64_t dim) { return absl::c_linear_search(dims, dim); }

}  // namespace shardc
