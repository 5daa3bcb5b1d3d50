#include "core/threads/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "core/threads/trial_context.h"

namespace shardc {
namespace {

// Far more than helps, and far fewer than a system refuses.
constexpr int64_t kMostThreads = 256;

// What planning takes at its peak, with a margin.
constexpr int64_t kBytesPerTrial = int64_t{16} << 20;
constexpr int64_t kBytesPerOp = 1024;

std::atomic<int64_t> allowed_threads = TrialAllowance().threads;
std::atomic<int64_t> allowed_bytes = TrialAllowance().bytes;

}  // namespace

int64_t UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::thread::hardware_concurrency();
}

void ParallelFor(int64_t count, int64_t jobs, absl::FunctionRef<void(int64_t)> work,
                 absl::FunctionRef<void(int64_t)> finish) {
  std::atomic<int64_t> next_to_start = 0;
  std::mutex mutex;  // Guards the next two.
  std::vector<bool> done(count);
  int64_t next_to_finish = 0;
  const auto drain = [&] {
    for (int64_t i = next_to_start++; i < count; i = next_to_start++) {
      work(i);
      const std::lock_guard lock(mutex);
      done[i] = true;
      while (next_to_finish < count && done[next_to_finish]) finish(next_to_finish++);
    }
  };
  const int64_t threads = std::min({jobs > 0 ? jobs : UsableCores(), count, kMostThreads});
  std::vector<std::jthread> helpers;
  for (int64_t i = 1; i < threads; ++i) helpers.emplace_back(drain);
  drain();
}

void SetTrialAllowance(const TrialAllowance& allowance) {
  allowed_threads = allowance.threads;
  allowed_bytes = allowance.bytes;
}

int64_t TrialThreads(int64_t op_count) {
  const int64_t fitting = allowed_bytes / (kBytesPerTrial + kBytesPerOp * op_count);
  return std::max<int64_t>(std::min<int64_t>(allowed_threads, fitting), 1);
}

absl::Status RunTrials(int64_t count, int64_t op_count, Context& request,
                       absl::FunctionRef<absl::Status(int64_t, Context&)> trial) {
  SharedRequest shared(request);
  std::vector<absl::Status> statuses(count);
  const auto work = [&](int64_t i) {
    if (!shared.ReasonToStop().ok()) return;
    Context own = shared.NewContext();
    statuses[i] = trial(i, own);
  };
  ParallelFor(count, TrialThreads(op_count), work, [](int64_t) {});
  absl::Status first = shared.ReasonToStop();
  for (const absl::Status& status : statuses) first.Update(status);
  return first;
}

}  // namespace shardc
