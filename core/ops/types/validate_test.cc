#include "core/ops/types/validate.h"

#include <fstream>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "core/formats/read.h"
#include "core/ir/attribute_keys.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

using ::testing::HasSubstr;

// A function of %m: M, %v: V, %s: S, %i: I and %n: N, with the one-letter types spelled out.
std::string Module(std::string_view body) {
  return absl::StrReplaceAll(
      absl::StrCat(R"(sdy.mesh @mesh = <["x"=2, "y"=2]>
                      func.func @main(%m: $M, %v: $V, %s: $S, %i: $I, %n: $N) {)",
                   "\n", body, "\nreturn\n}"),
      {{"$M", "tensor<4x8xf32>"},
       {"$V", "tensor<8xf32>"},
       {"$S", "tensor<f32>"},
       {"$I", "tensor<i32>"},
       {"$N", "tensor<3x1xi32>"},
       {"$ADD",
        "({^bb0(%a: tensor<f32>, %b: tensor<f32>): %c = stablehlo.add %a, %b : tensor<f32> "
        "stablehlo.return %c : tensor<f32>})"}});
}

absl::Status Validated(const std::string& text, const Limits& limits = {}) {
  Context reading;
  const absl::StatusOr<Program> program = ReadText(text, reading);
  if (!program.ok())
    return absl::UnknownError(absl::StrCat("not read: ", program.status().message()));
  Context context(limits);
  return Validate(*program, context);
}

struct Refusal {
  std::string_view body;
  std::string_view cause;
};

