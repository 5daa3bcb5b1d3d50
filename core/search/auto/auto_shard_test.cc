#include "core/search/auto/auto_shard.h"

#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/check/check.h"
#include "core/check/verify/verify.h"
#include "core/formats/read.h"
#include "core/ir/spec.h"
#include "core/ops/types/validate.h"
#include "core/search/auto/reshard_prices.h"
#include "core/search/auto/strategy.h"
#include "gtest/gtest.h"
#include "tests/random/generator.h"
#include "tests/random/trial.h"

namespace shardc::autoshard {
namespace {

// Runs every plan that the solver led to, and not only the best.
absl::Status SearchAndVerify(const std::string& text, uint64_t seed, int& passed) {
  Context context;
  ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  Random random(seed);
  Options options{.plan = {.hardware = HardwareFor(text)}};
  if (random.Below(3) > 0) options.freed.push_back({.select = "*"});
  if (random.Below(2) > 0) options.plan.memory_limit_bytes = int64_t{256} << random.Below(6);
  const absl::StatusOr<autoshard::Outcome> outcome = AutoShard(program, options, context);
  const std::string code = outcome.ok() ? "" : ToDiagnostic(outcome.status()).code;
  if (code == "UNBOUND_DYNAMIC_SIZE" || code == "NO_MESH") return absl::OkStatus();
  RETURN_IF_ERROR(outcome.status());
  std::vector<FoundPtr> plans = outcome->alternatives;
  plans.push_back(outcome->best);
  for (const FoundPtr& found : plans) {
    const DeviceProgram& device = found->plan.device;
    RETURN_IF_ERROR(CheckLayouts(device, context));
    ASSIGN_OR_RETURN(const Verdict verdict, Verify(outcome->program, device, {}, context));
    if (verdict.outcome == shardc::Outcome::kMismatch)
      return absl::InternalError(verdict.reason.cause);
    passed += verdict.outcome == shardc::Outcome::kPassed && !found->planned_by_moves ? 1 : 0;
    for (size_t i = 0; i < device.arguments.size(); ++i) {
      const ValueId argument = program.main().arguments[i];
      const Sharding& given = program.tables()[device.tiles[device.arguments[i]].sharding];
      const AnnotationId asked =
          options.freed.empty() ? program.value(argument).annotation : AnnotationId();
      if (!asked.valid()) EXPECT_TRUE(given.Divides(program.type(argument).dims));
      if (asked.valid() && program.tables()[asked].IsClosed())
        EXPECT_EQ(given, program.tables()[asked].ToSharding(given.rank()));
    }
    EXPECT_FALSE(StrategyText(Strategist(device, outcome->ties).Uses(outcome->mesh),
                              program.meshes()[outcome->mesh])
                     .empty());
  }
  if (outcome->proof.has_value()) EXPECT_LE(outcome->proof->lower_bound, outcome->proof->cost);
  return absl::OkStatus();
}

// SHARDC_SEEDS asks for more.
TEST(AutoShard, GivesRightPlansForRandomPrograms) {
  const char* asked = std::getenv("SHARDC_SEEDS");
  const int seeds = asked == nullptr ? 16 : std::atoi(asked);
  int passed = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    const std::string text = ProgramText(RandomRecipe(seed, Audience::kShardc), Audience::kShardc);
    EXPECT_EQ(SearchAndVerify(text, seed, passed), absl::OkStatus());
  }
  EXPECT_GE(passed, seeds / 8);
}

TEST(ReshardPrices, AreNearThoseOfTheResharder) {
  Context context;
  Tables tables;
  tables.meshes().push_back(*ParseMesh("x=2,y=4", context.limits()));
  const TypeId type = tables.Intern(Type{ElementType::kF32, {64, 64}});
  const auto intern = [&](const char* spec) {
    return tables.Intern(ParseSpec(spec, tables.meshes(), 0, 2)->ToSharding(2));
  };
  std::vector<ShardingId> targets;
  for (const char* spec : {"P()", "x,None", "y,None", "None,x", "None,y", "x,y", "y,x",
                           "P(('x','y'))", "P(('y','x'))", "P(None,('x','y'))"})
    targets.push_back(intern(spec));
  std::vector<ShardingId> sources = targets;
  for (const char* spec : {"P(None, None, unreduced={'y'})", "P('x', None, unreduced={'y'})",
                           "P(None, None, unreduced={'x','y'})"})
    sources.push_back(intern(spec));
  Resharder resharder(tables, context);
  const solver::Table table = *ReshardPrices(tables, 0, resharder, nullptr, nullptr, false)
                                   .Of({.type = type}, sources, targets, context);
  int equal = 0;
  for (int row = 0; row < table.size(0); ++row) {
    for (int column = 0; column < table.size(1); ++column) {
      SCOPED_TRACE(FormatSpec(tables.meshes(), tables[sources[row]]) +
                   FormatSpec(tables.meshes(), tables[targets[column]]));
      const auto best =
          static_cast<double>(resharder.FewestBytes(type, sources[row], targets[column], {}));
      EXPECT_EQ(table.at(row, column) == 0, sources[row] == targets[column]);
      EXPECT_GE(table.at(row, column), 0.85 * best);
      EXPECT_LE(table.at(row, column), 2.01 * best + 1);
      equal += std::abs(table.at(row, column) - best) <= 0.002 * best + 1 ? 1 : 0;
    }
  }
  EXPECT_GE(equal, table.size(0) * table.size(1) * 2 / 3);
}

}  // namespace
}  // namespace shardc::autoshard
