#include "core/plan/solver/elimination.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"

namespace shardc::solver {
namespace {

// The entries of the table that eliminating one variable may leave.
constexpr int64_t kMostEntries = 1024;

using Scope = absl::InlinedVector<VariableId, 6>;

// Costs by the positions of some variables in their shortlists. The first variable varies fastest.
struct Factor {
  Scope scope;  // In the order of elimination.
  std::vector<double> costs;
};

class Eliminator {
 public:
  Eliminator(const Energy& energy, IdVector<VariableId, Shortlist> shortlists, Meter& meter)
      : energy_(energy),
        shortlists_(std::move(shortlists)),
        meter_(meter),
        positions_(shortlists_.size(), -1) {}

  absl::StatusOr<Assignment> Run() {
    RETURN_IF_ERROR(ChooseOrder());
    buckets_.resize(order_.size());
    for (const VariableId variable : order_) AddFactors(variable);
    std::vector<Decision> decisions;
    decisions.reserve(order_.size());
    for (const VariableId variable : order_) {
      decisions.push_back(Eliminate(variable));
      RETURN_IF_ERROR(meter_.Poll());
    }
    Assignment states(shortlists_.size(), 0);  // At first, positions in the shortlists.
    for (size_t i = order_.size(); i-- > 0;) {
      int64_t index = 0;
      for (size_t j = decisions[i].scope.size(); j-- > 0;)
        index = index * Size(decisions[i].scope[j]) + states[decisions[i].scope[j]];
      states[order_[i]] = decisions[i].best[index];
    }
    for (const VariableId id : states.ids()) states[id] = shortlists_[id][states[id]];
    return states;
  }

 private:
  // The best position of an eliminated variable, for all of those that go later.
  struct Decision {
    Scope scope;
    std::vector<uint8_t> best;
  };

  int64_t Size(VariableId variable) const { return std::ssize(shortlists_[variable]); }
  bool Chooses(VariableId variable) const { return Size(variable) > 1; }

  // It stops counting past the limit.
  int64_t Entries(const Scope& scope) const {
    int64_t entries = 1;
    for (size_t i = 0; i < scope.size() && entries <= kMostEntries; ++i) entries *= Size(scope[i]);
    return entries;
  }

  // The variable with the smallest table goes next. If even that is too large, the busiest one
  // around it is settled at its present state.
  absl::Status ChooseOrder() {
    IdVector<VariableId, Scope> neighbours(shortlists_.size());  // Sorted.
    using Entry = std::pair<int64_t, VariableId>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    for (const VariableId variable : shortlists_.ids()) {
      if (!Chooses(variable)) continue;
      Scope& around = neighbours[variable];
      for (const Arc& arc : energy_.arcs(variable)) {
        if (Chooses(arc.other)) around.push_back(arc.other);
      }
      absl::c_sort(around);
      around.erase(std::unique(around.begin(), around.end()), around.end());
      queue.emplace(Entries(around), variable);
    }
    while (!queue.empty()) {
      const auto [entries, next] = queue.top();
      if (!Chooses(next) || positions_[next] >= 0 || entries != Entries(neighbours[next])) {
        queue.pop();
        continue;
      }
      const bool fits = entries <= kMostEntries;
      const VariableId leaving =
          fits ? next : *absl::c_max_element(neighbours[next], [&](VariableId a, VariableId b) {
            return neighbours[a].size() < neighbours[b].size();
          });
      if (fits) {
        positions_[leaving] = static_cast<int32_t>(order_.size());
        order_.push_back(leaving);
      } else {
        shortlists_[leaving].resize(1);
      }
      const Scope around = std::move(neighbours[leaving]);
      for (const VariableId other : around) {
        Scope& list = neighbours[other];
        list.erase(absl::c_lower_bound(list, leaving));
        for (size_t i = 0; fits && i < around.size(); ++i) {
          const auto place = absl::c_lower_bound(list, around[i]);
          if (around[i] != other && (place == list.end() || *place != around[i]))
            list.insert(place, around[i]);
        }
        queue.emplace(Entries(list), other);
        meter_.Charge(100 + std::ssize(list));
      }
      RETURN_IF_ERROR(meter_.Poll());
    }
    return absl::OkStatus();
  }

