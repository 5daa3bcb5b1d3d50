#include "server/memory.h"

#include <malloc.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace shardc::server {
namespace {

constinit thread_local MemoryMeter* meter = nullptr;

// With malloc's own header, which is a good part of a small block.
int64_t SizeOf(void* block) {
  return static_cast<int64_t>(malloc_usable_size(block) + sizeof(size_t));
}

void* Allocate(size_t size) {
  void* block = std::malloc(size);
  if (block == nullptr && meter != nullptr) ExitForLackOfMemory();
  if (block == nullptr) throw std::bad_alloc();  // As the language requires.
  if (meter != nullptr) meter->Add(SizeOf(block));
  return block;
}

void Free(void* block) {
  if (meter != nullptr && block != nullptr) meter->Add(-SizeOf(block));
  std::free(block);
}

}  // namespace

void ExitForLackOfMemory() { _exit(kOutOfMemoryExitCode); }

MemoryMeter::MemoryMeter(int64_t limit) : limit_(limit) { meter = this; }
MemoryMeter::~MemoryMeter() { meter = nullptr; }

void TuneAllocator() {
  // Left alone, glibc raises both thresholds to tens of MiB, and keeps that much in each of eight
  // arenas per core of the host, where malloc_trim() does not reach.
  constexpr int kLargeBlock = 4 << 20;
  constexpr int kArenas = 4;
  mallopt(M_MMAP_THRESHOLD, kLargeBlock);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargeBlock);
  mallopt(M_ARENA_MAX, kArenas);
}

void ReturnFreeMemory() { malloc_trim(0); }

}  // namespace shardc::server

// The library's forms for arrays and std::nothrow call these.
void* operator new(size_t size) { return shardc::server::Allocate(size); }
void operator delete(void* block) noexcept { shardc::server::Free(block); }
void operator delete(void* block, size_t) noexcept { shardc::server::Free(block); }
