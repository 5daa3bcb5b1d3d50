#include "core/check/verify/verify.h"

#include <cmath>
#include <complex>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "core/check/verify/interpreter.h"
#include "core/formats/read.h"
#include "core/ir/literal.h"
#include "core/ops/rule_set.h"
#include "core/ops/types/validate.h"
#include "core/propagate/propagate.h"
#include "core/search/partition.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Program Read(std::string text) {
  static auto& kept =
      *new std::vector<std::unique_ptr<std::string>>();  // Programs borrow their text.
  Context context;
  absl::StatusOr<Program> program =
      ReadText(*kept.emplace_back(new std::string(std::move(text))), context);
  EXPECT_EQ(program.ok() ? Validate(*program, context) : program.status(), absl::OkStatus())
      << *kept.back();
  return std::move(program).value();
}

// One op on constants, each written "literal : type". Floats are given to five digits.
struct Case {
  std::string_view op;
  std::vector<std::string_view> operands;
  std::string_view result_type;
  std::string_view expected;
  std::string_view attributes;
};

std::string Evaluate(const Case& c) {
  std::string body;
  std::vector<std::string> names;
  std::vector<std::string> types;
  for (const std::string_view operand : c.operands) {
    const size_t colon = operand.find(" : ");
    names.push_back(absl::StrCat("%", names.size()));
    types.push_back(absl::StrCat("tensor<", operand.substr(colon + 3), ">"));
    absl::StrAppend(&body, names.back(), " = stablehlo.constant dense<", operand.substr(0, colon),
                    "> : ", types.back(), "\n");
  }
  const std::string type = absl::StrCat("tensor<", c.result_type, ">");
  const Program program = Read(absl::StrFormat(
      "func.func @main() -> %s {\n%s%%r = \"%s\"(%s) {%s} : (%s) -> %s\nreturn %%r : %s\n}", type,
      body, c.op, absl::StrJoin(names, ", "), c.attributes, absl::StrJoin(types, ", "), type,
      type));
  Context context;
  Budget budget(context, 0);
  const auto results = Interpret(program, Devices(program.meshes()), {}, {}, budget);
  if (!results.ok()) return std::string(results.status().message());
  const Tensor& result = *(*results)[0][0];
  return absl::StrJoin(result.elements, " ", [&](std::string* out, Scalar x) {
    if (!IsInexact(result.type.element))
      return absl::StrAppend(out, ScalarLiteral(x, result.type.element));
    absl::StrAppendFormat(out, "%.5g", std::isnan(x.real()) ? NAN : x.real());
    if (std::abs(x.imag()) > 1e-9) absl::StrAppendFormat(out, "%+.5gi", x.imag());
  });
}

