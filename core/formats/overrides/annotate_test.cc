#include "core/formats/overrides/annotate.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/select.h"
#include "core/base/status_macros.h"
#include "core/formats/overrides/regroup.h"
#include "core/formats/read.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/spec.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

constexpr std::string_view kPlain = R"(
  func.func @main(%a: tensor<8x8xf32> loc("params['w']"), %b: tensor<8xf32> loc("params['b']"))
      -> (tensor<8x8xf32> {jax.result_info = "out"}) {
    return %a : tensor<8x8xf32>
  })";

constexpr std::string_view kSharded = R"(
  sdy.mesh @m = <["x"=2, "y"=4]>
  func.func @main(%a: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@m, [{"x"}, {}]>},
                  %b: tensor<8xf32> {sdy.sharding = #sdy.sharding<@m, [{"y":(2)2}]>})
      -> tensor<8x8xf32> {
    return %a : tensor<8x8xf32>
  })";

constexpr std::string_view kManual = R"(
  sdy.mesh @m = <["x"=2, "y"=2]>
  func.func @main(%a: tensor<8xf32>) -> tensor<8xf32> {
    %0 = sdy.manual_computation(%a) in_shardings=[<@m, [{"x"}]>] out_shardings=[<@m, [{}]>]
        manual_axes={"x"} (%t: tensor<4xf32>) {
      %1 = "stablehlo.all_gather"(%t) <{all_gather_dim = 0 : i64, use_global_device_ids,
          channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
          replica_groups = dense<[[0, 2], [1, 3]]> : tensor<2x2xi64>}>
          : (tensor<4xf32>) -> tensor<8xf32>
      sdy.return %1 : tensor<8xf32>
    } : (tensor<8xf32>) -> tensor<8xf32>
    return %0 : tensor<8xf32>
  })";

constexpr std::string_view kDynamicSizes = R"(
  func.func @main(%a: tensor<?x4xf32>, %go: tensor<i1>) -> (tensor<4x?xf16>, tensor<?x4xf32>) {
    %0 = stablehlo.while(%p = %a) : tensor<?x4xf32>
    cond { stablehlo.return %go : tensor<i1> } do { stablehlo.return %p : tensor<?x4xf32> }
    %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<?x4xf32>) -> tensor<4x?xf32>
    %2 = stablehlo.convert %1 : (tensor<4x?xf32>) -> tensor<4x?xf16>
    %3 = stablehlo.while(%p = %a) : tensor<?x4xf32>
    cond { stablehlo.return %go : tensor<i1> } do {
      %4 = stablehlo.concatenate %p, %p, dim = 0 : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
      stablehlo.return %4 : tensor<?x4xf32>
    }
    return %2, %3 : tensor<4x?xf16>, tensor<?x4xf32>
  })";

absl::StatusOr<Program> Apply(std::string_view text, std::string_view mesh, Overrides overrides) {
  Context context;
  if (!mesh.empty()) {
    ASSIGN_OR_RETURN(overrides.mesh, ParseMesh(mesh, context.limits()));
  }
  ASSIGN_OR_RETURN(Program program, ReadText(text, context));
  RETURN_IF_ERROR(ApplyOverrides(overrides, program, context));
  return program;
}

// The annotations of the arguments and results with their tile counts, or the error.
std::string Annotations(std::string_view text, std::string_view mesh, Overrides overrides = {}) {
  const absl::StatusOr<Program> program = Apply(text, mesh, std::move(overrides));
  if (!program.ok()) return std::string(program.status().message());
  std::vector<AnnotationId> ids;
  for (const ValueId value : program->main().arguments)
    ids.push_back(program->value(value).annotation);
  for (const Port& port : program->interface().results) ids.push_back(port.annotation);
  return absl::StrJoin(ids, " ", [&](std::string* out, AnnotationId id) {
    if (!id.valid()) return absl::StrAppend(out, "-");
    const Annotation& annotation = program->tables()[id];
    const Sharding sharding = annotation.ToSharding(static_cast<int>(annotation.dims.size()));
    absl::StrAppend(out, FormatSpec(program->meshes(), sharding), "/",
                    GroupSize(sharding.SplitAxes()));
  });
}

std::string Selected(std::string_view selector) {
  const auto selected =
      Select(selector, {"params['w']", "params['bias']", "0", "a*", "ab", ""}, "argument");
  return selected.ok() ? absl::StrJoin(*selected, " ") : std::string(selected.status().message());
}

