#include <cstdint>
#include <string>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "tests/random/damage.h"
#include "tests/random/generator.h"
#include "tests/random/trial.h"

namespace shardc {
namespace {

std::string TextOf(uint64_t seed, Audience audience = Audience::kShardc) {
  return ProgramText(RandomRecipe(seed, audience), audience);
}

TEST(Random, PlansAreRight) {
  constexpr int kCount = 400;
  int passed = 0;
  for (uint64_t seed = 0; seed < kCount; ++seed) {
    const Trial trial = RunTrial(TextOf(seed));
    EXPECT_FALSE(trial.failed) << "seed " << seed << ": " << trial.message;
    passed += trial.kind == "passed" ? 1 : 0;
  }
  EXPECT_GT(passed, kCount * 9 / 10) << "too many programs are inconclusive to prove much";
}

// Its branch reshards a loop's carry, and runs only in a later iteration.
TEST(Random, ComparesATileWithTheRunItBelongsTo) {
  EXPECT_EQ(RunTrial(TextOf(103717)).kind, "passed");
}

// One slice's halo is also the padded tile of another.
TEST(Random, PoisonsNothingThatAnEarlierStepNeeds) {
  EXPECT_EQ(RunTrial(TextOf(152900)).kind, "passed");
}

// A -0 passes through a pending sum, and then into the total order of a top_k.
TEST(Random, KeepsTheSignOfAZeroThroughAReshard) {
  EXPECT_EQ(RunTrial(TextOf(1002042)).kind, "passed");
}

TEST(Random, ProgramsForTheJudgeHaveSeveralDevices) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    EXPECT_FALSE(absl::StrContains(TextOf(seed, Audience::kJudge), "num_partitions = 1 ")) << seed;
  }
}

TEST(Random, ChecksCatchEveryKindOfDamage) {
  DamageReport report;
  for (uint64_t seed = 0; seed < 120; ++seed) DamagePlan(TextOf(seed), seed, report);
  EXPECT_EQ(report.size(), 6);
  for (const auto& [name, tally] : report) {
    EXPECT_GT(tally.caught_by_verify, tally.tried / 2) << name;
  }
  for (const char* name : {"drop a collective", "change a combiner"}) {
    EXPECT_GT(report[name].caught_by_check, report[name].tried / 2) << name;
  }
  EXPECT_EQ(CountSurvivors(report, Excuse::kNone), 0) << FormatReport(report);
}

TEST(Random, ShrinksToTheOpAtFault) {
  const auto sorts = [](const Recipe& recipe) {
    return absl::StrContains(ProgramText(recipe, Audience::kShardc), "stablehlo.sort");
  };
  uint64_t seed = 0;
  while (!sorts(RandomRecipe(seed, Audience::kShardc)) || TextOf(seed).size() < 3000) ++seed;
  const Recipe shrunk = Shrink(RandomRecipe(seed, Audience::kShardc), sorts);
  EXPECT_TRUE(sorts(shrunk));
  EXPECT_LT(ProgramText(shrunk, Audience::kShardc).size(), TextOf(seed).size() / 2);
}

}  // namespace
}  // namespace shardc
