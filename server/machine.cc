#include "server/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace shardc::server {
namespace {

constexpr int64_t kMiB = 1 << 20;

// Empty if there is no such file.
std::string ReadSmallFile(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "r"), std::fclose);
  if (file == nullptr) return "";
  std::array<char, 8192> text{};
  return {text.data(), std::fread(text.data(), 1, text.size(), file.get())};
}

// No limit is written as "max" or as -1.
bool ParseLimit(std::string_view text, int64_t& limit) {
  return absl::SimpleAtoi(text, &limit) && limit > 0;
}

void LimitCpus(std::string_view quota_text, std::string_view period_text, Machine& machine) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!ParseLimit(quota_text, quota) || !ParseLimit(period_text, period)) return;
  machine.cpus = std::min(machine.cpus, (quota - 1) / period + 1);
}

void LimitMemory(std::string_view text, Machine& machine) {
  int64_t bytes = 0;
  if (ParseLimit(text, bytes)) machine.memory_bytes = std::min(machine.memory_bytes, bytes);
}

// A group has the files of one version only.
void LimitByGroup(const std::string& folder, Machine& machine) {
  const auto read = [&](std::string_view name) {
    return ReadSmallFile(absl::StrCat(folder, "/", name));
  };
  const std::pair<std::string, std::string> cpu_max = absl::StrSplit(read("cpu.max"), ' ');
  LimitCpus(cpu_max.first, cpu_max.second, machine);
  LimitCpus(read("cpu.cfs_quota_us"), read("cpu.cfs_period_us"), machine);
  LimitMemory(read("memory.max"), machine);
  LimitMemory(read("memory.limit_in_bytes"), machine);
}

}  // namespace

Machine WithinControlGroups(Machine machine, const std::string& root) {
  const std::string groups = ReadSmallFile(root + "/proc/self/cgroup");
  for (const std::string_view line : absl::StrSplit(groups, '\n')) {
    // "ID:CONTROLLERS:PATH". The controllers name the mount, and v2 has none.
    const std::vector<std::string_view> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    std::string folder = absl::StrCat(root, "/sys/fs/cgroup/", fields[1]);
    LimitByGroup(folder, machine);  // A container sees its own group here.
    for (const std::string_view name : absl::StrSplit(fields[2], '/', absl::SkipEmpty())) {
      absl::StrAppend(&folder, "/", name);
      LimitByGroup(folder, machine);
    }
  }
  return machine;
}

Machine ThisMachine() {
  Machine machine{.cpus = sysconf(_SC_NPROCESSORS_ONLN),
                  .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
  if (cpu_set_t cpus; sched_getaffinity(0, sizeof cpus, &cpus) == 0) {
    machine.cpus = CPU_COUNT(&cpus);
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && std::cmp_less(limit.rlim_cur, machine.memory_bytes)) {
      machine.memory_bytes = static_cast<int64_t>(limit.rlim_cur);
    }
  }
  return WithinControlGroups(machine, "");
}

int64_t DefaultWorkers(const Machine& machine) {
  constexpr int64_t kMemoryPerWorker = 512 * kMiB;
  return std::max<int64_t>(1, std::min(machine.cpus, machine.memory_bytes / kMemoryPerWorker));
}

int64_t DefaultQueue(int64_t workers) { return 32 * workers; }

int64_t DefaultQueueBytes(const Machine& machine) {
  return std::min(256 * kMiB, machine.memory_bytes / 8);
}

int64_t DefaultUnreadBytes(const Machine& machine) { return DefaultQueueBytes(machine) / 2; }

int64_t DefaultRequestMemory(const Machine& machine, int64_t workers) {
  return machine.memory_bytes / 4 * 3 / workers;
}

}  // namespace shardc::server
