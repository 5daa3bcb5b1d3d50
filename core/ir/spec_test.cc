#include "core/ir/spec.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/ir/parse_type.h"

namespace shardc {
namespace {

using ::testing::HasSubstr;

const std::vector<Mesh> kMeshes = {{"mesh", {{"x", 8}, {"y", 2}, {"it's", 2}, {"P", 2}}},
                                   {"other", {{"0", 32}, {"None", 2}}}};

TEST(Spec, ReadsEverySpelling) {
  for (const auto& [text, canonical] : std::vector<std::pair<std::string, std::string>>{
           {"P(('x',), None)", "P('x', None)"},
           {"PartitionSpec((\"x\",\"y\"),)", "P(('x', 'y'), None)"},
           {"jax.sharding.PartitionSpec(None, ['y'])", "P(None, 'y')"},
           {" jax.P ( 'x' ) ", "P('x', None)"},
           {"P()", "P(None, None)"},
           {"", "P(None, None)"},
           {"[[]]", "P(None, None)"},
           {"x,None", "P('x', None)"},
           {"(y,x)", "P(('y', 'x'), None)"},
           {"('x', None)", "P('x', None)"},
           {"(None, ('x', 'y'))", "P(None, ('x', 'y'))"},
           {"(x, y), P", "P(('x', 'y'), 'P')"},
           {"[{\"x\":(1)2, \"x\":(2)4}, {}]", "P('x', None)"},
           {"P('x:(2)4', unreduced={'y', 'x:(1)2'})",
            "P('x:(2)4', None, unreduced={'x:(1)2', 'y'})"},
           {"P(unreduced={'y'}, unreduced_kind=min)",
            "P(None, None, unreduced={'y'}, combiner='min')"},
           {"P(unreduced=frozenset({'y'}), combiner='max')",
            "P(None, None, unreduced={'y'}, combiner='max')"},
           {"P(\"it's\")", "P('it\\'s', None)"},
           {"#sdy.sharding<@other, [{\"None\"}, {0}]>", "P('None', '0')"},
       }) {
    const absl::StatusOr<Annotation> annotation = ParseSpec(text, kMeshes, 0, 2);
    ASSERT_TRUE(annotation.ok()) << text << ": " << annotation.status();
    EXPECT_EQ(FormatSpec(kMeshes, annotation->ToSharding(2)), canonical) << text;
    EXPECT_EQ(ParseSpec(canonical, kMeshes, annotation->mesh, 2)->ToSharding(2),
              annotation->ToSharding(2));
  }
}

TEST(Spec, KeepsWhatOnlyAnAnnotationHas) {
  const Annotation annotation =
      *ParseSpec("[{x, ?}p2, P.UNCONSTRAINED], replicated={y}", kMeshes, 0, 3);
  EXPECT_EQ(annotation.dims[0], (DimAnnotation{{WholeAxis(kMeshes, 0, 0)}, true, 2}));
  EXPECT_EQ(annotation.dims[1], DimAnnotation{.open = true});
  EXPECT_EQ(annotation.dims[2], DimAnnotation{});
  EXPECT_EQ(AxisNames(kMeshes, annotation.replicated), "y");
}

TEST(Spec, SaysWhatIsWrong) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"P('z')", "the mesh has no axis `z`; its axes are `x`, `y`"},
           {"P('x'", "expected `,` or `)` at the end"},
           {"P('x)", "closing quote"},
           {"P('x') y", "expected the end at `y`"},
           {"x, x", "axis `x` is used in both dimension 0 and dimension 1"},
           {"x, y, None", "has 3 dimensions but the value has 2"},
           {"'x:(3)2'", "is not a part of an axis of size 8"},
           {"'x:(99999999999)2'", "is not a part of an axis of size 8"},
           {"[{?, x}]", "nothing after `?`"},
           {"unreduced={x}, y", "a keyword"},
           {"unreduced={x}, combiner=mean", "`mean` is not a combiner"},
           {"<@third, []>", "no mesh `@third`"},
           {std::string(100'000, '('), "expected an axis name"},
       }) {
    EXPECT_THAT(ParseSpec(text, kMeshes, 0, 2).status().message(), HasSubstr(message));
  }
  EXPECT_TRUE(ParseSpec("P(None)", {}, 0, 2).ok());
  EXPECT_EQ(ToDiagnostic(ParseSpec("x", {}, 0, 2).status()).code, "UNKNOWN_AXIS");
}

TEST(Spec, ReadsMeshes) {
  for (const char* text : {"x=2,y=4", "{'x': 2, 'y': 4}", "<[\"x\"=2, \"y\"=4]>", "x:2, y:4,"}) {
    EXPECT_EQ(*ParseMesh(text, {}), (Mesh{"mesh", {{"x", 2}, {"y", 4}}})) << text;
  }
  EXPECT_EQ(*ParseMesh("2x4", {}), (Mesh{"mesh", {{"0", 2}, {"1", 4}}}));
  for (const char* text : {"", "x", "x=0", "x=2,x=2", "x=two", "x=2 y=2", "x=99999999999"}) {
    EXPECT_FALSE(ParseMesh(text, {}).ok()) << text;
  }
}

TEST(Spec, ReadsTypes) {
  for (const auto& [text, canonical] : {std::pair{"8x16xi8", "8x16xi8"},
                                        {"tensor<?x2xcomplex<f32>>", "?x2xcomplex<f32>"},
                                        {"index", "index"},
                                        {"bfloat16[8, 16]", "8x16xbf16"},
                                        {"u8[]", "ui8"}}) {
    EXPECT_EQ(FormatType(*ParseType(text, {})), canonical);
  }
  for (const char* text : {"", "8x16", "8x", "-1xf32", "8xf33", "9999999999x9999999999xf32"}) {
    EXPECT_FALSE(ParseType(text, {}).ok()) << text;
  }
}

}  // namespace
}  // namespace shardc
