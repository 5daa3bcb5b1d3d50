// The search's prices and its quick peak of memory, against the full estimate of the same plan.
#include "core/plan/costs.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/ops/fingerprint.h"
#include "core/plan/baseline.h"
#include "core/plan/running_peak.h"
#include "tests/support/corpus.h"
#include "tests/support/plan_text.h"

namespace shardc {
namespace {

struct Figures {
  double quick = 0;
  double full = 0;
};

// Of the baseline plan: the seconds of a step with `hardware`, and else the bytes at the peak.
Figures Compare(const std::string& text, const std::optional<hardware::Hardware>& hardware = {}) {
  Context context;
  const Program program = ReadText(text, context).value();
  EXPECT_EQ(Validate(program, context), absl::OkStatus());
  const Propagation propagation = Propagate(program, context).value();
  const CostedPlan plan =
      Partition(program, propagation, {.search = false, .hardware = hardware}, context).value();

  const Simplified simplified = Simplify(program, propagation, context).value();
  Choices choices(*simplified.program);
  Resharder resharder(program.tables(), context);
  Baseline baseline(program.tables(), choices, resharder);
  const LayoutGraph graph = BuildLayoutGraph(simplified, choices, baseline, /*share_gathers=*/true);
  const timeline::Timeline& timeline = plan.estimate.timeline;
  if (!hardware.has_value()) {
    Costs costs(graph, choices, resharder, nullptr);
    return {RunningPeak(costs, timeline::QuickPeak(*simplified.program)).Bytes(),
            static_cast<double>(timeline.peak.bytes)};
  }
  TimePrices times(*plan.machine, program.tables(), choices, resharder);
  return {Costs(graph, choices, resharder, &times).Total() / hardware->fast_link.bytes_per_second,
          timeline.durations.step()};
}

// $T is a matrix of 4 MiB.
std::string Function(const std::string& text) {
  return absl::StrReplaceAll(
      absl::StrCat("sdy.mesh @m = <[\"x\"=4]>\nfunc.func @main", text),
      {{"$T", "tensor<1024x1024xf32>"},
       {"$ROWS", R"({sdy.sharding = #sdy.sharding<@m, [{"x"}, {}]>})"},
       {"$WHOLE", R"({sdy.sharding = #sdy.sharding<@m, [{}, {}]>})"},
       {"$DOT",
        "contracting_dims = [0] x [0] : (tensor<1024x1024xf32>, tensor<1024x1024xf32>) -> "
        "tensor<1024x1024xf32>"}});
}

constexpr const char* kSplitProduct = R"((%a: $T $ROWS, %b: $T $ROWS) -> ($T $WHOLE) {
    %r = stablehlo.dot_general %a, %b, $DOT
    return %r : $T })";

TEST(QuickPeak, EqualsTheFullPeakWhereTheOrderIsPlain) {
  const struct {
    const char* text;
    double mebibytes;
  } cases[] = {
      // Fused values take no memory.
      {R"((%a: $T) -> $T {
          %p = stablehlo.multiply %a, %a : $T
          %q = stablehlo.add %p, %a : $T
          %r = stablehlo.tanh %q : $T
          return %r : $T })",
       8},
      // A result takes over a donated argument.
      {R"((%a: $T {jax.buffer_donor = true}) -> $T {
          %r = stablehlo.tanh %a : $T
          return %r : $T })",
       4},
      // A transpose is a view.
      {R"((%a: $T) -> $T {
          %p = stablehlo.dot_general %a, %a, $DOT
          %t = stablehlo.transpose %p, dims = [1, 0] : ($T) -> $T
          %r = stablehlo.dot_general %t, %a, $DOT
          return %r : $T })",
       12},
      // The host's memory does not count.
      {R"((%a: $T {mhlo.memory_kind = "pinned_host"}) -> $T {
          %p = stablehlo.custom_call @MoveToDevice(%a) : ($T) -> $T
          %r = stablehlo.dot_general %p, %p, $DOT
          return %r : $T })",
       8},
  };
  for (const auto& c : cases) {
    const Figures peak = Compare(Function(c.text));
    EXPECT_EQ(peak.full, c.mebibytes * (1 << 20)) << c.text;
    EXPECT_EQ(peak.quick, peak.full) << c.text;
  }
}

