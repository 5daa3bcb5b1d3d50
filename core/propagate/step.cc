#include "core/propagate/step.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/base/arithmetic.h"

namespace shardc::propagate {
namespace {

// With room for what most ops need.
template <typename T>
using Few = absl::InlinedVector<T, 8>;

// The axes of one factor in one dimension of a tensor.
struct Share {
  int32_t factor = 0;
  int32_t tensor = 0;
  int32_t dim = 0;
  AxisList axes;
  bool open = false;
  bool minor = false;  // Only the last factor of a dimension may be split unevenly.
};

// What a factor offers to the tensors that have it.
struct Proposal {
  AxisList axes;
  Direction direction = Direction::kNone;
  // The largest tensor that already has these axes.
  int64_t source_size = -1;
  int32_t source = -1;
};

bool IsStrictPrefix(AxisSpan prefix, AxisSpan axes) {
  return GroupSize(prefix) < GroupSize(axes) && IsPrefix(prefix, axes);
}

class Stepper {
 public:
  Stepper(const FactorRule& rule, const StepOptions& options, absl::Span<Annotation> states)
      : rule_(rule), options_(options), states_(states), by_factor_(rule.factors.size()) {
    for (int32_t tensor = 0; tensor < std::ssize(states); ++tensor) Project(tensor);
  }

  void Run() {
    Few<Proposal> proposals;
    Few<int32_t> order;
    for (int32_t factor = 0; factor < std::ssize(rule_.factors); ++factor) {
      proposals.push_back(Propose(factor));
      if (!proposals.back().axes.empty()) order.push_back(factor);
    }
    std::ranges::sort(order, {}, [&](int32_t factor) {
      const Proposal& proposal = proposals[factor];
      const int64_t devices = options_.elementwise ? GroupSize(proposal.axes) : 0;
      return std::tuple(-proposal.source_size, -devices, proposal.source, factor);
    });
    for (const int32_t factor : order) Offer(factor, proposals[factor]);
    WriteBack();
  }

 private:
  bool IsResult(const Share& share) const { return share.tensor >= std::ssize(rule_.operands); }

  // Deals the axes of each dimension to its factors, major to minor. Axes that a factor cannot
  // take, although it has room, pin the rest of the dimension.
  void Project(int32_t tensor) {
    const auto operand_count = std::ssize(rule_.operands);
    const TensorFactors& dims =
        tensor < operand_count ? rule_.operands[tensor] : rule_.results[tensor - operand_count];
    const Annotation& state = states_[tensor];
    AxisList& taken = taken_.emplace_back(Joined(state.replicated, state.unreduced));
    int64_t& size = sizes_.emplace_back(1);
    for (int32_t d = 0; d < std::ssize(dims); ++d) {
      AxisList rest = state.dims[d].axes;
      Append(taken, rest);
      bool pinned = false;
      for (size_t i = 0; i < dims[d].size(); ++i) {
        Share share{.factor = dims[d][i], .tensor = tensor, .dim = d};
        const int64_t factor_size = rule_.factors[share.factor].size;
        share.minor = i + 1 == dims[d].size();
        if (!pinned) share.axes = share.minor ? rest : DividingPrefix(rest, factor_size);
        rest = Without(rest, share.axes);
        pinned |= !rest.empty() && GroupSize(share.axes) < factor_size;
        share.open = state.dims[d].open && !pinned;
        if (factor_size != kDynamic) size = SaturatingMultiply(size, factor_size);
        by_factor_[share.factor].push_back(static_cast<int32_t>(shares_.size()));
        shares_.push_back(std::move(share));
      }
    }
  }

