// Fallbacks, memory limits and traps. Every plan is also checked and run. The planner's usual
// decisions are in tests/golden.
#include "core/search/partition.h"

#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/status_macros.h"
#include "core/check/check.h"
#include "core/check/verify/verify.h"
#include "core/cost/schedule/schedule.h"
#include "core/formats/read.h"
#include "core/ops/types/validate.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Partitioned {
  std::string transfers;  // Such as "all_reduce x 128; permute x 16".
  Totals totals;
  std::vector<std::string> warnings;
  Outcome outcome;
};

// `function` follows "func.func @main", on the mesh {x=4, y=2}. S([...])S is a sharding attribute.
absl::StatusOr<Partitioned> PartitionText(const std::string& function,
                                          const PartitionOptions& options = {}) {
  const std::string text = absl::StrCat(
      R"(module { sdy.mesh @mesh = <["x"=4, "y"=2]> func.func @main)",
      absl::StrReplaceAll(function,
                          {{"S([", "{sdy.sharding = #sdy.sharding<@mesh, ["}, {"])S", "]>}"}}),
      "}");
  Context context;
  ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(const CostedPlan plan, Partition(program, propagation, options, context));
  const DeviceProgram& device = plan.device;
  RETURN_IF_ERROR(CheckLayouts(device, context));
  const Schedule& schedule = plan.estimate.schedule;
  ASSIGN_OR_RETURN(const Verdict verdict, Verify(program, device, {}, context));
  Partitioned result{.totals = schedule.totals, .outcome = verdict.outcome};
  result.transfers =
      absl::StrJoin(schedule.transfers, "; ", [&](std::string* out, const Transfer& t) {
        static constexpr std::array kKinds = {"all_gather", "all_to_all", "permute",
                                              "reduce_scatter", "all_reduce"};
        absl::StrAppend(out, kKinds.at(static_cast<int>(t.kind)), " ",
                        AxisNames(program.meshes(), t.axes), " ",
                        t.received_bytes.value * t.count.value);
      });
  for (const Diagnostic& warning : context.warnings()) result.warnings.push_back(warning.code);
  return result;
}

TEST(Partition, SplitsAnIndexedDimensionThatAScattersWindowFills) {
  const absl::StatusOr<Partitioned> plan = PartitionText(R"(
    (%table: tensor<3x10xf32> S([{}, {"x"}])S, %rows: tensor<4x1x10xf32> S([{}, {}, {"x"}])S) -> (tensor<3x10xf32> S([{}, {"x"}])S) {
      %at = stablehlo.constant dense<[[2, 0], [0, 1], [1, -1], [0, 0]]> : tensor<4x2xi32>
      %0 = "stablehlo.scatter"(%table, %at, %rows) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1, 2], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (tensor<3x10xf32>, tensor<4x2xi32>, tensor<4x1x10xf32>) -> tensor<3x10xf32>
      return %0 : tensor<3x10xf32> })");
  ASSERT_TRUE(plan.ok()) << plan.status();
  EXPECT_EQ(plan->transfers, "");
  EXPECT_EQ(plan->outcome, Outcome::kPassed);
}

// Programs whose cheapest-looking plan gives other values.
TEST(Partition, LetsNoIntegerWrapAroundOtherwise) {
  const std::string widened = R"(
    (%a: tensor<8x64xi8> S([{}, {"x"}])S, %b: tensor<64x8xi8> S([{"x"}, {}])S, %c: tensor<8x1xi8>) -> tensor<8x1xi32> {
      %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<8x64xi8>, tensor<64x8xi8>) -> tensor<8x8xi8>
      %1 = stablehlo.dot_general %0, %c, contracting_dims = [1] x [0] : (tensor<8x8xi8>, tensor<8x1xi8>) -> tensor<8x1xi32>
      return %1 : tensor<8x1xi32> })";
  const std::string far_padding = R"(
    (%a: tensor<16xf32> S([{"x"}])S, %fill: tensor<f32>) -> tensor<16xf32> {
      %0 = stablehlo.pad %a, %fill, low = [4294967296], high = [-4294967296], interior = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<16xf32>
      return %0 : tensor<16xf32> })";
  for (const std::string& function : {widened, far_padding}) {
    const absl::StatusOr<Partitioned> plan = PartitionText(function);
    ASSERT_TRUE(plan.ok()) << plan.status();
    EXPECT_EQ(plan->outcome, Outcome::kPassed) << function;
  }
}

