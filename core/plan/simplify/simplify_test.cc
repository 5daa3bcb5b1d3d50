#include "core/plan/simplify/simplify.h"

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/plan_text.h"
#include "tests/support/short_text.h"

namespace shardc {
namespace {

// A star marks an op that is computed again in each layout.
std::string SimplifiedOps(std::string_view function) {
  const std::string text = ExpandShortText(function);
  const auto outline = [&]() -> absl::StatusOr<std::string> {
    Context context;
    ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
    RETURN_IF_ERROR(Validate(program, context));
    ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
    ASSIGN_OR_RETURN(const Simplified simplified, Simplify(program, propagation, context));
    return OutlineOps(*simplified.program, [&](const OpView& op) {
      return op.result_count() == 1 && simplified.recomputed[op.result()] != 0;
    });
  }();
  return outline.ok() ? *outline : outline.status().ToString();
}

TEST(Simplify, MergesEqualOpsAndDropsDeadOnes) {
  EXPECT_EQ(SimplifiedOps(R"((%a: $M, %b: $M) -> ($M, $M) {
      %dead = stablehlo.tanh %a : $M
      %p = stablehlo.subtract %a, %b : $M
      %same = stablehlo.reshape %a : ($M) -> $M
      %q = stablehlo.subtract %same, %b : $M
      %swapped = stablehlo.subtract %b, %a : $M
      %r = stablehlo.multiply %p, %q : $M
      return %r, %swapped : $M, $M })"),
            "subtract subtract multiply");
}

TEST(Simplify, KeepsEveryOpWithEffects) {
  EXPECT_EQ(SimplifiedOps(R"((%a: $M) -> $M {
      %p = stablehlo.custom_call @log(%a) {has_side_effect = true} : ($M) -> $M
      %q = stablehlo.custom_call @log(%a) {has_side_effect = true} : ($M) -> $M
      return %a : $M })"),
            "custom_call custom_call");
}

TEST(Simplify, DropsOnlyAConstraintThatAsksForNothing) {
  const auto with = [](std::string_view dims) {
    return SimplifiedOps(
        absl::StrCat("(%a: $M $ROWS) -> $M { %r = sdy.sharding_constraint %a <@m, ", dims,
                     "> : $M  return %r : $M }"));
  };
  EXPECT_EQ(with("[{?}, {?}]"), "");
  EXPECT_EQ(with("[{}, {?}]"), "sharding_constraint");
}

TEST(Simplify, RecomputesWhatFollowsFromConstantsAndScalars) {
  EXPECT_EQ(SimplifiedOps(R"((%a: $M, %s: $F) -> $M {
      %i = stablehlo.iota dim = 0 : $M
      %b = stablehlo.broadcast_in_dim %s, dims = [] : ($F) -> $M
      %p = stablehlo.multiply %i, %b : $M
      %r = stablehlo.add %a, %p : $M
      return %r : $M })"),
            "iota* broadcast_in_dim* multiply* add");
}

TEST(Simplify, GivesEachUserItsOwnBroadcast) {
  EXPECT_EQ(SimplifiedOps(R"((%v: $V) -> ($M, $M) {
      %column = stablehlo.broadcast_in_dim %v, dims = [0] : ($V) -> tensor<8x1xf32>
      %b = stablehlo.broadcast_in_dim %column, dims = [0, 1] : (tensor<8x1xf32>) -> $M
      %p = stablehlo.tanh %b : $M
      %q = stablehlo.sine %b : $M
      return %p, %q : $M, $M })"),
            "broadcast_in_dim tanh broadcast_in_dim sine");
}

