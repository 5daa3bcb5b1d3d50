// Lowers baseline plans, so that no test here depends on the search.
#include "core/lower/lower.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/check/check.h"
#include "core/ir/op_classes.h"
#include "core/ir/reasons.h"
#include "tests/support/plan_text.h"
#include "tests/support/short_text.h"

namespace shardc {
namespace {

class Lowering : public testing::Test {
 protected:
  DeviceProgram Lowered(std::string_view function, bool share_gathers = true) {
    text_ = ExpandShortText(function);
    const Program program = ReadText(text_, context_).value();
    EXPECT_EQ(Validate(program, context_), absl::OkStatus());
    const Simplified simplified =
        Simplify(program, Propagate(program, context_).value(), context_).value();
    Choices choices(*simplified.program);
    Resharder resharder(program.tables(), context_);
    const Plan plan =
        Planner(simplified, choices)
            .Make({.search = false, .share_gathers = share_gathers}, resharder, context_)
            .value();
    DeviceProgram device = Lower(simplified, plan, choices, resharder, context_).value();
    EXPECT_EQ(CheckLayouts(device, context_), absl::OkStatus());
    return device;
  }

  std::string Ops(std::string_view function, bool share_gathers = true) {
    const DeviceProgram device = Lowered(function, share_gathers);
    return OutlineOps(device.program);
  }

  std::vector<Reason> Reasons(std::string_view function) {
    const DeviceProgram device = Lowered(function);
    std::vector<Reason> reasons;
    for (const OpId id : device.program.op_ids()) {
      const OpView op = device.program.op(id);
      if (op.kind() == OpKind::kCollective && op.collective().MovesData())
        reasons.push_back(device.reasons->PurposeOf(id).reason);
    }
    return reasons;
  }

 private:
  Context context_;
  std::string text_;
};

// The first op of each choice goes through its local form, and the others follow a recipe.
TEST_F(Lowering, GivesEqualOpsEqualLocalOps) {
  const DeviceProgram device = Lowered(R"((%a: $M $ROWS, %b: $M $ROWS)
      -> (tensor<8x3xf32>, tensor<8x3xf32>, $V, $V) {
    %z = stablehlo.constant dense<0.0> : $F
    %p = stablehlo.slice %a [0:8, 1:4] : ($M) -> tensor<8x3xf32>
    %q = stablehlo.slice %b [0:8, 1:4] : ($M) -> tensor<8x3xf32>
    %r = stablehlo.reduce(%a init: %z) applies stablehlo.add across dimensions = [1] : ($M, $F) -> $V
    %s = stablehlo.reduce(%b init: %z) applies stablehlo.add across dimensions = [1] : ($M, $F) -> $V
    return %p, %q, %r, %s : tensor<8x3xf32>, tensor<8x3xf32>, $V, $V })");
  const Program& local = device.program;
  EXPECT_EQ(OutlineOps(local), "slice slice constant reduce{add} reduce{add}");
  const OpClasses classes(local);
  const auto maker = [&](int result) { return local.value(local.main().results[result]).op; };
  for (const int first : {0, 2}) {
    EXPECT_EQ(classes.of(maker(first)), classes.of(maker(first + 1)));
    EXPECT_EQ(local.op(maker(first + 1)).operand(0), local.main().arguments[1]);
  }
}

TEST_F(Lowering, MasksThePaddingOfEachEqualOp) {
  const DeviceProgram device = Lowered(R"((%a: tensor<7xf32> $SPLIT, %b: tensor<7xf32> $SPLIT)
      -> ($F, $F) {
    %z = stablehlo.constant dense<0.0> : $F
    %r = stablehlo.reduce(%a init: %z) applies stablehlo.add across dimensions = [0]
        : (tensor<7xf32>, $F) -> $F
    %s = stablehlo.reduce(%b init: %z) applies stablehlo.add across dimensions = [0]
        : (tensor<7xf32>, $F) -> $F
    return %r, %s : $F, $F })");
  const auto kind = [&](OpId id) { return device.program.op(id).kind(); };
  EXPECT_EQ(std::ranges::count(device.program.main().ops, OpKind::kSelect, kind), 2);
}

constexpr std::string_view kWeightUsedTwice = R"((%a: $M $ROWS, %w: $M $ROWS) -> ($M $ROWS) {
    %p = stablehlo.dot_general %a, %w, $DOT
    %r = stablehlo.dot_general %p, %w, $DOT
    return %r : $M })";

constexpr std::string_view kWeightInALoop = R"((%a: $M $ROWS, %w: $M $ROWS, %go: $B) -> ($M $ROWS) {
    %r = stablehlo.while(%h = %a) : $M
    cond { stablehlo.return %go : $B } do {
      %p = stablehlo.dot_general %h, %w, $DOT
      stablehlo.return %p : $M
    }
    return %r : $M })";

constexpr std::string_view kManualRegion = R"((%a: $M $ROWS) -> ($M $COLUMNS) {
    %r = sdy.manual_computation(%a) in_shardings=[<@m, [{}, {"x"}]>]
        out_shardings=[<@m, [{}, {"x"}]>] manual_axes={"x"} (%t: tensor<8x2xf32>) {
      %u = stablehlo.tanh %t : tensor<8x2xf32>
      sdy.return %u : tensor<8x2xf32>
    } : ($M) -> $M
    return %r : $M })";

