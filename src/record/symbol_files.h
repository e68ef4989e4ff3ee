#pragma once

#include <set>
#include <string_view>

#include "io/file.h"
#include "support/address.h"
#include "support/diagnostics.h"

namespace jitfix::record {

/// Moves the symbol files that `processes` have written since `start` from the temporary and the
/// working directory into `raw`. Returns the processes that have one there.
std::set<ProcessId> collect_symbol_files(const fs::path& raw, const std::set<ProcessId>& processes,
                                         fs::file_time_type start);

/// Makes a range file of each `log.PID` in `raw`.
void convert_logs(const fs::path& raw, std::string_view pattern, Diagnostics& diagnostics);

}  // namespace jitfix::record
