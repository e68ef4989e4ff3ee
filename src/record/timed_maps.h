#pragma once

#include "record/events.h"

namespace jitfix::record {

/// Gives the lines of each perf map in `raw` their times, in a range file beside it. That of a
/// forked child begins with the code that it has inherited. With `only_last_program`, the code that
/// a process had before an exec is left out.
void add_times_to_maps(const fs::path& raw, const Events& events, bool only_last_program);

}  // namespace jitfix::record
