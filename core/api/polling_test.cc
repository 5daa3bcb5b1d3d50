// Long loops poll as they go, and whichever poll stops a request, it ends with that error.
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/api/api.h"
#include "core/base/limits.h"
#include "gtest/gtest.h"

namespace shardc::api {
namespace {

// The interrupt is asked once in this many steps of a Pace, or units of the context. A Pace hands
// its units on in lots.
constexpr int64_t kStepsPerPoll = 65536;
constexpr int64_t kUnitsPerPoll = 2048;
constexpr int64_t kUnitsPerPace = 128;

std::string Repeated(std::string_view text, int count, std::string_view separator = ", ") {
  return absl::StrJoin(std::vector(count, text), separator);
}

// The argument is %a, the result is %r, and %z is zero.
std::string Module(std::string_view argument, std::string_view result, std::string_view body,
                   std::string_view split = "", int devices = 2) {
  const std::string sharding =
      split.empty() ? "" : absl::StrCat("{sdy.sharding = #sdy.sharding<@mesh, [", split, "]>}");
  const std::string text = absl::StrCat(
      "sdy.mesh @mesh = <[\"x\"=", devices, "]>\nfunc.func @main(%a: $A ", sharding, ") -> $R {\n",
      "%z = stablehlo.constant dense<0.0> : $S\n", body, "\nreturn %r : $R\n}");
  const std::string with_regions = absl::StrReplaceAll(
      text, {{"$ADD",
              "{^bb0(%p: $S, %q: $S): %o = stablehlo.add %p, %q : $S\n"
              "stablehlo.return %o : $S}"},
             {"$LESS",
              "{^bb0(%p: $S, %q: $S): %o = stablehlo.compare LT, %p, %q : ($S, $S) -> "
              "tensor<i1>\nstablehlo.return %o : tensor<i1>}"}});
  return absl::StrReplaceAll(with_regions, {{"$A", absl::StrCat("tensor<", argument, ">")},
                                            {"$R", absl::StrCat("tensor<", result, ">")},
                                            {"$S", "tensor<f32>"}});
}

absl::Status RunVerify(const std::string& text, Context& context) {
  v1::VerifyRequest request;
  request.mutable_program()->set_text(text);
  v1::VerifyResponse response;
  const absl::Status status = Verify(request, context, response);
  if (status.ok()) EXPECT_EQ(response.verdict(), v1::VERDICT_PASSED) << response.reason().cause();
  return status;
}

absl::Status RunConvert(const std::string& text, Context& context) {
  v1::ConvertRequest request;
  request.mutable_program()->set_text(text);
  v1::ConvertResponse response;
  return Convert(request, context, response);
}

struct Case {
  std::string name;
  std::string text;
  int64_t steps = 0;  // At least this many are in the one loop that it is about.
  absl::Status (*run)(const std::string&, Context&) = RunVerify;
};

void PrintTo(const Case& c, std::ostream* out) { *out << c.name; }

std::string Cholesky(int side) {
  const std::string type = absl::StrCat(side, "x", side, "xf32");
  return Module("f32", type, R"(%i = stablehlo.iota dim = 0 : $R
      %j = stablehlo.iota dim = 1 : $R
      %least = stablehlo.minimum %i, %j : $R
      %one = stablehlo.constant dense<1.0> : $R
      %m = stablehlo.add %least, %one : $R
      %r = stablehlo.cholesky %m, lower = true : $R)");
}

std::string Constant(int count) {
  return Module("f32", absl::StrCat(count, "xf32"),
                absl::StrCat("%r = stablehlo.constant dense<[", Repeated("1.5", count), "]> : $R"));
}

constexpr std::string_view kSort =
    R"(%r = "stablehlo.sort"(%a) <{dimension = 0 : i64}> ($LESS) : ($A) -> $R)";
constexpr std::string_view kSum =
    "%r = stablehlo.reduce(%a init: %z) applies stablehlo.add across dimensions = [0] : "
    "($A, $S) -> $R";
constexpr std::string_view kRows = R"({"x"})";

class LongLoop : public testing::TestWithParam<Case> {};

// To charge for it all beforehand would be one poll.
TEST_P(LongLoop, PollsAsItGoes) {
  int64_t polls = 0;
  Context context({}, [&] {
    ++polls;
    return absl::OkStatus();
  });
  ASSERT_EQ(GetParam().run(GetParam().text, context), absl::OkStatus());
  EXPECT_GE(polls, GetParam().steps / kStepsPerPoll);
}

// clang-format off
INSTANTIATE_TEST_SUITE_P(Each, LongLoop, testing::Values(
    Case{"Sort", Module("32768xf32", "32768xf32", kSort), 2 * 32768 * 15 * 2},
    Case{"PrimeFft", Module("4099xcomplex<f32>", "4099xcomplex<f32>",
         "%r = stablehlo.fft %a, type = FFT, length = [4099] : ($A) -> $R"), 6 * 16384 * 14},
    Case{"Cholesky", Cholesky(256), 2 * 256 * 256 * 256 / 6},
    Case{"WideWindow", Module("4000xf32", "201xf32", R"(%r = "stablehlo.reduce_window"(%a, %z)
         <{window_dimensions = array<i64: 3800>}> ($ADD) : ($A, $S) -> $R)"), 2 * 201 * 3800},
    Case{"Devices", Module("16384xf32", "f32", kSum, kRows, 16384), 16384 * 100},
    Case{"Constant", Constant(200'000), 4 * 200'000, RunConvert},
    Case{"Comments", Module("f32", "f32", Repeated("//", 500'000, "\n") +
         "\n%r = stablehlo.negate %a : $R"), 1'000'000, RunConvert}),
    testing::PrintToStringParamName());
// clang-format on

class AnyPoll : public testing::TestWithParam<Case> {};

// A loop that is cut short leaves vectors of any length, which the sanitizers watch over here.
TEST_P(AnyPoll, EndsTheRequestWithItsError) {
  for (int64_t units = 0;; units += kUnitsPerPace) {
    // The first poll only starts the context's count, which is then moved on to where it is wanted.
    int64_t polls_left = 1 + units / kUnitsPerPoll;
    Context context({},
                    [&] { return --polls_left < 0 ? absl::CancelledError("") : absl::OkStatus(); });
    ASSERT_EQ(context.Poll(), absl::OkStatus());
    ASSERT_EQ(context.Poll(kUnitsPerPoll - 1 - units % kUnitsPerPoll), absl::OkStatus());
    const absl::Status status = GetParam().run(GetParam().text, context);
    if (polls_left >= 0) {
      EXPECT_EQ(status, absl::OkStatus());
      EXPECT_GT(units, 4 * kUnitsPerPace) << "it is too small to be stopped in many places";
      return;
    }
    ASSERT_TRUE(absl::IsCancelled(status)) << "after " << units << " units: " << status;
  }
}

// clang-format off
INSTANTIATE_TEST_SUITE_P(Each, AnyPoll, testing::Values(
    Case{"Sort", Module("1001xf32", "1001xf32", kSort, kRows)},
    Case{"TopK", Module("2001xf32", "9xf32",
         "%r, %i = chlo.top_k(%a, k = 9) : $A -> ($R, tensor<9xi32>)", kRows)},
    Case{"Sum", Module("5001xf32", "f32", kSum, kRows)},
    Case{"Devices", Module("300xf32", "f32", kSum, kRows, 256)},
    Case{"Product", Module("1501x3xf32", "3x3xf32", "%r = stablehlo.dot_general %a, %a, "
         "contracting_dims = [0] x [0] : ($A, $A) -> $R", R"({"x"}, {})")},
    Case{"Window", Module("2001xf32", "2001xf32", R"(%r = "stablehlo.reduce_window"(%a, %z)
         <{window_dimensions = array<i64: 3>, padding = dense<1> : tensor<1x2xi64>}> ($ADD)
         : ($A, $S) -> $R)", kRows)},
    Case{"SelectAndScatter", Module("2001xf32", "2001xf32",
         R"(%r = "stablehlo.select_and_scatter"(%a, %a, %z) <{window_dimensions = array<i64: 1>}>
         ($LESS, $ADD) : ($A, $A, $S) -> $R)")},
    Case{"GatherAndScatter", Module("2001x1xi32", "8xf32", R"(%t = stablehlo.iota dim = 0 : $R
         %g = "stablehlo.gather"(%t, %a) <{dimension_numbers = #stablehlo.gather<
         collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
         slice_sizes = array<i64: 1>}> : ($R, $A) -> tensor<2001xf32>
         %r = "stablehlo.scatter"(%t, %a, %g) <{scatter_dimension_numbers = #stablehlo.scatter<
         inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}>
         ($ADD) : ($R, $A, tensor<2001xf32>) -> $R)", R"({"x"}, {})")},
    Case{"TransposeAndBitcast", Module("1501x3xf32", "3x1501x2xi16",
         "%t = stablehlo.transpose %a, dims = [1, 0] : ($A) -> tensor<3x1501xf32>\n"
         "%r = stablehlo.bitcast_convert %t : (tensor<3x1501xf32>) -> $R", R"({"x"}, {})")},
    Case{"Fft", Module("3x34xcomplex<f32>", "3x67xf32",
         "%r = stablehlo.fft %a, type = IRFFT, length = [67] : ($A) -> $R")},
    Case{"Cholesky", Cholesky(40)},
    Case{"TriangularSolve", Module("30x30xf32", "30x30xf32",
         R"(%r = "stablehlo.triangular_solve"(%a, %a) <{left_side = true, lower = true,
         transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = true}>
         : ($A, $A) -> $R)")},
    Case{"BatchNorm", Module("1501x2xf32", "1501x2xf32", R"(%s = stablehlo.iota dim = 0 : tensor<2xf32>
         %r, %m, %v = "stablehlo.batch_norm_training"(%a, %s, %s) <{epsilon = 1.0e-03 : f32,
         feature_index = 1 : i64}> : ($A, tensor<2xf32>, tensor<2xf32>)
         -> ($R, tensor<2xf32>, tensor<2xf32>))")},
    Case{"Concatenate", Module("3xf32", "120xf32", absl::StrCat("%r = stablehlo.concatenate ",
         Repeated("%a", 40), ", dim = 0 : (", Repeated("$A", 40), ") -> $R"), kRows, 4)},
    Case{"Constant", Constant(2000)}),
    testing::PrintToStringParamName());
// clang-format on

}  // namespace
}  // namespace shardc::api
