#pragma once

namespace jitfix::cli {

/// Puts the first megabytes that any thread allocates into large pages, where the system offers
/// them. A short run otherwise spends an eighth of its time on page faults. All threads then share
/// one lock, so this does not suit a batch.
void allocate_from_large_pages();

}  // namespace jitfix::cli
