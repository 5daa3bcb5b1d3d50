// How one op is split over the mesh, and what that asks of its operands and results.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/ir/program.h"
#include "core/ops/rule.h"

namespace shardc {

// The axes that split each factor of a rule.
using FactorAxes = absl::InlinedVector<AxisList, 5>;

// For the product (i k), (k j) -> (i j), the factors {i: x, j: -, k: y} ask for operands
// P('x', 'y') and P('y', None), and give P('x', None, unreduced={'y'}).
struct OpLayout {
  FactorAxes factors;
  // Axes over which the operands in `carriers`, one of the rule's linear sets, are partial sums.
  AxisList carried;
  OperandSet carriers = 0;
  // Operands that every device has whole along the split windowed factors.
  OperandSet whole_operands = 0;
  // Whether the results are whole along those factors, as partial sums.
  bool whole_results = false;

  // The axes of all its factors.
  AxisList SplitAxes() const;

  friend bool operator==(const OpLayout&, const OpLayout&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const OpLayout& l) {
    return H::combine(std::move(hash), l.factors, l.carried, l.carriers, l.whole_operands,
                      l.whole_results);
  }
};

struct LocalForm;

// The layouts that an op may take. Its *tensors* are its operands and then its results.
class LayoutSpace {
 public:
  // Both `op`'s program and `rule` must outlive it.
  LayoutSpace(const OpView& op, const FactorRule& rule);
  // For a rule that belongs to no op, and has only parallel factors.
  explicit LayoutSpace(const FactorRule& rule);

  const FactorRule& rule() const { return *rule_; }
  const std::optional<OpView>& op() const { return op_; }
  const LocalForm& form() const { return *form_; }
  int operand_count() const { return static_cast<int>(rule_->operands.size()); }
  int tensor_count() const { return operand_count() + static_cast<int>(rule_->results.size()); }
  const TensorFactors& factors_of(int tensor) const;
  bool Has(int tensor, int32_t factor) const;
  bool InResults(int32_t factor) const { return in_results_[factor] != 0; }

  // Nothing split.
  OpLayout Whole() const { return {.factors = FactorAxes(rule_->factors.size())}; }
  // The legal layout that splits only the factors of `tensor`, as far as it can like `sharding`.
  OpLayout Project(int tensor, const Sharding& sharding) const;
  // Removes what the op cannot do from a layout whose factors do not conflict.
  void Legalize(OpLayout& layout) const;

  // These take a legal layout.
  Sharding ShardingOf(const OpLayout& layout, int tensor) const;
  // The axes over which splitting leaves the results partial.
  AxisList PartialAxes(const OpLayout& layout) const;
  bool SplitsWindows(const OpLayout& layout) const;

 private:
  void Describe();
  AxisList Allowed(int32_t factor, const AxisList& axes) const;
  bool CanSplitWindow(int32_t factor, int64_t count) const;
  void KeepTilesContiguous(OpLayout& layout) const;

  const FactorRule* rule_;
  std::optional<OpView> op_;
  const LocalForm* form_;
  std::vector<char> must_divide_;  // By factor.
  std::vector<char> in_results_;
  std::vector<const DimFactors*> compound_dims_;
  // By factor and count. To find out looks at every operand, and it is asked for each of them.
  mutable absl::flat_hash_map<std::pair<int32_t, int64_t>, bool> window_splits_;
};

}  // namespace shardc