// The common ops are compared with XLA by tests/interpreter. These are the corners.
TEST(Interpreter, FollowsTheSpecification) {
  // clang-format off
  const std::vector<Case> cases = {
      {"stablehlo.add", {"[127, -1] : 2xi8", "1 : 2xi8"}, "2xi8", "-128 0"},
      {"stablehlo.add", {"[true, false] : 2xi1", "true : 2xi1"}, "2xi1", "true true"},
      {"stablehlo.divide", {"[7, -7, -128] : 3xi8", "[0, 2, -1] : 3xi8"}, "3xi8", "-1 -3 -128"},
      {"stablehlo.remainder", {"[7, -7] : 2xi8", "[0, 2] : 2xi8"}, "2xi8", "7 -1"},
      {"stablehlo.power", {"[2, 2, -1] : 3xi32", "[10, -1, -3] : 3xi32"}, "3xi32", "1024 0 -1"},
      {"stablehlo.maximum", {"[0x7FC00000, -0.0] : 2xf32", "0.0 : 2xf32"}, "2xf32", "nan 0"},
      {"stablehlo.exp2", {"[3.0, -0.5] : 2xf32"}, "2xf32", "8 0.70711"},
      {"stablehlo.log2", {"(-8.0,0.0) : complex<f16>"}, "complex<f16>", "3+4.5324i"},
      {"stablehlo.fma", {"2.0 : f32", "3.0 : f32", "0.5 : f32"}, "f32", "6.5"},
      {"stablehlo.convert", {"[0.0, 1.1, 114688.0, 2.0e5, -1.0] : 5xf32"}, "5xf8E5M3FNU", "0 1.125 1.1469e+05 nan nan"},
      {"stablehlo.dot_general", {"[1.0, 2.0, 3.0, 4.0] : 4xf32", "1.0 : 4xf32", "[10.0, 100.0] : 2xf32", "[0.0, 1.0] : 2xf32"}, "f32", "530",
       "dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>, block_scaling_config = #stablehlo.block_scaling_config<lhs = <scale_idx = 2, zero_idx = 3>>"},
      {"stablehlo.dot_general", {"[1.0, 2.0, 3.0] : 3xf32", "1.0 : 3xf32", "[10.0, 100.0] : 2xf32"}, "f32", "330",
       "dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>, block_scaling_config = #stablehlo.block_scaling_config<lhs = <scale_idx = 2, block_sizes = [2]>>"},
      {"stablehlo.dot_general", {"[1, 2, 3, 4, 5, 6, 7, 8] : 8xi32", "[10, 100] : 2xi32", "[0, 2] : 2xi8"}, "i32", "610",
       "dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>, sparsity_config = #stablehlo.sparsity_config<rhs = <num_non_zero = 1, block_size = 4, dimension = 0, stride = 2, idx = 2>>"},
      {"stablehlo.shift_right_logical", {"-1 : 2xi8", "[1, 8] : 2xi8"}, "2xi8", "127 0"},
      {"stablehlo.shift_right_arithmetic", {"128 : 2xui8", "[1, 200] : 2xui8"}, "2xui8", "192 255"},
      {"stablehlo.count_leading_zeros", {"[0, 1, -1] : 3xi16"}, "3xi16", "16 15 0"},
      {"chlo.mulhi", {"[-1, 65536] : 2xi32", "[1, 131072] : 2xi32"}, "2xi32", "-1 2"},
      {"stablehlo.convert", {"[-1.5, 300.0, 0x7FC00000] : 3xf32"}, "3xui8", "0 255 0"},
      {"stablehlo.convert", {"[0.3, 500.0] : 2xf32"}, "2xf8E4M3FN", "0.3125 nan"},
      {"stablehlo.compare", {"[-0.0, 0x7FC00000] : 2xf32", "0.0 : 2xf32"}, "2xi1", "true false",
       "comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type TOTALORDER>"},
      {"stablehlo.reduce_precision", {"[1.1, 1.0e5, 1.0e-6] : 3xf32"}, "3xf32", "1.125 inf 0", "exponent_bits = 5 : i32, mantissa_bits = 3 : i32"},
      {"stablehlo.bitcast_convert", {"[1, 2] : 2xi8"}, "i16", "513"},
      {"chlo.next_after", {"[1.0, 1.0] : 2xbf16", "[2.0, 0.0] : 2xbf16"}, "2xbf16", "1.0078 0.99609"},
      {"chlo.erf_inv", {"[0.5, -0.999, 1.0e-9] : 3xf64"}, "3xf64", "0.47694 -2.3268 8.8623e-10"},
      {"chlo.digamma", {"[1.0, -0.5] : 2xf64"}, "2xf64", "-0.57722 0.03649"},
      {"chlo.polygamma", {"[1.0, 2.0] : 2xf64", "1.0 : 2xf64"}, "2xf64", "1.6449 -2.4041"},
      {"chlo.zeta", {"4.0 : f64", "1.0 : f64"}, "f64", "1.0823"},
      {"chlo.bessel_i1e", {"[1.0, -50.0] : 2xf64"}, "2xf64", "0.20791 -0.055993"},
      {"stablehlo.sqrt", {"(-4.0,0.0) : complex<f32>"}, "complex<f32>", "0+2i"},
      {"stablehlo.pad", {"[1, 2, 3] : 3xi32", "0 : i32"}, "5xi32", "0 2 0 3 0",
       "edge_padding_low = array<i64: -1>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 1>"},
      {"stablehlo.dynamic_slice", {"[1, 2, 3] : 3xi32", "18446744073709551615 : ui64"}, "2xi32", "2 3", "slice_sizes = array<i64: 2>"},
      {"stablehlo.real_dynamic_slice", {"[1, 2, 3] : 3xi32", "0 : 1xi32", "3 : 1xi32", "2 : 1xi32"}, "?xi32", "1 3"},
      {"stablehlo.dynamic_iota", {"3 : 1xi32"}, "?xi32", "0 1 2", "iota_dimension = 0 : i64"},
      {"stablehlo.dynamic_reshape", {"[1, 2, 3] : 3xi32", "2 : 2xi32"}, "?x?xi32",
       "`stablehlo.dynamic_reshape` turns the 3 elements of 3xi32 into the 4 of 2x2xi32; keep the number of elements"},
      {"stablehlo.cholesky", {"[[4.0, 9.0], [2.0, 10.0]] : 2x2xf32"}, "2x2xf32", "2 0 1 3", "lower = true"},
      {"stablehlo.triangular_solve", {"[[2.0, 9.0], [1.0, 4.0]] : 2x2xf32", "[[4.0, 8.0]] : 1x2xf32"}, "1x2xf32", "1 2",
       "left_side = false, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>"},
      {"stablehlo.fft", {"[1.0, 2.0, 3.0] : 3xf32"}, "2xcomplex<f32>", "6 -1.5+0.86603i", "fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 3>"},
      {"chlo.ragged_dot", {"[[1], [2], [3], [4]] : 4x1xi32", "[[[10]], [[100]]] : 2x1x1xi32", "[1, 2] : 2xi32"}, "4x1xi32", "10 200 300 0",
       "ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>"},
      {"stablehlo.uniform_quantize", {"[0.8, 100.0] : 2xf32"}, "2x!quant.uniform<i8:f32, 0.5:3>", "1 62"},
  };
  // clang-format on
  for (const Case& c : cases) EXPECT_EQ(Evaluate(c), c.expected) << c.op;
}

