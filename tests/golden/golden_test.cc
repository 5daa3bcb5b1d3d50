// Compares the plan of each program in this folder with the one in its file: see README.md.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/check/check.h"
#include "core/check/verify/verify.h"
#include "core/cost/schedule/schedule.h"
#include "core/formats/export/print.h"
#include "tests/support/plan_text.h"

namespace shardc {
namespace {

constexpr std::string_view kFolder = "tests/golden/";
constexpr std::string_view kDivider = "// --- per device\n";

std::vector<std::string> Names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(kFolder)) {
    if (entry.path().extension() == ".mlir") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

// What follows the divider. It is an error if the plan is wrong.
absl::StatusOr<std::string> DescribePlan(std::string_view text) {
  Context context;
  ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(const CostedPlan baseline,
                   Partition(program, propagation, {.search = false}, context));
  ASSIGN_OR_RETURN(const CostedPlan plan, Partition(program, propagation, {}, context));
  RETURN_IF_ERROR(CheckLayouts(plan.device, context));
  ASSIGN_OR_RETURN(const Verdict verdict, Verify(program, plan.device, {}, context));
  if (verdict.outcome != Outcome::kPassed) return absl::InternalError(verdict.reason.cause);

  const std::string printed = PrintProgram(plan.device.program);
  std::string comment;
  for (const std::string_view line : absl::StrSplit(printed, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&comment, "// ", line, "\n");
  }
  return absl::StrCat(comment, "// --- ", plan.estimate.schedule.totals.bytes.value,
                      " bytes; the baseline has ", baseline.estimate.schedule.totals.bytes.value,
                      "\n");
}

class Golden : public testing::TestWithParam<std::string> {};

TEST_P(Golden, PlanIsAsWritten) {
  const std::string path = absl::StrCat(kFolder, GetParam(), ".mlir");
  const std::string text = FileText(path);
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(text, absl::MaxSplits(kDivider, 1));
  const auto& [program, written] = parts;
  const absl::StatusOr<std::string> planned = DescribePlan(program);
  ASSERT_EQ(planned.status(), absl::OkStatus());
  if (std::getenv("SHARDC_UPDATE_GOLDENS") != nullptr) {
    ASSERT_TRUE(std::ofstream(path) << program << kDivider << *planned << std::flush);
  } else {
    EXPECT_EQ(*planned, written) << "if this is intended, run ./dev goldens";
  }
}

INSTANTIATE_TEST_SUITE_P(, Golden, testing::ValuesIn(Names()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace shardc
