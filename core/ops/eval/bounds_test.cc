#include "core/ops/eval/bounds.h"

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/formats/read.h"
#include "core/ops/types/validate.h"

namespace shardc {
namespace {

// The bounds of %r, as "shape: elements". The body may use %i = arange(4), its float form %f, and
// the unknown %x.
std::string BoundsText(std::string_view body, std::string_view type = "$I", Plane plane = {}) {
  const std::string text =
      absl::StrReplaceAll(absl::StrCat("func.func @main(%x: $I) -> ", type, R"( {
        %i = stablehlo.iota dim = 0 : $I
        %f = stablehlo.iota dim = 0 : $F
        )",
                                       body, "\n return %r : ", type, " }"),
                          {{"$I", "tensor<4xi32>"}, {"$F", "tensor<4xf32>"}});
  Context context;
  const absl::StatusOr<Program> program = ReadText(text, context);
  const absl::Status valid = program.ok() ? Validate(*program, context) : program.status();
  if (!valid.ok()) return valid.ToString();
  const Bounds bounds =
      BoundsOf(*program, program->main().results[0], plane, [](ValueId value) { return value; });
  const auto interval = [](std::string* out, Interval x) {
    absl::StrAppend(out, x.low, x.single() ? "" : absl::StrCat("..", x.high));
  };
  return absl::StrCat(absl::StrJoin(bounds.shape, "x"), ": ",
                      bounds.position_dim == kAbsent
                          ? absl::StrJoin(bounds.elements, " ", interval)
                          : absl::StrCat("position ", bounds.position_dim));
}

TEST(Bounds, FollowIntegersExactly) {
  EXPECT_EQ(BoundsText(R"(%two = stablehlo.constant dense<2> : $I
                          %half = stablehlo.divide %i, %two : $I
                          %r = stablehlo.reverse %half, dims = [0] : $I)"),
            "4: 1 1 0 0");
}

TEST(Bounds, KnowNothingOfData) {
  EXPECT_EQ(BoundsText("%r = stablehlo.add %i, %x : $I"), "1: -inf..inf");
}

TEST(Bounds, KnowTheRangeOfClampedData) {
  EXPECT_EQ(BoundsText(R"(%low = stablehlo.constant dense<-1> : $I
                          %high = stablehlo.constant dense<1> : $I
                          %step = stablehlo.clamp %low, %x, %high : $I
                          %r = stablehlo.add %i, %step : $I)"),
            "4: -1..1 0..2 1..3 2..4");
}

// A device that multiplies by the reciprocal may find 3 / 3 to be just under 1.
TEST(Bounds, AllowForTheRoundingOfADivision) {
  EXPECT_EQ(BoundsText(R"(%three = stablehlo.constant dense<3.0> : $F
                          %third = stablehlo.divide %f, %three : $F
                          %floor = stablehlo.floor %third : $F
                          %r = stablehlo.convert %floor : ($F) -> $I)"),
            "4: 0 0 0 0..1");
}

TEST(Bounds, TakeOneComponentOfAHugeTensor) {
  const std::string_view type = "tensor<4x1000000000x2xi32>";
  const std::string body = absl::StrReplaceAll(
      R"(%a = stablehlo.iota dim = 1 : $T
         %b = stablehlo.broadcast_in_dim %i, dims = [0] : ($I) -> $T
         %r = stablehlo.concatenate %a, %b, dim = 2 : ($T, $T) -> tensor<4x1000000000x2xi32>)",
      {{"$T", "tensor<4x1000000000x1xi32>"}});
  EXPECT_EQ(BoundsText(body, type, {2, 1}), "4x1x1: position 0");
  EXPECT_EQ(BoundsText(body, type, {2, 0}), "1x1000000000x1: position 1");
}

TEST(Bounds, KeepPositionsOfAnyLengthThroughWhatLeavesThemAlone) {
  const std::string_view type = "tensor<1000000000xi32>";
  const auto clamped_to = [&](std::string_view last) {
    return BoundsText(absl::StrReplaceAll(R"(%p = stablehlo.iota dim = 0 : $T
        %zero = stablehlo.constant dense<0> : $T
        %last = stablehlo.constant dense<$LAST> : $T
        %negative = stablehlo.compare LT, %p, %zero : ($T, $T) -> tensor<1000000000xi1>
        %wrapped = stablehlo.add %p, %last : $T
        %chosen = stablehlo.select %negative, %wrapped, %p : tensor<1000000000xi1>, $T
        %r = stablehlo.clamp %zero, %chosen, %last : $T)",
                                          {{"$T", type}, {"$LAST", last}}),
                      type);
  };
  EXPECT_EQ(clamped_to("999999999"), "1000000000: position 0");
  EXPECT_EQ(clamped_to("999999998"), "1: -inf..inf");
}

TEST(Bounds, FollowAReshapeThatMergesDimensions) {
  EXPECT_EQ(BoundsText(R"(%rows = stablehlo.iota dim = 0 : tensor<2x2xi32>
                          %columns = stablehlo.transpose %rows, dims = [1, 0] : (tensor<2x2xi32>) -> tensor<2x2xi32>
                          %r = stablehlo.reshape %columns : (tensor<2x2xi32>) -> $I)"),
            "4: 0 1 0 1");
}

}  // namespace
}  // namespace shardc