  void AddFactors(VariableId variable) {
    const Shortlist& states = shortlists_[variable];
    std::vector<Factor>& bucket = buckets_[positions_[variable]];
    Factor own{.scope = {variable}};
    for (const int32_t state : states) own.costs.push_back(energy_.costs(variable)[state]);
    for (const Arc& arc : energy_.arcs(variable)) {
      const Shortlist& others = shortlists_[arc.other];
      if (!Chooses(arc.other)) {
        for (size_t i = 0; i < states.size(); ++i)
          own.costs[i] += energy_.Of(arc, states[i], others[0]);
      } else if (positions_[arc.other] > positions_[variable]) {
        Factor& pair = bucket.emplace_back(Factor{.scope = {variable, arc.other}});
        pair.costs.reserve(others.size() * states.size());
        for (const int32_t other : others) {
          for (const int32_t state : states) pair.costs.push_back(energy_.Of(arc, state, other));
        }
      }
    }
    bucket.push_back(std::move(own));
    meter_.Charge(100 * std::ssize(bucket));
  }

  Decision Eliminate(VariableId variable) {
    const std::vector<Factor> factors = std::move(buckets_[positions_[variable]]);
    Scope scope;
    for (const Factor& factor : factors)
      scope.insert(scope.end(), factor.scope.begin() + 1, factor.scope.end());
    std::ranges::sort(scope, {}, [&](VariableId id) { return positions_[id]; });
    scope.erase(std::unique(scope.begin(), scope.end()), scope.end());
    const int64_t entries = Entries(scope);
    const int64_t size = Size(variable);
    sums_.assign(entries * size, 0);
    for (const Factor& factor : factors) {
      ListOffsets(factor, scope);
      for (int64_t entry = 0; entry < entries; ++entry) {
        const double* costs = factor.costs.data() + offsets_[entry];
        for (int64_t i = 0; i < size; ++i) sums_[entry * size + i] += costs[i];
      }
    }
    Factor left{.scope = scope, .costs = std::vector<double>(entries)};
    Decision decision{.scope = scope, .best = std::vector<uint8_t>(entries)};
    for (int64_t entry = 0; entry < entries; ++entry) {
      const double* sums = sums_.data() + entry * size;
      decision.best[entry] = static_cast<uint8_t>(std::min_element(sums, sums + size) - sums);
      left.costs[entry] = sums[decision.best[entry]];
    }
    if (!scope.empty()) buckets_[positions_[scope[0]]].push_back(std::move(left));
    meter_.Charge(200 + entries * size * (1 + std::ssize(factors)));
    return decision;
  }

  // Finds where each entry of a table over `scope` starts in the factor.
  void ListOffsets(const Factor& factor, const Scope& scope) {
    offsets_.assign(1, 0);
    size_t next = 1;
    int64_t stride = Size(factor.scope[0]);
    for (const VariableId variable : scope) {
      const bool has = next < factor.scope.size() && factor.scope[next] == variable;
      const size_t count = offsets_.size();
      for (int64_t i = 1; i < Size(variable); ++i) {
        for (size_t j = 0; j < count; ++j) offsets_.push_back(offsets_[j] + (has ? i * stride : 0));
      }
      if (!has) continue;
      stride *= Size(variable);
      ++next;
    }
  }

  const Energy& energy_;
  IdVector<VariableId, Shortlist> shortlists_;
  Meter& meter_;
  std::vector<VariableId> order_;
  IdVector<VariableId, int32_t> positions_;   // In `order_`.
  std::vector<std::vector<Factor>> buckets_;  // By the position of each factor's first variable.
  std::vector<double> sums_;
  std::vector<int64_t> offsets_;
};

}  // namespace

absl::StatusOr<Assignment> BestOfShortlists(const Energy& energy,
                                            IdVector<VariableId, Shortlist> shortlists,
                                            Meter& meter) {
  return Eliminator(energy, std::move(shortlists), meter).Run();
}

}  // namespace shardc::solver
