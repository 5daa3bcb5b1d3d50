#include "core/plan/solver/solver.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"
#include "core/plan/solver/branch.h"
#include "core/plan/solver/crossover.h"
#include "core/plan/solver/game.h"
#include "core/plan/solver/minimize.h"
#include "core/plan/solver/pool.h"

namespace shardc::solver {
namespace {

// The *penalty* is what it costs to pass a capacity by all of it. It caps the prices. It starts
// near the least cost, and rises while no mix of assignments fits. These are multiples of the
// scale.
constexpr double kLeastPenalty = 1e-7;
constexpr double kFirmPenalty = 4;
constexpr double kPenaltyRise = 8;
constexpr double kHighestPenalty = 16384;
// The capacities may well rule out the best assignment without prices, so at first it is rough.
constexpr int kFirstRounds = 2;
constexpr double kRoughShare = 0.1;
constexpr int kMostPricesAtRoot = 60;
constexpr int kMostPricesInBranch = 12;
// Of the newest assignments, so many take part in setting prices.
constexpr size_t kMostColumns = 96;
// Where nothing fits, an assignment that passes the capacities by this much more is as good.
constexpr double kSameExcess = 0.01;

// A part of the space of assignments.
struct Branch {
  std::vector<Restriction> restrictions;
  double bound = 0;
  std::vector<double>
      prices;  // That gave the bound, by watch and for one unit. Later watches have none.
};

// The cheapest mix of known assignments that keeps the watches, if passing them has the penalty.
struct Mix {
  std::vector<const Solution*> solutions;  // The largest share first.
  std::vector<double> prices;              // At which no other known assignment would be better.
  double cost = 0;
  bool fits = false;
};

}  // namespace

class Solver::Impl {
 public:
  Impl(const Problem& problem, Context& context)
      : problem_(problem),
        meter_(context),
        energy_(problem),
        messages_(energy_, meter_),
        pool_(problem, meter_) {}

  int64_t steps() const { return meter_.steps(); }
  void Suggest(Assignment states) { pool_.Add(std::move(states)); }

  absl::StatusOr<Answer> Solve(absl::Span<const double> capacities, const Effort& effort) {
    capacities_.assign(capacities.begin(), capacities.end());
    effort_ = effort;
    last_step_ = meter_.steps() + effort.steps;
    best_ = nullptr;
    if (!least_cost_.has_value()) RETURN_IF_ERROR(SolveWithoutPrices());
    penalty_ = std::max(unpriced_->cost, kLeastPenalty * scale_);
    for (const Solution& solution : pool_.solutions()) Consider(solution);
    pool_.WatchPeaks(*unpriced_, capacities_);
    hopeless_ = HopelessStates(problem_, pool_.watches(), capacities_);

    ASSIGN_OR_RETURN(const double bound, BranchAndBound());
    const Solution& found = best_ != nullptr ? *best_ : LeastExcess();
    Answer answer{.states = found.states,
                  .cost = found.cost,
                  .fits = best_ != nullptr,
                  .lower_bound = std::min(bound, found.cost)};
    for (const Peak& peak : found.peaks) answer.peaks.push_back(peak.amount);
    return answer;
  }

 private:
  bool OutOfSteps() const { return meter_.steps() > last_step_; }
  // Whether nothing that is worth finding can lie above such a bound.
  bool Settles(double bound) const {
    return best_ != nullptr && best_->cost - bound <= effort_.gap * best_->cost;
  }

  bool Holds(const Branch& branch, const Solution& solution) const {
    return Allows(branch.restrictions, solution.states) && Allows(hopeless_, solution.states);
  }

  const Solution& Consider(const Solution& solution) {
    if (solution.Excess(capacities_) <= 0 && (best_ == nullptr || solution.cost < best_->cost))
      best_ = &solution;
    return solution;
  }

