#include "core/propagate/propagate.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/read.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

// `function` is the rest of main, with T for its usual type and S<...> for a sharding on @m.
std::string Module(std::string_view function) {
  return absl::StrCat(R"(sdy.mesh @m = <["x"=2, "y"=4, "one"=1]>
                         sdy.mesh @other = <["p"=8]>
                         sdy.mesh @single = <[], device_ids=[0]>
                         func.func @main)",
                      absl::StrReplaceAll(function, {{" T", " tensor<8x8xf32>"},
                                                     {"(T", "(tensor<8x8xf32>"},
                                                     {"S<", "sdy.sharding = #sdy.sharding<@m, "}}));
}

// "arguments -> results", then the codes of the warnings.
absl::StatusOr<std::string> Boundary(std::string_view function, Context context = Context(),
                                     Dialect dialect = Dialect::kStableHlo) {
  const std::string text = Module(function);
  Context reading;
  ASSIGN_OR_RETURN(Program program, ReadText(text, reading));
  program.interface().dialect = dialect;
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
  const auto print = [&](std::string* out, ShardingId id) {
    *out += FormatSpec(program.meshes(), program.tables()[id]);
  };
  std::vector<ShardingId> arguments;
  for (const ValueId value : program.main().arguments)
    arguments.push_back(propagation.values[value]);
  std::string warnings;
  for (const Diagnostic& warning : context.warnings())
    absl::StrAppend(&warnings, " ", warning.code);
  return absl::StrCat(absl::StrJoin(arguments, " ", print), " -> ",
                      absl::StrJoin(propagation.results, " ", print), warnings);
}

std::string Outcome(const absl::StatusOr<std::string>& boundary) {
  return boundary.ok() ? *boundary : ToDiagnostic(boundary.status()).code;
}

struct Case {
  std::string_view name;
  std::string_view function;
  std::string_view boundary;
};

constexpr Case kCases[] = {
    {"forward and sideways through a dot",
     R"((%a: T {S<[{"x"}, {"y"}]>}, %b: T) -> T {
        %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (T, T) -> T
        return %0 : T })",
     "P('x', 'y') P('y', None) -> P('x', None)"},
    {"backward from a result, without axes of size 1",
     R"((%a: T) -> (T {S<[{"one", "y"}, {}]>}) {
        %0 = stablehlo.transpose %a, dims = [1, 0] : (T) -> T
        return %0 : T })",
     "P(None, 'y') -> P('y', None)"},
    {"lists that disagree pass on their common prefix",
     R"((%a: T {S<[{"y":(1)2, "x"}, {}]>}, %b: T {S<[{"y"}, {}]>}) -> (T {S<[{?}, {?}]>}) {
        %0 = stablehlo.add %a, %b : T
        return %0 : T })",
     "P(('y:(1)2', 'x'), None) P('y', None) -> P(None, None)"},
    {"sub-axes carry an axis through two reshapes, but not to the boundary",
     R"((%a: tensor<8xf32> {S<[{"y"}]>}) -> (tensor<2x4xf32>, tensor<8xf32>) {
        %0 = stablehlo.reshape %a : (tensor<8xf32>) -> tensor<2x4xf32>
        %1 = stablehlo.reshape %0 : (tensor<2x4xf32>) -> tensor<8xf32>
        return %0, %1 : tensor<2x4xf32>, tensor<8xf32> })",
     "P('y') -> P(None, None) P('y')"},
    {"an uneven split stays only where it is written",
     R"((%a: tensor<6xf32> {S<[{"y"}]>}) -> tensor<6xf32> { return %a : tensor<6xf32> })",
     "P('y') -> P(None)"},
    {"an open dimension loses even a sub-axis that is written",
     R"((%a: T {S<[{"x", "y":(1)2, ?}, {}]>}) -> T { return %a : T })",
     "P('x', None) -> P('x', None) OPEN_DIMENSION_TRIMMED"},
    {"a replicated axis is refused",
     R"((%a: T {S<[{"x"}, {"y"}]>}) -> (T {S<[{?}, {?}], replicated={"x"}>}) { return %a : T })",
     "P('x', 'y') -> P(None, 'y')"},
    {"the lower priority goes first",
     R"((%a: T {S<[{"x"}p1, {}]>}, %b: T {S<[{"y"}, {}]>}) -> T {
        %0 = stablehlo.add %a, %b : T
        return %0 : T })",
     "P('x', None) P('y', None) -> P('y', None)"},
    {"a barrier passes one way",
     R"((%a: T {S<[{"x", ?}, {?}]>}) -> (T {S<[{?}, {"y", ?}]>}) {
        %0 = sdy.propagation_barrier %a allowed_direction=BACKWARD : T
        return %0 : T })",
     "P('x', 'y') -> P(None, 'y')"},
    {"a closed constraint binds its operand, and a reshard does not",
     R"((%a: T, %b: T) -> (T, T) {
        %0 = sdy.sharding_constraint %a <@m, [{"x"}, {}]> : T
        %1 = sdy.reshard %b <@m, [{"x"}, {}]> : T
        return %0, %1 : T, T })",
     "P('x', None) P(None, None) -> P('x', None) P('x', None)"},
    {"a constant does not link its users",
     R"((%a: T {S<[{"x"}, {}]>}, %b: T) -> (T, T) {
        %c = stablehlo.iota dim = 0 : T
        %d = stablehlo.negate %c : T
        %0 = stablehlo.add %a, %d : T
        %1 = stablehlo.add %b, %d : T
        return %0, %1 : T, T })",
     "P('x', None) P(None, None) -> P('x', None) P(None, None)"},
    {"a group links values that no op does",
     R"((%a: T {S<[{"x"}, {}]>}) -> T {
        %c = stablehlo.constant dense<0.0> : T
        sdy.sharding_group %a group_id=7 : T
        sdy.sharding_group %c group_id=7 : T
        return %c : T })",
     "P('x', None) -> P('x', None)"},
    {"a group needs one shape",
     R"((%a: T, %b: tensor<8xf32>) -> T {
        sdy.sharding_group %a group_id=0 : T
        sdy.sharding_group %b group_id=0 : tensor<8xf32>
        return %a : T })",
     "SHARDING_GROUP_MISMATCH"},
    {"a carry gets only what is asked of it",
     R"((%a: T, %b: T, %w: T {S<[{}, {"y"}]>}, %go: tensor<i1>) -> (T, T) {
        %0:2 = stablehlo.while(%p = %a, %q = %b) : T, T
        cond { stablehlo.return %go : tensor<i1> }
        do { %1 = stablehlo.add %p, %w : T
             stablehlo.return %1, %q : T, T }
        return %0#0, %0#1 : T, T })",
     "P(None, 'y') P(None, None) P(None, 'y') P() -> P(None, 'y') P(None, None)"},
    {"free axes pass through a manual region",
     R"((%a: T {S<[{"x", "y"}, {}]>}) -> T {
        %0 = sdy.manual_computation(%a) in_shardings=[<@m, [{"x", ?}, {?}]>]
            out_shardings=[<@m, [{"x", ?}, {?}]>] manual_axes={"x"} (%t: tensor<4x8xf32>) {
          sdy.return %t : tensor<4x8xf32>
        } : (T) -> T
        return %0 : T })",
     "P(('x', 'y'), None) -> P(('x', 'y'), None)"},
    {"nothing passes between meshes",
     R"((%a: T {S<[{"x"}, {}]>}, %b: T {sdy.sharding = #sdy.sharding<@other, [{}, {"p"}]>}) -> T {
        %0 = stablehlo.add %a, %b : T
        return %0 : T })",
     "P('x', None) P(None, 'p') -> P(None, None)"},
    {"a value on one device is replicated",
     R"((%a: T {sdy.sharding = #sdy.sharding<@single, []>}) -> (T {S<[{"x"}, {}]>}) {
        return %a : T })",
     "P(None, None) -> P('x', None)"},
    {"unreduced axes do not travel",
     R"((%a: T {S<[{"x"}, {}], unreduced={"y"}>}) -> T { return %a : T })",
     "P('x', None, unreduced={'y'}) -> P('x', None)"},
};

