#pragma once

#include <string>
#include <vector>

#include "simulation/profiles.h"
#include "simulation/symbol_files.h"

namespace jitfix::simulation {

enum class ProfileKind { kPerf, kPlainScript, kCallgrind, kFolded };

/// All that follows from one seed: a world, and how it was profiled and logged.
///
/// A world gets only habits that leave some trace in its files. Nothing could tell, for example,
/// that unlisted code ran at a listed address if the profile has no times.
struct Scenario {
  explicit Scenario(unsigned its_seed);

  /// The profile, called `profile`, and for perf its text as `profile` and its data as `data`.
  Files profiles() const;
  Files symbols() const { return symbol_files_of(world, symbol_kind, exec_appends); }
  std::vector<const Event*> samples() const;
  /// Whether the files say everything, so that all listed code must be named for certain.
  bool is_clean() const;
  std::string spelled() const;

  unsigned seed;
  ProfileKind profile_kind;
  SymbolKind symbol_kind;
  bool exec_appends;
  bool has_off_cpu_sample = false;
  World world;
};

}  // namespace jitfix::simulation
