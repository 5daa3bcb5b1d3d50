#include "core/formats/export/barriers.h"

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "core/formats/read.h"
#include "core/formats/uses.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Names = std::vector<std::string_view>;

// A weight's gradient frees two activations of 1,024 bytes, and takes 64.
constexpr int64_t kOneGradient = 2 * 1024 - 64;

// A backward pass from %dy0. `layer` has $0 for its number and $1 for the next.
// Then come `after`, and `tail` more products.
std::string Backward(int layers, std::string_view layer, std::string_view after = "",
                     int tail = kFreeTail) {
  std::string text = "func.func @main(%dy0: @A, %x: @A, %w: @W, %s0: @W) -> (@A, @W) {\n";
  for (int i = 0; i < layers; ++i) absl::SubstituteAndAppend(&text, layer, i, i + 1);
  absl::StrAppend(&text, after, "\n");
  for (int i = layers; i < layers + tail; ++i)
    absl::SubstituteAndAppend(&text, "%dy$1 = stablehlo.dot_general %dy$0, %w, @PLAIN\n", i, i + 1);
  absl::SubstituteAndAppend(&text, "return %dy$0, %s$1 : @A, @W }", layers + tail, layers);
  text = absl::StrReplaceAll(text, {{"@BY_ROWS", "contracting_dims = [0] x [0] : (@A, @A) -> @W"},
                                    {"@PLAIN", "contracting_dims = [1] x [0] : (@A, @W) -> @A"}});
  return absl::StrReplaceAll(text, {{"@A", "tensor<64x4xf32>"}, {"@W", "tensor<4x4xf32>"}});
}

constexpr std::string_view kLayer = R"(
    %dw$0 = stablehlo.dot_general %x, %dy$0, @BY_ROWS
    %t$0 = stablehlo.transpose %dw$0, dims = [1, 0] : (@W) -> @W
    %s$1 = stablehlo.add %s$0, %t$0 : @W
    %dy$1 = stablehlo.dot_general %dy$0, %w, @PLAIN
)";

// What a value of `after` is without the barriers that `before` lacks.
ValueId Original(const Program& before, const Program& after, ValueId value) {
  while (value.index() >= before.value_ids().size()) {
    const OpView barrier = after.op(after.value(value).op);
    value = barrier.operand(value.index() - barrier.result().index());
  }
  return value;
}

// The names of the values in each new barrier of main. It also checks that the program computes
// what it did, and that all results of barriers are used.
std::vector<Names> BarriersOf(const std::string& text, int64_t least_bytes) {
  Context context;
  const Program before = ReadText(text, context).value();
  const std::optional<Program> after = WithBarriers(before, context, least_bytes).value();
  if (!after.has_value()) return {};
  for (const OpId id : before.op_ids()) {
    for (int i = 0; i < before.op(id).operand_count(); ++i)
      EXPECT_EQ(Original(before, *after, after->op(id).operand(i)), before.op(id).operand(i));
  }
  std::vector<Names> barriers;
  std::set<ValueId> defined(after->main().arguments.begin(), after->main().arguments.end());
  std::set<ValueId> unused;
  for (const OpId id : after->main().ops) {
    const OpView op = after->op(id);
    ForEachUse(op, [&](ValueId value) {
      EXPECT_TRUE(defined.contains(value) || after->value(value).region != op.parent());
      unused.erase(value);
    });
    defined.insert(op.results().begin(), op.results().end());
    if (id.index() < before.op_ids().size()) continue;
    unused.insert(op.results().begin(), op.results().end());
    Names& names = barriers.emplace_back();
    for (const ValueId value : op.operands())
      names.push_back(before.value(Original(before, *after, value)).name);
  }
  for (const ValueId result : after->main().results) unused.erase(result);
  EXPECT_THAT(unused, IsEmpty());
  EXPECT_EQ(after->main().ops.size(), before.main().ops.size() + barriers.size());
  return barriers;
}

