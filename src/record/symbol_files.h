#pragma once

#include <optional>
#include <set>
#include <string_view>

#include "record/events.h"
#include "record/runtimes.h"
#include "support/diagnostics.h"

namespace jitfix::record {

/// The process that a symbol file is called after.
std::optional<ProcessId> process_of(const fs::path& path);

/// Brings the symbol files that the recorded processes have written since `start` into `raw`. A
/// file is copied if its process still runs, or if the user has chosen its folder.
void collect_symbol_files(const fs::path& raw, const Events& events, fs::file_time_type start);

/// For a profiler that keeps only the last program of a process: moves the files of the programs
/// before it to where they are not found.
void set_aside_earlier_programs(const fs::path& raw, const Events& events);

/// Makes a range file of each `log.PID` in `raw`.
void convert_logs(const fs::path& raw, const Runtime& runtime, const Events& events,
                  bool only_last_program, Diagnostics& diagnostics);

std::set<ProcessId> processes_with_symbols(const fs::path& raw);

}  // namespace jitfix::record
