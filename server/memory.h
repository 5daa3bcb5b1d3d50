// Bounds the memory of a request, and keeps the process from holding on to what is free.
// Linking this replaces the global operator new and operator delete.
#pragma once

#include <cstdint>

namespace shardc::server {

inline constexpr int kOutOfMemoryExitCode = 12;

// Ends the process with that code. Throwing would not do: neither Abseil's containers nor protobuf
// can be destroyed after a failed allocation.
[[noreturn]] void ExitForLackOfMemory();

// Counts what all threads of the process allocate with `new`, less what they free, for as long as
// it lives. A worker runs one request at a time, so that is the request's memory. An allocation
// that passes the limit, or that the system refuses, calls ExitForLackOfMemory().
//
// Threads draw on the count in steps, so that they rarely touch it. It may therefore be up to
// 32 KiB too high for each. A process has at most one meter, which must outlive the other threads.
class MemoryMeter {
 public:
  explicit MemoryMeter(int64_t limit);
  ~MemoryMeter();
  MemoryMeter(const MemoryMeter&) = delete;
  MemoryMeter& operator=(const MemoryMeter&) = delete;

  int64_t peak_bytes() const;
};

// For the server. Call before any thread starts.
void TuneAllocator();

// Has a worker's heap use huge pages while it lives, which is for one request. Left on, they would
// have the kernel fill the gaps again that ReturnFreeMemory() makes.
class HugePages {
 public:
  HugePages();
  ~HugePages();
  HugePages(const HugePages&) = delete;
  HugePages& operator=(const HugePages&) = delete;
};

// Gives free pages back to the system. Cheap if there are none.
void ReturnFreeMemory();

}  // namespace shardc::server