// clang-format off
constexpr Refusal kRefusals[] = {
    {R"(%0 = "stablehlo.add"(%m) : ($M) -> $M)", "`stablehlo.add` has 1 operands but takes 2"},
    {R"(%0 = "stablehlo.add"(%m, %v) : ($M, $V) -> $M)", "needs one shape but has 4x8xf32 and 8xf32"},
    {R"(%0 = "stablehlo.add"(%s, %i) : ($S, $I) -> $S)", "needs one element type"},
    {R"(%0 = "stablehlo.add"(%m, %m) : ($M, $M) -> $V)", "has 8xf32 as result 0, which should be 4x8xf32"},
    {R"("stablehlo.negate"(%m) : ($M) -> ())", "has no result"},
    {"%0 = stablehlo.sine %i : $I", "needs floats or complex numbers"},
    {R"(%0 = "stablehlo.select"(%s, %m, %m) : ($S, $M, $M) -> $M)", "has a predicate of f32"},
    {"%0 = stablehlo.constant dense<[1.0, 2.0]> : $V", "has length 2"},
    {"%0 = stablehlo.iota dim = 2 : $M", "has 2 in `iota_dimension`"},
    {"%0 = stablehlo.iota dim = 0 : tensor<4294967296x4294967296xf32>", "too large"},
    {"%0 = stablehlo.transpose %m, dims = [1, 1] : ($M) -> $M", "lists dimension 1 twice"},
    {"%0 = stablehlo.reshape %m : ($M) -> $V", "turns the 32 elements"},
    {"%0 = stablehlo.broadcast_in_dim %v, dims = [0] : ($V) -> $M", "whose sizes differ"},
    {"%0 = stablehlo.bitcast_convert %v : ($V) -> tensor<f64>", "needs a last dimension of 2"},
    {"%0 = stablehlo.slice %v [2:9] : ($V) -> tensor<7xf32>", "has 9 in `limit_indices`"},
    {"%0 = stablehlo.slice %v [0:8:0] : ($V) -> $V", "has 0 in `strides`"},
    {"%0 = stablehlo.concatenate %m, %v, dim = 0 : ($M, $V) -> $M", "needs rank 2"},
    {"%0 = stablehlo.pad %v, %s, low = [-9], high = [0], interior = [0] : ($V, $S) -> $V", "removes more than all"},
    {"%0 = stablehlo.pad %v, %s, low = [0], high = [0], interior = [281474976710655] : ($V, $S) -> $V", "`interior_padding`"},
    {"%0 = stablehlo.dynamic_slice %m, %i, sizes = [1, 1] : ($M, $I) -> tensor<1x1xf32>", "has 2 operands but takes 3"},
    {"%0 = stablehlo.dot_general %m, %v, contracting_dims = [0] x [0] : ($M, $V) -> $V", "whose sizes differ"},
    {"%0 = stablehlo.dot_general %m, %v, contracting_dims = [1] x [] : ($M, $V) -> $M", "`rhs_contracting_dimensions`"},
    {R"(%0 = "stablehlo.gather"(%m, %n) {slice_sizes = array<i64: 2, 8>, dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>} : ($M, $N) -> tensor<3x8xf32>)", "slices more than 1"},
    {R"(%0 = "stablehlo.gather"(%m, %n) {slice_sizes = array<i64: 1, 8>, dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>} : ($M, $N) -> tensor<3x8xf32>)", "has 2 in `offset_dims`"},
    {R"(%0 = "stablehlo.scatter"(%m, %n, %m) $ADD {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : ($M, $N, $M) -> $M)", "whose dimension 0 should be 3"},
    {R"(%0 = "stablehlo.reduce"(%m, %i) $ADD {dimensions = array<i64: 0>} : ($M, $I) -> $V)", "as initial value 0"},
    {R"(%0 = "stablehlo.reduce"(%n, %i) $ADD {dimensions = array<i64: 0, 1>} : ($N, $I) -> $I)", "as region argument 0"},
    {R"(%0 = "stablehlo.reduce_window"(%v, %s) $ADD {window_dimensions = array<i64: 3>} : ($V, $S) -> $V)", "should be 6xf32"},
    {R"(%0 = "stablehlo.sort"(%v) $ADD {dimension = 0 : i64} : ($V) -> $V)", "as region result 0"},
    {"%0 = stablehlo.convolution(%m, %m) dim_numbers = [b, f]x[i, o]->[b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 3 : i64} : ($M, $M) -> $M", "does not divide its 8 input features"},
    {"%0:2 = chlo.top_k(%v, k = 9) : $V -> (tensor<9xf32>, tensor<9xi32>)", "has 9 in `k`"},
    {"%0 = stablehlo.cholesky %m, lower = true : $M", "whose sizes differ"},
    {"%0 = stablehlo.fft %v, type = RFFT, length = [8] : ($V) -> tensor<8xcomplex<f32>>", "should be 5xcomplex<f32>"},
    {R"(%0 = "stablehlo.case"(%i) ({stablehlo.return %m : $M}, {stablehlo.return %v : $V}) : ($I) -> $M)", "as region 1 result 0"},
    {R"(%0 = "stablehlo.while"(%s) ({^bb0(%a: $S): stablehlo.return %a : $S}, {^bb0(%a: $S): stablehlo.return %a : $S}) : ($S) -> $S)", "should be i1"},
    {R"(%0 = "stablehlo.all_reduce"(%v) $ADD {replica_groups = dense<[[0, 4]]> : tensor<1x2xi64>} : ($V) -> $V)", "has device 4"},
    {R"(%0 = "stablehlo.collective_permute"(%v) {source_target_pairs = dense<[[0, 1], [2, 1]]> : tensor<2x2xi64>} : ($V) -> $V)", "lists device 1 twice"},
    {"sdy.sharding_group %m group_id=0 : $M sdy.sharding_group %v group_id=0 : $V", "holds both 4x8xf32 and 8xf32"},
    {R"(%0 = sdy.manual_computation(%v) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{}]>] manual_axes={"x"} (%a: $V) { sdy.return %a : $V } : ($V) -> $V)", "which should be 4xf32"},
    {R"(sdy.manual_computation(%n) in_shardings=[<@mesh, [{"x"}, {}]>] out_shardings=[] manual_axes={"x"} (%a: $N) { sdy.return } : ($N) -> ())", "do not divide dimension 0"},
    {R"(sdy.manual_computation(%v) in_shardings=[<@mesh, [{"y", "x"}]>] out_shardings=[] manual_axes={"x"} (%a: tensor<4xf32>) { sdy.return } : ($V) -> ())", "a free axis before a manual one"},
    {R"(sdy.manual_computation(%v) in_shardings=[<@mesh, [{}]>] out_shardings=[] manual_axes={"x"} (%a: $V) { %0 = sdy.sharding_constraint %a <@mesh, [{"x"}]> : $V sdy.return } : ($V) -> ())", "where `x` is manual"},
    {R"(sdy.manual_computation(%s) in_shardings=[<@mesh, []>] out_shardings=[] manual_axes={"x"} (%a: $S) { sdy.manual_computation(%a) in_shardings=[<@mesh, []>] out_shardings=[] manual_axes={"x"} (%b: $S) { sdy.return } : ($S) -> () sdy.return } : ($S) -> ())", "lies in one that is manual over `x`"},
};
// clang-format on

