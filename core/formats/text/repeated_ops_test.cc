#include "core/formats/text/repeated_ops.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/formats/export/print.h"
#include "core/formats/read.h"
#include "core/formats/text/name_table.h"
#include "core/ops/types/validate.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// All that is read of a text: the program with the names and places of its ops, or the error.
std::string Read(std::string_view text) {
  Context context;
  const absl::StatusOr<Program> program = ReadText(text, context);
  const absl::Status status = program.ok() ? Validate(*program, context) : program.status();
  if (!status.ok()) {
    const Diagnostic error = ToDiagnostic(status);
    return absl::StrCat(error.place.line, ":", error.place.column, " ", error.code, ": ",
                        status.message());
  }
  std::string all = PrintProgram(*program);
  for (const OpId id : program->op_ids()) {
    const Location& at = program->op(id).location();
    absl::StrAppend(&all, " ", at.line, ":", at.column, ":", at.origin.index());
  }
  for (const ValueId id : program->value_ids()) absl::StrAppend(&all, " ", program->value(id).name);
  return all;
}

// Its lines 5 and 6 are `first` and `second`.
std::string Module(std::string_view first, std::string_view second) {
  return absl::StrReplaceAll(absl::StrCat(R"(sdy.mesh @m = <["x"=2]>
      func.func @main(%a: <T>, %b: <T>, %z: tensor<f32>, %i: tensor<8xi32>, %t: tuple<<T>, <T>>) {
      %p:2 = call @two(%a) : (<T>) -> (<T>, <T>)
      %e = stablehlo.tuple : tuple<>
)",
                                          first, "\n", second, R"(
      return }
      func.func private @two(%a: <T>) -> (<T>, <T>) { return %a, %a : <T>, <T> }
      #loc1 = loc("one")
      #loc2 = loc("two"))"),
                             {{"<T>", "tensor<8xf32>"}});
}

// A line with a comment is never remembered, so this is what the parser alone makes of the two.
std::string Parsed(std::string_view first, std::string_view second) {
  return Read(Module(absl::StrCat(first.substr(0, first.find(" loc")), "//\r",
                                  first.substr(std::min(first.find(" loc"), first.size()))),
                     second));
}

struct Pair {
  std::string_view first;
  std::string_view second;
};

constexpr Pair kRepeats[] = {
    {"%0 = stablehlo.add %a, %a : <T>", "%1 = stablehlo.add %0, %p#1 : <T>"},
    {"%0 = stablehlo.abs %a : <T> loc(#loc1)", "%x = stablehlo.abs %b : <T> loc(#loc2)"},
    {"%c_1 = stablehlo.constant dense<1.5> : f32", "%c_2 = stablehlo.constant dense<1.5> : f32"},
    {R"(%0 = sdy.sharding_constraint %a <@m, [{"x"}]> : <T>)",
     R"(%1 = sdy.sharding_constraint %0 <@m, [{"x"}]> : <T> loc("f.py":1:2))"},
    {"%0:2 = call @two(%a) : (<T>) -> (<T>, <T>)", "%1:2 = call @two(%0#1) : (<T>) -> (<T>, <T>)"},
    {"%0 = stablehlo.reduce(%a init: %z) applies stablehlo.add across dimensions = [0] : "
     "(<T>, f32) -> f32",
     "%1 = stablehlo.reduce(%b init: %0) applies stablehlo.add across dimensions = [0] : "
     "(<T>, f32) -> f32"},
    {R"(%0 = "a.b"(%a) {s = "%a"} : (<T>) -> <T>)", R"(%1 = "a.b"(%b) {s = "%b"} : (<T>) -> <T>)"},
    {"%0 = stablehlo.abs %p #0 : <T>", "%1 = stablehlo.abs %b #0 : <T>"},
    {R"(%0 = stablehlo.einsum %a, %a, config = "i,j->ji" : (<T>, <T>) -> tensor<8x8xf32>)",
     R"(%1 = stablehlo.einsum %a, %b, config = "i,j->ji" : (<T>, <T>) -> tensor<8x8xf32>)"},
};

TEST(RepeatedOpsTest, ACopyIsWhatTheParserWouldMake) {
  for (const auto& [first, second] : kRepeats) {
    EXPECT_THAT(Parsed(first, second), StartsWith("mesh m")) << second;
    EXPECT_EQ(Read(Module(first, second)), Parsed(first, second));
  }
}

TEST(RepeatedOpsTest, AnyChangeToARepeatMeansWhatItMeansToTheParser) {
  for (const auto& [first, second] : kRepeats) {
    for (size_t at = 0; at <= second.size(); ++at) {
      for (const std::string_view text : {"", "0", "#", " ", "%", "\n", "\n, <T>", "\n-> <T>"}) {
        const std::string changed = std::string(second).replace(at, text.empty() ? 1 : 0, text);
        ASSERT_EQ(Read(Module(first, changed)), Parsed(first, changed)) << changed;
      }
    }
  }
}

