#include "core/plan/restructure/restructure.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/base/status_macros.h"
#include "core/check/check.h"
#include "core/check/verify/verify.h"
#include "core/formats/read.h"
#include "core/lower/lower.h"
#include "core/ops/types/validate.h"
#include "tests/random/generator.h"

namespace shardc {
namespace {

struct Tally {
  int folds = 0;
  int shifts = 0;
  int passed = 0;
};

// The partitioner would drop a form that is not cheaper, and with it any fault in that form.
absl::Status PlanAndVerify(const Program& program, const Simplified& form, Tally& tally,
                           Context& context) {
  Choices choices(*form.program);
  Resharder resharder(program.tables(), context);
  ASSIGN_OR_RETURN(const Plan plan, Planner(form, choices).Make({}, resharder, context));
  ASSIGN_OR_RETURN(const DeviceProgram device, Lower(form, plan, choices, resharder, context));
  RETURN_IF_ERROR(Validate(device.program, context));
  RETURN_IF_ERROR(CheckLayouts(device, context));
  ASSIGN_OR_RETURN(const Verdict verdict, Verify(program, device, {}, context));
  EXPECT_NE(verdict.outcome, Outcome::kMismatch) << verdict.reason.cause;
  tally.passed += verdict.outcome == Outcome::kPassed ? 1 : 0;
  return absl::OkStatus();
}

absl::Status CheckForms(const std::string& text, Tally& tally) {
  Context context;
  ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(const Simplified simplified, Simplify(program, propagation, context));
  ASSIGN_OR_RETURN(const std::optional<Simplified> reordered,
                   WithFoldsReordered(simplified, context));
  if (reordered) {
    ++tally.folds;
    RETURN_IF_ERROR(PlanAndVerify(program, *reordered, tally, context));
  }
  return ForEachFormOfShifts(reordered.value_or(simplified), context, [&](const Simplified& form) {
    ++tally.shifts;
    return PlanAndVerify(program, form, tally, context);
  });
}

TEST(Restructure, EveryFormOfARandomChainGivesItsResults) {
  constexpr int kCount = 600;
  Tally tally;
  for (uint64_t seed = 0; seed < kCount && !HasFailure(); ++seed) {
    const std::string text = RandomChains(seed);
    SCOPED_TRACE(text);
    EXPECT_EQ(CheckForms(text, tally), absl::OkStatus()) << "seed " << seed;
  }
  EXPECT_GT(tally.folds, kCount / 20);
  EXPECT_GT(tally.shifts, kCount / 3);
  EXPECT_GT(tally.passed, (tally.folds + tally.shifts) * 9 / 10);
}

}  // namespace
}  // namespace shardc
