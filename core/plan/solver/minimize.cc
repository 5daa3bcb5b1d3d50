#include "core/plan/solver/minimize.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"
#include "core/plan/solver/elimination.h"

namespace shardc::solver {
namespace {

constexpr int kPassesPerRound = 3;
// It gives up after so many rounds in a row that each close less than this share of the gap.
constexpr int kMostIdleRounds = 2;
constexpr double kLeastProgress = 0.03;
// Of the gain over Precision::to_beat, so much may be in doubt.
constexpr double kShareInDoubt = 0.15;
constexpr size_t kLikelyStates = 3;

IdVector<VariableId, Shortlist> Both(const Assignment& present, const Assignment& proposed) {
  IdVector<VariableId, Shortlist> shortlists(present.size());
  for (const VariableId id : present.ids()) {
    shortlists[id].push_back(present[id]);
    if (proposed[id] != present[id]) shortlists[id].push_back(proposed[id]);
  }
  return shortlists;
}

// The present states, with the likeliest of those that could be part of a gain of `gap`.
IdVector<VariableId, Shortlist> WithLikeliest(const Assignment& present, Messages& messages,
                                              double gap) {
  IdVector<VariableId, Shortlist> shortlists(present.size());
  for (const VariableId id : present.ids()) {
    std::vector<double> belief = messages.Belief(id);
    const double highest = *absl::c_min_element(belief) + gap;
    for (int32_t state = present[id]; shortlists[id].size() < kLikelyStates;) {
      shortlists[id].push_back(state);
      belief[state] = kForbidden;
      state = static_cast<int32_t>(absl::c_min_element(belief) - belief.begin());
      if (belief[state] > highest) break;
    }
  }
  return shortlists;
}

}  // namespace

absl::StatusOr<Minimum> Minimize(const Energy& energy, Messages& messages,
                                 std::optional<Assignment> start, Precision precision,
                                 Meter& meter) {
  Minimum best{.energy = start ? energy.Of(*start) : kForbidden, .bound = -kForbidden};
  if (start) best.states = *std::move(start);
  messages.Restart();
  const auto is_precise = [&] {
    return best.energy - best.bound <=
           std::max(precision.tolerance, kShareInDoubt * (precision.to_beat - best.energy));
  };
  for (int round = 0, idle = 0; round < precision.most_rounds && idle < kMostIdleRounds; ++round) {
    const double gap = best.energy - best.bound;
    for (int pass = 0; pass < kPassesPerRound; ++pass) {
      ASSIGN_OR_RETURN(const double bound, messages.Pass());
      best.bound = std::max(best.bound, bound);
    }
    Assignment proposed = messages.Decode();
    if (best.energy < kForbidden) {
      ASSIGN_OR_RETURN(proposed, BestOfShortlists(energy, Both(best.states, proposed), meter));
    }
    best.states = std::move(proposed);
    best.energy = energy.Of(best.states);
    if (is_precise() || meter.steps() > precision.last_step) break;
    idle = best.energy - best.bound > (1 - kLeastProgress) * gap ? idle + 1 : 0;
  }
  if (!is_precise()) {
    const double gap = best.energy - best.bound;
    ASSIGN_OR_RETURN(best.states,
                     BestOfShortlists(energy, WithLikeliest(best.states, messages, gap), meter));
    best.energy = energy.Of(best.states);
  }
  best.bound = std::min(best.bound, best.energy);
  return best;
}

}  // namespace shardc::solver
