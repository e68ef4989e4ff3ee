#pragma once

#include "record/helpers.h"
#include "record/profilers.h"
#include "record/runtimes.h"

namespace jitfix::record {

/// The runtime called `name`. Without a name, the one that `command` shows: in its first word,
/// behind a program such as `env`, or in a script's first line. Null if there is none.
const Runtime* runtime_for(const Command& command, std::string_view name);

/// What decides which settings and switches a runtime gets.
struct Circumstances {
  bool include(Under under) const;

  Profiler::Kind profiler = Profiler::Kind::kValgrind;
  bool uses_gdb_jit = false;
  fs::path raw = {};
};

std::vector<std::string> switches_of(const Runtime& runtime, const Circumstances& circumstances,
                                     const Command& command);

struct Switched {
  Command command;
  /// The runtimes that get no settings, and why.
  std::map<const Runtime*, std::string> left_out = {};
};

/// `command` with the settings of every runtime, since any may start in it, and with the switches
/// of its own `runtime`, which may be null.
Switched with_symbols(Command command, const Runtime* runtime, const Circumstances& circumstances,
                      Helpers& helpers);

}  // namespace jitfix::record
