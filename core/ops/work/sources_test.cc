#include "core/ops/work/sources.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/formats/read.h"

namespace shardc {
namespace {

std::optional<double> ShareOf(std::string_view literal, int entries) {
  const std::string type = absl::StrCat("tensor<", entries, "xi8>");
  const std::string text =
      absl::StrCat("func.func @main() -> ", type, " { %m = stablehlo.constant dense<", literal,
                   "> : ", type, " return %m : ", type, " }");
  Context context;
  const Program program = ReadText(text, context).value();
  const std::optional<Density> density = DensityOf(program, program.main().results[0]);
  return density.has_value() ? std::optional(density->share) : std::nullopt;
}

TEST(DensityOf, CountsTheEntriesThatAreNotZero) { EXPECT_EQ(ShareOf("[2, 0, 0, 0]", 4), 0.25); }

// Each of thousands of kernels may ask for the same mask, with no poll for the deadline meanwhile.
TEST(DensityOf, DoesNotDecodeALargeMask) {
  EXPECT_EQ(ShareOf("1", 1 << 14), 1.0);
  EXPECT_EQ(ShareOf("1", 1 << 20), std::nullopt);
  EXPECT_EQ(ShareOf(absl::StrCat("[1,", std::string(1 << 20, ' '), "0]"), 2), std::nullopt);
}

}  // namespace
}  // namespace shardc
