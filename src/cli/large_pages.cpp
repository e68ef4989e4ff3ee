#include "cli/large_pages.h"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "support/limits.h"
#include "support/threads.h"

namespace jitfix::cli {
namespace {

constexpr std::size_t kLargePage = 2 * limits::kMiB;

/// That changes no content. A page at a time, since other threads can map nothing meanwhile.
[[maybe_unused]] void populate([[maybe_unused]] char* page) {
#if defined(MADV_POPULATE_WRITE)
  ::madvise(page, kLargePage, MADV_POPULATE_WRITE);
#endif
}

}  // namespace

std::jthread allocate_from_large_pages([[maybe_unused]] std::size_t expected_bytes) {
#if defined(__GLIBC__)
  constexpr std::size_t kHeapBytes = 30 * limits::kMiB;
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_MMAP_THRESHOLD, kHeapBytes + kLargePage);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kHeapBytes);
  // The advice outlasts the block, which goes back to the heap untouched.
  const std::unique_ptr<void, decltype(&std::free)> block(std::malloc(kHeapBytes), &std::free);
  void* start = block.get();
  std::size_t size = kHeapBytes;
  if (!block || std::align(kLargePage, kLargePage, start, size) == nullptr) return {};
  ::madvise(start, size, MADV_HUGEPAGE);

  const std::size_t pages = std::min(size, expected_bytes) / kLargePage;
  if (pages < 2 || std::thread::hardware_concurrency() < 2) return {};
  return start_on_another_core([first = static_cast<char*>(start), pages] {
    for (std::size_t page = 1; page < pages; ++page) populate(first + page * kLargePage);
  });
#else
  return {};
#endif
}

}  // namespace jitfix::cli