TEST(RepeatedOpsTest, ChecksTheNamesAndTypesOfARepeat) {
  const auto after_abs = [](std::string_view second) {
    return Read(Module("%0 = stablehlo.abs %a : <T>", second));
  };
  EXPECT_THAT(after_abs("%1 = stablehlo.abs %i : <T>"), StartsWith("6:1 TYPE_MISMATCH"));
  EXPECT_THAT(after_abs("%1 = stablehlo.abs %t : <T>"), HasSubstr("has 2 operands"));
  EXPECT_THAT(after_abs("%1 = stablehlo.abs %e : <T>"), HasSubstr("has 0 operands"));
  EXPECT_THAT(after_abs("%1 = stablehlo.abs %1 : <T>"), StartsWith("6:20 UNDEFINED_VALUE"));
  EXPECT_THAT(after_abs("%1 = stablehlo.abs %00 : <T>"), StartsWith("6:20 UNDEFINED_VALUE"));
  EXPECT_THAT(after_abs("%1 = stablehlo.abs %p#2 : <T>"), StartsWith("6:20 UNDEFINED_VALUE"));
  EXPECT_THAT(after_abs("%0 = stablehlo.abs %b : <T>"),
              StartsWith("6:1 REDEFINED_VALUE: `%0` is already defined on line 5"));
  EXPECT_THAT(after_abs("sdy.manual_computation() in_shardings=[] out_shardings=[] manual_axes={} "
                        "() {\n%1 = stablehlo.abs %a : <T>\nsdy.return } : () -> ()"),
              StartsWith("7:20 UNDEFINED_VALUE: `%a` is defined outside"));
}

TEST(RepeatedOpsTest, FollowsAnAliasThatIsDefinedAnew) {
  EXPECT_THAT(Read(R"(
    !t = tensor<4xi32>
    func.func private @f() {
      %0 = stablehlo.iota dim = 0 : !t
      return
    }
    !t = tensor<6xi32>
    func.func @main() -> !t {
      %0 = stablehlo.iota dim = 0 : !t
      return %0 : !t
    })"),
              HasSubstr("6xi32"));
}

// Reads lines of the form `%name = anything %a`, and stands in for the parser. Gives an `r` for
// each that was read as a repeat, and a dot for each other.
std::string Repeats(std::string_view lines) {
  Context context;
  Program program(std::make_shared<Tables>());
  MlirText text(lines, program, context);
  const RegionId region = program.AddRegion();
  const TypeId type = program.tables().Intern(Type());
  const ValueId argument = program.AddArgument(region, type);
  text.values.Define("%a", argument);
  RepeatedOps repeats(text);
  std::string marks;
  while (text.cursor.Peek() == '%') {
    marks += repeats.Read(region, {}) ? 'r' : '.';
    if (marks.back() == 'r') continue;
    const OpId model = program.AddOp(region, {OpKind::kAbs, {argument}, {type}});
    text.cursor.SkipUntil("\n");
    repeats.Remember(model, OpKind::kUnknown, text.cursor.Here());
  }
  EXPECT_EQ(program.op_ids().size(), marks.size());
  return marks;
}

TEST(RepeatedOpsTest, ReadsRepeatsWithoutTheParser) {
  EXPECT_EQ(Repeats("%0 = one %a\n%1 = one %0x\n%2 = two %a\n%3 = one %a loc(#l)\n"
                    "%4 = two %3\r\n  %5 = one %4\nreturn"),
            "...rrr");
}

TEST(RepeatedOpsTest, FindsLayersAfterManyLinesThatDoNotRepeat) {
  std::string lines;
  for (int i = 0; i < 5000; ++i) absl::StrAppend(&lines, "%", i, " = once", i, " %a\n");
  for (int i = 5000; i < 10000; ++i) absl::StrAppend(&lines, "%", i, " = op", i % 101, " %a\n");
  EXPECT_THAT(Repeats(lines + "return"), EndsWith(std::string(2000, 'r')));
}

TEST(NameTableTest, TellsAllNamesApart) {
  const std::vector<std::string_view> names = {
      "%0",   "%00",    "%1",   "%01",   "%1a",  "%1-",      "%arg",        "%arg1", "%arg01", "%c",
      "%c_1", "%cst_1", "%cst", "%loc1", "%x_1", "%9999999", "%4294967297", "%99",   "%100"};
  NameTable table(/*text_size=*/1600);
  for (int32_t i = 0; i < std::ssize(names); ++i) {
    EXPECT_EQ(table[table.Find(names[i])], -1) << names[i];
    table[table.Find(names[i])] = i;
  }
  std::vector<std::string> texts;
  for (const std::string_view name : names) texts.push_back(absl::StrCat(name, "#2"));
  for (int32_t i = 0; i < std::ssize(names); ++i) {
    std::string_view text = texts[i];
    EXPECT_EQ(table[table.Take(text)], i) << names[i];
    EXPECT_EQ(text, "#2");
  }
}

}  // namespace
}  // namespace shardc
