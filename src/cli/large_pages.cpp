#include "cli/large_pages.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "support/limits.h"

namespace jitfix::cli {

void allocate_from_large_pages() {
#if defined(__GLIBC__)
  constexpr std::size_t kLargePage = 2 * limits::kMiB;
  constexpr std::size_t kHeapBytes = 30 * limits::kMiB;
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_MMAP_THRESHOLD, kHeapBytes + kLargePage);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kHeapBytes);
  // The block goes back to the heap untouched, and madvise still applies to its pages afterwards.
  const std::unique_ptr<void, decltype(&std::free)> block(std::malloc(kHeapBytes), &std::free);
  void* start = block.get();
  std::size_t size = kHeapBytes;
  if (block && std::align(kLargePage, kLargePage, start, size) != nullptr) {
    ::madvise(start, size, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace jitfix::cli
