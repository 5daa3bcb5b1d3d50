#include "core/plan/min_cut.h"

#include <algorithm>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace shardc {
namespace {

TEST(MinCut, FindsWhatTryingEveryAnswerFinds) {
  constexpr int kCount = 7;
  struct Pair {
    int no, yes, cost;
  };
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 200; ++trial) {
    MinCut cut;
    cut.Reset(kCount);
    std::vector<int> if_yes;
    std::vector<Pair> pairs;
    for (int x = 0; x < kCount; ++x) cut.AddIfYes(x, if_yes.emplace_back(below(21) - 10));
    for (int i = 0; i < 12; ++i) {
      const Pair pair = pairs.emplace_back(Pair{below(kCount), below(kCount), below(10)});
      cut.AddIfNoAndYes(pair.no, pair.yes, pair.cost);
    }
    const auto cost = [&](int yeses) {
      int sum = 0;
      for (int x = 0; x < kCount; ++x) sum += (yeses >> x & 1) * if_yes[x];
      for (const Pair& p : pairs) sum += (~yeses >> p.no & yeses >> p.yes & 1) * p.cost;
      return sum;
    };
    int least = 0;
    for (int yeses = 0; yeses < 1 << kCount; ++yeses) least = std::min(least, cost(yeses));
    cut.Solve();
    int found = 0;
    for (int x = 0; x < kCount; ++x) found |= (cut.IsYes(x) ? 1 : 0) << x;
    EXPECT_EQ(cost(found), least) << "trial " << trial;
  }
}

}  // namespace
}  // namespace shardc
