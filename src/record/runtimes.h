#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "record/command.h"

namespace jitfix::record {

/// When a setting applies.
enum class Under { kAll, kCallgrind, kSamplers, kPerf, kGdbJit };

/// A variable, which reaches a runtime wherever it starts. In its value, `{raw}` is the recording's
/// folder and `{helper}` the path of the runtime's helper.
struct Setting {
  std::string_view variable;
  std::string_view value;
  /// Makes one value of jitfix's and the user's, which is empty if there is none.
  std::string (*join)(const std::string& ours, const std::string& own);
  Under under = Under::kAll;
};

/// Words that reach a runtime only where it is itself a word of the command.
struct Switches {
  std::string_view words;
  Under under = Under::kAll;
  std::string_view unless = {};  ///< They are left out if one of the user's words holds this.
};

/// How to make a runtime write its richest symbols.
struct Runtime {
  std::string_view name;
  std::string_view programs;  ///< A pattern for the names of its executables.
  std::vector<Setting> settings = {};
  /// A variable for a copy of the settings, by which the preloaded library knows them.
  std::string_view copy_variable = {};
  std::vector<Switches> switches = {};
  bool takes_switches_last = false;
  std::string_view helper = {};
  /// For a runtime whose older releases would refuse to start with the settings: a command, and a
  /// pattern for what the newer ones print.
  std::string_view version_command = {};
  std::string_view version = {};
  /// Whether the settings change the program so much that only the command's own runtime gets them.
  bool only_on_request = false;
  /// What perf needs to show its frames, if that is more than usual.
  std::string_view perf_options = {};
  /// For `--symbols-pattern`, if it writes `{raw}/log.PID` and no symbol file.
  std::string_view log_pattern = {};
};

std::span<const Runtime> all_runtimes();

/// For JITs that are a library of some program.
std::span<const Setting> settings_for_libraries();

/// The runtime whose executable `program` is, by its name. Null if there is none.
const Runtime* runtime_of(std::string_view program);

}  // namespace jitfix::record