// 67 is the first prime that goes through a convolution.
TEST(Interpreter, TransformsALengthWithALargeFactorAsTheDefinitionDoes) {
  for (const int n : {67, 2 * 71}) {
    std::vector<int> signal;
    for (int j = 0; j < n; ++j) signal.push_back(j * j * j % 11);
    std::vector<std::string> spectrum;
    for (int k = 0; k <= n / 2; ++k) {
      std::complex<double> sum;
      for (int j = 0; j < n; ++j) sum += std::polar<double>(signal[j], -2 * M_PI * j * k / n);
      spectrum.push_back(absl::StrFormat("%.5g", sum.real()));
      if (std::abs(sum.imag()) > 1e-9)
        absl::StrAppendFormat(&spectrum.back(), "%+.5gi", sum.imag());
    }
    EXPECT_EQ(
        Evaluate({.op = "stablehlo.fft",
                  .operands = {absl::StrCat("[", absl::StrJoin(signal, ", "), "] : ", n, "xf64")},
                  .result_type = absl::StrCat(n / 2 + 1, "xcomplex<f64>"),
                  .attributes = absl::StrCat("fft_type = #stablehlo<fft_type RFFT>, "
                                             "fft_length = array<i64: ",
                                             n, ">")}),
        absl::StrJoin(spectrum, " "));
  }
}

// A module on a mesh x=2, whose argument %a has rows that x splits and %b is whole.
struct Planned {
  Planned(std::string_view type, std::string_view result, std::string_view body)
      : program(Read(absl::StrReplaceAll(absl::StrCat(R"(sdy.mesh @mesh = <["x"=2]>
            func.func @main(%a: $T {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}, %b: tensor<3xf32>) -> )",
                                                      result, R"( {
            %zero = stablehlo.constant dense<0.0> : tensor<f32>
            )",
                                                      body, "\nreturn %r : ", result, "\n}"),
                                         {{"$T", type}}))) {
    Context context;
    plan = Partition(program, Propagate(program, context).value(), {}, context).value().device;
  }

  Verdict Run(const VerifyOptions& options = {}) const {
    Context context;
    return Verify(program, plan, options, context).value();
  }

  // Gives the first select its data in place of its fill.
  void DropMask() {
    for (const OpId id : plan.program.op_ids()) {
      const OpView op = plan.program.op(id);
      if (op.kind() == OpKind::kSelect) return plan.program.SetOperand(id, 2, op.operand(1));
    }
    ADD_FAILURE() << "the plan has no mask";
  }

  void DropReduction() {
    for (const OpId id : plan.program.op_ids()) {
      if (plan.program.op(id).kind() != OpKind::kCollective) continue;
      Collective collective = plan.program.op(id).collective();
      if (collective.kind < CollectiveKind::kReduceScatter) continue;
      collective.kind = CollectiveKind::kSlice;
      return plan.program.SetAttributes(id, program.tables().CollectiveAttributes(collective));
    }
    ADD_FAILURE() << "the plan has no reduction";
  }

  Program program;
  DeviceProgram plan{.program = program};
};