TEST(Partition, GathersForAnOpWithoutARuleAndWarns) {
  const absl::StatusOr<Partitioned> plan = PartitionText(R"(
    (%a: tensor<8xf32> S([{"x"}])S) -> tensor<8xf32> {
      %0 = "acme.blur"(%a) : (tensor<8xf32>) -> tensor<8xf32>
      return %0 : tensor<8xf32> })");
  ASSERT_TRUE(plan.ok()) << plan.status();
  EXPECT_EQ(plan->transfers, "all_gather x 24");
  EXPECT_THAT(plan->warnings, ElementsAre("OP_WITHOUT_RULE"));
}

TEST(Partition, MakesDevicesAgreeOnRandomNumbers) {
  const absl::StatusOr<Partitioned> plan = PartitionText(R"(
    (%low: tensor<f32>, %high: tensor<f32>) -> tensor<8xf32> {
      %shape = stablehlo.constant dense<8> : tensor<1xi64>
      %0 = stablehlo.rng %low, %high, %shape, distribution = UNIFORM : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<8xf32>
      return %0 : tensor<8xf32> })");
  ASSERT_TRUE(plan.ok()) << plan.status();
  EXPECT_EQ(plan->transfers, "all_reduce x, y 56");
}

// Each weight is used on the way up and again on the way down, as in a training step.
std::string UpAndDown() {
  std::string arguments = R"((%h0: tensor<256x32xf32> S([{"x"}, {}])S)";
  std::string body;
  constexpr int kLayers = 8;
  for (int i = 0; i < 2 * kLayers; ++i) {
    if (i < kLayers)
      absl::StrAppend(&arguments, ", %w", i, R"(: tensor<32x32xf32> S([{"x"}, {}])S)");
    absl::StrAppend(&body, "%h", i + 1, " = stablehlo.dot_general %h", i, ", %w",
                    std::min(i, 2 * kLayers - 1 - i),
                    ", contracting_dims = [1] x [0] : (tensor<256x32xf32>, tensor<32x32xf32>) -> "
                    "tensor<256x32xf32>\n");
  }
  return absl::StrCat(arguments, ") -> tensor<256x32xf32> {", body,
                      "return %h16 : tensor<256x32xf32> }");
}

TEST(Partition, TradesBytesForMemoryUnderALimit) {
  const absl::StatusOr<Partitioned> free = PartitionText(UpAndDown());
  ASSERT_TRUE(free.ok()) << free.status();
  const int64_t limit = free->totals.peak_memory_bytes.value * 3 / 4;
  const absl::StatusOr<Partitioned> tight =
      PartitionText(UpAndDown(), {.memory_limit_bytes = limit});
  ASSERT_TRUE(tight.ok()) << tight.status();
  EXPECT_LE(tight->totals.peak_memory_bytes.value, limit);
  EXPECT_GT(tight->totals.bytes.value, free->totals.bytes.value);
  EXPECT_EQ(tight->outcome, Outcome::kPassed);
}

TEST(Partition, NamesTheSmallestPeakWhenNoPlanFits) {
  const absl::Status status = PartitionText(UpAndDown(), {.memory_limit_bytes = 100}).status();
  EXPECT_EQ(ToDiagnostic(status).code, "MEMORY_LIMIT");
  EXPECT_THAT(status.message(), HasSubstr("the smallest peak was"));
}

}  // namespace
}  // namespace shardc
