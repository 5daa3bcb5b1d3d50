#include "core/threads/parallel.h"

#include <atomic>
#include <cstdint>
#include <latch>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/base/limits.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

TEST(Trials, RunAtOnceAndGiveTheErrorOfTheLowestIndex) {
  SetTrialAllowance({.threads = 4});
  Context request;
  std::latch all_started(4);
  const auto trial = [&](int64_t i, Context& own) {
    all_started.arrive_and_wait();
    own.Warn({.code = "DROPPED"});
    return i == 0 ? absl::OkStatus() : absl::InternalError(absl::StrCat(i));
  };
  EXPECT_EQ(RunTrials(4, /*op_count=*/1, request, trial), absl::InternalError("1"));
  EXPECT_TRUE(request.warnings().empty());
}

TEST(Trials, AllStopWithTheRequestAndNoMoreStart) {
  SetTrialAllowance({.threads = 3});
  std::atomic<int> started = 0;
  Context request({},
                  [&] { return started < 3 ? absl::OkStatus() : absl::CancelledError("stop"); });
  const auto trial = [&](int64_t, Context& own) {
    ++started;
    while (own.Poll().ok()) {
    }
    return absl::InternalError("cut short");
  };
  EXPECT_EQ(RunTrials(100, /*op_count=*/1, request, trial), absl::CancelledError("stop"));
  EXPECT_EQ(started, 3);
}

TEST(Trials, OfLargerProgramsGetFewerThreads) {
  SetTrialAllowance({.threads = 64});
  EXPECT_EQ(TrialThreads(1000), 64);
  EXPECT_EQ(TrialThreads(120'000), 15);
  EXPECT_EQ(TrialThreads(5'000'000), 1);
}

}  // namespace
}  // namespace shardc
