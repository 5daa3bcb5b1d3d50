// Runs each local form on simulated devices in every legal layout, also in those that the planner
// would never choose, and compares the result with that of the op itself.
#include "core/ops/local/local_form.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/check/verify/verify.h"
#include "core/formats/read.h"
#include "core/ir/device_program.h"
#include "core/ops/bands.h"
#include "core/ops/planner_attributes.h"
#include "core/ops/table.h"
#include "core/ops/types/validate.h"

namespace shardc {
namespace {

struct Case {
  std::string name;
  std::vector<std::string> operands;  // Their types. Each is an argument: %0, %1 and so on.
  std::vector<std::string> results;
  std::string op;
  // What a device receives while y splits the first dimension that the op acts on.
  int64_t halo_bytes = 0;
  std::vector<ArgumentOptions> arguments = {};
  Attributes planned = {};  // What a rewrite would add to the op.
};

std::string ProgramOf(const Case& c) {
  const auto tensor = [](std::string* out, const std::string& type) {
    absl::StrAppend(out, "tensor<", type, ">");
  };
  const std::string results = absl::StrJoin(c.results, ", ", tensor);
  std::vector<std::string> arguments;
  for (size_t i = 0; i < c.operands.size(); ++i)
    arguments.push_back(absl::StrFormat("%%%d: tensor<%s>", i, c.operands[i]));
  const std::string names = c.results.size() == 1 ? "%r" : "%r, %s";
  const std::string op = absl::StrReplaceAll(
      c.op, {{"$TYPES",
              absl::StrCat("(", absl::StrJoin(c.operands, ", ", tensor), ") -> (", results, ")")},
             {"$ADD", R"({ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
            %c = stablehlo.add %a, %b : tensor<f32>
            stablehlo.return %c : tensor<f32> })"},
             {"$GE", R"({ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
            %c = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
            stablehlo.return %c : tensor<i1> })"}});
  return absl::StrFormat(R"(sdy.mesh @m = <["x"=2, "y"=3]>
      func.func @main(%s) -> (%s) { %s = %s
        return %s : %s })",
                         absl::StrJoin(arguments, ", "), results, names, op, names, results);
}

// Every legal way to put the two axes on factors, with each choice of tensors that stay whole.
std::vector<OpLayout> LayoutsOf(const LayoutSpace& space, AxisRef x, AxisRef y) {
  std::vector<OpLayout> splits;
  const int64_t factors = std::ssize(space.rule().factors);
  for (int64_t of_x = -1; of_x < factors; ++of_x) {
    for (int64_t of_y = -1; of_y < factors; ++of_y) {
      OpLayout& layout = splits.emplace_back(space.Whole());
      if (of_y >= 0) layout.factors[of_y].push_back(y);
      if (of_x >= 0) layout.factors[of_x].push_back(x);
    }
  }
  std::vector<OpLayout> layouts;
  for (const OpLayout& split : splits) {
    for (const OperandSet whole_operands : {0b00, 0b01, 0b10, 0b11, 0b100, 0b110}) {
      for (const bool whole_results : {false, true}) {
        OpLayout layout = split;
        layout.whole_operands = whole_operands;
        layout.whole_results = whole_results;
        space.Legalize(layout);
        if (!absl::c_linear_search(layouts, layout)) layouts.push_back(layout);
      }
    }
  }
  return layouts;
}

// The per-device program of `source`, whose one op takes its arguments and gives its results.
DeviceProgram Emit(const std::shared_ptr<const Program>& source, const LayoutSpace& space,
                   const OpLayout& layout) {
  const OpView& op = *space.op();
  Tables& tables = source->tables();
  DeviceProgram device{.source = source, .program = Program(source->shared_tables())};
  device.program.interface() = source->interface();
  const RegionId main = device.program.interface().main = device.program.AddRegion();
  const auto sharding = [&](int tensor) { return tables.Intern(space.ShardingOf(layout, tensor)); };
  const auto tile_type = [&](ValueId value, int tensor) {
    return tables.Intern(source->type(value).Tile(tables[sharding(tensor)]));
  };
  const int count = op.operand_count();
  Values operands;
  for (int i = 0; i < count; ++i) {
    operands.push_back(device.program.AddArgument(main, tile_type(op.operand(i), i)));
    device.arguments.push_back(device.tiles.Add({operands[i], op.operand(i), sharding(i)}));
  }
  std::vector<TypeId> types;
  for (int i = 0; i < op.result_count(); ++i) types.push_back(tile_type(op.result(i), count + i));
  Builder b(device.program, IndexTypeFor(*source));
  b.set_region(main);
  Pace pace;
  const Values results = EmitLocal(
      b, op, space.rule(), layout, operands, types, [](ValueId value) { return value; }, pace);
  for (int i = 0; i < op.result_count(); ++i) {
    device.program.region(main).results.push_back(results[i]);
    device.results.push_back(device.tiles.Add({results[i], op.result(i), sharding(count + i)}));
  }
  return device;
}

int64_t ReceivedBytes(const Program& program) {
  int64_t bytes = 0;
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    if (op.kind() == OpKind::kCollective && op.collective().MovesData())
      bytes += op.collective().ReceivedBytes(op.operand_type(0));
  }
  return bytes;
}