TEST_F(Lowering, UsersShareAGatherUnlessThePlanForbidsIt) {
  EXPECT_EQ(Ops(kWeightUsedTwice), "all_gather dot_general dot_general");
  EXPECT_EQ(Ops(kWeightUsedTwice, /*share_gathers=*/false),
            "all_gather dot_general all_gather dot_general");
}

TEST_F(Lowering, GathersBeforeALoopUnlessThePlanForbidsIt) {
  EXPECT_EQ(Ops(kWeightInALoop), "all_gather while{}{dot_general}");
  EXPECT_EQ(Ops(kWeightInALoop, /*share_gathers=*/false), "while{}{all_gather dot_general}");
}

TEST_F(Lowering, ACopyThatABranchMadeIsNotUsedOutsideIt) {
  EXPECT_EQ(Ops(R"((%a: $M $ROWS, %w: $M $ROWS, %i: $I) -> ($M $ROWS) {
      %c = "stablehlo.case"(%i) ({
        %p = stablehlo.dot_general %a, %w, $DOT
        stablehlo.return %p : $M
      }, {
        stablehlo.return %a : $M
      }) : ($I) -> $M
      %r = stablehlo.dot_general %c, %w, $DOT
      return %r : $M })"),
            "case{all_gather dot_general}{} all_gather dot_general");
}

TEST_F(Lowering, CutsALayoutFromAGatheredCopyThatExists) {
  EXPECT_EQ(Ops("(%a: $M $ROWS) -> ($M $COLUMNS, $M $WHOLE) { return %a, %a : $M, $M }"),
            "all_gather slice");
}

TEST_F(Lowering, PadsAnUnevenTileForItsCollectiveAndCropsTheResult) {
  EXPECT_EQ(Ops(R"((%a: tensor<7x7xf32> $ROWS) -> (tensor<7x7xf32> $COLUMNS) {
      return %a : tensor<7x7xf32> })"),
            "constant pad all_to_all slice");
}

TEST_F(Lowering, WritesAConstantInEachLayout) {
  EXPECT_EQ(Ops(R"(() -> ($M $ROWS, $M $COLUMNS) {
      %c = stablehlo.constant dense<1.0> : $M
      return %c, %c : $M, $M })"),
            "constant constant");
}

TEST_F(Lowering, InlinesAManualRegion) { EXPECT_EQ(Ops(kManualRegion), "all_to_all tanh"); }

TEST_F(Lowering, PutsEveryOpInExactlyOneStep) {
  for (const std::string_view function : {kWeightUsedTwice, kWeightInALoop, kManualRegion}) {
    const DeviceProgram device = Lowered(function);
    std::vector<int> steps(device.program.op_ids().size());
    for (const Step& step : device.steps) {
      for (const OpId op : step.ops) ++steps[op.index()];
    }
    EXPECT_EQ(steps, std::vector<int>(steps.size(), 1)) << function;
  }
}

TEST_F(Lowering, RecordsWhyEachCollectiveIsThere) {
  using enum Reason;
  EXPECT_EQ(Reasons(kWeightUsedTwice), std::vector{kOperandLayout});
  EXPECT_EQ(Reasons(kManualRegion), std::vector{kManualBoundary});
  EXPECT_EQ(Reasons(R"((%a: $M $COLUMNS, %b: $M $ROWS) -> ($M $WHOLE, $M $WHOLE) {
      %r = stablehlo.dot_general %a, %b, $DOT
      return %r, %b : $M, $M })"),
            (std::vector{kFinishReduction, kResultLayout}));
  EXPECT_EQ(Reasons(R"((%a: $M $ROWS) -> ($M $ROWS) {
      %r = stablehlo.reverse %a, dims = [0] : $M
      return %r : $M })"),
            std::vector{kOwnExchange});
  EXPECT_EQ(Reasons(R"((%a: $M $ROWS, %go: $B) -> ($M $ROWS) {
      %r = stablehlo.while(%h = %a) : $M
      cond { stablehlo.return %go : $B } do {
        %c = sdy.sharding_constraint %h <@m, [{"x"}, {}]> : $M
        %t = stablehlo.tanh %c {sdy.sharding = #sdy.sharding_per_value<[<@m, [{"x"}, {}]>]>} : $M
        %p = sdy.reshard %t <@m, [{}, {"x"}]> : $M
        stablehlo.return %p : $M
      }
      return %r : $M })"),
            (std::vector{kConstraint, kLoopCarry}));
  EXPECT_EQ(Reasons(R"((%a: $M $ROWS, %b: $M $COLUMNS, %i: $I) -> ($M $ROWS) {
      %r = "stablehlo.case"(%i) ({ stablehlo.return %a : $M }, { stablehlo.return %b : $M })
          : ($I) -> $M
      return %r : $M })"),
            std::vector{kBranchResult});
}

}  // namespace
}  // namespace shardc
