#pragma once

#include <span>
#include <string_view>

#include "record/command.h"
#include "record/helpers.h"

namespace jitfix::record {

/// How to make a runtime write its richest symbols. Switches and settings are lists of words, in
/// which `{raw}` is the recording's folder and `{helper}` the path of `helper`.
struct Runtime {
  std::string_view name;
  std::string_view programs;  ///< A pattern for the names of its executables.
  std::string_view switches = {};
  /// `NAME=VALUE`, or `NAME+=VALUE` to add to it. They reach child processes too.
  std::string_view settings = {};
  /// A variable that takes the switches where a wrapper stands in the way.
  std::string_view switch_variable = {};
  std::string_view helper = {};
  /// If these are given, they take the place of `switches` and `settings` under Callgrind.
  std::string_view callgrind_switches = {};
  std::string_view callgrind_settings = {};
  /// For `--symbols-pattern`, if it writes `{raw}/log.PID` and no symbol file.
  std::string_view log_pattern = {};
  /// Whether code may run before it is logged, so that a mark would come too late.
  bool logs_late = false;
};

std::span<const Runtime> all_runtimes();

/// The one called `name`, or without a name the one that `command` runs. Null if there is none.
const Runtime* runtime_for(const Command& command, std::string_view name);

/// `command` with what makes it write its symbols, as far as possible into `raw`.
Command with_symbols(Command command, const Runtime* runtime, const fs::path& raw,
                     bool is_callgrind, Helpers& helpers);

}  // namespace jitfix::record
