#include "core/plan/baseline.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"

namespace shardc {
namespace {

// `first`, with what `second` has on other factors, as far as that does not conflict.
OpLayout Merged(OpLayout first, const OpLayout& second) {
  for (size_t f = 0; f < first.factors.size(); ++f) {
    if (first.factors[f].empty())
      first.factors[f] = FreePrefix(second.factors[f], first.SplitAxes());
  }
  return first;
}

}  // namespace

ChoiceId Baseline::Choose(SpaceId space, absl::Span<const ShardingId> shardings, AxisSpan manual) {
  if (key_.size() <= shardings.size()) key_.resize(shardings.size() + 1);
  key_[0] = space.index();
  for (size_t i = 0; i < shardings.size(); ++i) key_[i + 1] = shardings[i].index();
  const auto [number, is_new] = keys_.Insert({key_.data(), shardings.size() + 1});
  if (is_new) chosen_.push_back(Cheapest(space, shardings, manual));
  return chosen_[number];
}

ChoiceId Baseline::Cheapest(SpaceId space, absl::Span<const ShardingId> shardings,
                            AxisSpan manual) {
  const ChoiceList candidates = Candidates(space, shardings);
  ChoiceId best = *absl::c_min_element(candidates, [&](ChoiceId a, ChoiceId b) {
    return a != b && Cost(a, shardings, manual) < Cost(b, shardings, manual);
  });
  if (choices_[best].flops == 0) return best;
  const LayoutSpace& layouts = choices_.space(space);
  OpLayout finest = choices_[best].layout;
  for (int tensor = 0; tensor < layouts.operand_count(); ++tensor) {
    if (shardings[tensor].valid())
      finest = Merged(finest, layouts.Project(tensor, tables_[shardings[tensor]]));
  }
  const ChoiceId finer = choices_.Make(space, finest);
  if (finer != best && Cost(finer, shardings, manual) < Cost(best, shardings, manual)) best = finer;
  return best;
}

// Those that carry no pending sum.
ChoiceList Baseline::SplitCandidates(SpaceId id, absl::Span<const ShardingId> shardings) {
  const LayoutSpace& space = choices_.space(id);
  const int operands = space.operand_count();
  const auto operands_matter = [](const Factor& factor) {
    return factor.kind == FactorKind::kReduced || factor.kind == FactorKind::kWindowed;
  };
  if (space.tensor_count() == operands + 1 &&
      absl::c_none_of(space.rule().factors, operands_matter)) {
    return {choices_.Giving(id, shardings.back())};
  }
  OpLayout of_results = space.Whole();
  for (int tensor = operands; tensor < space.tensor_count(); ++tensor) {
    of_results = Merged(of_results, space.Project(tensor, tables_[shardings[tensor]]));
  }

  // What the operands share on the factors that the results leave unsplit.
  std::vector<std::optional<AxisList>> shared(of_results.factors.size());
  OperandSet unsplit_windows = 0;
  for (int tensor = 0; tensor < operands; ++tensor) {
    const OpLayout own = shardings[tensor].valid()
                             ? space.Project(tensor, tables_[shardings[tensor]])
                             : space.Whole();
    if (!space.SplitsWindows(own)) unsplit_windows |= OperandSet{1} << std::min(tensor, 31);
    for (int32_t f = 0; shardings[tensor].valid() && f < std::ssize(shared); ++f) {
      if (space.Has(tensor, f))
        shared[f] = CommonPrefix(shared[f].value_or(own.factors[f]), own.factors[f]);
    }
  }
  OpLayout of_operands = space.Whole();
  OpLayout with_windows = space.Whole();
  for (int32_t f = 0; f < std::ssize(shared); ++f) {
    if (!shared[f] || space.rule().factors[f].kind == FactorKind::kParallel) continue;
    with_windows.factors[f] = FreePrefix(*shared[f], with_windows.SplitAxes());
    if (!space.InResults(f)) of_operands.factors[f] = with_windows.factors[f];
  }

  ChoiceList candidates;
  for (OpLayout layout : {Merged(of_results, of_operands), Merged(of_operands, of_results)}) {
    candidates.push_back(choices_.Make(id, layout));
    layout.whole_operands = unsplit_windows;
    candidates.push_back(choices_.Make(id, layout));
  }
  with_windows = Merged(with_windows, of_results);
  with_windows.whole_results = true;
  if (const ChoiceId whole = choices_.Make(id, with_windows);
      choices_[whole].layout.whole_results) {
    candidates.push_back(whole);
  }
  return candidates;
}

ChoiceList Baseline::Candidates(SpaceId id, absl::Span<const ShardingId> shardings) {
  const LayoutSpace& space = choices_.space(id);
  ChoiceList candidates = SplitCandidates(id, shardings);
  // The user may have asked for a sum to stay pending.
  for (const ShardingId sharding : shardings.subspan(space.operand_count())) {
    const Sharding& result = tables_[sharding];
    if (result.unreduced().empty() || result.combiner() != Combiner::kSum) continue;
    OpLayout layout = choices_[candidates[0]].layout;
    layout.carried = result.unreduced();
    for (const OperandSet carriers : space.rule().linear) {
      layout.carriers = carriers;
      candidates.push_back(choices_.Make(id, layout));
    }
  }
  return candidates;
}

double Baseline::Cost(ChoiceId id, absl::Span<const ShardingId> shardings, AxisSpan manual) {
  const Choice& choice = choices_[id];
  double bytes = choice.bytes;
  for (int tensor = 0; tensor < std::ssize(shardings); ++tensor) {
    if (!shardings[tensor].valid()) continue;
    ShardingId from = shardings[tensor];
    ShardingId to = choice.shardings[tensor];
    if (tensor >= choices_.space(choice.space).operand_count()) std::swap(from, to);
    bytes += static_cast<double>(
        resharder_.EstimateBytes(choices_.type(choice.space, tensor), from, to, manual));
  }
  return bytes;
}

}  // namespace shardc
