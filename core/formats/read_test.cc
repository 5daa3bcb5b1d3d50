#include "core/formats/read.h"

#include <zlib.h>

#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "core/formats/export/print.h"
#include "core/formats/text/einsum.h"
#include "core/ops/types/validate.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string Contents(const std::string& path) {
  std::stringstream file;
  file << std::ifstream(path).rdbuf();
  return file.str();
}

// The program as printed, or its error as "line:column CODE: message".
std::string Read(std::string_view text, const Limits& limits = {}) {
  Context context(limits);
  const absl::StatusOr<Program> program = ReadText(text, context);
  const absl::Status status = program.ok() ? Validate(*program, context) : program.status();
  if (status.ok()) return PrintProgram(*program);
  const Diagnostic error = ToDiagnostic(status);
  return absl::StrCat(error.place.line, ":", error.place.column, " ", error.code, ": ",
                      status.message());
}

// A module whose line 3 is `ops`. `<T>` stands for a tensor type.
std::string Module(std::string_view ops, std::string_view more = "") {
  return absl::StrReplaceAll(
      absl::StrCat("sdy.mesh @m = <[\"x\"=4, \"y\"=2]>\nfunc.func @main(%a: <T>) {\n", ops,
                   "\nreturn }\n", more),
      {{"<T>", "tensor<8xf32>"}});
}

struct Case {
  std::string text;
  std::string_view expected;
};

TEST(ReadTest, PrettyAndGenericFormsAgree) {
  const std::string pretty = Read(Contents("core/formats/testdata/every_op.mlir"));
  EXPECT_THAT(pretty, StartsWith("mesh mesh {x=2, y=2}\n"));
  EXPECT_EQ(Read(Contents("core/formats/testdata/every_op_generic.mlir")), pretty);
}

