// Bounds the memory of a request, and keeps the process from holding on to what is free.
// Linking this replaces the global operator new and operator delete.
#pragma once

#include <algorithm>
#include <cstdint>

namespace shardc::server {

inline constexpr int kOutOfMemoryExitCode = 12;

// Ends the process with that code. Throwing would not do: neither Abseil's containers nor protobuf
// can be destroyed after a failed allocation.
[[noreturn]] void ExitForLackOfMemory();

// Counts what its thread allocates with `new`, less what the thread frees, for as long as it lives.
// A request runs on one thread, so that is the request's memory. An allocation that passes the
// limit, or that the system refuses, calls ExitForLackOfMemory(). A thread has at most one.
class MemoryMeter {
 public:
  explicit MemoryMeter(int64_t limit);
  ~MemoryMeter();
  MemoryMeter(const MemoryMeter&) = delete;
  MemoryMeter& operator=(const MemoryMeter&) = delete;

  int64_t peak_bytes() const { return peak_; }

  void Add(int64_t bytes) {
    live_ += bytes;
    peak_ = std::max(peak_, live_);
    if (live_ > limit_) ExitForLackOfMemory();
  }

 private:
  const int64_t limit_;
  int64_t live_ = 0;
  int64_t peak_ = 0;
};

// Call before any thread starts.
void TuneAllocator();

// Gives free pages back to the system. Cheap if there are none.
void ReturnFreeMemory();

}  // namespace shardc::server
