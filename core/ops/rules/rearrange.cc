// Rules of ops that move elements to places known at compile time.
#include <cstdint>
#include <numeric>
#include <optional>

#include "absl/functional/function_ref.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/rules/rules.h"

namespace shardc {
namespace {

// An op that keeps its dimensions, and shifts the elements along some of them.
FactorRule ShiftRule(const OpView& op, const Type& sizes, absl::FunctionRef<bool(int64_t)> shifts) {
  RuleBuilder rule(op);
  for (int64_t d = 0; d < sizes.rank(); ++d) {
    rule.AddAligned(d, {sizes.dims[d], shifts(d) ? FactorKind::kWindowed : FactorKind::kParallel});
  }
  return rule.Linear(kAllOperands).Build();
}

// Walks one side of a reshape, factor by factor.
struct ReshapeCursor {
  bool done() const { return dim == std::ssize(dims); }
  // Takes a factor of the current dimension, and goes to the next one if nothing is left.
  void Take(int64_t size) {
    taken *= size;
    taken_of_dim *= size;
    if (taken_of_dim == dims[dim]) {
      ++dim;
      taken_of_dim = 1;
    }
  }
  int64_t left() const { return dims[dim] / taken_of_dim; }

  DimSpan dims;
  int64_t dim = 0;
  int64_t taken_of_dim = 1;
  int64_t taken = 1;
};

}  // namespace

std::optional<FactorRule> BroadcastRule(const OpView& op) {
  const Type& from = op.operand_type(0);
  const Type& to = op.result_type();
  const DimSpan targets = op.attributes().Ints(attr::kBroadcastDimensions);
  Dims sources(to.rank(), kAbsent);
  for (int64_t d = 0; d < from.rank(); ++d) {
    if (from.dims[d] == to.dims[targets[d]]) sources[targets[d]] = d;
  }
  RuleBuilder rule(op);
  for (int64_t d = 0; d < to.rank(); ++d) {
    // A dynamic operand dimension may or may not be stretched.
    const bool unknown = sources[d] == kAbsent && Lists(targets, d) &&
                         from.dims[absl::c_find(targets, d) - targets.begin()] != 1;
    rule.Add({sources[d]}, {d}, {to.dims[d], unknown ? FactorKind::kWhole : FactorKind::kParallel});
  }
  return rule.Linear(kAllOperands).Build();
}

std::optional<FactorRule> ConcatenateRule(const OpView& op) {
  const int64_t joined = op.attributes().Int(attr::kDimension);
  return ShiftRule(op, op.result_type(), [&](int64_t d) { return d == joined; });
}

std::optional<FactorRule> PadRule(const OpView& op) {
  const int rank = op.result_type().rank();
  const Dims low = op.attributes().IntsOr(attr::kEdgePaddingLow, rank, 0);
  const Dims high = op.attributes().IntsOr(attr::kEdgePaddingHigh, rank, 0);
  const Dims interior = op.attributes().IntsOr(attr::kInteriorPadding, rank, 0);
  return ShiftRule(op, op.operand_type(0),
                   [&](int64_t d) { return low[d] != 0 || high[d] != 0 || interior[d] != 0; });
}

std::optional<FactorRule> ReverseRule(const OpView& op) {
  const DimSpan reversed = op.attributes().Ints(attr::kDimensions);
  return ShiftRule(op, op.result_type(), [&](int64_t d) { return Lists(reversed, d); });
}

std::optional<FactorRule> SliceRule(const OpView& op) {
  const Type& from = op.operand_type(0);
  return ShiftRule(op, from, [&](int64_t d) {
    return from.dims[d] == kDynamic || from.dims[d] != op.result_type().dims[d];
  });
}

// While both sides have covered the same elements, their common divisor is a shared factor. Where
// there is none, as from 3x2 to 2x3, dimensions stay whole until the sides meet again.
std::optional<FactorRule> ReshapeRule(const OpView& op) {
  const Type& type = op.operand_type(0);
  if (!type.IsStatic() || !op.result_type().IsStatic()) return std::nullopt;
  RuleBuilder rule(op);
  if (type.ElementCount() == 0) return rule.Build();
  ReshapeCursor from{type.dims};
  ReshapeCursor to{op.result_type().dims};
  while (!from.done() || !to.done()) {
    if (!from.done() && from.left() == 1) {
      from.Take(1);
    } else if (!to.done() && to.left() == 1) {
      to.Take(1);
    } else if (from.taken == to.taken && std::gcd(from.left(), to.left()) > 1) {
      const int64_t size = std::gcd(from.left(), to.left());
      rule.Add({from.dim}, {to.dim}, {size});
      from.Take(size);
      to.Take(size);
    } else if (from.taken <= to.taken) {
      rule.Add({from.dim}, {}, {from.left(), FactorKind::kWhole});
      from.Take(from.left());
    } else {
      rule.Add({}, {to.dim}, {to.left(), FactorKind::kWhole});
      to.Take(to.left());
    }
  }
  return rule.Linear(kAllOperands).Build();
}

std::optional<FactorRule> TransposeRule(const OpView& op) {
  const DimSpan permutation = op.attributes().Ints(attr::kPermutation);
  RuleBuilder rule(op);
  for (int64_t d = 0; d < std::ssize(permutation); ++d) {
    rule.Add({permutation[d]}, {d}, {op.result_type().dims[d]});
  }
  return rule.Linear(kAllOperands).Build();
}

std::optional<FactorRule> DimensionSizeRule(const OpView& op) {
  const Type& type = op.operand_type(0);
  const int64_t asked = op.attributes().Int(attr::kDimension);
  RuleBuilder rule(op);
  for (int64_t d = 0; d < type.rank(); ++d) {
    rule.Add({d}, {}, {type.dims[d], d == asked ? FactorKind::kWindowed : FactorKind::kParallel});
  }
  return rule.Build();
}

}  // namespace shardc