  absl::Status SolveWithoutPrices() {
    ASSIGN_OR_RETURN(Minimum minimum, Minimize(energy_, messages_, std::nullopt,
                                               {.most_rounds = kFirstRounds}, meter_));
    least_cost_ = minimum.bound;
    newest_ = unpriced_ = &pool_.Add(std::move(minimum.states));
    // That may cost nothing, as where everything is replicated. A typical entry stands in.
    double typical = 0;
    for (const Edge& edge : problem_.edges) {
      const Table& table = problem_.tables[edge.table];
      typical += edge.weight * table.at(table.size(0) - 1, 0) / 64;
    }
    scale_ = std::max({unpriced_->cost, std::min(typical, kMostScale), 1.0});
    return absl::OkStatus();
  }

  // Takes the open branch with the lowest bound next. Returns the lowest bound of all.
  absl::StatusOr<double> BranchAndBound() {
    // The best prices for other capacities are a good start, if those are finite.
    Branch all{.bound = *least_cost_, .prices = root_prices_};
    for (size_t i = 0; i < all.prices.size(); ++i) {
      if (std::isinf(capacities_[pool_.watches()[i].resource])) all.prices[i] = 0;
    }
    std::multimap<double, Branch> open = {{*least_cost_, std::move(all)}};
    double closed = kForbidden;
    for (bool root = true; !open.empty() && (root || !OutOfSteps()); root = false) {
      if (Settles(open.begin()->first)) break;
      Branch branch = std::move(open.extract(open.begin()).mapped());
      ASSIGN_OR_RETURN(const Mix mix,
                       Relax(branch, root ? kMostPricesAtRoot : kMostPricesInBranch));
      if (root && absl::c_any_of(branch.prices, [](double price) { return price > 0; }))
        root_prices_ = branch.prices;
      RETURN_IF_ERROR(Recombine(mix));
      const bool hopeless = !mix.fits && penalty_ >= kHighestPenalty * scale_;
      std::optional<Restriction> split =
          Settles(branch.bound) || hopeless || branch.bound == kForbidden ? std::nullopt
                                                                          : ChooseSplit(mix);
      if (!split.has_value()) {
        closed = std::min(closed, branch.bound);
        continue;
      }
      for (int side = 0; side < 2; ++side) {
        open.emplace(branch.bound, branch)->second.restrictions.push_back(*split);
        for (char& forbidden : split->forbidden) forbidden ^= 1;
      }
    }
    return open.empty() ? closed : std::min(closed, open.begin()->first);
  }

  // Seeks the prices that give the branch its highest bound. It begins with those of its parent.
  absl::StatusOr<Mix> Relax(Branch& branch, int most_prices) {
    double last_excess = kForbidden;
    for (int round = 0;; ++round) {
      penalty_ = std::max(penalty_, branch.restrictions.empty() && best_ == nullptr
                                        ? std::min(branch.bound, scale_)
                                        : 0);
      Mix mix = BestMix(branch);
      // It goes on past its steps only for a first assignment that fits.
      const bool stops = round >= most_prices || (OutOfSteps() && best_ != nullptr);
      if (stops || Settles(branch.bound) || branch.bound == kForbidden) return mix;
      const bool inherits =
          mix.solutions.empty() ||
          (round == 0 && (!branch.restrictions.empty() || !branch.prices.empty()));
      // It is no use to know one minimum far better than the prices are known.
      const double upper = best_ != nullptr ? best_->cost : mix.cost;
      const double tolerance = effort_.gap / 4 * std::abs(upper);
      const double before = branch.bound;
      const double rough = inherits ? 0 : kRoughShare * (mix.cost - branch.bound);
      ASSIGN_OR_RETURN(const double value, Price(branch, inherits ? branch.prices : mix.prices,
                                                 {.tolerance = std::max(tolerance, rough),
                                                  .to_beat = inherits ? -kForbidden : mix.cost}));
      const bool watches_more = pool_.WatchPeaks(*newest_, capacities_);
      if (watches_more) hopeless_ = HopelessStates(problem_, pool_.watches(), capacities_);
      if (watches_more || inherits || value < mix.cost - tolerance) continue;
      if (rough > tolerance && branch.bound > before) continue;
      if (mix.fits || penalty_ >= kHighestPenalty * scale_) return mix;
      // Past its steps, it gives up as soon as a higher penalty has hardly helped.
      const double excess = LeastExcess().Excess(capacities_);
      const bool firm = penalty_ >= kFirmPenalty * scale_;
      if (OutOfSteps() && firm && excess > 0.9 * std::exchange(last_excess, excess)) return mix;
      penalty_ = std::max(penalty_ * kPenaltyRise, OutOfSteps() ? kFirmPenalty * scale_ : 0);
    }
  }

