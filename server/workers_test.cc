#include "server/workers.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/memory.h"

namespace shardc::server {
namespace {

using Ending = Workers::Ending;
using testing::_;
using testing::FieldsAre;

constexpr int64_t kMiB = 1 << 20;
constexpr int64_t kLimit = 64 * kMiB;

enum Task : char { kNothing, kLoop, kGrow, kAllocateAtOnce, kGrowOnThreads, kTakeTurns, kCrash };

struct Family {
  pid_t worker = 0;
  pid_t parent = 0;
};

// It never polls.
bool Serve(Link& link) {
  Task task{};
  if (!link.Receive(&task, 1)) return false;
  const HugePages huge_pages;
  const MemoryMeter memory(kLimit);
  std::vector<std::string> kept;
  while (task == kLoop) getppid();
  while (task == kGrow) kept.emplace_back(1000, 'x');
  if (task == kAllocateAtOnce) kept.emplace_back(1024 * kMiB, 'x');
  // Each thread stays far below the limit, and only the first kind keeps what it allocates.
  for (int i = 0; (task == kGrowOnThreads || task == kTakeTurns) && i < 5000; ++i) {
    std::thread([&] { kept.emplace_back(30000, 'x'); }).join();
    if (task == kTakeTurns) kept.clear();
  }
  if (task == kCrash) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::abort();
  }
  const Family family = {getpid(), getppid()};
  return link.Send(&family, sizeof family);
}

class WorkersTest : public testing::Test {
 protected:
  Ending Run(Task task, int64_t worker = 0) {
    int looks = 0;
    const auto interrupt = [&] {
      return task == kLoop && ++looks > 3 ? absl::DeadlineExceededError("") : absl::OkStatus();
    };
    return workers_.Use(worker, interrupt, [&](Link& link) {
      return link.Send(&task, 1) && link.Receive(&family_, sizeof family_);
    });
  }

  pid_t PidOf(int64_t worker) {
    EXPECT_EQ(Run(kNothing, worker).kind, Ending::kDone);
    return family_.worker;
  }

  Workers workers_{2, Serve};
  Family family_;
};

TEST_F(WorkersTest, StopALoopThatNeverPollsAndLeaveTheOthersAlone) {
  const pid_t first = PidOf(0);
  const pid_t second = PidOf(1);
  EXPECT_EQ(PidOf(0), first);
  EXPECT_EQ(Run(kLoop).kind, Ending::kStopped);
  EXPECT_EQ(kill(first, 0), -1) << "it is gone";
  EXPECT_NE(PidOf(0), first);
  EXPECT_EQ(PidOf(1), second);
}

TEST_F(WorkersTest, EndAtTheAllocationThatPassesTheLimit) {
  for (const Task task : {kGrow, kAllocateAtOnce, kGrowOnThreads}) {
    EXPECT_THAT(Run(task),
                FieldsAre(Ending::kExited, kOutOfMemoryExitCode, testing::Lt(kLimit * 3 / 2)));
  }
  EXPECT_EQ(Run(kNothing).kind, Ending::kDone);
}

TEST_F(WorkersTest, DoNotCountWhatThreadsHaveFreed) {
  EXPECT_EQ(Run(kTakeTurns).kind, Ending::kDone);
}

TEST_F(WorkersTest, OutliveACrash) {
  EXPECT_THAT(Run(kCrash), FieldsAre(Ending::kSignalled, SIGABRT, _));
  EXPECT_EQ(Run(kNothing).kind, Ending::kDone);
}

TEST_F(WorkersTest, SayWhenNoMoreCanStart) {
  PidOf(0);
  EXPECT_TRUE(workers_.can_start());
  kill(family_.parent, SIGKILL);
  while (workers_.can_start()) usleep(1000);
  EXPECT_EQ(Run(kNothing, 1).kind, Ending::kNotStarted);
}

}  // namespace
}  // namespace shardc::server
