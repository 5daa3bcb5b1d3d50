// Small programs beside their warnings.
#include "core/explain/warn/warn.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/status_macros.h"
#include "core/formats/read.h"
#include "core/ops/types/validate.h"
#include "core/search/partition.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

// `function` follows "func.func @main", on the mesh {x=4, y=2, one=1}. S([...])S is a sharding
// attribute, and T an 8x8 matrix.
absl::StatusOr<std::vector<std::string>> Warnings(const std::string& function) {
  const std::string text =
      absl::StrCat(R"(module { sdy.mesh @mesh = <["x"=4, "y"=2, "one"=1]> func.func @main)",
                   absl::StrReplaceAll(function, {{"S([", "{sdy.sharding = #sdy.sharding<@mesh, ["},
                                                  {"])S", "]>}"},
                                                  {"T", "tensor<8x8xf32>"}}),
                   "}");
  Context context;
  ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(const CostedPlan plan, Partition(program, propagation, {}, context));
  const DeviceProgram& device = plan.device;
  ASSIGN_OR_RETURN(const Schedule schedule, BuildSchedule(device, context));
  WarnOfLosses(program, propagation, device, schedule, context);
  std::vector<std::string> warnings;
  for (const Diagnostic& warning : context.warnings()) {
    EXPECT_NE(warning.fix, "");
    warnings.push_back(absl::StrCat(warning.place.line, " ", warning.code, ": ", warning.cause));
  }
  return warnings;
}

struct Case {
  std::string name;
  std::string function;
  std::vector<std::string> warnings;  // Each after its line.
};