TEST(QuickPeak, StaysNearTheFullPeakOverTheCorpus) {
  double log_sum = 0;
  int count = 0;
  int near = 0;
  for (const std::string& path : CorpusPaths()) {
    const Figures peak = Compare(FileText(path));
    const double factor = std::max(peak.quick / peak.full, peak.full / peak.quick);
    EXPECT_LT(factor, 2.5) << path;
    log_sum += std::log(factor);
    near += factor <= 1.25 ? 1 : 0;
    ++count;
  }
  ASSERT_GT(count, 60);
  EXPECT_LT(std::exp(log_sum / count), 1.15);
  EXPECT_GE(near, count * 4 / 5);
}

// Gives nodes of each program of the corpus other choices, and calls `check` after each.
void ChangeAtRandom(absl::FunctionRef<void(Costs&, NodeId, ChoiceId, const Program&)> check) {
  int changes = 0;
  for (const std::string& path : CorpusPaths()) {
    SCOPED_TRACE(path);
    Context context;
    const std::string text = FileText(path);
    const Program program = ReadText(text, context).value();
    const Simplified simplified =
        Simplify(program, Propagate(program, context).value(), context).value();
    Choices choices(*simplified.program);
    Resharder resharder(program.tables(), context);
    Baseline baseline(program.tables(), choices, resharder);
    const LayoutGraph graph = BuildLayoutGraph(simplified, choices, baseline, true);
    Costs costs(graph, choices, resharder, nullptr);
    for (int draw = 0; draw < 20; ++draw) {
      const NodeId node(Fingerprint(draw) % graph.nodes.size());
      if (!costs.choice(node).valid()) continue;
      const AxisList axes = choices[costs.choice(node)].layout.SplitAxes();
      for (const ChoiceId choice : choices.Moving(costs.choice(node), axes)) {
        check(costs, node, choice, *simplified.program);
        ++changes;
      }
    }
  }
  EXPECT_GT(changes, 500);
}

TEST(RunningPeak, FollowsChangesAsIfItHadCountedAfresh) {
  ChangeAtRandom([](Costs& costs, NodeId node, ChoiceId choice, const Program& program) {
    const timeline::QuickPeak rules(program);
    RunningPeak running(costs, rules);
    running.Bytes();
    costs.Switch(node, choice);
    const double followed = running.Bytes();
    EXPECT_EQ(followed, RunningPeak(costs, rules).Bytes());
  });
}

// A change of prices has it add up again.
double TotalAfresh(Costs& costs) {
  costs.SetPrices({.flop = 1});
  costs.SetPrices({});
  return costs.Total();
}

TEST(Costs, ATryThatIsTakenBackLeavesNoTrace) {
  ChangeAtRandom([](Costs& costs, NodeId node, ChoiceId choice, const Program&) {
    const double before = costs.Total();
    const double tried = costs.Try(node, choice);
    costs.TakeBack();
    EXPECT_EQ(costs.Switch(node, choice), tried);
    EXPECT_NEAR(TotalAfresh(costs), before + tried, before * 1e-12);
  });
}

TEST(Costs, TheTotalFollowsChangesAsIfItWereAddedUpAfresh) {
  ChangeAtRandom([](Costs& costs, NodeId node, ChoiceId choice, const Program&) {
    costs.Total();
    costs.Switch(node, choice);
    const double followed = costs.Total();
    EXPECT_NEAR(followed, TotalAfresh(costs), followed * 1e-12);
  });
}

TEST(TimePrices, AddUpToTheTimelineWhereNothingOverlaps) {
  for (const hardware::Hardware& hardware : hardware::Profiles()) {
    const Figures seconds = Compare(Function(kSplitProduct), hardware);
    EXPECT_NEAR(seconds.quick, seconds.full, seconds.full * 1e-6) << hardware.name;
  }
}

}  // namespace
}  // namespace shardc