  // Prices and mixes are the two sides of a game. One player picks an assignment, and pays its
  // cost. The other picks a watch, or none, and gets the penalty for the excess there.
  Mix BestMix(const Branch& branch) {
    std::vector<const Solution*> columns;
    if (best_ != nullptr && Holds(branch, *best_)) columns.push_back(best_);
    const std::deque<Solution>& all = pool_.solutions();
    for (auto known = all.rbegin(); known != all.rend() && columns.size() < kMostColumns; ++known) {
      if (&*known != best_ && Holds(branch, *known)) columns.push_back(&*known);
    }
    if (columns.empty()) return {};
    const std::vector<Watch>& watches = pool_.watches();
    std::vector<std::vector<double>> payoffs(watches.size() + 1);
    for (const Solution* column : columns) {
      for (size_t i = 0; i < watches.size(); ++i) {
        const double excess = column->held[i] / capacities_[watches[i].resource] - 1;
        payoffs[i].push_back(column->cost + penalty_ * excess);
      }
      payoffs.back().push_back(column->cost);
    }
    const Equilibrium game = SolveGame(payoffs);
    meter_.Charge(10 * std::ssize(columns) * std::ssize(payoffs) * std::ssize(payoffs) +
                  std::ssize(all) * (std::ssize(branch.restrictions) + std::ssize(hopeless_)));

    std::vector<size_t> order(columns.size());
    absl::c_iota(order, 0);
    std::ranges::stable_sort(order, {}, [&](size_t i) { return -game.columns[i]; });
    const auto mixed = [&](const std::vector<double>& row) {
      return std::inner_product(row.begin(), row.end(), game.columns.begin(), 0.0);
    };
    Mix mix{.cost = game.value, .fits = game.value - mixed(payoffs.back()) <= 1e-9 * penalty_};
    for (size_t i = 0; i < watches.size(); ++i)
      mix.prices.push_back(game.rows[i] * penalty_ / capacities_[watches[i].resource]);
    for (const size_t i : order) {
      if (game.columns[i] > 1e-9) mix.solutions.push_back(columns[i]);
    }
    return mix;
  }

  IdVector<LoadId, double> PricesOfLoads(absl::Span<const double> by_watch) const {
    IdVector<LoadId, double> prices(problem_.loads.size());
    for (size_t i = 0; i < by_watch.size(); ++i) {
      if (by_watch[i] == 0) continue;
      for (const LoadId load : prices.ids())
        prices[load] += by_watch[i] * pool_.watches()[i].counts[load];
    }
    return prices;
  }

  // Returns whether each of their variables has a state left.
  bool Apply(absl::Span<const Restriction> restrictions) {
    for (const auto& [variable, forbidden] : restrictions) {
      for (int32_t state = 0; state < std::ssize(forbidden); ++state) {
        if (forbidden[state] != 0) energy_.Forbid(variable, state);
      }
      if (*absl::c_min_element(energy_.costs(variable)) == kForbidden) return false;
    }
    return true;
  }

  // Minimises cost and rent, and raises the branch's bound. Returns the least that it found of the
  // two, less the rent of the capacities. `precision` is of that figure.
  absl::StatusOr<double> Price(Branch& branch, std::vector<double> prices, Precision precision) {
    energy_.SetPrices(PricesOfLoads(prices), meter_);
    if (!Apply(hopeless_) || !Apply(branch.restrictions)) return branch.bound = kForbidden;
    double allowed = 0;
    for (size_t i = 0; i < prices.size(); ++i)
      allowed += prices[i] > 0 ? prices[i] * capacities_[pool_.watches()[i].resource] : 0;
    // Messages from far higher prices take long to fade.
    if (std::exchange(last_allowed_, allowed) > 4 * allowed) messages_.Clear();

    std::optional<Assignment> start;
    double lowest = kForbidden;
    for (const Solution& known : pool_.solutions()) {
      const double value =
          std::inner_product(prices.begin(), prices.end(), known.held.begin(), known.cost);
      if (value >= lowest || !Holds(branch, known)) continue;
      lowest = value;
      start = known.states;
    }
    precision.to_beat += allowed;
    // No one set of prices gets most of them.
    precision.last_step = meter_.steps() + effort_.steps / 4;
    ASSIGN_OR_RETURN(Minimum minimum,
                     Minimize(energy_, messages_, std::move(start), precision, meter_));
    // The margin covers rounding, where the rent is far larger than the cost.
    if (const double bound = minimum.bound - allowed * (1 + 1e-11); bound > branch.bound) {
      branch.bound = bound;
      branch.prices = std::move(prices);
    }
    newest_ = &Consider(pool_.Add(std::move(minimum.states)));
    return minimum.energy - allowed;
  }