const ArgumentOptions kAny;
const ArgumentOptions kZero = {.range = ValueRange{0, 0}};
const ArgumentOptions kPastBothEnds = {.range = ValueRange{-3, 14}};
const ArgumentOptions kFourOrFive = {.range = ValueRange{4, 5}};

// For six slices, each of which is at 4 or 5 and two rows thick.
Attributes WithBand() {
  Attributes attributes;
  AddBand({0, 0, {2, 3, 4, 4, 4, 4}, {7, 7, 7, 7, 8, 9}}, attributes);
  return attributes;
}

// On y=3, a dimension of 11 has the tiles [0, 4), [4, 8) and [8, 11).
const Case kCases[] = {
    {"Slice", {"11x2xf32"}, {"10x2xf32"}, "stablehlo.slice %0 [1:11, 0:2] : $TYPES", 8},
    {"StridedSlice", {"11x5xf32"}, {"4x2xf32"}, "stablehlo.slice %0 [0:11:3, 1:5:2] : $TYPES", 16},
    {"Pad",
     {"11x2xf32", "f32"},
     {"12x5xf32"},
     "stablehlo.pad %0, %1, low = [2, 1], high = [-1, 1], interior = [0, 1] : $TYPES",
     16},
    {"Concatenate",
     {"11xf32", "1xf32"},
     {"12xf32"},
     "stablehlo.concatenate %0, %1, dim = 0 : $TYPES",
     4},
    {"Reverse", {"11x2xf32"}, {"11x2xf32"}, "stablehlo.reverse %0, dims = [0] : $TYPES", 32},
    {"Convolution",
     {"1x11x2xf32", "3x2x2xf32"},
     {"1x11x2xf32"},
     R"(stablehlo.convolution(%0, %1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
        window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : $TYPES)",
     16},
    {"DilatedConvolution",
     {"1x11x1xf32", "3x1x1xf32"},
     {"1x7x1xf32"},
     R"(stablehlo.convolution(%0, %1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
        window = {stride = [3], pad = [[2, 1]], lhs_dilate = [2], rhs_dilate = [2]}
        {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : $TYPES)",
     4},
    {"WeightGradient",
     {"1x12x1xf32", "12x1x1xf32"},
     {"1x3x1xf32"},
     R"(stablehlo.convolution(%0, %1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
        window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : $TYPES)",
     8},
    {"Pooling",
     {"11x2xf32", "f32"},
     {"5x2xf32"},
     R"("stablehlo.reduce_window"(%0, %1) <{window_dimensions = array<i64: 3, 1>,
        window_strides = array<i64: 2, 1>}> ($ADD) : $TYPES)",
     8,
     {kAny, kZero}},
    {"RunningTotal",
     {"11xf32", "f32"},
     {"11xf32"},
     R"("stablehlo.reduce_window"(%0, %1) <{window_dimensions = array<i64: 11>,
        padding = dense<[[10, 0]]> : tensor<1x2xi64>}> ($ADD) : $TYPES)",
     8,
     {kAny, kZero}},
    {"PoolingGradient",
     {"11xf32", "5xf32", "f32"},
     {"11xf32"},
     R"("stablehlo.select_and_scatter"(%0, %1, %2) <{window_dimensions = array<i64: 3>,
        window_strides = array<i64: 2>}> ($GE, $ADD) : $TYPES)",
     16,
     {kAny, kAny, kZero}},
    {"PaddedPoolingGradient",
     {"11x5xf32", "6x5xf32", "f32"},
     {"11x5xf32"},
     R"("stablehlo.select_and_scatter"(%0, %1, %2) <{window_dimensions = array<i64: 3, 2>,
        window_strides = array<i64: 2, 1>, padding = dense<[[1, 1], [2, -1]]> : tensor<2x2xi64>}>
        ($GE, $ADD) : $TYPES)",
     80,
     {kAny, kAny, kZero}},
    // The padding is zero, so it wins many windows.
    {"PoolingGradientWithPaddingThatHoldsAValue",
     {"11x5xf32", "6x5xf32", "f32"},
     {"11x5xf32"},
     R"("stablehlo.select_and_scatter"(%0, %1, %2) <{window_dimensions = array<i64: 3, 2>,
        window_strides = array<i64: 2, 1>, padding = dense<[[1, 1], [0, 1]]> : tensor<2x2xi64>}>
        ($GE, $ADD) : $TYPES)",
     80,
     {kAny, kAny, kZero},
     Attributes().SetInt(kPaddingValue, 0)},
    {"DynamicSlice",
     {"11x5xf32", "i32", "i32"},
     {"5x2xf32"},
     "stablehlo.dynamic_slice %0, %1, %2, sizes = [5, 2] : $TYPES",
     0,
     {kAny, kPastBothEnds}},
    {"DynamicUpdateSlice",
     {"11x5xf32", "5x2xf32", "i32", "i32"},
     {"11x5xf32"},
     "stablehlo.dynamic_update_slice %0, %1, %2, %3 : $TYPES",
     0,
     {kAny, kAny, kPastBothEnds}},
    {"Gather",
     {"11x2xf32", "13x1xi32"},
     {"13x2xf32"},
     R"("stablehlo.gather"(%0, %1) <{slice_sizes = array<i64: 1, 2>,
        dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
        start_index_map = [0], index_vector_dim = 1>}> : $TYPES)",
     0,
     {kAny, kPastBothEnds}},
    {"Scatter",
     {"11x2xf32", "13x1xi32", "13x2xf32"},
     {"11x2xf32"},
     R"("stablehlo.scatter"(%0, %1, %2) <{scatter_dimension_numbers = #stablehlo.scatter<
        update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
        index_vector_dim = 1>}> ($ADD) : $TYPES)",
     0,
     {kAny, kPastBothEnds}},
    {"ThickGather",
     {"11x5xf32", "13xi32"},
     {"3x13x2xf32"},
     R"("stablehlo.gather"(%0, %1) <{slice_sizes = array<i64: 3, 2>,
        dimension_numbers = #stablehlo.gather<offset_dims = [0, 2], start_index_map = [0],
        index_vector_dim = 1>}> : $TYPES)",
     0,
     {kAny, kPastBothEnds}},
    {"ThickScatter",
     {"11x5xf32", "13x2xi32", "3x13x2xf32"},
     {"11x5xf32"},
     R"("stablehlo.scatter"(%0, %1, %2) <{scatter_dimension_numbers = #stablehlo.scatter<
        update_window_dims = [0, 2], scatter_dims_to_operand_dims = [1, 0],
        index_vector_dim = 1>}> ($ADD) : $TYPES)",
     0,
     {kAny, {.range = ValueRange{-1, 9}}}},
    // The first tile of slices lacks rows 4 to 6, and the last lacks rows 4 to 7.
    {"BandedGather",
     {"11x7xf32", "6x2xi32"},
     {"6x2xf32"},
     R"("stablehlo.gather"(%0, %1) <{slice_sizes = array<i64: 2, 1>,
        dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [1],
        start_index_map = [0, 1], index_vector_dim = 1>}> : $TYPES)",
     196,
     {kAny, kFourOrFive},
     WithBand()},
    // The middle tile of the table takes all updates, with their indices.
    {"BandedScatter",
     {"11x7xf32", "6x2xi32", "6x2xf32"},
     {"11x7xf32"},
     R"("stablehlo.scatter"(%0, %1, %2) <{scatter_dimension_numbers = #stablehlo.scatter<
        update_window_dims = [1], inserted_window_dims = [1], scatter_dims_to_operand_dims = [0, 1],
        index_vector_dim = 1>}> ($ADD) : $TYPES)",
     64,
     {kAny, kFourOrFive},
     WithBand()},
    {"RaggedRows",
     {"11x2xf32", "5x2x3xf32", "5xi32"},
     {"11x3xf32"},
     R"("chlo.ragged_dot"(%0, %1, %2) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<
        lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1],
        lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : $TYPES)",
     0,
     {kAny, kAny, {.range = ValueRange{0, 4}}}},
    {"RaggedSums",
     {"11x2xf32", "3x11xf32", "5xi32"},
     {"5x2x3xf32"},
     R"("chlo.ragged_dot"(%0, %1, %2) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<
        lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [1],
        lhs_ragged_dimensions = [0]>}> : $TYPES)",
     0,
     {kAny, kAny, {.range = ValueRange{0, 4}}}},
    // Padding is masked with zeros, which are above all these values.
    {"TopKWithPadding",
     {"2x11xi32"},
     {"2x3xi32", "2x3xi32"},
     "chlo.top_k(%0, k = 3) : tensor<2x11xi32> -> (tensor<2x3xi32>, tensor<2x3xi32>)",
     96,
     {{.range = ValueRange{-4, -1}}}},
    // Small integers make many ties, which must go to the earliest element.
    {"TopK",
     {"2x12xi32"},
     {"2x3xi32", "2x3xi32"},
     "chlo.top_k(%0, k = 3) : tensor<2x12xi32> -> (tensor<2x3xi32>, tensor<2x3xi32>)",
     96},
    {"ReductionOfPairs",
     {"11x2xf32", "11x2xf32", "f32", "f32"},
     {"2xf32", "2xf32"},
     R"("stablehlo.reduce"(%0, %1, %2, %3) <{dimensions = array<i64: 0>}> ({
        ^bb0(%a: tensor<f32>, %i: tensor<f32>, %b: tensor<f32>, %j: tensor<f32>):
          %c = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
          %v = stablehlo.select %c, %a, %b : tensor<i1>, tensor<f32>
          %k = stablehlo.select %c, %i, %j : tensor<i1>, tensor<f32>
          stablehlo.return %v, %k : tensor<f32>, tensor<f32> }) : $TYPES)",
     32},
};