TEST(Simplify, SharesABroadcastThatAddsNoElements) {
  EXPECT_EQ(SimplifiedOps(R"((%v: $V) -> (tensor<8x1xf32>, tensor<8x1xf32>) {
      %b = stablehlo.broadcast_in_dim %v, dims = [0] : ($V) -> tensor<8x1xf32>
      %p = stablehlo.tanh %b : tensor<8x1xf32>
      %q = stablehlo.sine %b : tensor<8x1xf32>
      return %p, %q : tensor<8x1xf32>, tensor<8x1xf32> })"),
            "broadcast_in_dim tanh sine");
}

// `body` computes %next from the carry %h and the invariant %w. Nothing reads the third carry.
std::string SimplifiedLoop(std::string_view body) {
  return SimplifiedOps(absl::StrCat(R"((%a: $M, %b: $M, %go: $B) -> $M {
      %r:3 = stablehlo.while(%h = %a, %w = %b, %unread = %a) : $M, $M, $M
      cond { stablehlo.return %go : $B } do {)",
                                    body, R"(
        %still_unread = stablehlo.cosine %unread : $M
        stablehlo.return %next, %w, %still_unread : $M, $M, $M
      }
      return %r#0 : $M })"));
}

TEST(Simplify, MovesInvariantOpsBeforeALoopAndDropsUnreadCarries) {
  EXPECT_EQ(SimplifiedLoop("%t = stablehlo.tanh %w : $M  %next = stablehlo.add %h, %t : $M"),
            "tanh while{}{add}");
}

TEST(Simplify, LeavesATransposeInItsLoop) {
  EXPECT_EQ(SimplifiedLoop(R"(%t = stablehlo.transpose %w, dims = [1, 0] : ($M) -> $M
                              %next = stablehlo.add %h, %t : $M)"),
            "while{}{transpose add}");
}

TEST(Simplify, RewritesAnOpOnlyWhereItActsOnASplitDimension) {
  const struct {
    std::string_view function;  // $SHARDING stands for the sharding of its matrix.
    std::string_view whole;
    std::string_view by_rows;
  } cases[] = {
      {R"((%a: $M $SHARDING) -> tensor<2x8xf32> {
          %i = stablehlo.constant dense<3> : $I
          %r = stablehlo.dynamic_slice %a, %i, %i, sizes = [2, 8] : ($M, $I, $I) -> tensor<2x8xf32>
          return %r : tensor<2x8xf32> })",
       "constant* dynamic_slice", "slice"},
      {R"((%a: $M $SHARDING) -> ($M $SHARDING) {
          %last = stablehlo.slice %a [7:8, 0:8] : ($M) -> tensor<1x8xf32>
          %rest = stablehlo.slice %a [0:7, 0:8] : ($M) -> tensor<7x8xf32>
          %r = stablehlo.concatenate %last, %rest, dim = 0 : (tensor<1x8xf32>, tensor<7x8xf32>) -> $M
          return %r : $M })",
       "slice slice concatenate", "splice"},
      {R"((%a: $M $SHARDING) -> tensor<8x5xcomplex<f32>> {
          %r = stablehlo.fft %a, type = RFFT, length = [8, 8] : ($M) -> tensor<8x5xcomplex<f32>>
          return %r : tensor<8x5xcomplex<f32>> })",
       "fft", "fft transpose fft transpose"},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(SimplifiedOps(absl::StrReplaceAll(c.function, {{"$SHARDING", "$WHOLE"}})), c.whole);
    EXPECT_EQ(SimplifiedOps(absl::StrReplaceAll(c.function, {{"$SHARDING", "$ROWS"}})), c.by_rows);
  }
}

TEST(Simplify, ContractsFlattenedTensorsWithoutReshapingThem) {
  EXPECT_EQ(SimplifiedOps(R"((%a: $M $COLUMNS) -> $F {
      %v = stablehlo.reshape %a : ($M) -> tensor<64xf32>
      %r = stablehlo.dot_general %v, %v, contracting_dims = [0] x [0] : (tensor<64xf32>, tensor<64xf32>) -> $F
      return %r : $F })"),
            "dot_general");
}

}  // namespace
}  // namespace shardc