  // The longest list of axes that agrees with each tensor's on this factor: one of the two is a
  // prefix of the other. Tensors at the receiving end of `direction` may shorten it, but not extend
  // it.
  AxisList CompatibleAxes(int32_t factor, Direction direction) const {
    AxisList axes;
    bool may_grow = true;
    const bool backward = direction == Direction::kBackward;
    for (const bool results : {backward, !backward}) {
      for (const int32_t index : by_factor_[factor]) {
        const Share& share = shares_[index];
        if (IsResult(share) != results || IsPrefix(share.axes, axes)) continue;
        may_grow = may_grow && IsPrefix(axes, share.axes);
        axes = may_grow ? share.axes : CommonPrefix(axes, share.axes);
      }
      may_grow = may_grow && direction == Direction::kBoth;
    }
    return axes;
  }

  Proposal Propose(int32_t factor) const {
    const Factor& info = rule_.factors[factor];
    const Direction direction =
        info.kind == FactorKind::kParallel ? options_.parallel : options_.other;
    if (info.blocked || direction == Direction::kNone) return {};
    Proposal proposal{.axes = CompatibleAxes(factor, direction), .direction = direction};
    for (const int32_t index : by_factor_[factor]) {
      const Share& share = shares_[index];
      if (sizes_[share.tensor] > proposal.source_size && IsPrefix(proposal.axes, share.axes)) {
        proposal.source_size = sizes_[share.tensor];
        proposal.source = share.tensor;
      }
    }
    return proposal;
  }

  void Offer(int32_t factor, const Proposal& proposal) {
    AxisList for_operands = proposal.axes;
    for (const int32_t index : by_factor_[factor]) {
      Share& share = shares_[index];
      if (!IsResult(share)) continue;
      if (proposal.direction != Direction::kBackward) Extend(share, proposal.axes);
      // An axis that the result refuses would have to be gathered from every operand that took it.
      if (options_.elementwise && IsPrefix(share.axes, for_operands)) for_operands = share.axes;
    }
    if (proposal.direction == Direction::kForward) return;
    for (const int32_t index : by_factor_[factor]) {
      if (!IsResult(shares_[index])) Extend(shares_[index], for_operands);
    }
  }

  void Extend(Share& share, AxisSpan offered) {
    if (!share.open || !IsStrictPrefix(share.axes, offered)) return;
    AxisList& taken = taken_[share.tensor];
    AxisList axes = FreePrefix(offered, Without(taken, share.axes));
    if (!share.minor) axes = DividingPrefix(axes, rule_.factors[share.factor].size);
    if (!IsStrictPrefix(share.axes, axes)) return;
    Append(taken, Without(axes, share.axes));
    share.axes = std::move(axes);
  }

  // A dimension can hold the axes of a factor only once the factors before it are fully split.
  void WriteBack() {
    AxisList axes;
    bool full = true;
    for (const Share& share : shares_) {
      if (full) Append(axes, share.axes);
      full = full && GroupSize(share.axes) >= rule_.factors[share.factor].size;
      if (!share.minor) continue;
      AxisList& old = states_[share.tensor].dims[share.dim].axes;
      if (IsStrictPrefix(old, axes)) old = axes;
      axes.clear();
      full = true;
    }
  }

  const FactorRule& rule_;
  const StepOptions& options_;
  absl::Span<Annotation> states_;
  absl::InlinedVector<Share, 16> shares_;  // By tensor, dimension and factor.
  Few<Few<int32_t>> by_factor_;            // Indices into `shares_`.
  Few<AxisList> taken_;                    // By tensor: the axes that it uses or refuses.
  Few<int64_t> sizes_;                     // By tensor: the product of its factors.
};

}  // namespace

void Step(const FactorRule& rule, const StepOptions& options, absl::Span<Annotation> states) {
  Stepper(rule, options, states).Run();
}

FactorRule IdentityRule(DimSpan shape, int operand_count) {
  FactorRule rule;
  TensorFactors dims;
  for (const int64_t size : shape) {
    dims.push_back({static_cast<int32_t>(rule.factors.size())});
    rule.factors.push_back({.size = size});
  }
  rule.operands.assign(operand_count, dims);
  rule.results = {dims};
  return rule;
}

}  // namespace shardc::propagate
