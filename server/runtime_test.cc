#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <future>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/admission.h"
#include "server/log.h"
#include "server/machine.h"
#include "server/outbox.h"

namespace shardc::server {
namespace {

using testing::EndsWith;

constexpr int64_t kMiB = 1 << 20;
constexpr int64_t kGiB = 1 << 30;

// Keeps its worker until it is released.
class HeldJob : public Admission::Job {
 public:
  void AwaitStart() { started_.get_future().wait(); }
  void Release() { released_.set_value(); }

  void Run(int64_t) override {
    started_.set_value();
    released_.get_future().wait();
  }
  void Deliver() override {}

 private:
  std::promise<void> started_;
  std::promise<void> released_;
};

// Adds its name to a list.
class NamedJob : public Admission::Job {
 public:
  NamedJob(char name, std::string& list) : name_(name), list_(list) {}
  void Run(int64_t) override { list_ += name_; }
  void Deliver() override {}

 private:
  char name_;
  std::string& list_;
};

TEST(AdmissionTest, BoundsTheQueueInEntriesAndBytesAndKeepsItsOrder) {
  std::string ran;
  HeldJob held;
  NamedJob a('a', ran), b('b', ran), c('c', ran), d('d', ran);
  {
    Admission admission({.workers = 1, .max_queue = 2, .max_queue_bytes = 100});
    EXPECT_TRUE(admission.Submit(held, 1000)) << "a free worker takes a job of any size";
    EXPECT_TRUE(admission.Submit(a, 60)) << "whether or not that worker has woken";
    held.AwaitStart();
    EXPECT_FALSE(admission.Submit(b, 41));
    EXPECT_TRUE(admission.Submit(c, 40));
    EXPECT_FALSE(admission.HasRoom());
    EXPECT_FALSE(admission.Submit(d, 0));
    EXPECT_THAT(admission.load(), testing::FieldsAre(1, 2, 100));

    EXPECT_FALSE(admission.Withdraw(held));
    EXPECT_FALSE(admission.Withdraw(b));
    EXPECT_TRUE(admission.Withdraw(a));
    EXPECT_TRUE(admission.Submit(d, 60));
    held.Release();
  }
  EXPECT_EQ(ran, "cd");
}

struct CountedReply : Outbox::Reply {
  void Cut() override { ++cuts; }
  int cuts = 0;
};

absl::Status GiveUp() { return absl::CancelledError(); }

TEST(OutboxTest, MakesAReplyWaitAndCutsNoneBeforeItsTime) {
  Outbox outbox({.max_bytes = 100, .small_bytes = 5, .patience = std::chrono::hours(1)});
  CountedReply huge, first, second, small;
  EXPECT_TRUE(outbox.Enter(huge, 1000, GiveUp).ok()) << "it is alone";
  EXPECT_FALSE(outbox.Enter(first, 60, GiveUp).ok());
  EXPECT_TRUE(outbox.Enter(small, 5, GiveUp).ok());
  outbox.Leave(huge);
  EXPECT_TRUE(outbox.Enter(first, 60, GiveUp).ok());
  EXPECT_FALSE(outbox.Enter(second, 36, GiveUp).ok());
  outbox.Leave(second);
  EXPECT_TRUE(outbox.Enter(second, 35, GiveUp).ok());
  EXPECT_THAT(outbox.load(), testing::FieldsAre(100, 0));
}

TEST(OutboxTest, CutsAnOverdueReplyOnlyForAnotherAndCountsItUntilItLeaves) {
  Outbox outbox({.max_bytes = 100, .small_bytes = 0, .patience = std::chrono::hours(-1)});
  CountedReply unread, fitting, next;
  EXPECT_TRUE(outbox.Enter(unread, 60, GiveUp).ok());
  EXPECT_TRUE(outbox.Enter(fitting, 40, GiveUp).ok());
  outbox.Leave(fitting);
  EXPECT_EQ(unread.cuts, 0);
  EXPECT_FALSE(outbox.Enter(next, 60, GiveUp).ok());
  EXPECT_THAT(outbox.load(), testing::FieldsAre(60, 1));

  std::jthread leaves([&] { outbox.Leave(unread); });
  EXPECT_TRUE(outbox.Enter(next, 60, [] { return absl::OkStatus(); }).ok());
  EXPECT_EQ(unread.cuts, 1);
}

TEST(AdmissionTest, AWorkerIsFreeBeforeItsResultIsDelivered) {
  struct Chain : Admission::Job {
    void Run(int64_t) override {}
    void Deliver() override {
      if (--left == 0 || !admission->Submit(*this, 1)) ended.set_value();
    }
    Admission* admission = nullptr;
    int left = 100;
    std::promise<void> ended;
  } chain;
  std::future<void> ended = chain.ended.get_future();
  Admission admission({.workers = 1, .max_queue = 0});
  chain.admission = &admission;
  ASSERT_TRUE(admission.Submit(chain, 1));
  ended.wait();
  EXPECT_EQ(chain.left, 0);
}

TEST(AdmissionTest, UnderContentionEachJobRunsOrIsWithdrawnOnce) {
  constexpr Capacity kCapacity = {.workers = 3, .max_queue = 5, .max_queue_bytes = 40};
  struct Counted : Admission::Job {
    void Run(int64_t) override {
      ++ends;  // Not atomic, so that ThreadSanitizer sees any second owner.
      std::this_thread::yield();
    }
    void Deliver() override {}
    int ends = 0;
  };
  std::vector<std::vector<Counted>> jobs(6, std::vector<Counted>(1000));
  {
    Admission admission(kCapacity);
    std::vector<std::jthread> clients;
    for (std::vector<Counted>& own : jobs) {
      clients.emplace_back([&] {
        for (size_t i = 0; i < own.size(); ++i) {
          while (!admission.Submit(own[i], i % 16)) std::this_thread::yield();
          if (i % 3 == 1 && admission.Withdraw(own[i - 1])) ++own[i - 1].ends;
          const Admission::Load load = admission.load();
          EXPECT_LE(load.running + load.waiting, kCapacity.workers + kCapacity.max_queue);
          EXPECT_GE(admission.RetryDelay(), std::chrono::milliseconds(50));
        }
      });
    }
  }
  for (const std::vector<Counted>& own : jobs) {
    EXPECT_EQ(std::ranges::count(own, 1, &Counted::ends), own.size());
  }
}

class LogTest : public testing::Test {
 protected:
  LogTest() { EXPECT_EQ(pipe(ends_.data()), 0); }