  // Crosses the assignments of the mix with those that fit.
  absl::Status Recombine(const Mix& mix) {
    constexpr size_t kMostParents = 4;
    constexpr int kMostTries = 3;
    if (best_ == nullptr) return absl::OkStatus();
    std::vector<const Solution*> parents = mix.solutions;
    parents.resize(std::min(parents.size(), kMostParents));
    if (!absl::c_linear_search(parents, best_)) parents.push_back(best_);
    for (const Solution* base : parents) {
      for (const Solution* other : parents) {
        if (base == other || base->Excess(capacities_) > 0) continue;
        for (int tries = 0; tries < kMostTries; ++tries) {
          Assignment child =
              Crossover(energy_, pool_, *base, *other, capacities_, mix.prices, meter_);
          RETURN_IF_ERROR(meter_.Poll());
          if (problem_.Cost(child) >= best_->cost) break;
          if (!pool_.WatchPeaks(Consider(pool_.Add(std::move(child))), capacities_)) break;
        }
      }
    }
    return absl::OkStatus();
  }

  // A mix of several has a gap that comes from the capacities. One by itself has a gap that the
  // messages could not close.
  std::optional<Restriction> ChooseSplit(const Mix& mix) const {
    if (mix.solutions.empty()) return std::nullopt;
    if (mix.solutions.size() == 1) return SplitAtDearestEdge(energy_, mix.solutions[0]->states);
    return SplitBetween(problem_, mix.solutions[0]->states, mix.solutions[1]->states,
                        PricesOfLoads(mix.prices));
  }

  const Solution& LeastExcess() const {
    double least = kForbidden;
    for (const Solution& known : pool_.solutions())
      least = std::min(least, known.Excess(capacities_));
    return *std::ranges::min_element(pool_.solutions(), {}, [&](const Solution& known) {
      return 1 + known.Excess(capacities_) <= (1 + least) * (1 + kSameExcess) ? known.cost
                                                                              : kForbidden;
    });
  }

  // Tables may stand for what is forbidden by huge entries, which must not set the scale.
  static constexpr double kMostScale = 1e13;

  const Problem& problem_;
  Meter meter_;
  Energy energy_;
  Messages messages_;
  Pool pool_;
  std::optional<double> least_cost_;    // A bound that holds for any capacities.
  const Solution* unpriced_ = nullptr;  // The cheapest that was found without any.
  double scale_ = 1;
  std::vector<double> root_prices_;  // Of the last call that needed any.
  double last_allowed_ = 0;  // The rent of the capacities, at the prices that the messages are for.

  // Of the present call.
  std::vector<double> capacities_;
  std::vector<Restriction> hopeless_;
  Effort effort_;
  int64_t last_step_ = 0;
  double penalty_ = 0;
  const Solution* best_ = nullptr;  // Of those that fit.
  const Solution* newest_ = nullptr;
};

Solver::Solver(const Problem& problem, Context& context)
    : impl_(std::make_unique<Impl>(problem, context)) {}

Solver::~Solver() = default;

absl::StatusOr<Answer> Solver::Solve(absl::Span<const double> capacities, const Effort& effort) {
  return impl_->Solve(capacities, effort);
}

void Solver::Suggest(Assignment states) { impl_->Suggest(std::move(states)); }

int64_t Solver::steps() const { return impl_->steps(); }

}  // namespace shardc::solver