constexpr std::string_view kRows = "tensor<5x3xf32>";
constexpr std::string_view kRow = "tensor<3xf32>";
constexpr std::string_view kSum =
    "%sum = stablehlo.reduce(%a init: %zero) applies stablehlo.add across dimensions = [0] : ($T, "
    "tensor<f32>) -> tensor<3xf32>\n";

TEST(Verify, PassesARightPlanAndNamesTheFirstWrongOp) {
  Planned planned(kRows, kRow, absl::StrCat(kSum, "%r = stablehlo.tanh %sum : tensor<3xf32>"));
  Verdict verdict = planned.Run();
  EXPECT_EQ(verdict.outcome, Outcome::kPassed) << verdict.reason.cause;
  EXPECT_EQ(verdict.elements_compared, 6);
  planned.DropReduction();
  verdict = planned.Run();
  ASSERT_EQ(verdict.outcome, Outcome::kMismatch);
  EXPECT_EQ(verdict.difference->op, "stablehlo.reduce");
  EXPECT_EQ(verdict.difference->device, 0);
  EXPECT_THAT(verdict.difference->index, ElementsAre(0));
  EXPECT_EQ(verdict.reason.place.line, 4);
}

// Reduces the rows of %a from `initial`, by a `body` that makes %z of %x and %y.
Planned OwnReduction(std::string_view initial, std::string_view body) {
  return {kRows, kRow,
          absl::StrCat("%first = stablehlo.constant dense<", initial, R"(> : tensor<f32>
      %r = "stablehlo.reduce"(%a, %first) ({ ^bb0(%x: tensor<f32>, %y: tensor<f32>):
        )",
                       body, R"( : tensor<f32>
        stablehlo.return %z : tensor<f32>
      }) {dimensions = array<i64: 0>} : ($T, tensor<f32>) -> tensor<3xf32>)")};
}

constexpr std::string_view kOwnSum =
    "%n = stablehlo.negate %y : tensor<f32>\n%z = stablehlo.subtract %x, %n";

TEST(Verify, DoubtsAReductionThatDependsOnItsGrouping) {
  for (const Verdict& verdict : {OwnReduction("0.0", "%z = stablehlo.add %y, %y").Run(),
                                 OwnReduction("0.0", "%z = stablehlo.subtract %x, %y").Run(),
                                 OwnReduction("1.0", kOwnSum).Run()}) {
    EXPECT_EQ(verdict.outcome, Outcome::kInconclusive);
    EXPECT_EQ(verdict.reason.code, "ILL_CONDITIONED");
    EXPECT_EQ(verdict.reason.place.line, 5);
  }
}

TEST(Verify, StillFindsAFaultInAnAssociativeReductionOfTheProgramsOwn) {
  Planned planned = OwnReduction("0.0", kOwnSum);
  EXPECT_EQ(planned.Run().outcome, Outcome::kPassed);
  planned.DropMask();
  EXPECT_EQ(planned.Run().outcome, Outcome::kMismatch);
}

TEST(Verify, PoisonsPadding) {
  Planned planned(kRows, kRow, absl::StrCat(kSum, "%r = stablehlo.negate %sum : tensor<3xf32>"));
  planned.DropMask();
  EXPECT_EQ(planned.Run().outcome, Outcome::kMismatch);
}

TEST(Verify, CanCheckTilesThatNoResultShows) {
  Planned planned(
      kRows, "tensor<3xi1>",
      absl::StrCat(kSum, "%r = stablehlo.is_finite %sum : (tensor<3xf32>) -> tensor<3xi1>"));
  planned.DropReduction();
  EXPECT_EQ(planned.Run().outcome, Outcome::kPassed);
  EXPECT_EQ(planned.Run({.check_every_tile = true}).outcome, Outcome::kMismatch);
}