TEST(Select, ByNamePositionOrGlob) {
  EXPECT_EQ(Selected("params['w']"), "0");
  EXPECT_EQ(Selected("5"), "5");
  EXPECT_EQ(Selected("4,1:6:2"), "1 3 4 5");
  for (const char* bad : {"1:7", "3:1", "0:4:0", "1,", "1:2:3:4"})
    EXPECT_TRUE(Selected(bad).starts_with("`")) << bad;
  EXPECT_EQ(absl::StrJoin(PositionSelectors({0, 3, 9, 12, 18, 21, 40}), " "), "0:19:9,3:22:9,40");
  EXPECT_EQ(Selected("params[*]"), "0 1");
  EXPECT_EQ(Selected("*'?'*"), "0");
  EXPECT_EQ(Selected("*"), "0 1 2 3 4 5");
}

TEST(Select, AnExactNameWins) {
  EXPECT_EQ(Selected("0"), "2");
  EXPECT_EQ(Selected("a*"), "3");
}

TEST(Select, NothingIsAnErrorWithNearNames) {
  EXPECT_THAT(Selected("bios"), HasSubstr("a name such as `params['bias']`"));
  EXPECT_THAT(Selected("6"), HasSubstr("`6` selects no argument; use a position from 0 to 5"));
}

TEST(Overrides, ShardAPlainProgramAndTheLastCounts) {
  EXPECT_EQ(Annotations(kPlain, "x=2,y=4",
                        {.arguments = {{"params*", SpecReader("x,y")}, {"1", SpecReader("y")}},
                         .results = {{"out", SpecReader("P(None, 'x')")}}}),
            "P('x', 'y')/8 P('y')/4 P(None, 'x')/2");
}

TEST(Overrides, ErrorsSayWhatIsWrong) {
  EXPECT_THAT(Annotations(kPlain, "", {.arguments = {{"0", SpecReader("x")}}}),
              HasSubstr("has no mesh"));
  EXPECT_THAT(Annotations(kPlain, "x=2,y=4", {.arguments = {{"*", SpecReader("x,y")}}}),
              HasSubstr("argument 1 (`params['b']`)"));
}

TEST(Overrides, AxesCorrespondByName) {
  EXPECT_EQ(Annotations(kSharded, "y=8,z=2,x=4"), "P('x', None)/4 P('y:(2)2')/2 -");
  EXPECT_THAT(Annotations(kSharded, "y=8"), HasSubstr("axis `x`, which the new mesh lacks"));
  EXPECT_THAT(Annotations(kSharded, "x=2,y=6"), HasSubstr("make `y` a multiple of 4"));
  EXPECT_EQ(Annotations(kSharded, "p=8", {.arguments = {{"*", SpecReader("p")}}}),
            "P('p', None)/8 P('p')/8 -");
}

TEST(Overrides, OnlyTheFreeAxesOfAManualRegionCanChange) {
  EXPECT_THAT(Annotations(kManual, "x=4,y=2"), HasSubstr("manual over `x`"));
  const absl::StatusOr<Program> program = Apply(kManual, "y=3,x=2", {});
  ASSERT_TRUE(program.ok()) << program.status();
  const OpView manual = program->op(program->main().ops[0]);
  EXPECT_EQ(AxisNames(program->meshes(), ManualAxes(manual)), "x");
  EXPECT_THAT(program->op(manual.region().ops[0]).attributes().Ints(attr::kReplicaGroups),
              ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(Regroup, NeedsOnePatternAlongTheAxesThatChange) {
  const Mesh from{.axes = {{"x", 2}, {"y", 2}}};
  const Mesh to{.axes = {{"x", 2}, {"y", 3}}};
  EXPECT_THAT(Regroup({0, 2, 1, 3}, 2, from, to), Optional(ElementsAre(0, 3, 1, 4, 2, 5)));
  EXPECT_EQ(Regroup({0, 2, 3, 1}, 2, from, to), std::nullopt);
  EXPECT_EQ(Regroup({0, 1, 2, 3}, 2, from, to), std::nullopt);
}

TEST(Overrides, SizesReachTheResultsUnlessALoopChangesThem) {
  const absl::StatusOr<Program> program = Apply(kDynamicSizes, "", {.sizes = {{"0", 0, 6}}});
  ASSERT_TRUE(program.ok()) << program.status();
  EXPECT_EQ(FormatType(program->type(program->main().results[0])), "4x6xf16");
  EXPECT_EQ(FormatType(program->type(program->main().results[1])), "?x4xf32");
  EXPECT_THAT(Annotations(kDynamicSizes, "", {.sizes = {{"0", 1, 6}}}),
              HasSubstr("is not dynamic"));
  EXPECT_THAT(Annotations(kDynamicSizes, "", {.sizes = {{"0", 2, 6}}}), HasSubstr("dimension 2"));
}

}  // namespace
}  // namespace shardc