TEST(Barriers, TieEachGradientToTheNextLayer) {
  const std::string text = Backward(4, kLayer);
  EXPECT_THAT(BarriersOf(text, kOneGradient),
              ElementsAre(ElementsAre("%dy2", "%t0"), ElementsAre("%dy3", "%t1"),
                          ElementsAre("%dy4", "%t2")));
  EXPECT_THAT(BarriersOf(Backward(4, kLayer, "", 0), kOneGradient), IsEmpty());
}

TEST(Barriers, TieAReductionThatNothingNeedsSoon) {
  const std::string text = Backward(3, R"(
      %zero$0 = stablehlo.constant dense<0.0> : tensor<f32>
      %p$0 = stablehlo.multiply %x, %dy$0 : @A
      %g$0 = stablehlo.reduce(%p$0 init: %zero$0) applies stablehlo.add across dimensions = [0] : (@A, tensor<f32>) -> tensor<4xf32>
      %b$0 = stablehlo.broadcast_in_dim %g$0, dims = [0] : (tensor<4xf32>) -> @W
      %s$1 = stablehlo.add %s$0, %b$0 : @W
      %dy$1 = stablehlo.dot_general %dy$0, %w, @PLAIN
  )");
  EXPECT_THAT(BarriersOf(text, 1000), Contains(ElementsAre("%dy3", "%g0")));
}

TEST(Barriers, StandOnlyWhereTheyFreeEnough) {
  const std::string text = Backward(6, kLayer);
  EXPECT_THAT(BarriersOf(text, 2 * kOneGradient),
              ElementsAre(ElementsAre("%dy3", "%t0", "%t1"), ElementsAre("%dy5", "%t2", "%t3")));
  EXPECT_THAT(BarriersOf(text, kLeastBytesOfBarrier), IsEmpty());
}

TEST(Barriers, FinishAProductBeforeALoop) {
  const std::string text = Backward(1, kLayer, R"(
      %r = stablehlo.while(%v = %dy1) : @A
      cond {
        %go = stablehlo.constant dense<false> : tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %n = stablehlo.dot_general %v, %w, @PLAIN
        stablehlo.return %n : @A
      })",
                                    0);
  EXPECT_THAT(BarriersOf(text, kOneGradient), ElementsAre(ElementsAre("%dy1", "%t0")));
}

TEST(Barriers, GiveACollectiveLongerThanAProduct) {
  const std::string text = Backward(80, R"(
      %dy$1 = stablehlo.dot_general %dy$0, %w, @PLAIN
      %r$0 = "stablehlo.reduce_scatter"(%dy$1) ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %c = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %c : tensor<f32>
      }) {scatter_dimension = 0 : i64, replica_groups =
          dense<[[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]]> : tensor<1x16xi64>}
          : (@A) -> @W
      %s$1 = stablehlo.add %s$0, %r$0 : @W
  )");
  EXPECT_THAT(BarriersOf(text, 1024 - 64).at(0), ElementsAre("%dy65", "%r0"));
}

TEST(Barriers, NeverPutOffAnEffectOrSplitASchedulingGroup) {
  const std::string printed = Backward(4, absl::StrCat(kLayer, R"(
      stablehlo.custom_call @print(%s$1) {has_side_effect = true} : (@W) -> ()
  )"));
  EXPECT_THAT(BarriersOf(printed, kOneGradient), IsEmpty());
  const std::string grouped = Backward(4, kLayer, R"(
      %n = stablehlo.negate %w {mhlo.frontend_attributes = {_scheduling_group_id = "1"}} : @W)");
  EXPECT_THAT(BarriersOf(grouped, kOneGradient), IsEmpty());
}

TEST(Barriers, ReleaseAGradientThatAProductNeeds) {
  const std::string text = Backward(8, kLayer, "%late = stablehlo.dot_general %x, %s3, @PLAIN");
  EXPECT_THAT(BarriersOf(text, 4 * kOneGradient),
              Contains(ElementsAre("%dy5", "%t0", "%t1", "%t2", "%t3")));
}

}  // namespace
}  // namespace shardc