  int reader() const { return ends_[0]; }
  int writer() const { return ends_[1]; }

  std::string ReadToEnd() const {
    std::string text;
    std::array<char, 4096> chunk{};
    while (const ssize_t size = read(reader(), chunk.data(), chunk.size())) {
      text.append(chunk.data(), size);
    }
    return text;
  }

 private:
  std::array<int, 2> ends_{};
};

TEST_F(LogTest, AnyTextStaysInItsString) {
  const LogLine line = LogLine("e")
                           .Text("a", "\"\\\n\x1b\xff.")
                           .Text("none", "")
                           .Count("n", 7)
                           .Seconds("s", absl::Milliseconds(1500));
  EXPECT_THAT(line.ToString(), EndsWith(R"(Z","event":"e","a":"\"\\???.","n":7,"s":1.500000})"
                                        "\n"));
}

TEST_F(LogTest, AReaderThatStallsCostsWholeLinesAndBlocksNoWriter) {
  constexpr int kThreads = 4;
  constexpr int kLines = 2000;  // Far more than a pipe holds.
  std::future<std::string> text;
  int64_t dropped = 0;
  {
    Log log(writer(), /*max_backlog_bytes=*/1000);
    std::vector<std::jthread> threads;
    for (int i = 0; i < kThreads; ++i) {
      threads.emplace_back([&] {
        for (int line = 0; line < kLines; ++line) log.Write(LogLine("e"));
      });
    }
    threads.clear();
    dropped = log.dropped_lines();
    text = std::async(std::launch::async, [this] { return ReadToEnd(); });
  }
  close(writer());
  EXPECT_GT(dropped, 0);
  EXPECT_EQ(text.get().size(), (kThreads * kLines - dropped) * LogLine("e").ToString().size());
}

TEST_F(LogTest, AReaderThatIsGoneDoesNotEndTheProcess) {
  close(reader());
  Log log(writer());
  log.Write(LogLine("e"));
  while (log.dropped_lines() == 0) std::this_thread::yield();
  EXPECT_EQ(log.dropped_lines(), 1);
}

TEST(MachineTest, TakesTheLeastQuotaOfItsControlGroups) {
  struct Case {
    std::string groups;
    std::vector<std::pair<std::string, std::string>> files;
    Machine expected;
  };
  constexpr Machine kHost = {.cpus = 64, .memory_bytes = 100 * kGiB};
  const std::vector<Case> cases = {
      {"", {}, kHost},
      {"0::/\n", {{"cpu.max", "max 100000\n"}, {"memory.max", "max\n"}}, kHost},
      {"0::/\n", {{"cpu.max", "250000 100000\n"}, {"memory.max", "1073741824\n"}}, {3, kGiB}},
      {"0::/a/b\n",
       {{"a/cpu.max", "50000 100000\n"}, {"a/b/cpu.max", "400000 100000\n"}},
       {1, kHost.memory_bytes}},
      {"4:memory:/pod\n2:cpu,cpuacct:/pod\n",
       {{"cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
        {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
        {"cpu,cpuacct/pod/cpu.cfs_quota_us", "-1\n"},
        {"memory/memory.limit_in_bytes", "9223372036854771712\n"},
        {"memory/pod/memory.limit_in_bytes", "1048576\n"}},
       {2, kMiB}},
  };
  for (const Case& each : cases) {
    const std::filesystem::path root = testing::TempDir() + "root";
    std::filesystem::remove_all(root);
    const auto write = [&](const std::string& path, const std::string& text) {
      std::filesystem::create_directories((root / path).parent_path());
      std::ofstream(root / path) << text;
    };
    write("proc/self/cgroup", each.groups);
    for (const auto& [path, text] : each.files) write("sys/fs/cgroup/" + path, text);
    EXPECT_THAT(WithinControlGroups(kHost, root),
                testing::FieldsAre(each.expected.cpus, each.expected.memory_bytes))
        << each.groups;
  }
}

TEST(MachineTest, ALittleMemoryMeansFewWorkers) {
  constexpr Machine kSmall = {.cpus = 64, .memory_bytes = kGiB};
  EXPECT_EQ(DefaultWorkers(kSmall), 2);
  EXPECT_EQ(DefaultRequestMemory(kSmall, 2), 384 * kMiB);
  EXPECT_EQ(DefaultQueueBytes(kSmall), 128 * kMiB);
  EXPECT_EQ(DefaultWorkers({.cpus = 4, .memory_bytes = 100 * kMiB}), 1);
}

}  // namespace
}  // namespace shardc::server
