// Measures the memory of a request, and keeps the process from holding on to what is free.
// Linking this replaces the global operator new and operator delete.
#pragma once

#include <algorithm>
#include <cstdint>

namespace shardc::server {

// Counts what its thread allocates with `new`, less what the thread frees, for as long as it lives.
// A request runs on one thread, so that is the request's memory. It never fails an allocation: its
// owner reads peak_bytes() and stops the work. A thread has at most one.
class MemoryMeter {
 public:
  MemoryMeter();
  ~MemoryMeter();
  MemoryMeter(const MemoryMeter&) = delete;
  MemoryMeter& operator=(const MemoryMeter&) = delete;

  int64_t peak_bytes() const { return peak_; }

  void Add(int64_t bytes) {
    live_ += bytes;
    peak_ = std::max(peak_, live_);
  }

 private:
  int64_t live_ = 0;
  int64_t peak_ = 0;
};

// Call before any thread starts.
void TuneAllocator(int64_t workers);

// Gives free pages back to the system. Cheap if there are none.
void ReturnFreeMemory();

}  // namespace shardc::server
