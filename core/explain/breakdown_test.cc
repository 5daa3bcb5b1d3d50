// What must hold of the breakdown of any program. tests/e2e/test_breakdown.py checks the answers.
#include "core/explain/breakdown.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/formats/read.h"
#include "core/ops/types/validate.h"
#include "core/search/partition.h"
#include "gtest/gtest.h"
#include "tests/random/generator.h"

namespace shardc::explain {
namespace {

void ExpectEqual(const Share& parts, const Share& whole) {
  EXPECT_NEAR(parts.seconds, whole.seconds, 1e-9 * whole.seconds);
  EXPECT_NEAR(parts.exposed_seconds, whole.exposed_seconds, 1e-9 * whole.seconds);
  EXPECT_EQ(parts.flops, whole.flops);
  EXPECT_EQ(parts.received_bytes, whole.received_bytes);
  EXPECT_EQ(parts.live_bytes, whole.live_bytes);
}

Share SumOfLeaves(const std::vector<ScopeCost>& scopes) {
  Share sum;
  for (size_t i = 0; i < scopes.size(); ++i) {
    const bool is_leaf = i + 1 == scopes.size() || scopes[i + 1].parent != static_cast<int32_t>(i);
    if (is_leaf) sum += scopes[i].passes.Total();
  }
  return sum;
}

absl::Status Check(const std::string& text, const hardware::Hardware& chip) {
  Context context;
  ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(const CostedPlan plan,
                   Partition(program, propagation,
                             {.search = false, .hardware = chip, .minimize_bytes = true}, context));
  ASSIGN_OR_RETURN(const Breakdown breakdown, BreakDown(plan.device, plan.estimate, context));
  const auto& [schedule, timeline] = plan.estimate;
  const Share whole = {.seconds = timeline.durations.step(),
                       .exposed_seconds = timeline.durations.exposed,
                       .flops = schedule.totals.flops.value,
                       .received_bytes = schedule.totals.bytes.value,
                       .live_bytes = timeline.peak.bytes};
  ExpectEqual(breakdown.scopes.front().passes.Total(), whole);
  ExpectEqual(SumOfLeaves(breakdown.scopes), whole);
  EXPECT_LE(breakdown.model_flops, whole.flops);
  EXPECT_GE(breakdown.model_flops, 0);
  return absl::OkStatus();
}

TEST(Breakdown, AddsUpToTheTotalsOfRandomPrograms) {
  const std::vector<hardware::Hardware> chips = hardware::Profiles();
  for (uint64_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    const std::string text = ProgramText(RandomRecipe(seed, Audience::kShardc), Audience::kShardc);
    SCOPED_TRACE(text);
    hardware::Hardware chip = chips[seed % chips.size()];
    chip.eager = seed % 3 == 0;
    EXPECT_EQ(Check(text, chip), absl::OkStatus()) << "seed " << seed;
  }
}

TEST(ScopeTree, FoldsNumbersJoinsChainsAndKeepsTheRest) {
  ScopeTree tree;
  const auto add = [&](const std::vector<std::string>& path, int64_t flops) {
    int32_t node = ScopeTree::kRoot;
    for (const std::string& name : path) node = tree.Child(node, ScopeKind::kScope, name);
    tree.Add(node, Pass::kForward, {.flops = flops});
  };
  add({"model", "layer_0", "fc1"}, 10);
  add({"model", "layer_1", "fc1"}, 20);
  add({"model", "layer_1", "norm"}, 1);
  add({"model", "layer_1"}, 2);
  const auto rows = [&](size_t most) {
    std::string text;
    for (const ScopeCost& scope : ScopeTree(tree).Flatten(most))
      absl::StrAppend(&text, scope.path, " x", scope.count, " ", scope.passes.Total().flops, "; ");
    return text;
  };
  EXPECT_EQ(rows(10),
            " x1 33; model/layer_* x2 33; model/layer_*/fc1 x1 30; model/layer_*/norm x1 1; "
            "model/layer_*/(rest) x1 2; ");
  EXPECT_EQ(rows(8),
            " x1 33; model/layer_* x2 33; model/layer_*/fc1 x1 30; model/layer_*/(rest) x1 3; ");
}

}  // namespace
}  // namespace shardc::explain
