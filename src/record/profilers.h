#pragma once

#include <map>
#include <span>
#include <string_view>

#include "record/command.h"

namespace jitfix::record {

struct Profiler {
  std::string_view name;
  std::string_view package;
  std::string_view default_output;
  /// The words before the command, or else a library to preload and the variable that starts it.
  std::string_view prefix;
  std::string_view library = {};
  std::string_view variable = {};
  /// A pattern for the names of its files, which captures the process if that is not the first.
  std::string_view files = {};
  bool has_parts = false;
  std::string_view converts_to = {};  ///< For `--to`.
};

std::span<const Profiler> all_profilers();

/// `command` as it runs under the profiler, which writes into `raw`. An Error if that is missing.
Command under(const Profiler& profiler, Command command, const fs::path& raw);

/// The last profile of each process. Each is given a name that holds its id.
std::map<ProcessId, fs::path> collect_profiles(const Profiler& profiler, const fs::path& raw,
                                               ProcessId first_process);

}  // namespace jitfix::record