TEST(Propagate, GivesTheBoundary) {
  for (const Case& c : kCases) EXPECT_EQ(Outcome(Boundary(c.function)), c.boundary) << c.name;
}

TEST(Propagate, ShardDialectReturnsAValueAsItLies) {
  EXPECT_EQ(Outcome(Boundary(R"((%a: T) -> T {
                %0 = sdy.sharding_constraint %a <@m, [{"x"}, {}], unreduced={"y"}> : T
                return %0 : T })",
                             Context(), Dialect::kShard)),
            "P('x', None, unreduced={'y'}) -> P('x', None, unreduced={'y'})");
}

TEST(Propagate, OnlyAxesThatDivideCrossAManualBorder) {
  const std::string text = Module(R"((%a: tensor<12xf32> {S<[{"x", "y"}]>}) -> tensor<12xf32> {
      %0 = sdy.manual_computation(%a) in_shardings=[<@m, [{"x", ?}]>]
          out_shardings=[<@m, [{"x", ?}]>] manual_axes={"x"} (%t: tensor<6xf32>) {
        sdy.return %t : tensor<6xf32>
      } : (tensor<12xf32>) -> tensor<12xf32>
      return %0 : tensor<12xf32> })");
  Context context;
  const absl::StatusOr<Program> program = ReadText(text, context);
  ASSERT_TRUE(program.ok()) << program.status();
  const absl::StatusOr<Propagation> propagation = Propagate(*program, context);
  ASSERT_TRUE(propagation.ok()) << propagation.status();
  const auto spec = [&](ValueId value) {
    return FormatSpec(program->meshes(), program->tables()[propagation->values[value]]);
  };
  const OpView manual = program->op(program->main().ops[0]);
  EXPECT_EQ(spec(manual.region().arguments[0]), "P('y:(1)2')");
  EXPECT_EQ(spec(manual.result()), "P(('x', 'y:(1)2'))");
}

// A context that gives up after a number of polls, which stands for work without a clock.
Context WithPolls(int polls) {
  return Context(Limits(), [polls]() mutable {
    return --polls < 0 ? absl::CancelledError("out of polls") : absl::OkStatus();
  });
}

TEST(Propagate, StopsWhenInterrupted) {
  EXPECT_EQ(Outcome(Boundary(kCases[0].function, WithPolls(0))), "CANCELLED");
}

TEST(Propagate, WorkIsLinearInUsersChainsAndPriorities) {
  constexpr int kCount = 20'000;
  std::string function = R"((%v0: T, %w: T) -> (T {S<[{"x"}, {}]>}) {)";
  for (int i = 0; i < kCount; ++i) {
    absl::StrAppend(&function, "%c", i, " = sdy.sharding_constraint %w <@m, [{?}, {?}p", i,
                    "]> : T\n%v", i + 1, " = stablehlo.add %v", i, ", %c", i, " : T\n");
  }
  absl::StrAppend(&function, "return %v", kCount, " : T }");
  EXPECT_EQ(Outcome(Boundary(function, WithPolls(2'000))),
            "P('x', None) P('x', None) -> P('x', None)");
}

}  // namespace
}  // namespace shardc