class LocalForms : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
    absl::StatusOr<Program> program = ReadText(text_, context_);
    ASSERT_EQ(program.status(), absl::OkStatus());
    ASSERT_EQ(Validate(*program, context_), absl::OkStatus());
    const OpId last = program->main().ops.back();
    Attributes attributes = program->op(last).attributes();
    for (const Attribute& attribute : GetParam().planned) attributes.Set(attribute);
    program->SetAttributes(last, program->tables().Intern(attributes));
    ASSERT_EQ(Validate(*program, context_).ok(), GetParam().planned.empty())
        << "only rewrites may set those";
    source_ = std::make_shared<const Program>(*program);
    rule_ = RuleOf(op()).value();
  }
  OpView op() const { return source_->op(source_->main().ops.back()); }
  AxisRef axis(int index) const { return WholeAxis(source_->meshes(), 0, index); }

  const std::string text_ = ProgramOf(GetParam());
  Context context_;
  std::shared_ptr<const Program> source_;
  FactorRule rule_;
};

TEST_P(LocalForms, ComputeWhatTheOpDoesInEveryLayout) {
  const LayoutSpace space(op(), rule_);
  for (const OpLayout& layout : LayoutsOf(space, axis(0), axis(1))) {
    const DeviceProgram device = Emit(source_, space, layout);
    std::string specs;
    for (const Tile& tile : device.tiles)
      absl::StrAppend(&specs, FormatSpec(source_->meshes(), source_->tables()[tile.sharding]), " ");
    for (const uint64_t seed : {0, 1, 2, 3}) {
      const absl::StatusOr<Verdict> verdict =
          Verify(*source_, device, {.seed = seed, .arguments = GetParam().arguments}, context_);
      ASSERT_EQ(verdict.status(), absl::OkStatus()) << specs;
      ASSERT_EQ(verdict->outcome, Outcome::kPassed) << specs << verdict->reason.cause;
    }
  }
}

TEST_P(LocalForms, ReceiveOnlyWhatATileLacks) {
  const LayoutSpace space(op(), rule_);
  const auto windowed = absl::c_find_if(
      rule_.factors, [](const Factor& factor) { return factor.kind == FactorKind::kWindowed; });
  ASSERT_NE(windowed, rule_.factors.end());
  OpLayout layout = space.Whole();
  layout.factors[windowed - rule_.factors.begin()] = {axis(1)};
  space.Legalize(layout);
  ASSERT_TRUE(space.SplitsWindows(layout));
  EXPECT_EQ(ReceivedBytes(Emit(source_, space, layout).program), GetParam().halo_bytes);
}

INSTANTIATE_TEST_SUITE_P(, LocalForms, testing::ValuesIn(kCases),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace shardc
