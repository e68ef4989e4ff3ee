#pragma once

#include <map>
#include <span>
#include <string_view>

#include "record/command.h"
#include "support/address.h"

namespace jitfix::record {

struct Profiler {
  enum class Kind {
    kValgrind,  ///< It runs the command, and writes a profile for each process.
    kPerf,      ///< It runs beside the command, and writes one profile for all.
    kLibrary,   ///< It is preloaded, and writes a profile for each process.
  };

  std::string_view name;
  std::string_view title;  ///< For messages.
  Kind kind = Kind::kValgrind;
  std::string_view package;
  std::string_view default_output;
  /// Its words, in which `{raw}` is the recording's folder; or else the library.
  std::string_view command;
  /// A pattern for the options that would send the profile elsewhere.
  std::string_view output_options;
  /// A pattern for the names of its files, which captures the process if it has one for each.
  std::string_view files;
  std::string_view converts_to = {};  ///< For `--to`.
  bool can_run_sanitizers = true;
};

std::span<const Profiler> all_profilers();

/// An Error if it is missing.
void check_installed(const Profiler& profiler);

/// For a profiler that is a program: its words, with `options` where they win over the defaults.
std::vector<std::string> words_of(const Profiler& profiler, const fs::path& raw,
                                  const std::vector<std::string>& options);

/// The newest profile of each process. perf's single file is listed under `first_process`.
std::map<ProcessId, fs::path> collect_profiles(const Profiler& profiler, const fs::path& raw,
                                               ProcessId first_process);

}  // namespace jitfix::record
