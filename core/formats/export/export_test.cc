#include <fstream>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/formats/export/print.h"
#include "core/formats/export/stablehlo.h"
#include "core/formats/read.h"
#include "core/ops/types/validate.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

Program Read(std::string_view text) {
  Context context;
  absl::StatusOr<Program> program = ReadText(text, context);
  EXPECT_EQ(program.status(), absl::OkStatus()) << text;
  return std::move(program).value();
}

// Takes the program as the one that each device runs, and its annotations as those of its tiles.
DeviceProgram AsPlan(const Program& program) {
  DeviceProgram plan{.source = std::make_shared<Program>(program), .program = program};
  Tables& tables = program.tables();
  const auto tile = [&](ValueId value, AnnotationId annotation) {
    const int rank = program.type(value).rank();
    return plan.tiles.Add({value, value,
                           annotation.valid() ? tables.Intern(tables[annotation].ToSharding(rank))
                                              : tables.Replicated(rank)});
  };
  for (const ValueId argument : program.main().arguments) {
    plan.arguments.push_back(tile(argument, program.value(argument).annotation));
  }
  for (size_t i = 0; i < program.main().results.size(); ++i) {
    plan.results.push_back(
        tile(program.main().results[i], program.interface().results[i].annotation));
  }
  return plan;
}

// The export, which must itself be a valid program, or else the error.
std::string Export(const Program& program) {
  Context context;
  const absl::StatusOr<std::string> text = ExportStableHlo(AsPlan(program), context);
  if (!text.ok()) return std::string(text.status().message());
  EXPECT_EQ(Validate(Read(*text), context), absl::OkStatus()) << *text;
  return *text;
}

// The ops of a region, without the numbers of their values and without their shardings.
std::vector<std::string> Describe(const Program& program, const Region& region) {
  std::vector<std::string> lines;
  for (const OpId id : region.ops) {
    const OpView op = program.op(id);
    std::string line = absl::StrCat(static_cast<int>(op.kind()));
    for (const ValueId value : op.operands()) line += " " + FormatType(program.type(value));
    for (const ValueId value : op.results()) line += " " + FormatType(program.type(value));
    for (const Attribute& a : op.attributes()) {
      if (a.name == "sdy.sharding_rule") continue;
      absl::StrAppend(&line, " ", a.name, "=", a.text, absl::StrJoin(a.ints, ","));
    }
    lines.push_back(line);
    for (const RegionId inner : op.regions()) {
      for (std::string& nested : Describe(program, program.region(inner))) lines.push_back(nested);
    }
  }
  return lines;
}

// The region of an export that holds the local ops.
const Region& Body(const Program& exported) { return exported.op(exported.main().ops[0]).region(); }

TEST(ExportTest, EveryOpReadsBackAsItWas) {
  std::stringstream file;
  file << std::ifstream("core/formats/testdata/every_op.mlir").rdbuf();
  const std::string text =
      absl::StrReplaceAll(file.str(), {{"call @dynamic", "// "},
                                       {"call @shardy(%m) :", "call @double(%m) :"},
                                       {"[1, -2], high = [0, 2]", "[0, 0], high = [1, 0]"},
                                       {R"([{"x"}, {?}])", "[{}, {}]"}});
  const Program program = Read(text);
  const std::string exported = Export(program);
  const Program again = Read(exported);
  EXPECT_THAT(Describe(again, Body(again)),
              ::testing::ElementsAreArray(Describe(program, program.main())));
  EXPECT_THAT(exported, HasSubstr("-> tuple<tensor<4x8xf32>, tuple<tensor<i32>>>"));
  EXPECT_THAT(exported, HasSubstr("called_computations = [@computation0]"));
  EXPECT_THAT(exported, Not(HasSubstr("sdy.sharding_rule")));
}