TEST(Verify, SeesAWrongGradientInATinyUpdate) {
  Planned planned(kRows, kRow,
                  absl::StrCat(kSum, R"(%rate = stablehlo.constant dense<1.0e-9> : tensor<3xf32>
      %bounded = stablehlo.tanh %sum : tensor<3xf32>
      %step = stablehlo.multiply %bounded, %rate : tensor<3xf32>
      %r = stablehlo.subtract %b, %step : tensor<3xf32>)"));
  EXPECT_EQ(planned.Run().outcome, Outcome::kPassed);
  planned.DropReduction();
  EXPECT_EQ(planned.Run().outcome, Outcome::kMismatch);
}

TEST(Verify, AllowsForTheNoiseOfASumThatCancels) {
  const Planned planned("tensor<50x3xf32>", kRow, R"(%s = stablehlo.sine %a : $T
      %n = stablehlo.negate %s : $T
      %back = stablehlo.reverse %n, dims = [0] : $T
      %both = stablehlo.concatenate %s, %back, dim = 0 : ($T, $T) -> tensor<100x3xf32>
      %r = stablehlo.reduce(%both init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<100x3xf32>, tensor<f32>) -> tensor<3xf32>)");
  EXPECT_EQ(planned.Run().outcome, Outcome::kPassed) << planned.Run().reason.cause;
}

// Takes zeros of both signs through a pending sum and `op`, and returns their signs.
Planned SignsOfZeros(std::string_view op) {
  return {kRows, kRow,
          absl::StrCat(R"(%zeros = stablehlo.constant dense<0.0> : tensor<3xf32>
      %signed = stablehlo.multiply %b, %zeros : tensor<3xf32>
      %parts = sdy.sharding_constraint %signed <@mesh, [{}], unreduced={"x"}> : tensor<3xf32>
      %changed = )",
                       op, R"( : tensor<3xf32>
      %still = sdy.sharding_constraint %changed <@mesh, [{}], unreduced={"x"}> : tensor<3xf32>
      %minus = stablehlo.constant dense<-1.0> : tensor<3xf32>
      %r = stablehlo.atan2 %still, %minus : tensor<3xf32>)")};
}

TEST(Verify, AReshardKeepsTheSignOfAZeroButASplitSumMayNot) {
  for (const ValueRange range : {ValueRange{-2, -1}, ValueRange{1, 2}}) {
    const Verdict verdict = SignsOfZeros("stablehlo.reverse %parts, dims = [0]")
                                .Run({.arguments = {{}, {.range = range}}});
    EXPECT_EQ(verdict.outcome, Outcome::kPassed) << verdict.reason.cause;
  }
  const Verdict verdict =
      SignsOfZeros("stablehlo.negate %parts").Run({.arguments = {{}, {.range = ValueRange{1, 2}}}});
  EXPECT_EQ(verdict.outcome, Outcome::kInconclusive);
  EXPECT_THAT(verdict.reason.cause, HasSubstr("the sign of a zero"));
}

// Each body makes %factor, by which a pending sum is then multiplied.
TEST(Verify, NoSumStaysPendingThroughAnInfinityThatTheProgramWrites) {
  const std::vector<std::pair<std::string_view, bool>> cases = {
      {"%factor = stablehlo.add %b, %mask : $R", true},
      {"%factor = stablehlo.minimum %b, %mask : $R", true},
      {"%factor = stablehlo.maximum %b, %mask : $R", false},
      {"%x = stablehlo.add %b, %mask : $R %factor = stablehlo.exponential %x : $R", false},
      {"%factor = $POOL dense<[[2, 0]]> : tensor<1x2xi64>, window_dimensions = array<i64: 3>} "
       ": ($R, tensor<f32>) -> $R",
       false},
      {"%factor = $POOL dense<[[2, -1]]> : tensor<1x2xi64>, window_dimensions = array<i64: 2>} "
       ": ($R, tensor<f32>) -> $R",
       true},
      {R"(%no = stablehlo.constant dense<0> : tensor<i32>
          %one = stablehlo.constant dense<1> : tensor<i32>
          %two = stablehlo.constant dense<2> : tensor<i32>
          %n, %first, %factor = stablehlo.while(%i = %no, %p = %b, %q = %b) : tensor<i32>, $R, $R
          cond { %go = stablehlo.compare LT, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
                 stablehlo.return %go : tensor<i1> }
          do { %j = stablehlo.add %i, %one : tensor<i32>
               %masked = stablehlo.add %p, %mask : $R
               stablehlo.return %j, %masked, %p : tensor<i32>, $R, $R })",
       true},
  };
  constexpr std::string_view kPool = R"("stablehlo.reduce_window"(%b, %least) ({
      ^bb0(%u: tensor<f32>, %v: tensor<f32>): %w = stablehlo.maximum %u, %v : tensor<f32>
      stablehlo.return %w : tensor<f32> }) {padding =)";
  for (const auto& [factor, infinite] : cases) {
    const std::string body =
        absl::StrCat(R"(%least = stablehlo.constant dense<0xFF800000> : tensor<f32>
        %mask = stablehlo.constant dense<[0xFF800000, 0.0, 0.0]> : $R
        )",
                     factor, R"(
        %parts = sdy.sharding_constraint %b <@mesh, [{}], unreduced={"x"}> : $R
        %scaled = stablehlo.multiply %parts, %factor : $R
        %r = sdy.sharding_constraint %scaled <@mesh, [{}], unreduced={"x"}> : $R)");
    const Planned planned(kRows, kRow, absl::StrReplaceAll(body, {{"$R", kRow}, {"$POOL", kPool}}));
    EXPECT_EQ(planned.Run().outcome, Outcome::kPassed) << factor;
    const RuleSet rules(planned.program);
    for (const OpId id : planned.program.op_ids()) {
      if (planned.program.op(id).kind() != OpKind::kMultiply) continue;
      EXPECT_EQ(rules.rule(id)->linear.empty(), infinite) << factor;
    }
  }
}

