#include "server/memory.h"

#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "core/base/heap.h"

namespace shardc::server {
namespace {

constexpr int64_t kStep = 16 << 10;
constexpr int64_t kNoMeter = -1;

// The state of the meter.
constinit int64_t limit_bytes = kNoMeter;
constinit std::atomic<int64_t> counted = 0;
constinit std::atomic<int64_t> peak = 0;
// What this thread has had counted, and not yet allocated.
constinit thread_local int64_t credit = 0;

// Changes the count by what it takes to leave this thread one step of credit.
void Settle() {
  struct Refund {
    ~Refund() { counted -= std::exchange(credit, 0); }
  };
  static thread_local Refund when_the_thread_ends;

  const int64_t more = kStep - std::exchange(credit, kStep);
  const int64_t now = counted += more;
  if (now > limit_bytes) ExitForLackOfMemory();
  for (int64_t seen = peak; now > seen && !peak.compare_exchange_weak(seen, now);) continue;
}

// With malloc's own header, which is a good part of a small block.
int64_t SizeOf(void* block) {
  return static_cast<int64_t>(malloc_usable_size(block) + sizeof(size_t));
}

void* Allocate(size_t size) {
  void* block = std::malloc(size);
  if (limit_bytes == kNoMeter) {
    if (block == nullptr) throw std::bad_alloc();  // As the language requires.
    return block;
  }
  if (block == nullptr) ExitForLackOfMemory();
  credit -= SizeOf(block);
  if (credit < 0) Settle();
  return block;
}

void Free(void* block) {
  if (limit_bytes != kNoMeter && block != nullptr) {
    credit += SizeOf(block);
    if (credit > 2 * kStep) Settle();
  }
  std::free(block);
}

void AllowHugePages(bool allow) { prctl(PR_SET_THP_DISABLE, allow ? 0 : 1, 0, 0, 0); }

}  // namespace

void ExitForLackOfMemory() { _exit(kOutOfMemoryExitCode); }

MemoryMeter::MemoryMeter(int64_t limit) {
  counted = 0;
  peak = 0;
  credit = 0;
  limit_bytes = limit;
}

MemoryMeter::~MemoryMeter() { limit_bytes = kNoMeter; }

int64_t MemoryMeter::peak_bytes() const { return peak; }

void TuneAllocator() {
  // Left alone, glibc raises both thresholds to tens of MiB, and keeps that much in each of eight
  // arenas per core of the host, where malloc_trim() does not reach.
  constexpr int kLargeBlock = 4 << 20;
  constexpr int kArenas = 4;
  mallopt(M_MMAP_THRESHOLD, kLargeBlock);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargeBlock);
  mallopt(M_ARENA_MAX, kArenas);
}

HugePages::HugePages() {
  static bool is_first = true;
  if (std::exchange(is_first, false)) {
    UseHugePages();
    TuneAllocator();  // For the arenas of the request's other threads.
  }
  AllowHugePages(true);
}

HugePages::~HugePages() { AllowHugePages(false); }

void ReturnFreeMemory() { malloc_trim(0); }

}  // namespace shardc::server

// The library's forms for arrays and std::nothrow call these.
void* operator new(size_t size) { return shardc::server::Allocate(size); }
void operator delete(void* block) noexcept { shardc::server::Free(block); }
void operator delete(void* block, size_t) noexcept { shardc::server::Free(block); }
