#include "core/ir/literal.h"

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/pace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

using enum ElementType;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

// The literal written out again, or the error.
std::string Decoded(std::string_view text, const Type& type) {
  absl::StatusOr<std::vector<Scalar>> elements = DecodeLiteral(text, type);
  Pace pace;
  EXPECT_EQ(CheckLiteral(text, type, pace).ok(), elements.ok()) << text;
  if (!elements.ok()) return std::string(elements.status().message());
  if (elements->size() == 1) return ScalarLiteral(elements->front(), type.element);
  return ListLiteral(*elements, type);
}

TEST(Literal, DecodesEveryForm) {
  EXPECT_EQ(Decoded("1.5", {kF32, {4, 4}}), "1.500000e+00");
  EXPECT_EQ(Decoded("0xFF800000", {kF32}), "0xFF800000");
  EXPECT_EQ(Decoded("0.1", {kBF16}), "1.000977e-01");
  EXPECT_EQ(Decoded("0.1234567890123", {kF64}), "1.2345678901230001e-01");
  EXPECT_EQ(Decoded("[[1, -2], [ 255,0x10 ]]", {kI8, {2, 2}}), "[[1, -2], [-1, 16]]");
  EXPECT_EQ(Decoded("18446744073709551615", {kU64}), "18446744073709551615");
  EXPECT_EQ(Decoded("[true, false]", {kI1, {2}}), "[true, false]");
  EXPECT_EQ(Decoded("(1.0, -2.0)", {kC64}), "(1.000000e+00,-2.000000e+00)");
  EXPECT_EQ(Decoded("", {kF32, {0, 3}}), "");
  EXPECT_EQ(Decoded(R"("0x0100FEFF")", {kI16, {2}}), "[1, -2]");
  EXPECT_EQ(Decoded(R"("0x0000803F")", {kF32, {9}}), "1.000000e+00");
  EXPECT_EQ(Decoded(R"("0x0000803F000000C0")", {kC64}), "(1.000000e+00,-2.000000e+00)");
  EXPECT_EQ(Decoded(R"("0x05")", {kI1, {3}}), "[true, false, true]");
  EXPECT_EQ(Decoded(R"("0x010001")", {kI1, {3}}), "[true, false, true]");
}

TEST(Literal, RefusesWhatDoesNotFit) {
  EXPECT_THAT(Decoded("[1, 2, 3]", {kI32, {2}}), HasSubstr("has length 3"));
  EXPECT_THAT(Decoded("[[1]]", {kI32, {1}}), HasSubstr("nested too deeply"));
  EXPECT_THAT(Decoded("[1, 2]", {kI32, {1, 2}}), HasSubstr("expected `[`"));
  EXPECT_THAT(Decoded("256", {kI8}), HasSubstr("a value of i8"));
  EXPECT_THAT(Decoded("-129", {kI8}), HasSubstr("a value of i8"));
  EXPECT_THAT(Decoded("-1", {kU8}), HasSubstr("a value of ui8"));
  EXPECT_THAT(Decoded("1.5", {kI32}), HasSubstr("a value of i32"));
  EXPECT_THAT(Decoded("1 2", {kI32}), HasSubstr("expected its end"));
  EXPECT_THAT(Decoded("", {kI32}), HasSubstr("is empty"));
  EXPECT_THAT(Decoded(R"("0x010203")", {kI16, {2}}), HasSubstr("has 3 bytes"));
  EXPECT_THAT(Decoded(R"("0xZZ")", {kI8}), HasSubstr("not hexadecimal"));
}

TEST(Literal, AnswersCheapQuestions) {
  EXPECT_THAT(SplatLiteral("[[7], [7]]", {kI32, {2, 1}}), Optional(std::string("7")));
  EXPECT_EQ(SplatLiteral("[7, 8]", {kI32, {2}}), std::nullopt);
  EXPECT_THAT(SmallIntegers("3", {kI64, {2}}), Optional(ElementsAre(3, 3)));
  EXPECT_EQ(SmallIntegers("3", {kI64, {1000}}), std::nullopt);
  EXPECT_TRUE(IsIdentityLiteral("-0.0", {kF32}, Combiner::kSum));
  EXPECT_TRUE(IsIdentityLiteral("0xFF80", {kBF16}, Combiner::kMax));
  EXPECT_FALSE(IsIdentityLiteral("0", {kI32}, Combiner::kMax));
  EXPECT_EQ(IdentityLiteral(Combiner::kMin, kU8), "255");
  EXPECT_EQ(IdentityLiteral(Combiner::kMax, kF8E4M3FN), "-4.480000e+02");
  EXPECT_EQ(IdentityLiteral(Combiner::kAnd, kI1), "true");
}

TEST(Scalar, EveryNarrowFloatKeepsItsBitsAndRoundsToEven) {
  for (int e = static_cast<int>(kF4E2M1FN); e <= static_cast<int>(kF16); ++e) {
    const auto element = static_cast<ElementType>(e);
    for (uint64_t bits = 0; bits < 1U << BitWidth(element); ++bits) {
      const double value = FromBits(bits, element).real();
      const double next = FromBits(bits + 1, element).real();
      if (std::isnan(value)) continue;
      ASSERT_EQ(ToBits(Scalar::Real(value), element), bits) << ElementName(element);
      if (!(value > 0 && next > value && std::isfinite(next)) || element == kF8E8M0FNU) continue;
      ASSERT_EQ(ToBits(Scalar::Real((value + next) / 2), element), bits + bits % 2)
          << ElementName(element);
    }
  }
  EXPECT_EQ(Highest(kF8E4M3FNUZ).real(), 240);
  EXPECT_EQ(Highest(kF4E2M1FN).real(), 6);
  EXPECT_EQ(Narrow(Scalar::Real(65520), kF16).real(), INFINITY);
  EXPECT_TRUE(std::isnan(Narrow(Scalar::Real(500), kF8E4M3FN).real()));
}

}  // namespace
}  // namespace shardc