const std::vector<Case> kCases = {
    {"NothingIsLost",
     R"((%a: T S([{"x"}, {}])S, %b: T S([{}, {"y"}])S) -> T {
        %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (T, T) -> T
        return %0 : T })",
     {}},
    {"AnAllReduceAndAScalarAreNoLoss",
     R"((%a: T S([{"x"}, {"y"}])S) -> tensor<f32> {
        %z = stablehlo.constant dense<0.0> : tensor<f32>
        %0 = stablehlo.reduce(%a init: %z) applies stablehlo.add across dimensions = [0, 1] : (T, tensor<f32>) -> tensor<f32>
        %1 = stablehlo.sqrt %0 : tensor<f32>
        return %1 : tensor<f32> })",
     {}},
    {"ManualAxesAreUsed",
     R"((%a: T) -> T {
        %0 = sdy.manual_computation(%a) in_shardings=[<@mesh, [{"x"}, {"y"}]>] out_shardings=[<@mesh, [{"x"}, {"y"}]>] manual_axes={"x", "y"} (%t: tensor<2x4xf32>) {
          %1 = stablehlo.tanh %t : tensor<2x4xf32>
          sdy.return %1 : tensor<2x4xf32>
        } : (T) -> T
        return %0 : T })",
     {}},
    {"UnusedAxis",
     R"((%a: T S([{"x"}, {}])S) -> T {
        %0 = stablehlo.tanh %a : T
        return %0 : T })",
     {"0 UNUSED_MESH_AXIS: mesh axis `y` splits nothing, so the 2 devices along it hold the same "
      "data and do the same work"}},
    {"GatheredWhole",
     R"((%a: T S([{"x"}, {"y"}])S) -> (T S([{}, {}])S) { return %a : T })",
     {"1 TENSOR_GATHERED_WHOLE: `%a` (8x8xf32) is gathered whole over x, y, which is 100% of all "
      "traffic"}},
    {"GatheredWithAnUnknownSize",
     R"((%a: tensor<?x8xf32> S([{"x"}, {"y"}])S) -> (tensor<?x8xf32> S([{}, {}])S) { return %a : tensor<?x8xf32> })",
     {"1 TENSOR_GATHERED_WHOLE: `%a` (?x8xf32) is gathered whole over x, y, which is 100% of all "
      "traffic if unknown sizes and trip counts are 1"}},
    {"FsdpGathersAWeight",
     R"((%a: tensor<256x8xf32> S([{"x", "y"}, {}])S, %w: T S([{"x", "y"}, {}])S) -> tensor<256x8xf32> {
        %0 = stablehlo.negate %w : T
        %1 = sdy.sharding_constraint %0 <@mesh, [{}, {}]> : T
        %2 = stablehlo.dot_general %a, %1, contracting_dims = [1] x [0] : (tensor<256x8xf32>, T) -> tensor<256x8xf32>
        return %2 : tensor<256x8xf32> })",
     {}},
    {"AWeightIsGatheredOverMoreThanSplitsTheBatch",
     R"((%a: tensor<64x8xf32> S([{"x"}, {}])S, %w: T S([{"x"}, {"y"}])S) -> (tensor<64x8xf32> S([{"x"}, {}])S) {
        %0 = sdy.sharding_constraint %w <@mesh, [{}, {}]> : T
        %1 = stablehlo.dot_general %a, %0, contracting_dims = [1] x [0] : (tensor<64x8xf32>, T) -> tensor<64x8xf32>
        return %1 : tensor<64x8xf32> })",
     {"2 TENSOR_GATHERED_WHOLE: `%w` (8x8xf32) is gathered whole over x, y, which is 100% of all "
      "traffic",
      "3 COMPUTE_REPEATED: `stablehlo.dot_general` is repeated on the 2 devices along y, which is "
      "100% of a device's work"}},
    {"AnActivationIsGathered",
     R"((%a: T S([{"x", "y"}, {}])S, %v: T S([{}, {}])S, %w: tensor<8x256xf32> S([{}, {"x", "y"}])S) -> tensor<8x256xf32> {
        %0 = stablehlo.dot_general %a, %v, contracting_dims = [1] x [0] : (T, T) -> T
        %1 = sdy.sharding_constraint %0 <@mesh, [{"x", "y"}, {}]> : T
        %2 = stablehlo.dot_general %1, %w, contracting_dims = [1] x [0] : (T, tensor<8x256xf32>) -> tensor<8x256xf32>
        return %2 : tensor<8x256xf32> })",
     {"4 TENSOR_GATHERED_WHOLE: `%1` (8x8xf32) is gathered whole over x, y, which is 100% of all "
      "traffic"}},
    {"GatheredInPart",
     R"((%a: T S([{"x"}, {"y"}])S) -> (T S([{"x"}, {}])S) { return %a : T })",
     {}},
    {"RepeatedOnEveryDevice",
     R"((%a: T S([{"x"}, {"y"}])S, %b: T S([{}, {}])S) -> (T, T S([{}, {}])S) {
        %0 = stablehlo.tanh %a : T
        %1 = stablehlo.tanh %b : T
        %2 = stablehlo.exponential %1 : T
        return %0, %2 : T, T })",
     {"3 COMPUTE_REPEATED: `stablehlo.tanh` and 1 more op are repeated on every device, which is "
      "94% of a device's work"}},
    {"RepeatedAlongOneAxis",
     R"((%a: T S([{"x"}, {"y"}])S, %b: T S([{"x"}, {}])S) -> (T, T) {
        %0 = stablehlo.tanh %a : T
        %1 = stablehlo.tanh %b : T
        return %0, %1 : T, T })",
     {"3 COMPUTE_REPEATED: `stablehlo.tanh` is repeated on the 2 devices along y, which is 67% of "
      "a device's work"}},
    {"UnevenConstraint",
     R"((%a: tensor<6x8xf32> S([{}, {"y"}])S) -> tensor<f32> {
        %0 = sdy.sharding_constraint %a <@mesh, [{"x"}, {"y"}]> : tensor<6x8xf32>
        %z = stablehlo.constant dense<0.0> : tensor<f32>
        %1 = stablehlo.reduce(%0 init: %z) applies stablehlo.add across dimensions = [0, 1] : (tensor<6x8xf32>, tensor<f32>) -> tensor<f32>
        return %1 : tensor<f32> })",
     {"2 UNEVEN_SHARDING: dimension 0 of `%0` (6x8xf32) is split 4 ways by x, so it is padded from "
      "6 to 8"}},
    {"WhatThePlanDropsUsesNoAxisAndIsNotPadded",
     R"((%a: tensor<8x3xf32> S([{"x"}, {}])S) -> tensor<8x3xf32> {
        %0 = stablehlo.tanh %a : tensor<8x3xf32>
        %1 = sdy.sharding_constraint %0 <@mesh, [{"x"}, {"y"}]> : tensor<8x3xf32>
        %2 = stablehlo.tanh %1 : tensor<8x3xf32>
        return %a : tensor<8x3xf32> })",
     {"0 UNUSED_MESH_AXIS: mesh axis `y` splits nothing, so the 2 devices along it hold the same "
      "data and do the same work"}},
    {"ConstraintUndoneByTheNext",
     R"((%a: T S([{"x"}, {"y"}])S) -> T {
        %0 = sdy.sharding_constraint %a <@mesh, [{"y"}, {"x"}]> : T
        %1 = sdy.sharding_constraint %0 <@mesh, [{"x"}, {"y"}]> : T
        return %1 : T })",
     {"2 CONSTRAINT_OVERRIDDEN: nothing runs in the layout P('y', 'x') of this constraint: the "
      "next constraint takes the 8x8xf32 as P('x', 'y')"}},
    {"ConstraintOnTheWayOfASum",
     R"((%a: T S([{"y"}, {"x"}])S, %b: T S([{"x"}, {}])S) -> (T S([{"y"}, {}])S) {
        %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (T, T) -> T
        %1 = sdy.sharding_constraint %0 <@mesh, [{"y"}, {"x"}]> : T
        return %1 : T })",
     {}},
    {"ConstraintThatIsUsed",
     R"((%a: T S([{"x"}, {"y"}])S) -> T {
        %0 = sdy.sharding_constraint %a <@mesh, [{"y"}, {"x"}]> : T
        %1 = stablehlo.tanh %0 : T
        return %1 : T })",
     {}},
    {"ConstraintWhoseResultIsDropped",
     R"((%a: T S([{"x"}, {"y"}])S) -> T {
        %0 = sdy.sharding_constraint %a <@mesh, [{"y"}, {"x"}]> : T
        return %a : T })",
     {"2 CONSTRAINT_OVERRIDDEN: the constraint P('y', 'x') has no effect: nothing uses its result, "
      "and propagation gives `%a` (8x8xf32) the sharding P('x', 'y')"}},
};

class WarnTest : public ::testing::TestWithParam<Case> {};

TEST_P(WarnTest, SaysWhatIsLost) {
  const absl::StatusOr<std::vector<std::string>> warnings = Warnings(GetParam().function);
  ASSERT_TRUE(warnings.ok()) << warnings.status();
  EXPECT_EQ(*warnings, GetParam().warnings);
}

INSTANTIATE_TEST_SUITE_P(Cases, WarnTest, ::testing::ValuesIn(kCases),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace shardc
