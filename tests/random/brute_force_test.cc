// How near the search comes to the best plan. docs/partitioning.md has the figures that this
// prints.
#include "tests/random/brute_force.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/allowances.h"
#include "core/cost/schedule/schedule.h"
#include "core/cost/work.h"
#include "tests/random/einsum_graph.h"
#include "tests/support/plan_text.h"

namespace shardc::brute_force {
namespace {

PlanCosts CostsOf(const std::string& text, bool search) {
  const DeviceProgram device = PlanText(text, {.search = search}).value();
  Context context;
  const Totals totals = BuildSchedule(device, context).value().totals;
  PlanCosts costs{.bytes = totals.bytes.value, .flops = totals.flops.value};
  for (const Step& step : device.steps) {
    if (step.kind != StepKind::kCompute) continue;
    for (const OpId op : step.ops) costs.elements += Elements(device.program.op(op)).value;
  }
  return costs;
}

// What the search may spend, as docs/partitioning.md states it.
PlanCosts Allowed(const EinsumGraph& graph, const PlanCosts& baseline) {
  double flops = 0;
  for (const EinsumGraph::Op& op : graph.ops) {
    if (op.work != EinsumGraph::Op::Work::kProduct) continue;
    const std::vector<int64_t>& lhs = graph.shapes[op.operands[0]];
    const int64_t columns = graph.shapes[op.operands[1]][op.indices[1].find('j')];
    flops += static_cast<double>(2 * lhs[0] * lhs[1] * columns);
  }
  const double share = flops / static_cast<double>(graph.mesh[0] * graph.mesh[1]);
  return {.bytes = baseline.bytes,
          .flops = std::max(baseline.flops, static_cast<int64_t>((1 + kFlopAllowance) * share)),
          .elements = static_cast<int64_t>((1 + kElementAllowance) *
                                           static_cast<double>(baseline.elements))};
}

// Each ratio is a plan's bytes over the fewest possible.
struct Gaps {
  void Add(int64_t bytes, int64_t fewest) {
    // Where a plan can be free, it counts as moving one element.
    const double ratio = static_cast<double>(std::max<int64_t>(bytes, 4)) /
                         static_cast<double>(std::max<int64_t>(fewest, 4));
    ++count;
    optimal += bytes == fewest ? 1 : 0;
    near += ratio <= 1.1 ? 1 : 0;
    log_sum += std::log(ratio);
    worst = std::max(worst, ratio);
  }
  double mean() const { return std::exp(log_sum / count); }
  void Print(const char* name) const {
    absl::PrintF("%s: of %d, %d optimal and %d within 10%%; geometric mean %.3f, worst %.2f\n",
                 name, count, optimal, near, mean(), worst);
  }

  int count = 0;
  int optimal = 0;
  int near = 0;
  double log_sum = 0;
  double worst = 1;
};

TEST(BruteForce, FindsThePlansThatAreKnownToBeBest) {
  // A product of 12x96 and 96x12, both split along what it contracts, with a whole result.
  const EinsumGraph graph{
      .mesh = {2, 2},
      .shapes = {{12, 96}, {96, 12}, {12, 12}},
      .arguments = {{"", "xy"}, {"xy", ""}},
      .ops = {{{0, 1}, {"ik", "kj", "ij"}, {1, 2}, EinsumGraph::Op::Work::kProduct}},
      .results = {{2, {"", ""}}}};
  constexpr int64_t kAllReduce = 2 * 12 * 12 * 4 * 3 / 4;
  constexpr int64_t kEvenShare = 2 * 12 * 12 * 96 / 4;
  EXPECT_EQ(FewestBytes(graph, {.bytes = 1 << 20, .flops = kEvenShare}), kAllReduce);
  EXPECT_EQ(FewestBytes(graph, {.bytes = kAllReduce - 1, .flops = kEvenShare}), std::nullopt);
  EXPECT_EQ(FewestBytes(graph, {.bytes = 1 << 20, .flops = kEvenShare - 1}), std::nullopt);
}

TEST(Search, ComesNearTheBestPlan) {
  Gaps of_search;
  Gaps of_baseline;
  for (int seed = 0; seed < 200; ++seed) {
    const EinsumGraph graph = RandomEinsumGraph(seed, 2 + seed % 5);
    SCOPED_TRACE(absl::StrFormat("seed %d\n%s", seed, graph.text));
    const PlanCosts baseline = CostsOf(graph.text, /*search=*/false);
    const PlanCosts plan = CostsOf(graph.text, /*search=*/true);
    PlanCosts most = Allowed(graph, baseline);
    ASSERT_LE(plan.bytes, most.bytes);
    ASSERT_LE(plan.flops, most.flops);
    ASSERT_LE(plan.elements, most.elements);
    most.bytes = plan.bytes;
    const std::optional<int64_t> fewest = FewestBytes(graph, most);
    ASSERT_TRUE(fewest.has_value()) << "no plan has as few bytes as the planner reports";
    of_search.Add(plan.bytes, *fewest);
    of_baseline.Add(baseline.bytes, *fewest);
  }
  of_search.Print("search");
  of_baseline.Print("baseline");
  // These lie just short of what it prints. Tighten them when the search gets better.
  EXPECT_GE(of_search.optimal, 160);
  EXPECT_GE(of_search.near, 179);
  EXPECT_LE(of_search.mean(), 1.025);
  EXPECT_LE(of_search.worst, 1.6);
}

}  // namespace
}  // namespace shardc::brute_force
