#include "core/plan/solver/messages.h"

#include <algorithm>
#include <cstdint>
#include <queue>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"

namespace shardc::solver {
namespace {

// A message that was too high would spoil the bound. This covers the rounding of three floats.
constexpr double kRoundedDown = 1 - 2.5e-7;

void TakeLower(float own, const float* __restrict line, int32_t count, float* __restrict sums) {
  for (int32_t i = 0; i < count; ++i) sums[i] = own + line[i] < sums[i] ? own + line[i] : sums[i];
}

// Grows a tree along the dearest edges. Each variable then has a decided neighbour to break its
// ties, and small tensors adapt to large ones.
std::vector<VariableId> DecodingOrder(const Energy& energy) {
  const auto stake = [&](EdgeId edge) {
    return energy.weight(edge) * energy.table(edge).largest();
  };
  std::vector<std::pair<double, VariableId>> roots;
  for (const VariableId variable : energy.variables()) {
    double most = 0;
    for (const Arc& arc : energy.arcs(variable)) most = std::max(most, stake(arc.edge));
    roots.emplace_back(-most, variable);
  }
  absl::c_sort(roots);
  std::vector<VariableId> order;
  IdVector<VariableId, char> taken(energy.variables().size());
  std::priority_queue<std::pair<double, VariableId>> frontier;
  for (const auto& root : roots) {
    for (frontier.push(root); !frontier.empty();) {
      const VariableId variable = frontier.top().second;
      frontier.pop();
      if (std::exchange(taken[variable], 1) != 0) continue;
      order.push_back(variable);
      for (const Arc& arc : energy.arcs(variable)) {
        if (taken[arc.other] == 0) frontier.emplace(stake(arc.edge), arc.other);
      }
    }
  }
  return order;
}

}  // namespace

Messages::Messages(const Energy& energy, Meter& meter)
    : energy_(energy), meter_(meter), decoding_order_(DecodingOrder(energy)) {
  int64_t size = 0;
  for (const EdgeId edge : energy.problem().edges.ids()) {
    const Table& table = energy.table(edge);
    offsets_.Add({size, size + table.size(0)});
    size += table.size(0) + table.size(1);
  }
  values_.resize(size);
  previous_.resize(size);
  for (const VariableId variable : energy.variables()) {
    const std::vector<Arc>& arcs = energy.arcs(variable);
    const int64_t later = absl::c_count_if(arcs, [&](const Arc& a) { return a.other > variable; });
    shares_.Add(1 / static_cast<double>(std::max<int64_t>({later, std::ssize(arcs) - later, 1})));
  }
}

void Messages::Clear() { absl::c_fill(values_, 0); }

const std::vector<double>& Messages::Belief(VariableId variable) {
  belief_ = energy_.costs(variable);
  for (const Arc& arc : energy_.arcs(variable)) {
    const double* message = Into(arc.edge, arc.side);
    const int32_t* labels = energy_.labels(arc.edge, arc.side).data();
    for (size_t state = 0; state < belief_.size(); ++state)
      belief_[state] += message[labels[state]];
  }
  meter_.Charge((std::ssize(belief_) + 10) * (1 + std::ssize(energy_.arcs(variable))));
  return belief_;
}

double Messages::Send(const Arc& arc, double share) {
  const Table& table = energy_.table(arc.edge);
  const double weight = energy_.weight(arc.edge);
  const int32_t own_count = table.size(arc.side);
  const int32_t count = table.size(1 - arc.side);
  const std::vector<int32_t>& labels = energy_.labels(arc.edge, arc.side);
  by_label_.assign(own_count, kForbidden);
  for (size_t state = 0; state < belief_.size(); ++state)
    by_label_[labels[state]] = std::min(by_label_[labels[state]], belief_[state]);
  const double* received = Into(arc.edge, arc.side);
  for (int32_t label = 0; label < own_count; ++label)
    by_label_[label] = share * by_label_[label] - received[label];

  // In units of the weight, and above the least. No entry is negative, so a label that costs more
  // than the whole message so far changes nothing.
  const auto best = static_cast<int32_t>(absl::c_min_element(by_label_) - by_label_.begin());
  const double base = by_label_[best];
  sums_.assign(table.line(arc.side, best), table.line(arc.side, best) + count);
  const double highest = base + weight * *absl::c_max_element(sums_);
  int64_t lines = 0;
  for (int32_t label = 0; label < own_count; ++label) {
    if (by_label_[label] >= highest || label == best) continue;
    TakeLower(static_cast<float>((by_label_[label] - base) / weight), table.line(arc.side, label),
              count, sums_.data());
    ++lines;
  }
  const double least = *absl::c_min_element(sums_);
  double* message = Into(arc.edge, 1 - arc.side);
  for (int32_t i = 0; i < count; ++i) message[i] = kRoundedDown * weight * (sums_[i] - least);
  meter_.Charge(30 + 3 * (std::ssize(belief_) + own_count + count) + lines * (count / 6 + 4));
  return base + kRoundedDown * weight * least;
}

// All that a sweep takes off beliefs and messages is a constant of the energy. What is left of each
// variable and each edge is then not negative, so the constants add up to a lower bound.
absl::StatusOr<double> Messages::Sweep(bool forward) {
  const int32_t count = energy_.variables().size();
  double bound = 0;
  for (int32_t i = 0; i < count; ++i) {
    const VariableId variable(forward ? i : count - 1 - i);
    const double least = *absl::c_min_element(Belief(variable));
    for (double& cost : belief_) cost -= least;
    bound += least;
    for (const Arc& arc : energy_.arcs(variable)) {
      if ((arc.other > variable) == forward) bound += Send(arc, shares_[variable]);
    }
    RETURN_IF_ERROR(meter_.Poll());
  }
  return bound;
}

// Passes drift in one direction for long, so each starts some way ahead of where the last ended, as
// in Nesterov's method. That is given up for a while when the bound falls.
absl::StatusOr<double> Messages::Pass() {
  constexpr double kMostMomentum = 0.95;
  const double momentum = std::min(rising_ / (rising_ + 1.0), kMostMomentum);
  for (size_t i = 0; i < values_.size(); ++i) {
    const double value = values_[i];
    values_[i] += momentum * (value - std::exchange(previous_[i], value));
  }
  meter_.Charge(std::ssize(values_));
  RETURN_IF_ERROR(Sweep(/*forward=*/true).status());
  ASSIGN_OR_RETURN(const double bound, Sweep(/*forward=*/false));
  rising_ = bound > std::exchange(bound_, bound) ? rising_ + 1 : 0;
  return bound;
}

void Messages::Restart() {
  rising_ = 0;
  bound_ = kForbidden;
}

Assignment Messages::Decode() {
  Assignment states(energy_.variables().size(), -1);
  for (const VariableId variable : decoding_order_) {
    belief_ = energy_.costs(variable);
    for (const Arc& arc : energy_.arcs(variable)) {
      const int32_t* labels = energy_.labels(arc.edge, arc.side).data();
      const auto add = [&](const auto* costs, double weight) {
        for (size_t state = 0; state < belief_.size(); ++state)
          belief_[state] += weight * costs[labels[state]];
      };
      if (states[arc.other] < 0) {
        add(Into(arc.edge, arc.side), 1);
      } else {
        const int32_t label = energy_.labels(arc.edge, 1 - arc.side)[states[arc.other]];
        add(energy_.table(arc.edge).line(1 - arc.side, label), energy_.weight(arc.edge));
      }
    }
    states[variable] = static_cast<int32_t>(absl::c_min_element(belief_) - belief_.begin());
    meter_.Charge((std::ssize(belief_) + 10) * (1 + std::ssize(energy_.arcs(variable))));
  }
  return states;
}

}  // namespace shardc::solver