TEST(Verify, IsInconclusiveWhereItCannotTell) {
  const auto code = [](const Planned& planned, const VerifyOptions& options = {}) {
    const Verdict verdict = planned.Run(options);
    return verdict.outcome == Outcome::kInconclusive ? verdict.reason.code : "conclusive";
  };
  EXPECT_EQ(code({kRows, kRows, "%r = stablehlo.custom_call @mine(%a) : ($T) -> $T"}),
            "NOT_EVALUATED");
  const Planned logarithm(kRows, kRows, "%r = stablehlo.log %a : $T");
  EXPECT_EQ(code(logarithm), "conclusive");
  EXPECT_EQ(code(logarithm, {.arguments = {{.range = ValueRange{-2, -1}}}}), "NO_FINITE_VALUE");
  const Planned endless(kRows, kRows, R"(%true = stablehlo.constant dense<true> : tensor<i1>
      %r = stablehlo.while(%c = %a) : $T cond { stablehlo.return %true : tensor<i1> }
      do { %d = stablehlo.sine %c : $T stablehlo.return %d : $T })");
  EXPECT_EQ(code(endless, {.max_loop_steps = 10}), "LOOP_BUDGET_SPENT");
  const Planned dynamic("tensor<?x3xf32>", "tensor<?x3xf32>", "%r = stablehlo.sine %a : $T");
  EXPECT_EQ(code(dynamic), "UNBOUND_DYNAMIC_SIZE");
  EXPECT_EQ(code(dynamic, {.dynamic_size = 6}), "conclusive");
  EXPECT_EQ(code({"tensor<2x3xf32>", "tensor<1x3xf32>", R"(
      %r = sdy.manual_computation(%a) in_shardings=[<@mesh, [{"x"}, {}]>] out_shardings=[<@mesh, [{}, {}]>]
          manual_axes={"x"} (%own: tensor<1x3xf32>) { sdy.return %own : tensor<1x3xf32> } : ($T) -> tensor<1x3xf32>)"}),
            "RESULT_VARIES");
}

TEST(Verify, RefusesWhatIsTooLargeAndBadOptions) {
  const Planned planned("tensor<1000000x1000000xf32>", "tensor<1000000x1000000xf32>",
                        "%r = stablehlo.sine %a : $T");
  Context context;
  EXPECT_THAT(Verify(planned.program, planned.plan, {}, context).status().message(),
              HasSubstr("about 4e+12 scalar operations, over the limit of 2e+10"));
  EXPECT_THAT(
      Verify(planned.program, planned.plan, {.arguments = {{.range = ValueRange{1, 0}}}}, context)
          .status()
          .message(),
      HasSubstr("argument 0 has the range 1 to 0"));
}

TEST(Verify, ReportsProgressAndCanBeInterrupted) {
  const Planned planned("tensor<4000x300xf32>", "tensor<4000x300xf32>",
                        "%r = stablehlo.negate %a : $T");
  bool reported = false;
  Context context(
      {}, [&] { return reported ? absl::CancelledError("") : absl::OkStatus(); },
      [&](int64_t done, int64_t total) { reported = done < total; });
  EXPECT_TRUE(absl::IsCancelled(Verify(planned.program, planned.plan, {}, context).status()));
}

}  // namespace
}  // namespace shardc
