#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/status_macros.h"
#include "core/check/claims.h"

namespace shardc {
namespace {

using Shardings = absl::Span<const Sharding* const>;

void AddToSet(AxisList& set, AxisSpan axes) { set = AsSet(Joined(set, Without(axes, set))); }

// Reads off an op's tensors which axes split each factor.
class FactorAxes {
 public:
  explicit FactorAxes(const FactorRule& rule) : rule_(rule), axes_(rule.factors.size()) {}

  absl::Status Read(const std::vector<TensorFactors>& tensors, Shardings shardings) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      for (int d = 0; d < shardings[i]->rank(); ++d) {
        RETURN_IF_ERROR(ReadDimension(tensors[i][d], shardings[i]->dim(d)));
      }
    }
    return absl::OkStatus();
  }

  // Call after reading all tensors.
  absl::Status Finish() {
    AxisList taken = windowed_;
    for (size_t f = 0; f < axes_.size(); ++f) {
      const AxisList axes = axes_[f].value_or(AxisList());
      const Factor& factor = rule_.factors[f];
      if (axes.empty() || factor.kind == FactorKind::kWindowed) continue;
      const bool even = factor.size == kDynamic || factor.size % GroupSize(axes) == 0;
      RETURN_IF_ERROR(
          Require(factor.kind != FactorKind::kWhole, "a factor that must be whole is split"));
      RETURN_IF_ERROR(
          Require(even || !rule_.needs_even_tiles, "padding reaches an op that cannot take it"));
      RETURN_IF_ERROR(Require(!Conflict(axes, taken), "one axis splits two factors"));
      Append(taken, axes);
      if (factor.kind != FactorKind::kReduced) continue;
      AddToSet(reduced_, axes);
      padded_ = padded_ || !even;
    }
    return absl::OkStatus();
  }

  const AxisList& reduced() const { return reduced_; }
  const AxisList& windowed() const { return windowed_; }
  LocalNeeds needs() const { return {.own_form = !windowed_.empty(), .masks = padded_}; }

 private:
  absl::Status Assign(int32_t factor, const AxisList& axes) {
    if (rule_.factors[factor].kind == FactorKind::kWindowed) {
      // A local form may take or give some tensors whole along a windowed factor.
      if (axes.empty()) return absl::OkStatus();
      AddToSet(windowed_, axes);
    }
    const bool agrees = axes_[factor].value_or(axes) == axes;
    axes_[factor] = axes;
    return Require(agrees, "two tensors split one factor differently");
  }

  // A tile of a compound dimension is a product of tiles of its factors only if they divide, and
  // each factor above a split one is split into single elements.
  absl::Status ReadDimension(const DimFactors& factors, const AxisList& axes) {
    if (factors.size() == 1) return Assign(factors[0], axes);
    AxisList rest = axes;
    bool may_split = true;
    for (const int32_t factor : factors) {
      const int64_t size = rule_.factors[factor].size;
      const AxisList taken = DividingPrefix(rest, may_split ? size : 1);
      RETURN_IF_ERROR(Assign(factor, taken));
      rest = Without(rest, taken);
      may_split = may_split && GroupSize(taken) == size;
    }
    return Require(rest.empty(), "a dimension is split in a way that its factors are not");
  }

  const FactorRule& rule_;
  std::vector<std::optional<AxisList>> axes_;
  AxisList reduced_;
  AxisList windowed_;
  bool padded_ = false;
};

// Whether the operands that are partial sums over `axis` are exactly one of the linear sets.
bool IsLinearOver(const FactorRule& rule, const std::vector<AxisList>& carried, AxisRef axis) {
  return std::ranges::any_of(rule.linear, [&](OperandSet set) {
    for (int i = 0; i < std::ssize(carried); ++i) {
      const bool fits =
          Holds(set, i) ? Without({axis}, carried[i]).empty() : !Conflict({axis}, carried[i]);
      if (!fits) return false;
    }
    return true;
  });
}

// `finished` are the axes over which the op itself leaves its results partial. Returns those over
// which it passes partial sums through.
absl::StatusOr<AxisList> CheckPendingOperands(const FactorRule& rule, Shardings operands,
                                              const AxisList& finished) {
  std::vector<AxisList> carried;
  AxisList parts;
  for (int i = 0; i < std::ssize(operands); ++i) {
    const Sharding& operand = *operands[i];
    AxisList axes = operand.unreduced();
    if (Holds(rule.accumulators, i) && !finished.empty()) {
      RETURN_IF_ERROR(
          Require(Within(axes, finished) == finished && operand.combiner() == rule.combiner,
                  "an accumulator would count once for each device"));
      axes = Without(axes, finished);
    }
    RETURN_IF_ERROR(Require(axes.empty() || operand.combiner() == Combiner::kSum,
                            "a pending reduction other than a sum reaches an op"));
    for (const AxisRef axis : axes) {
      if (std::ranges::find(parts, axis) == parts.end()) parts.push_back(axis);
    }
    carried.push_back(std::move(axes));
  }
  AxisList all;
  for (const AxisRef axis : parts) {
    RETURN_IF_ERROR(Require(IsLinearOver(rule, carried, axis) && !Conflict({axis}, finished),
                            "a pending sum reaches an op that is not linear in it"));
    AddToSet(all, {axis});
  }
  return all;
}

}  // namespace

absl::StatusOr<LocalNeeds> CheckCompute(const FactorRule& rule, Shardings operands,
                                        Shardings results) {
  FactorAxes factors(rule);
  RETURN_IF_ERROR(factors.Read(rule.operands, operands));
  RETURN_IF_ERROR(factors.Read(rule.results, results));
  RETURN_IF_ERROR(factors.Finish());
  AxisList finished = factors.reduced();
  if (!results.empty()) AddToSet(finished, Within(results[0]->unreduced(), factors.windowed()));
  ASSIGN_OR_RETURN(const AxisList carried, CheckPendingOperands(rule, operands, finished));
  RETURN_IF_ERROR(
      Require(!Conflict(carried, factors.windowed()), "a pending axis splits a window"));
  for (const Sharding* result : results) {
    RETURN_IF_ERROR(Require(result->unreduced() == AsSet(Joined(finished, carried)),
                            "a result is partial over other axes than is claimed"));
    RETURN_IF_ERROR(Require((finished.empty() || result->combiner() == rule.combiner) &&
                                (carried.empty() || result->combiner() == Combiner::kSum),
                            "a partial result has the wrong combiner"));
  }
  return factors.needs();
}

}  // namespace shardc
