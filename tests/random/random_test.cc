#include <cstdint>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "tests/random/damage.h"
#include "tests/random/generator.h"
#include "tests/random/trial.h"
#include "tests/support/plan_text.h"

namespace shardc {
namespace {

std::string TextOf(uint64_t seed, Audience audience = Audience::kShardc) {
  return ProgramText(RandomRecipe(seed, audience), audience);
}

// A program that once failed. It is kept as text, since a seed's program changes with the
// generator.
std::string Found(const std::string& name) {
  const std::string text = FileText("tests/random/found/" + name + ".mlir");
  EXPECT_FALSE(text.empty()) << name;
  return text;
}

TEST(Random, PlansAreRight) {
  constexpr int kCount = 400;
  int passed = 0;
  for (uint64_t seed = 0; seed < kCount; ++seed) {
    const std::string text = TextOf(seed);
    const Trial trial = RunTrial(text, HardwareFor(text));
    EXPECT_FALSE(trial.failed) << "seed " << seed << ": " << trial.message;
    passed += trial.kind == "passed" ? 1 : 0;
  }
  EXPECT_GT(passed, kCount * 9 / 10) << "too many programs are inconclusive to prove much";
}

// A branch reshards a loop's carry or constrains it, and runs in only one iteration.
TEST(Random, ComparesATileWithTheRunItBelongsTo) {
  EXPECT_EQ(RunTrial(Found("reshard_in_a_late_branch")).kind, "passed");
  EXPECT_EQ(RunTrial(Found("carry_named_in_an_early_branch")).kind, "passed");
}

// One slice's halo is also the padded tile of another.
TEST(Random, PoisonsNothingThatAnEarlierStepNeeds) {
  EXPECT_EQ(RunTrial(Found("halo_is_a_padded_tile")).kind, "passed");
}

// A -0 passes through a pending sum, and then into the total order of a top_k.
TEST(Random, KeepsTheSignOfAZeroThroughAReshard) {
  EXPECT_EQ(RunTrial(Found("negative_zero_in_a_sum")).kind, "passed");
}

// A window of nothing but padding gives +inf, which a product then meets.
TEST(Random, FinishesASumBeforeAnInfiniteFactor) {
  EXPECT_FALSE(RunTrial(Found("infinite_factor")).failed);
}

TEST(Random, SomeTrialsPlanForTime) {
  int timed = 0;
  for (uint64_t seed = 0; seed < 100; ++seed)
    timed += HardwareFor(TextOf(seed)).has_value() ? 1 : 0;
  EXPECT_GT(timed, 10);
  EXPECT_LT(timed, 60);
}

TEST(Random, ProgramsForTheJudgeHaveSeveralDevices) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    EXPECT_FALSE(absl::StrContains(TextOf(seed, Audience::kJudge), "num_partitions = 1 ")) << seed;
  }
}

// Without the mask, padding wins the maximum on some inputs and loses it on others.
TEST(Random, NoExcuseCoversDamageThatMatters) {
  const std::string text = R"(sdy.mesh @mesh = <["x"=2]>
    func.func @main(%a: tensor<33xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) -> tensor<i32> {
      %least = stablehlo.constant dense<-2147483648> : tensor<i32>
      %r = stablehlo.reduce(%a init: %least) applies stablehlo.maximum across dimensions = [0] : (tensor<33xi32>, tensor<i32>) -> tensor<i32>
      return %r : tensor<i32>
    })";
  Context context;
  const auto [program, plan] = CompileText(text, context).value();
  OpId mask(0);
  while (plan.program.op(mask).kind() != OpKind::kSelect) mask = OpId(mask.index() + 1);
  EXPECT_EQ(TraceDamage(*program, plan, plan, mask, {}), Excuse::kSameResult);
  DeviceProgram damaged = plan;
  damaged.program.SetOperand(mask, 2, plan.program.op(mask).operand(1));
  std::set<Excuse> excuses;
  for (uint64_t seed = 0; seed < 16; ++seed) {
    excuses.insert(TraceDamage(*program, plan, damaged, mask, {.seed = seed}));
  }
  EXPECT_TRUE(excuses.contains(Excuse::kOutranked));
  EXPECT_TRUE(excuses.contains(Excuse::kNone));
}

TEST(Random, ChecksCatchEveryKindOfDamage) {
  DamageReport report;
  for (uint64_t seed = 0; seed < 120; ++seed) DamagePlan(TextOf(seed), seed, /*traces=*/4, report);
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