// With its interior padding the row is a.b.c.d, of which the low edge leaves .c.d.
TEST(ExportTest, APadThatCropsBecomesASliceAndAPad) {
  const Program exported = Read(Export(Read(R"(
      sdy.mesh @mesh = <["x"=2]>
      func.func @main(%a: tensor<4xf32>, %z: tensor<f32>) -> tensor<6xf32> {
        %0 = stablehlo.pad %a, %z, low = [-3], high = [2], interior = [1]
            : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
        return %0 : tensor<6xf32>
      })")));
  EXPECT_THAT(
      Describe(exported, Body(exported)),
      ElementsAre(EndsWith("4xf32 2xf32 limit_indices=4 start_indices=2 strides=1"),
                  EndsWith("6xf32 edge_padding_high=2 edge_padding_low=1 interior_padding=1")));
}

constexpr AxisRef kX{.axis = 0, .size = 2};
constexpr AxisRef kY{.axis = 1, .size = 2};

// The local ops of a plan that runs each collective on a 4x4 tile.
std::string Expanded(const std::vector<Collective>& collectives, std::string_view element = "f32",
                     std::string_view device_ids = "") {
  const std::string source =
      absl::StrCat(R"(sdy.mesh @mesh = <["x"=2, "y"=2])", device_ids,
                   "> func.func @main(%a: tensor<4x4x", element, ">) { return }");
  Program program = Read(source);
  const ValueId tile = program.main().arguments[0];
  for (const Collective& collective : collectives) {
    program.AddOp(
        program.interface().main,
        {.kind = OpKind::kCollective,
         .operands = {tile},
         .result_types = {program.tables().Intern(collective.ResultType(program.type(tile)))},
         .attributes = program.tables().CollectiveAttributes(collective)});
  }
  const std::string exported = Export(program);
  return PrintProgram(Read(exported));
}

TEST(ExportTest, GathersTwoDimensionsWithOneCollective) {
  EXPECT_THAT(
      Expanded({{.kind = CollectiveKind::kAllGather, .axes = {kX, kY}, .joins = {{kY}, {kX}}}}),
      HasSubstr(R"(
    %2 = reshape %1 : 1x4x4xf32
    %3 = all_gather %2 all_gather_dim=0 channel_id=1 channel_type=1 replica_group_size=4 replica_groups=[0,2,1,3] use_global_device_ids=1 : 4x4x4xf32
    %4 = reshape %3 : 2x2x4x4xf32
    %5 = transpose %4 permutation=[0,2,1,3] : 2x4x2x4xf32
    %6 = reshape %5 : 8x8xf32
)"));
}

TEST(ExportTest, ReordersAnAllToAllThatJoinsInAnotherOrder) {
  const std::string ops = Expanded({{.kind = CollectiveKind::kAllToAll,
                                     .axes = {kX, kY},
                                     .joins = {{kY, kX}, {}},
                                     .splits = {{}, {kX, kY}}}});
  EXPECT_THAT(ops, HasSubstr("replica_groups=[0,1,2,3] split_count=4 split_dimension=0"));
  EXPECT_THAT(ops, HasSubstr("constant value=[0, 2, 1, 3]"));
}

TEST(ExportTest, GroupsAndPairsAreDeviceIds) {
  const std::string ops =
      Expanded({{.kind = CollectiveKind::kAllReduce, .axes = {kX}},
                {.kind = CollectiveKind::kPermute, .axes = {kY}, .sources = {-1, 0}},
                {.kind = CollectiveKind::kSlice, .axes = {kX}, .splits = {{kX}, {}}}},
               "f32", ", device_ids=[1, 2, 3, 0]");
  EXPECT_THAT(
      ops, HasSubstr("channel_id=1 channel_type=1 replica_group_size=2 replica_groups=[1,3,2,0]"));
  EXPECT_THAT(ops, HasSubstr("channel_id=2 channel_type=1 source_target_pairs=[1,2,3,0]"));
  EXPECT_THAT(ops, HasSubstr("constant value=[3, 0, 1, 2]"));  // Each id's position.
}

TEST(ExportTest, UsesOnlyReductionsThatXlaRuns) {
  const Collective sum{.kind = CollectiveKind::kAllReduce, .axes = {kX}};
  EXPECT_THAT(Expanded({sum}, "i1"), HasSubstr(" = or "));
  const Collective bitwise{
      .kind = CollectiveKind::kAllReduce, .axes = {kX}, .combiner = Combiner::kXor};
  EXPECT_THAT(Expanded({bitwise}, "i32"),
              AllOf(HasSubstr("all_to_all"), Not(HasSubstr("all_reduce"))));
}

TEST(ExportTest, UnreducesWithTheZeroThatKeepsEverySum) {
  const Collective unreduce{.kind = CollectiveKind::kUnreduce, .axes = {kX}};
  EXPECT_THAT(Expanded({unreduce}), HasSubstr("value=-0.000000e+00 "));
  EXPECT_THAT(Expanded({unreduce}, "complex<f32>"), HasSubstr("(-0.000000e+00,-0.000000e+00)"));
  EXPECT_THAT(Expanded({unreduce}, "f8E5M2FNUZ"), HasSubstr("value=0.000000e+00 "));
}

TEST(ExportTest, ReadsNoEmptyArgument) {
  const Program exported = Read(Export(Read(R"(sdy.mesh @m = <["x"=2]>
      func.func @main(%a: tensor<0xf32>) -> tensor<0xf32> { return %a : tensor<0xf32> })")));
  const Region& body = Body(exported);
  EXPECT_NE(body.results[0], body.arguments[0]);
}

TEST(ExportTest, Boundaries) {
  const struct {
    std::string_view meshes;
    std::string_view arguments;
    std::string_view expected;
  } cases[] = {
      {"", "%a: tensor<3xf32>", "mhlo.num_partitions = 1 "},
      {"", R"(%a: tensor<3xf32> loc("w['\22']"))", R"(loc("w['\22']"))"},
      {"", "%a: tensor<?xf32>", "dynamic shapes, such as ?xf32"},
      {R"(sdy.mesh @m = <["x"=4]>)",
       R"(%a: tensor<3xf32> {sdy.sharding = #sdy.sharding<@m, [{"x":(2)2}], unreduced={"x":(1)2}>})",
       R"(tensor<6xf32> {sdy.sharding = #sdy.sharding<@m, [{"x":(2)2}], unreduced={"x":(1)2}>})"},
      {R"(sdy.mesh @m = <["x"=4]> sdy.mesh @n = <["a"=2, "b"=2]>)",
       R"(%a: tensor<3xf32> {sdy.sharding = #sdy.sharding<@n, [{"b"}]>})",
       R"(in_shardings=[<@m, [{"x":(2)2}]>])"},
      {R"(sdy.mesh @m = <["x"=2]> sdy.mesh @n = <["x"=2], device_ids=[1, 0]>)",
       R"(%a: tensor<3xf32> {sdy.sharding = #sdy.sharding<@m, [{"x"}]>},
          %b: tensor<3xf32> {sdy.sharding = #sdy.sharding<@n, [{"x"}]>})",
       "no one mesh can name the shardings"},
  };
  for (const auto& [meshes, arguments, expected] : cases) {
    const std::string text = absl::StrCat(meshes, " func.func @main(", arguments, ") { return }");
    EXPECT_THAT(Export(Read(text)), HasSubstr(expected));
  }
}

TEST(ExportTest, ACallbackOnAMaximalMeshRunsOnItsDeviceOnly) {
  EXPECT_THAT(Export(Read(R"(
    sdy.mesh @one = <[], device_ids=[1]>
    sdy.mesh @mesh = <["x"=2]>
    func.func @main() {
      stablehlo.custom_call @print() {has_side_effect = true, sdy.sharding = #sdy.sharding_per_value<[<@one, []>]>} : () -> ()
      return
    })")),
              AllOf(HasSubstr("dense<1> : tensor<i32>"), HasSubstr("\"stablehlo.case\"")));
}

}  // namespace
}  // namespace shardc
