#pragma once

#include <cstddef>
#include <thread>

namespace jitfix::cli {

/// Has the first megabytes that all threads allocate lie in large pages, where the system offers
/// them. A short run otherwise spends an eighth of its time on page faults. All threads then share
/// one lock, so this does not suit a batch.
///
/// The thread that is returned has the system clear `expected_bytes` of them, on a core that would
/// be idle while the symbols are read.
[[nodiscard]] std::jthread allocate_from_large_pages(std::size_t expected_bytes);

}  // namespace jitfix::cli
