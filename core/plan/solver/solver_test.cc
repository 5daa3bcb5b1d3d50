#include "core/plan/solver/solver.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "core/base/random.h"
#include "core/plan/solver/elimination.h"
#include "core/plan/solver/game.h"
#include "gtest/gtest.h"

namespace shardc::solver {
namespace {

constexpr int kStates = 3;
constexpr int kTimes = 4;

// A ring with chords, whose tables are like those of reshards: free between equal states.
Problem RandomProblem(uint64_t seed, int variables) {
  Random random(seed);
  const auto below = [&](int limit) { return static_cast<int32_t>(random.Below(limit)); };
  const auto numbers = [&](int limit) {
    std::vector<double> drawn(kStates);
    for (double& number : drawn) number = below(limit);
    return drawn;
  };
  Problem problem;
  const LabelsId own = problem.labels.Add({0, 1, 2});
  Resource& memory = problem.resources.emplace_back(Resource{.times = kTimes});
  const auto hold = [&](End end, EdgeId edge) {
    const int32_t begin = below(kTimes);
    memory.holdings.push_back({problem.loads.Add({end, problem.amounts.Add(numbers(10)), edge}),
                               begin, begin + below(kTimes - begin)});
  };
  for (int i = 0; i < variables; ++i) hold({problem.costs.Add(numbers(20)), own}, {});
  for (int i = 0; i < variables + 3; ++i) {
    Table table(kStates, kStates);
    for (int entry = 0; entry < kStates * kStates; ++entry) {
      if (entry / kStates != entry % kStates)
        table.Set(entry / kStates, entry % kStates, below(15));
    }
    const int step = i < variables ? 1 : 1 + below(variables - 1);
    const End from{VariableId(i % variables), own};
    const End to{VariableId((i + step) % variables), own};
    const EdgeId edge = problem.edges.Add({{from, to}, problem.tables.Add(table), 1.0 + below(2)});
    if (below(3) == 0) hold(to, edge);
  }
  return problem;
}

template <typename Visit>
void ForEachAssignment(const Problem& problem, Visit visit) {
  Assignment states(problem.costs.size());
  for (auto digit = states.begin(); digit != states.end();) {
    visit(states);
    for (digit = states.begin(); digit != states.end() && ++*digit == kStates; ++digit) *digit = 0;
  }
}

double PeakOf(const Problem& problem, const Assignment& states) {
  return PeakOf(problem.resources[0], problem.Loads(states)).amount;
}

TEST(Solver, BoundsAndNearlyAlwaysFindsWhatTryingEveryAnswerFinds) {
  int optimal = 0;
  int solved = 0;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const Problem problem = RandomProblem(seed, 6);
    std::vector<std::pair<double, double>> all;  // Peaks and costs.
    ForEachAssignment(problem, [&](const Assignment& states) {
      all.emplace_back(PeakOf(problem, states), problem.Cost(states));
    });
    std::ranges::sort(all);
    Context context;
    Solver solver(problem, context);
    for (const size_t allowed : {all.size() - 1, all.size() / 5, all.size() / 50}) {
      const double capacity = all[allowed].first + 0.5;
      double least = std::numeric_limits<double>::infinity();
      for (const auto& [peak, cost] : all) least = peak <= capacity ? std::min(least, cost) : least;
      const Answer answer = *solver.Solve({capacity}, {.steps = 10'000'000, .gap = 1e-6});
      ASSERT_TRUE(answer.fits);
      EXPECT_LE(PeakOf(problem, answer.states), capacity);
      EXPECT_EQ(answer.cost, problem.Cost(answer.states));
      EXPECT_LE(answer.lower_bound, least + 1e-6);
      optimal += answer.cost == least ? 1 : 0;
      ++solved;
    }
    if (all[0].first > 1)
      EXPECT_FALSE(solver.Solve({all[0].first - 0.5}, {.steps = 1'000'000})->fits);
  }
  EXPECT_GE(optimal, solved * 97 / 100);
}

TEST(Solver, StopsWhenItsContextIsInterrupted) {
  const Problem problem = RandomProblem(1, 200);
  Context context(Context().limits(), [] { return absl::CancelledError(); });
  EXPECT_TRUE(absl::IsCancelled(Solver(problem, context).Solve({1e9}, {}).status()));
}

TEST(Elimination, IsExactOnASparseGraph) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Problem problem = RandomProblem(seed, 7);
    double least = std::numeric_limits<double>::infinity();
    ForEachAssignment(problem,
                      [&](const Assignment& s) { least = std::min(least, problem.Cost(s)); });
    Context context;
    Meter meter(context);
    const IdVector<VariableId, Shortlist> all(7, {2, 0, 1});
    EXPECT_EQ(problem.Cost(*BestOfShortlists(Energy(problem), all, meter)), least) << seed;
  }
}

TEST(Game, MixesRockPaperAndScissorsAndDropsAWorseColumn) {
  const Equilibrium game = SolveGame({{0, -1, 1, 5}, {1, 0, -1, 5}, {-1, 1, 0, 5}});
  EXPECT_NEAR(game.value, 0, 1e-12);
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(game.rows[i], 1.0 / 3, 1e-12);
    EXPECT_NEAR(game.columns[i], 1.0 / 3, 1e-12);
  }
  EXPECT_EQ(game.columns[3], 0);
}

}  // namespace
}  // namespace shardc::solver
