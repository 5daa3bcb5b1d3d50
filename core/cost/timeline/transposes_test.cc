#include "core/cost/timeline/transposes.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/cost/estimate.h"
#include "tests/support/plan_text.h"

namespace shardc::timeline {
namespace {

// The peak, in whole tensors of 8x8x8xf32.
int64_t TensorsAtPeak(std::string_view function) {
  std::string text = absl::StrCat("sdy.mesh @m = <[\"x\"=2]>\nfunc.func @main", function);
  text = absl::StrReplaceAll(
      text,
      {{"$BATCHED", "batching_dims = [0] x [0], contracting_dims = [2] x [1] : ($T, $T) -> $T"},
       {"$ALL", "contracting_dims = [0, 1, 2] x [0, 1, 2] : ($T, $T) -> $S"}});
  text = absl::StrReplaceAll(text, {{"$T", "tensor<8x8x8xf32>"},
                                    {"$L", "tensor<1x8x8xf32>"},
                                    {"$S", "tensor<f32>"},
                                    {"$I", "tensor<i32>"}});
  const DeviceProgram plan = PlanText(text, {.search = false}).value();
  Context context;
  return EstimateCosts(plan, nullptr, 0, context)->timeline.peak.bytes / 2048;
}

TEST(Transposes, AProductReadsOnlyATransposedMatrixInPlace) {
  const auto peak = [](std::string_view dims) {
    return TensorsAtPeak(absl::StrCat("(%a: $T) -> $T { %t = stablehlo.transpose %a, dims = ", dims,
                                      R"( : ($T) -> $T
        %r = stablehlo.dot_general %a, %t, $BATCHED
        return %r : $T })"));
  };
  EXPECT_EQ(peak("[0, 2, 1]"), 2);
  EXPECT_EQ(peak("[2, 0, 1]"), 2);
  EXPECT_EQ(peak("[1, 0, 2]"), 3);
  EXPECT_EQ(peak("[2, 1, 0]"), 3);
}

TEST(Transposes, AReductionReadsInOneOrder) {
  const auto peak = [](std::string_view operands) {
    return TensorsAtPeak(absl::StrCat(R"((%a: $T, %b: $T, %z: $S) -> $S {
        %ta = stablehlo.transpose %a, dims = [0, 2, 1] : ($T) -> $T
        %tb = stablehlo.transpose %b, dims = [0, 2, 1] : ($T) -> $T
        %p = stablehlo.multiply )",
                                      operands, R"( : $T
        %r = stablehlo.reduce(%p init: %z) applies stablehlo.add across dimensions = [0, 1, 2]
            : ($T, $S) -> $S
        return %r : $S })"));
  };
  EXPECT_EQ(peak("%a, %b"), 2);
  EXPECT_EQ(peak("%ta, %tb"), 2);
  EXPECT_EQ(peak("%ta, %b"), 3);
}

TEST(Fusion, ComputesAnExponentialAgainInEachUser) {
  EXPECT_EQ(TensorsAtPeak(R"((%a: $T, %z: $S) -> ($S, $S) {
      %e = stablehlo.exponential %a : $T
      %p = stablehlo.multiply %e, %a : $T
      %sum = stablehlo.reduce(%p init: %z) applies stablehlo.add across dimensions = [0, 1, 2]
          : ($T, $S) -> $S
      %max = stablehlo.reduce(%p init: %z) applies stablehlo.maximum across dimensions = [0, 1, 2]
          : ($T, $S) -> $S
      return %sum, %max : $S, $S })"),
            1);
}

// Eight trips, in which `body` takes %v and %i and gives %n.
std::string Loop(std::string_view name, std::string_view type, std::string_view start,
                 std::string_view body) {
  return absl::StrCat(name, ":2 = stablehlo.while(%v = ", start, ", %i = %zero) : ", type, R"(, $I
      cond {
        %go = stablehlo.compare LT, %i, %eight : ($I, $I) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %j = stablehlo.add %i, %one : $I
      )",
                      body, "\nstablehlo.return %n, %j : ", type, ", $I }\n");
}
constexpr std::string_view kCounts = R"(
    %zero = stablehlo.constant dense<0> : $I
    %one = stablehlo.constant dense<1> : $I
    %eight = stablehlo.constant dense<8> : $I
)";

TEST(Transposes, AStackOfTransposedValuesIsCopiedForTheNextLoop) {
  const auto peak = [](std::string_view dims) {
    return TensorsAtPeak(absl::StrCat("(%x: $L) -> $L {", kCounts,
                                      "%empty = stablehlo.constant dense<0.0> : $T\n",
                                      Loop("%stack", "$T", "%empty",
                                           absl::StrCat(R"(%f = stablehlo.convert %i : ($I) -> $S
                 %b = stablehlo.broadcast_in_dim %f, dims = [] : ($S) -> $L
                 %p = stablehlo.add %x, %b : $L
                 %t = stablehlo.transpose %p, dims = )",
                                                        dims, R"( : ($L) -> $L
                 %n = stablehlo.dynamic_update_slice %v, %t, %i, %zero, %zero
                     : ($T, $L, $I, $I, $I) -> $T)")),
                                      Loop("%r", "$L", "%x", R"(
            %s = stablehlo.dynamic_slice %stack#0, %i, %zero, %zero, sizes = [1, 8, 8]
                : ($T, $I, $I, $I) -> $L
            %n = stablehlo.add %v, %s : $L)"),
                                      "return %r#0 : $L }"));
  };
  EXPECT_EQ(peak("[0, 1, 2]"), 1);
  EXPECT_EQ(peak("[0, 2, 1]"), 2);
}

TEST(Transposes, StackedWeightsAreCopiedToBeGatheredAlongAnInnerDimension) {
  const auto peak = [](std::string_view dims) {
    return TensorsAtPeak(
        absl::StrCat("(%x: $L, %w: tensor<64x8x8xf32> {sdy.sharding = #sdy.sharding<@m, ", dims,
                     ">}) -> ($L {sdy.sharding = #sdy.sharding<@m, [{}, {}, {}]>}) {", kCounts,
                     Loop("%r", "$L", "%x",
                          absl::StrCat(R"(
            %s = stablehlo.dynamic_slice %w, %i, %zero, %zero, sizes = [1, 8, 8]
                : (tensor<64x8x8xf32>, $I, $I, $I) -> $L
            %split = sdy.sharding_constraint %s <@m, )",
                                       dims, R"(> : $L
            %whole = sdy.sharding_constraint %split <@m, [{}, {}, {}]> : $L
            %n = stablehlo.add %v, %whole : $L)")),
                     "return %r#0 : $L }"));
  };
  EXPECT_EQ(peak(R"([{}, {"x"}, {}])"), 4);
  EXPECT_EQ(peak(R"([{}, {}, {"x"}])"), 8);
}

}  // namespace
}  // namespace shardc::timeline