TEST(Validate, RefusesWithPlaceCauseAndFix) {
  for (const auto& [body, cause] : kRefusals) {
    const Diagnostic error = ToDiagnostic(Validated(Module(body)));
    EXPECT_THAT(error.cause, HasSubstr(cause)) << body;
    EXPECT_EQ(error.place.line, 3) << body;
    EXPECT_NE(error.fix, "") << body;
  }
}

TEST(Validate, AcceptsEveryOp) {
  std::ifstream file("core/formats/testdata/every_op.mlir");
  EXPECT_EQ(Validated({std::istreambuf_iterator<char>(file), {}}), absl::OkStatus());
}

TEST(Validate, LetsADynamicDimensionAgreeWithAnySize) {
  EXPECT_EQ(Validated(Module(R"(%0 = "stablehlo.abs"(%m) : ($M) -> tensor<?x8xf32>
                                %1 = "stablehlo.add"(%0, %m) : (tensor<?x8xf32>, $M) -> $M)")),
            absl::OkStatus());
}

// The reader refuses these itself, so they are made by editing a program.
TEST(Validate, RefusesUsesOfValuesThatAreOutOfSight) {
  const std::string text = Module(R"(
      sdy.manual_computation(%s) in_shardings=[<@mesh, []>] out_shardings=[] manual_axes={"x"}
          (%a: $S) { %0 = stablehlo.abs %a : $S sdy.return } : ($S) -> ())");
  Context context;
  Program program = ReadText(text, context).value();
  const OpView inner = program.op(program.op(program.main().ops[0]).region().ops[0]);
  program.SetOperand(inner.id(), 0, program.main().arguments[2]);
  EXPECT_THAT(Validate(program, context).message(), HasSubstr("from outside it"));
  program.SetOperand(inner.id(), 0, inner.result());
  EXPECT_THAT(Validate(program, context).message(), HasSubstr("where it is not defined"));
}

TEST(Validate, ChecksWhatSetsAnOpApartFromItsLike) {
  const std::string constraint = R"(sdy.sharding_constraint %v <@mesh, [{"x"}]> : $V)";
  EXPECT_THAT(Validated(Module(absl::StrCat("%0 = ", constraint, R"(
      sdy.manual_computation(%v) in_shardings=[<@mesh, [{}]>] out_shardings=[] manual_axes={"x"}
          (%v: $V) { %1 = )",
                                            constraint, " sdy.return } : ($V) -> ()")))
                  .message(),
              HasSubstr("where `x` is manual"));
  EXPECT_FALSE(Validated(Module(R"(%0 = "stablehlo.add"(%m, %m) : ($M, $M) -> $M
                                   %1 = "stablehlo.add"(%m, %v) : ($M, $V) -> $M)"))
                   .ok());

  const std::string text = Module("%0 = stablehlo.abs %s : $S %1 = stablehlo.abs %s : $S");
  Context context;
  Program program = ReadText(text, context).value();
  const OpView second = program.op(program.main().ops[1]);
  program.SetOperand(second.id(), 0, second.result());
  EXPECT_THAT(Validate(program, context).message(), HasSubstr("where it is not defined"));
}

TEST(Validate, LimitsTheRank) {
  EXPECT_EQ(ToDiagnostic(Validated(Module(""), {.max_rank = 1})).code, "RANK_TOO_HIGH");
}

TEST(InferResultTypes, InfersWhatItCan) {
  Program program(std::make_shared<Tables>());
  Tables& tables = program.tables();
  const ValueId x =
      program.AddArgument(program.AddRegion(), tables.Intern(Type{.dims = {4, kDynamic}}));
  const auto infer = [&](OpKind kind, const Attributes& attributes) -> std::string {
    const auto types = InferResultTypes(
        program, {.kind = kind, .operands = {x}, .attributes = tables.Intern(attributes)});
    return types.ok() ? FormatType(tables[types->back()]) : std::string(types.status().message());
  };
  EXPECT_EQ(infer(OpKind::kTranspose, Attributes().SetInts(attr::kPermutation, {1, 0})), "?x4xf32");
  EXPECT_EQ(infer(OpKind::kTopK, Attributes().SetInt(attr::kK, 2)), "4x2xi32");
  EXPECT_THAT(infer(OpKind::kReshape, {}), HasSubstr("give the result's type"));
}

}  // namespace
}  // namespace shardc
