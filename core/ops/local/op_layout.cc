#include "core/ops/local/op_layout.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ops/local/local_form.h"

namespace shardc {
namespace {

// An exchange is worked out device by device, which bounds how many may share a dimension.
constexpr int64_t kMostWindowTiles = 1 << 14;

// Local forms work with positions, so they need every size, and something to hold.
bool HasKnownElements(const OpView& op) {
  const auto known = [&](ValueId value) {
    const Type& type = op.program().type(value);
    return type.IsStatic() && type.ElementCount() > 0;
  };
  return absl::c_all_of(op.operands(), known) && absl::c_all_of(op.results(), known);
}

}  // namespace

AxisList OpLayout::SplitAxes() const {
  AxisList axes;
  for (const AxisList& factor : factors) Append(axes, factor);
  return axes;
}

LayoutSpace::LayoutSpace(const OpView& op, const FactorRule& rule)
    : rule_(&rule), op_(op), form_(&LocalFormOf(op)) {
  Describe();
}

LayoutSpace::LayoutSpace(const FactorRule& rule) : rule_(&rule), form_(&kPlainForm) { Describe(); }

void LayoutSpace::Describe() {
  must_divide_.assign(rule_->factors.size(), rule_->needs_even_tiles ? 1 : 0);
  in_results_.assign(rule_->factors.size(), 0);
  for (int tensor = 0; tensor < tensor_count(); ++tensor) {
    for (const DimFactors& dim : factors_of(tensor)) {
      if (dim.size() > 1) compound_dims_.push_back(&dim);
      for (const int32_t factor : dim) {
        if (dim.size() > 1) must_divide_[factor] = 1;
        if (tensor >= operand_count()) in_results_[factor] = 1;
      }
    }
  }
}

const TensorFactors& LayoutSpace::factors_of(int tensor) const {
  return tensor < operand_count() ? rule_->operands[tensor]
                                  : rule_->results[tensor - operand_count()];
}

bool LayoutSpace::Has(int tensor, int32_t factor) const {
  return absl::c_any_of(factors_of(tensor),
                        [&](const DimFactors& dim) { return absl::c_linear_search(dim, factor); });
}

OpLayout LayoutSpace::Project(int tensor, const Sharding& sharding) const {
  OpLayout layout = Whole();
  for (int d = 0; d < sharding.rank(); ++d) {
    const DimFactors& factors = factors_of(tensor)[d];
    AxisList rest = sharding.dim(d);
    for (const int32_t factor : factors) {
      AxisList& axes = layout.factors[factor];
      axes = factors.size() == 1 ? rest : DividingPrefix(rest, rule_->factors[factor].size);
      rest = Without(rest, axes);
    }
  }
  Legalize(layout);
  return layout;
}

AxisList LayoutSpace::Allowed(int32_t factor, const AxisList& axes) const {
  const auto [size, kind, blocked] = rule_->factors[factor];
  if (kind == FactorKind::kWhole) return {};
  if (kind == FactorKind::kWindowed)
    return CanSplitWindow(factor, GroupSize(axes)) ? axes : AxisList();
  if (size == kDynamic) return axes;
  if (size <= 1) return {};
  return must_divide_[factor] != 0 ? DividingPrefix(axes, size) : axes;
}

bool LayoutSpace::CanSplitWindow(int32_t factor, int64_t count) const {
  if (form_->can_split == nullptr || count > kMostWindowTiles) return false;
  const auto [known, is_new] = window_splits_.try_emplace(std::pair(factor, count), false);
  if (is_new && (form_->takes_dynamic_sizes || HasKnownElements(*op_))) {
    const TensorFactors& dims = rule_->operands[0];
    const int64_t dim = absl::c_find(dims, DimFactors{factor}) - dims.begin();
    known->second = form_->can_split(*op_, dim, count);
  }
  return known->second;
}

// A tile is one range of its dimension only if every factor above a split one is split fully.
void LayoutSpace::KeepTilesContiguous(OpLayout& layout) const {
  for (bool changed = true; changed;) {
    changed = false;
    for (const DimFactors* dim : compound_dims_) {
      bool full = true;
      for (const int32_t factor : *dim) {
        AxisList& axes = layout.factors[factor];
        changed |= !full && !axes.empty();
        if (!full) axes.clear();
        full = full && GroupSize(axes) == rule_->factors[factor].size;
      }
    }
  }
}

void LayoutSpace::Legalize(OpLayout& layout) const {
  for (int32_t factor = 0; factor < std::ssize(layout.factors); ++factor) {
    AxisList& axes = layout.factors[factor];
    if (!axes.empty()) axes = Allowed(factor, axes);
  }
  KeepTilesContiguous(layout);
  const bool windows = SplitsWindows(layout);
  layout.whole_operands &= windows ? form_->may_be_whole : 0;
  layout.whole_results = layout.whole_results && windows && form_->may_give_whole;
  if (layout.whole_results) layout.whole_operands = 0;
  if (!absl::c_linear_search(rule_->linear, layout.carriers)) layout.carried.clear();
  if (!layout.carried.empty()) layout.carried = AsSet(Without(layout.carried, layout.SplitAxes()));
  if (layout.carried.empty()) layout.carriers = 0;
}

bool LayoutSpace::SplitsWindows(const OpLayout& layout) const {
  for (size_t f = 0; f < layout.factors.size(); ++f) {
    if (rule_->factors[f].kind == FactorKind::kWindowed && !layout.factors[f].empty()) return true;
  }
  return false;
}

AxisList LayoutSpace::PartialAxes(const OpLayout& layout) const {
  AxisList axes;
  for (int32_t f = 0; f < std::ssize(layout.factors); ++f) {
    const FactorKind kind = rule_->factors[f].kind;
    const bool summed_away = kind == FactorKind::kWindowed && form_->sums_windows &&
                             (!InResults(f) || layout.whole_results);
    if (kind == FactorKind::kReduced || summed_away) Append(axes, layout.factors[f]);
  }
  return axes;
}

Sharding LayoutSpace::ShardingOf(const OpLayout& layout, int tensor) const {
  const bool result = tensor >= operand_count();
  const bool whole = result ? layout.whole_results : Holds(layout.whole_operands, tensor);
  std::vector<AxisList> dims;
  for (const DimFactors& factors : factors_of(tensor)) {
    AxisList& axes = dims.emplace_back();
    for (const int32_t f : factors) {
      if (!whole || rule_->factors[f].kind != FactorKind::kWindowed)
        Append(axes, layout.factors[f]);
    }
  }
  AxisList pending;
  if (result || Holds(rule_->accumulators, tensor)) pending = PartialAxes(layout);
  if (result || Holds(layout.carriers, tensor)) Append(pending, layout.carried);
  return Sharding(dims, pending, rule_->combiner);
}

}  // namespace shardc