TEST(ReadTest, InlinesCallsWithTheirShardings) {
  EXPECT_EQ(Read(R"(
    func.func public @f(%a: tensor<8xf32>) -> tensor<8xf32> {
      %0 = call @"<g>"(%a) : (tensor<8xf32>) -> tensor<8xf32>
      %1 = call @"<g>"(%0) {sdy.sharding = #sdy.sharding_per_value<[<@m, [{?}]>]>} : (tensor<8xf32>) -> tensor<8xf32>
      return %1 : tensor<8xf32>
    }
    func.func private @"<g>"(%a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@m, [{"x"}]>})
        -> (tensor<8xf32> {sdy.sharding = #sdy.sharding<@m, [{}]>}) {
      %0 = stablehlo.negate %a : tensor<8xf32>
      return %0 : tensor<8xf32>
    }
    sdy.mesh @m = <["x"=2]>)"),
            R"(mesh m {x=2}
%0 = argument : 8xf32
%1 = sharding_constraint %0 : 8xf32 [{x}]
%2 = negate %1 : 8xf32
%3 = sharding_constraint %2 : 8xf32 [{}]
%4 = sharding_constraint %3 : 8xf32 [{x}]
%5 = negate %4 : 8xf32
%6 = sharding_constraint %5 : 8xf32 [{?}]
result %6
)");
}

TEST(ReadTest, ReadsWhatTheFormsOfEveryOpDoNotShow) {
  const Case cases[] = {
      {Module(R"(%0 = "my.op"(%a) <{n = 1 : i64}> {flag} : (<T>) -> <T>)"),
       R"(unknown %0 flag=unit n=1 : i64 op_name="my.op" : 8xf32)"},
      {Module(R"(%0 = sdy.reshard %a <@m, [{"x":(2)2}], unreduced=max{"y"}> : <T>)"),
       "[{x:(2)2}] unreduced=max{y}"},
      {Module("%0 = sdy.reshard %a <@same, [{\"y\"}]> : <T>",
              R"(sdy.mesh @same = <["x"=4, "y"=2], device_ids=[0, 1, 2, 3, 4, 5, 6, 7]>)"),
       "mesh m {x=4, y=2}\n%0 = argument : 8xf32\n%1 = reshard %0 : 8xf32 [{y}]\n"},
      {Module(
           R"(%0 = sdy.reshard %a <mesh<["z"=8], device_ids=[7, 6, 5, 4, 3, 2, 1, 0]>, [{"z"}]> : <T>)"),
       "[{z}] on mesh\n"},
      {"sdy.mesh @empty = <[]> sdy.mesh @one = <[], device_ids=[0]>" + Module(""),
       "mesh m {x=4, y=2}\nmesh one {} device_ids=[0]\n%0"},
      {Module(
           "%0 = stablehlo.uniform_quantize %a : (<T>) -> tensor<8x!quant.uniform<u8:f32, 0.5:3>>"),
       ": 8x!quant.uniform<u8:f32, 0.5:3>"},
      {Module("%0 = stablehlo.constant dense_resource<w> : tensor<1xi16>",
              R"({-# dialect_resources: { builtin: { w: "0x020000000700" } } #-})"),
       R"(constant value="0x0700")"},
      {Module("%0 = stablehlo.constant dense_resource<__elided__> : <T>"), "elided_constant"},
      {"!t = tensor<0x4xf32>\n#s = #sdy.sharding<@m, [{}, {\"x\"}]>\nsdy.mesh @m = <[\"x\"=2]>\n"
       "func.func @main(%a: !t {sdy.sharding = #s}) { return }",
       "argument : 0x4xf32 [{}, {x}]"},
      {"func.func @main(%a: tuple<tensor<f32>, tuple<tensor<i1>>>) -> tuple<tensor<i1>> {"
       "%0 = stablehlo.get_tuple_element %a[1] : (tuple<tensor<f32>, tuple<tensor<i1>>>) -> "
       "tuple<tensor<i1>> return %0 : tuple<tensor<i1>> }",
       "%0 = argument : f32\n%1 = argument : i1\nresult %1\n"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(Read(text), HasSubstr(expected)) << text;
}

TEST(ReadTest, ReadsACumulativeScanAsWindows) {
  const auto scan = [](std::string_view op) {
    return Read(Module(absl::StrCat(R"(%c = stablehlo.constant dense<1.0> : tensor<f32>
      %0:2 = chlo.scan(%a) inits(%c) dimension=0 attributes {is_reverse = true} {
      ^bb0(%x: tensor<f32>, %carry: tensor<f32>):
        %y = )",
                                    op, R"( %x, %carry : tensor<f32>
        stablehlo.return %y, %y : tensor<f32>, tensor<f32>
      } : (<T>, tensor<f32>) -> (<T>, tensor<f32>))")));
  };
  EXPECT_THAT(scan("stablehlo.maximum"), HasSubstr("padding=[0,7] window_dimensions=8"));
  EXPECT_THAT(scan("stablehlo.subtract"), HasSubstr(R"(op_name="chlo.scan")"));
}

TEST(ReadTest, RefusesAScaledDotThatDoesNotFit) {
  const Case cases[] = {
      {"", "neither block scaling nor sparsity"},
      {"block_scaling_config = #c<lhs = <scale_idx = 3>>", "names no further operand"},
      {"block_scaling_config = #c<lhs = <scale_idx = two>>", "malformed"},
      {"block_scaling_config = #c<rhs = <scale_idx = 2, block_sizes = [0]>>", "do not fit"},
      {"block_scaling_config = #c<rhs = <scale_idx = 2, strides = [3], steps = [1]>>",
       "do not fit"},
      {"sparsity_config = #c<lhs = <num_non_zero = 2, block_size = 4, idx = 2>>", "one element"},
  };
  for (const auto& [config, expected] : cases) {
    EXPECT_THAT(
        Read(Module(absl::StrCat(
            R"(%0 = "stablehlo.dot_general"(%a, %a, %a) <{dot_dimension_numbers = #stablehlo.dot<
          lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>}> {)",
            config, "} : (<T>, <T>, <T>) -> tensor<f32>"))),
        HasSubstr(expected));
  }
}

TEST(ReadTest, RefusesWithPlaceAndCause) {
  const Case cases[] = {
      {Module("%0 = stablehlo.add %a, %b : <T>"), "3:24 UNDEFINED_VALUE: `%b` is not defined"},
      {Module("%0 = stablehlo.abs %a#1 : <T>"), "3:20 UNDEFINED_VALUE: `%a` has no result #1"},
      {Module("%a = stablehlo.abs %a : <T>"),
       "3:1 REDEFINED_VALUE: `%a` is already defined on line 2"},
      {Module("%0 = stablehlo.abs %a : tensor<4xf32>"),
       "3:1 TYPE_MISMATCH: operand 0 of `stablehlo.abs` is 8xf32, but is written as 4xf32"},
      {Module("%0:2 = stablehlo.abs %a : <T>"), "3:1 SYNTAX_ERROR: the op has 1 results, but 2"},
      {Module("%0 = stablehlo.absolute %a : <T>"), "3:6 UNKNOWN_OP"},
      {Module("%0 = stablehlo.reverse %a, dim = [0] : <T>"), "3:28 SYNTAX_ERROR"},
      {Module("%0 = stablehlo.iota dim = 0 : tensor<8xf33>"), "3:40 UNSUPPORTED_TYPE"},
      {Module("%0 = stablehlo.iota dim = 0 : tensor<99999999999999999999xf32>"),
       "3:38 SYNTAX_ERROR"},
      {Module(R"(%0 = sdy.reshard %a <@n, [{}]> : <T>)"), "3:22 UNKNOWN_MESH"},
      {Module(R"(%0 = sdy.reshard %a <@m, [{"z"}]> : <T>)"),
       "3:28 UNKNOWN_AXIS: mesh `m` has no axis `z`; use one of `x`, `y`"},
      {Module(R"(%0 = sdy.reshard %a <@m, [{"x", "x"}]> : <T>)"), "3:21 AXIS_REUSED"},
      {Module(R"(%0 = sdy.reshard %a <@m, [{"x":(1)3}]> : <T>)"), "3:21 INVALID_SUB_AXIS"},
      {Module(R"(%0 = sdy.reshard %a <@m, [{}, {}]> : <T>)"), "3:1 RANK_MISMATCH"},
      {Module("sdy.manual_computation() in_shardings=[] out_shardings=[] manual_axes={} () {\n"
              "%0 = stablehlo.abs %a : <T> sdy.return } : () -> ()"),
       "4:20 UNDEFINED_VALUE: `%a` is defined outside"},
      {Module("", R"(sdy.mesh @n = <["x"=3]>)"), "5:1 INVALID_MESH: this mesh has 3 devices"},
      {Module("", R"(sdy.mesh @n = <["x"=0]>)"), "5:15 INVALID_MESH"},
      {Module("call @f() : () -> ()"), "3:1 UNDEFINED_FUNCTION"},
      {Module("call @main(%a) : (<T>) -> ()"), "3:1 RECURSIVE_CALL"},
      {Module("call @f(%a) : (<T>) -> ()", "func.func private @f(%b: tensor<f32>) { return }"),
       "3:1 CALL_MISMATCH: argument 0 is 8xf32 in the call, but f32 in `f`"},
      {Module("return %a : <T> } func.func @g() {"),
       "3:1 TYPE_MISMATCH: the function returns (8xf32)"},
      {Module("", "func.func @main() { return }"), "5:11 REDEFINED_SYMBOL"},
      {"func.func @f() { return } func.func @g() { return }", "0:0 NO_ENTRY_FUNCTION"},
      {"module {\n  func.func @main(", "2:19 SYNTAX_ERROR: expected a type, but the text ends"},
      {"module {\r  what", "2:3 SYNTAX_ERROR"},
      {" \n", "0:0 EMPTY_PROGRAM"},
      {"ML\xEFR\x0D", "0:0 NOT_MLIR_TEXT: the program is MLIR bytecode"},
      {"HloModule jit_f, entry", "0:0 NOT_MLIR_TEXT: the program is HLO text"},
      {"{ lambda ; a:f32[]. let", "0:0 NOT_MLIR_TEXT: the program is a jaxpr"},
      {R"('module @jit_f {\n}')", "0:0 NOT_MLIR_TEXT: the program is the Python repr"},
      {R"("module @jit_f {\n}")", "0:0 NOT_MLIR_TEXT: the program is the Python repr"},
      {"\x1f\x8b\x08", "0:0 INVALID_ENCODING"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(Read(text), StartsWith(expected)) << text;
}

TEST(ReadTest, EveryPrefixOfAProgramIsRefused) {
  for (const char* name : {"every_op.mlir", "every_op_generic.mlir"}) {
    const std::string text = Contents(absl::StrCat("core/formats/testdata/", name));
    for (size_t size = 1; size + 10 < text.size(); size += 37) {
      Context context;
      EXPECT_FALSE(ReadText(text.substr(0, size), context).ok()) << size;
    }
  }
}

TEST(ReadTest, KeepsToTheLimits) {
  std::string doubling = "func.func private @f0() { return }";
  for (int i = 1; i <= 60; ++i) {
    const std::string call = absl::StrCat("call @f", i - 1, "() : () -> () ");
    absl::StrAppend(&doubling, "func.func private @f", i, "() { ", call, call, "return }");
  }
  const std::string calls = Module("call @f60() : () -> ()", doubling);
  EXPECT_THAT(Read(calls), HasSubstr("TOO_MANY_OPS"));
  EXPECT_THAT(Read(calls, {.max_nesting = 10}), HasSubstr("NESTING_TOO_DEEP"));
  for (const std::string_view opening : {"\"a.b\"() ({", "\"a.b\"() : () -> tuple<tuple<"}) {
    std::string deep;
    for (int i = 0; i < 1000; ++i) deep += i > 0 && opening.ends_with('<') ? "tuple<" : opening;
    EXPECT_THAT(Read(Module(deep)), HasSubstr("NESTING_TOO_DEEP"));
  }
  EXPECT_THAT(Read(Module(""), {.max_rank = 0}), HasSubstr("RANK_TOO_HIGH"));
  EXPECT_THAT(Read(Module(""), {.max_devices = 4}), HasSubstr("TOO_MANY_DEVICES"));
}

std::string Gzipped(std::string_view text) {
  z_stream zlib{};
  deflateInit2(&zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string bytes(deflateBound(&zlib, text.size()), '\0');
  zlib.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  zlib.avail_in = text.size();
  zlib.next_out = reinterpret_cast<Bytef*>(bytes.data());
  zlib.avail_out = bytes.size();
  EXPECT_EQ(deflate(&zlib, Z_FINISH), Z_STREAM_END);
  bytes.resize(zlib.total_out);
  deflateEnd(&zlib);
  return bytes;
}

std::string Utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(ReadTest, ReadsFilesAsTheyAreSaved) {
  const std::string text = Contents("core/formats/testdata/every_op.mlir");
  const std::u16string wide(text.begin(), text.end());
  const std::string expected = Read(text);
  for (const std::string& saved : {
           absl::StrReplaceAll(text, {{"\n", "\r\n"}, {"  ", "\t"}}),
           absl::StrReplaceAll(text, {{"\n", " // \"{(% :\n"}, {" : (", " // a: }\n : ("}}),
           "\xEF\xBB\xBF" + text,
           Utf16(u"\uFEFF" + wide, false),
           Utf16(wide, true),
           Gzipped("\xEF\xBB\xBF" + text),
           Gzipped(text.substr(0, 9000)) + Gzipped(text.substr(9000)),
       }) {
    EXPECT_EQ(Read(saved), expected);
  }
  EXPECT_THAT(Read(Utf16(u"func.func @main(%a: f32 loc(\"é€𝄞\")) { return }", false)),
              HasSubstr("é€𝄞"));
  EXPECT_THAT(Read(Gzipped(text), {.max_request_bytes = 10000}), HasSubstr("REQUEST_TOO_LARGE"));
}

TEST(ReadTest, TakesTheCallersLineInPlaceOfAFrameworks) {
  Context context;
  const absl::StatusOr<Program> program = ReadText(R"mlir(
    func.func @main(%a: tensor<f32>) -> tensor<f32> {
      %0 = call @f(%a) : (tensor<f32>) -> tensor<f32> loc("/env/site-packages/mine/model.py":7:1)
      return %0 : tensor<f32>
    }
    func.func private @f(%a: tensor<f32>) -> tensor<f32> {
      %0 = stablehlo.abs %a : tensor<f32> loc(callsite("/src/flax/linen/linear.py":9:1 at "/usr/lib/python3.12/contextlib.py":81:1))
      %1 = stablehlo.abs %0 : tensor<f32> loc(fused["/env/site-packages/jax/numpy.py":1:1, "layer.py":3:1])
      return %1 : tensor<f32>
    })mlir",
                                                   context);
  ASSERT_EQ(program.status(), absl::OkStatus());
  const auto line = [&](int op) {
    return program->tables().origins()[program->op(program->main().ops[op]).location().origin].line;
  };
  EXPECT_EQ(line(0), 7);
  EXPECT_EQ(line(1), 3);
}

TEST(ReadTest, FindsNamesAndTheUsersOwnFrame) {
  Context context;
  const absl::StatusOr<Program> program = ReadText(R"mlir(#loc1 = loc("w[\22k\22]")
    func.func @main(%a: tensor<f32> loc(#loc1)) -> (tensor<f32> {jax.result_info = "out"}) {
      %0 = stablehlo.abs %a : tensor<f32> loc(#loc5)
      return %0 : tensor<f32> loc(unknown)
    }
    #loc2 = loc("abs"("/env/site-packages/jax/_src/numpy/ufuncs.py":9:1))
    #loc3 = loc("step"("model.py":12:4 to :20))
    #loc4 = loc(callsite(#loc2 at callsite(#loc3 at "train.py":3:0 to 4:2)))
    #loc5 = loc("jit(step)/abs"(#loc4)))mlir",
                                                   context);
  ASSERT_EQ(program.status(), absl::OkStatus());
  EXPECT_EQ(program->interface().arguments[0].name, "w[\"k\"]");
  EXPECT_EQ(program->interface().results[0].name, "out");
  const Location& location = program->op(program->main().ops[0]).location();
  const Origin& origin = program->tables().origins()[location.origin];
  EXPECT_EQ(absl::StrCat(location.line, ":", location.column, " ", origin.file, ":", origin.line,
                         ":", origin.column, " ", origin.scope),
            "3:7 model.py:12:4 jit(step)/abs");
}

TEST(EinsumTest, GivesTheShapeOrTheCause) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"bij,bjk->kbi", "5x2x3xf32"},
      {"...j,...k", "dimension 1 of operand 1 has size 4"},
      {"...ij,...jk", "2x3x5xf32"},
      {"bij,cjk", "2x2x3x5xf32"},
      {"bij,bjk->", "f32"},
      {"bij,bjk->z", "the einsum's result has a label"},
      {"bii,bjk", "label `i` stands twice"},
      {"ij,bjk", "term `ij` does not fit"},
  };
  for (const auto& [equation, expected] : cases) {
    Context context;
    Program program = *ReadText(
        "func.func @main(%a: tensor<2x3x4xf32>, %b: tensor<2x4x5xf32>) { return }", context);
    Builder builder(program, program.interface().main, {});
    const std::vector<ValueId> operands = program.main().arguments;
    const absl::StatusOr<ValueId> result = AddEinsum(builder, equation, operands);
    EXPECT_THAT(
        result.ok() ? FormatType(program.type(*result)) : std::string(result.status().message()),
        StartsWith(expected));
    EXPECT_EQ(Validate(program, context), absl::OkStatus());
  }
}

// A function with an 8x8 argument for each sharding.
std::string WithHloShardings(std::initializer_list<std::string_view> shardings) {
  std::string arguments;
  for (const std::string_view sharding : shardings) {
    absl::StrAppend(&arguments, arguments.empty() ? "" : ", ", "%a", arguments.size(),
                    ": tensor<8x8xf32> {mhlo.sharding = \"", sharding, "\"}");
  }
  return absl::StrReplaceAll(Read(absl::StrCat("func.func @main(", arguments, ") { return }")),
                             {{" = argument : 8x8xf32", ""}, {"_axis_", "a"}, {"\n", "; "}});
}

TEST(HloShardingTest, DerivesMeshes) {
  EXPECT_EQ(
      WithHloShardings({"{devices=[2,4]<=[8]}", "{devices=[2,4]<=[4,2]T(1,0)}", "{replicated}"}),
      "mesh mesh {a0=2, a1=2, a2=2}; %0 [{a0}, {a1, a2}]; %1 [{a2}, {a0, a1}]; %2 [{}, {}]; ");
  EXPECT_EQ(
      WithHloShardings({"{devices=[2,1,2]2,0,3,1 last_tile_dim_replicate}", "{maximal device=1}"}),
      "mesh mesh {a0=2, a1=2}; mesh maximal_mesh_1 {} device_ids=[1]; %0 [{a1}, {}]; "
      "%1 [] on maximal_mesh_1; ");
  EXPECT_EQ(WithHloShardings({"{devices=[2,2]0,1,3,2}", "{devices=[2,2]0,3,1,2}"}),
            "mesh mesh {a0=2, a1=2} device_ids=[0,1,3,2]; %0 [{a0}, {a1}]; %1 [{a1}, {a0}]; ");
  EXPECT_EQ(WithHloShardings({"{devices=[2,3]<=[6]}", "{devices=[3,2]<=[6]}"}),
            "mesh mesh {a0=2, a1=3}; mesh mesh_1 {a0=3, a1=2}; %0 [{a0}, {a1}]; "
            "%1 [{a0}, {a1}] on mesh_1; ");
  for (const std::string_view bad : {"{devices=[2,2]0,1,1,2}", "{devices=[2,2]<=[8]}", "{tiled}",
                                     "{devices=[2,1]<=[2]T(1)}", "{devices=[-2,-1]<=[2]}"}) {
    EXPECT_THAT(WithHloShardings({bad}), StartsWith("1:17 INVALID_HLO_SHARDING"));
  }
  EXPECT_THAT(WithHloShardings({"{devices=[2]<=[2]}"}), StartsWith("1:17 RANK_MISMATCH"));
}

TEST(HloShardingTest, GathersManualRegions) {
  constexpr std::string_view kText = R"(
    func.func @main(%a: tensor<8xui32>) -> tensor<8xui32> {
      %0 = stablehlo.custom_call @Sharding(%a) {backend_config = "unspecified_dims=[0]", mhlo.sharding = "{devices=[2]<=[2]}"} : (tensor<8xui32>) -> tensor<8xui32>
      %1 = stablehlo.custom_call @SPMDFullToShardShape(%0) {mhlo.sharding = "{manual}"} : (tensor<8xui32>) -> tensor<4xui32>
      %id = stablehlo.partition_id : tensor<ui32>
      %2 = stablehlo.broadcast %id, sizes = [4] : (tensor<ui32>) -> tensor<4xui32>
      %3 = stablehlo.add %1, %2 : tensor<4xui32>
      %4 = stablehlo.custom_call @Sharding(%3) {mhlo.sharding = "{manual}"} : (tensor<4xui32>) -> tensor<4xui32>
      %5 = stablehlo.custom_call @SPMDShardToFullShape(%4) {mhlo.sharding = "{devices=[2]<=[2]}"} : (tensor<4xui32>) -> tensor<8xui32>
      return %5 : tensor<8xui32>
    })";
  EXPECT_EQ(Read(kText), R"(mesh mesh {_axis_0=2}
%0 = argument : 8xui32
%1 = sharding_constraint %0 : 8xui32 [{_axis_0, ?}]
%2 = manual_computation %1 manual_axes=0 mesh=0 : 8xui32 [{_axis_0}]
  region %3 : 4xui32 [{_axis_0, ?}]
    %4 = partition_id : ui32
    %5 = broadcast_in_dim %4 : 4xui32
    %6 = add %3, %5 : 4xui32
    yield %6
result %2
)");
  EXPECT_THAT(Read(absl::StrReplaceAll(kText, {{"-> tensor<8xui32> {", "-> tensor<4xui32> {"},
                                               {"%5 : tensor<8xui32>", "%3 : tensor<4xui32>"}})),
              HasSubstr("UNSUPPORTED_MANUAL_REGION"));
}

}  // namespace
}  // namespace shardc
