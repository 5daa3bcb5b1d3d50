#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/limits.h"
#include "core/cost/calibration/cells.h"
#include "core/cost/calibration/fit.h"
#include "core/cost/calibration/measurement.h"

namespace shardc::calibration {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;

TEST(Cells, ReadsNumbersOrRefusesThem) {
  const NumberForm count = {Quantity::kCount, 1};
  const NumberForm seconds = {Quantity::kSeconds, 1};
  const NumberForm with_commas = {Quantity::kSeconds, 1, ','};
  EXPECT_EQ(*ReadNumber("1,024", count), 1024);
  EXPECT_EQ(*ReadNumber("1.024", count), 1024);
  EXPECT_EQ(*ReadNumber("1 024.0", count), 1024);
  EXPECT_EQ(*ReadNumber("1.024", seconds), 1.024);
  EXPECT_EQ(*ReadNumber("0,024", seconds), 0.024);
  EXPECT_EQ(*ReadNumber("1,024E-3", seconds), 1.024e-3);
  EXPECT_EQ(*ReadNumber("1,024", with_commas), 1.024);
  EXPECT_EQ(*ReadNumber("1.024", with_commas), 1024);
  EXPECT_EQ(*ReadNumber("1.5 KiB", {Quantity::kBytes, 1}), 1536);
  for (const char* cell : {"1,024", "", "nan", "-1", "1e999", "3 MiB", "1-2"}) {
    EXPECT_FALSE(ReadNumber(cell, seconds).ok()) << cell;
  }
  EXPECT_FALSE(ReadNumber("1.5", count).ok());
}

constexpr std::string_view kLog = R"(# Using devices
#  Rank 0 Pid 7 on a device 0 [0x00] NVIDIA A100
#  Rank 1 Pid 8 on b device 0 [0x00] NVIDIA A100
  1000000 250000 float sum  100 10.00 10.00 0e+00 100 10.00 10.00 0e+00
  4000000 1000000 float sum -1 250.0 16.00 16.00 0 250 16.00 16.00 0
)";
constexpr std::string_view kTable = R"(op;"size [KiB]";gpus;m;n;k;dtype;time (ms)
psum;4;2;;;;;0,5
gemm;;;8;8;8;fp16;1 us
)";

// Whatever is read of a file that was cut short must be good to fit.
TEST(Readers, TakeEveryPrefixOfAFile) {
  for (const std::string_view text : {kLog, kTable}) {
    for (size_t length = 0; length <= text.size(); ++length) {
      Context context;
      const auto read = ReadMeasurements({.text = text.substr(0, length)}, context);
      if (length == text.size()) EXPECT_EQ(read.value().size(), 2);
      if (!read.ok()) continue;
      EXPECT_TRUE(std::ranges::all_of(*read, [](const Measurement& m) { return m.seconds > 0; }));
    }
  }
}

TEST(Fit, FindsTheFigureThatDiffersAndIgnoresAnOddRow) {
  const hardware::Hardware start = hardware::Profiles().front();
  hardware::Hardware truth = start;
  truth.product_efficiency = 0.4;
  std::vector<Measurement> measurements;
  for (const double flops : {1e6, 1e8, 1e10, 1e11, 1e12, 1e13, 1e14}) {
    const KernelWork work = {flops, ElementType::kBF16};
    measurements.push_back(
        {.kind = {Subject::kProduct}, .seconds = KernelSeconds(truth, work), .work = work});
  }
  measurements.back().seconds *= 10;
  Context context;
  const Fit fit = FitHardware(start, measurements, context).value();
  EXPECT_THAT(fit.figures, ElementsAre(Field(&FittedFigure::field, "product_efficiency")));
  EXPECT_NEAR(fit.hardware.product_efficiency, 0.4, 0.005);
}

}  // namespace
}  // namespace shardc::calibration
