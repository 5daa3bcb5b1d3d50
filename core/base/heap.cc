#include "core/base/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace shardc {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
// Address space, which takes no memory until it is touched. It also bounds what the heap may keep
// of large blocks that were freed. What lies beyond has small pages.
constexpr size_t kReserved = size_t{128} << 20;
// The most that glibc allows. A larger block that does not fit the heap is mapped by itself.
constexpr int kLargestBlock = 32 << 20;
constexpr int kDefaultMappedBlocks = 65536;

// A block after the reserve, or else free() would cut the reserve off the heap's end.
void* volatile fence = nullptr;

}  // namespace

void UseHugePages() {
  mallopt(M_MMAP_THRESHOLD, kLargestBlock);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargestBlock);

  mallopt(M_MMAP_MAX, 0);  // So that these two extend the heap.
  char* const reserve = static_cast<char*>(std::malloc(kReserved));
  fence = std::malloc(kHugePage);
  mallopt(M_MMAP_MAX, kDefaultMappedBlocks);
  if (reserve == nullptr) return;
  void* start = reserve + kHugePage / 2;
  size_t size = kReserved - kHugePage;
  std::align(kHugePage, kHugePage, start, size);
  madvise(start, size, MADV_HUGEPAGE);
  std::free(reserve);
}

}  // namespace shardc
