// Rules of numerical routines, which run whole on each member of a batch.
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/ir/attribute_keys.h"
#include "core/ops/rules/rules.h"
#include "core/ops/sizes/static_form.h"
#include "core/ops/sorting.h"
#include "core/ops/work/config.h"

namespace shardc {
namespace {

// Whether every tensor of the op that is not a scalar has this size along this dimension.
bool AllHave(const OpView& op, int64_t dim, int64_t size) {
  const auto fits = [&](ValueId value) {
    const Type& type = op.program().type(value);
    return type.rank() == 0 || (dim < type.rank() && type.dims[dim] == size);
  };
  return absl::c_all_of(op.operands(), fits) && absl::c_all_of(op.results(), fits);
}

}  // namespace

// For a routine on a batch of matrices, whose first result has the first operand's shape.
std::optional<FactorRule> MatrixRoutineRule(const OpView& op) {
  if (op.operand_count() == 0 || op.result_count() == 0) return std::nullopt;
  const Type& matrix = op.operand_type(0);
  const int64_t batch_rank = matrix.rank() - 2;
  if (batch_rank < 0 || op.result_type().dims != matrix.dims) return std::nullopt;
  for (int64_t d = 0; d < batch_rank; ++d) {
    if (!AllHave(op, d, matrix.dims[d])) return std::nullopt;
  }
  RuleBuilder rule(op);
  rule.AddLeading(matrix.dims, batch_rank);
  for (const int64_t d : {batch_rank, batch_rank + 1}) {
    rule.Add({d}, {d}, {matrix.dims[d], FactorKind::kWhole});
  }
  return rule.NeedEvenTiles().Build();
}

// Parallel along the dimensions that all its tensors share.
std::optional<FactorRule> SharedDimsRule(const OpView& op) {
  if (op.operand_count() == 0 || op.result_count() == 0) return std::nullopt;
  const Type& first = op.operand_type(0);
  RuleBuilder rule(op);
  for (int64_t d = 0; d < first.rank(); ++d) {
    if (AllHave(op, d, first.dims[d])) rule.AddAligned(d, {first.dims[d]});
  }
  return rule.Build();
}

// Vectors hold one value per feature. Statistics span the other dimensions, which stay whole.
std::optional<FactorRule> BatchNormRule(const OpView& op) {
  const Type& input = op.operand_type(0);
  const int64_t feature = op.attributes().Int(attr::kFeatureIndex);
  RuleBuilder rule(op);
  for (int64_t d = 0; d < input.rank(); ++d) {
    const auto dims_of = [&](const auto& values) {
      Dims dims;
      for (const ValueId value : values) {
        const bool full = op.program().type(value).rank() == input.rank();
        dims.push_back(full ? d : (d == feature ? 0 : kAbsent));
      }
      return dims;
    };
    const bool parallel = d == feature || op.kind() == OpKind::kBatchNormInference;
    rule.Add(dims_of(op.operands()), dims_of(op.results()),
             {input.dims[d], parallel ? FactorKind::kParallel : FactorKind::kWhole});
  }
  return rule.Build();
}

std::optional<FactorRule> FftRule(const OpView& op) {
  const Type& input = op.operand_type(0);
  const int64_t batch_rank = input.rank() - std::ssize(op.attributes().Ints(attr::kFftLength));
  RuleBuilder rule(op);
  rule.AddLeading(input.dims, batch_rank);
  for (int64_t d = batch_rank; d < input.rank(); ++d) {
    rule.AddAligned(d,
                    {input.dims[d], FactorKind::kWhole, input.dims[d] != op.result_type().dims[d]});
  }
  return rule.Build();
}

// Solving a x = b for x has the factors of that product. Each right-hand side is independent.
std::optional<FactorRule> TriangularSolveRule(const OpView& op) {
  const Dims& b = op.operand_type(1).dims;
  const int64_t rows = std::ssize(b) - 2;
  const int64_t columns = rows + 1;
  const bool left = op.attributes().Flag(attr::kLeftSide);
  const std::string_view transpose = op.attributes().Text(attr::kTransposeA);
  const bool transposed = transpose == "TRANSPOSE" || transpose == "ADJOINT";
  const int64_t solved = left ? rows : columns;
  const int64_t free = left ? columns : rows;
  const Factor whole{b[solved], FactorKind::kWhole};
  RuleBuilder rule(op);
  rule.AddLeading(b, rows);
  rule.Add({transposed ? free : solved, solved}, {}, whole);
  rule.Add({transposed ? solved : free}, {solved}, whole);
  return rule.Add({kAbsent, free}, {free}, {b[free]}).Build();
}

// The eigenvalues go with the columns, for propagation.
std::optional<FactorRule> EighRule(const OpView& op) {
  std::optional<FactorRule> rule = MatrixRoutineRule(op);
  if (!rule.has_value() || op.result_count() != 2) return rule;
  const Dims& matrix = op.operand_type(0).dims;
  if (op.result_type(1).dims != Dims(matrix.begin(), matrix.end() - 1)) return rule;
  rule->results[1].back() = rule->operands[0].back();
  return rule;
}

// A buffer with no content can be made in any tiles.
std::optional<FactorRule> AllocationRule(const OpView& op) {
  if (op.operand_count() != 0 || op.result_count() != 1) return std::nullopt;
  RuleBuilder rule(op);
  return rule.AddLeading(op.result_type().dims, op.result_type().rank()).Build();
}

// XLA's own rotations, pads and slices act along the one dimension that their configuration names.
std::optional<FactorRule> ShiftTargetRule(const OpView& op) {
  if (op.operand_count() == 0 || op.result_count() == 0) return std::nullopt;
  const Type& result = op.result_type();
  const std::optional<int64_t> along = LeadingCount(FieldOf(op, "dimension"));
  // A slice has its bounds in that configuration, and those are of the whole tensor.
  const bool has_bounds = !FieldOf(op, "limit_indices").empty();
  RuleBuilder rule(op);
  for (int64_t d = 0; d < result.rank(); ++d) {
    const bool parallel = along.value_or(d) != d && !has_bounds && AllHave(op, d, result.dims[d]);
    rule.AddAligned(d, {result.dims[d], parallel ? FactorKind::kParallel : FactorKind::kWhole});
  }
  return rule.Build();
}

// The dimension that it searches is the one that shrinks.
std::optional<FactorRule> ShrinkingRule(const OpView& op) {
  if (SizeOperandsOf(op)) return std::nullopt;
  const bool shrinks = op.operand_count() > 0 && op.result_count() > 0 &&
                       op.result_type().dims != op.operand_type(0).dims;
  return shrinks ? SharedDimsRule(op) : std::nullopt;
}

// A local form can split that dimension too.
std::optional<FactorRule> ApproxTopKRule(const OpView& op) {
  std::optional<FactorRule> rule = ShrinkingRule(op);
  const std::optional<int64_t> dim = SearchedDim(op);
  if (!rule || !dim) return rule;
  for (int i = 0; i < op.result_count(); ++i)
    rule->operands[i][*dim] = {static_cast<int32_t>(rule->factors.size())};
  rule->factors.push_back({op.operand_type(0).dims[*dim], FactorKind::kWindowed});
  return rule;
}

}  // namespace shardc
