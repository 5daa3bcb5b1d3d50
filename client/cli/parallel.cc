#include "client/cli/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace shardc::client {
namespace {

// Far more than helps, and far fewer than a system refuses.
constexpr int64_t kMostThreads = 256;

int64_t UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::thread::hardware_concurrency();
}

}  // namespace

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

}  // namespace shardc::client
