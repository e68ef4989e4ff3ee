#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format.h"
#include "source_maps/map_files.h"
#include "symbolize/name_rules.h"
#include "symbolize/resolver.h"
#include "symbols/load.h"

namespace jitfix {

/// What is to be done, checked and ready for use.
struct Request {
  std::vector<Task> tasks;
  std::vector<symbols::SymbolSource> symbols;  ///< Empty if they are to be looked for.
  /// Every file that the user has named as an input.
  Places inputs;

  std::optional<std::string> format;
  FormatOptions format_options;
  symbols::LoadOptions symbol_options;
  NameRules rules;
  bool uses_source_maps = false;
  source_maps::PathMap path_map;
  Reuse reuse = Reuse::kAuto;

  std::optional<fs::path> output_directory;
  std::optional<double> min_coverage;
  std::optional<double> min_certain;
  bool in_place = false;
  bool dry_run = false;
  bool strict = false;
  bool counts_own_costs = false;
  /// Whether jitfix has recorded the run from start to end, so that its symbol files are right and
  /// whole.
  bool is_whole_run = false;
  /// For a profile that jitfix has recorded itself: what the user can do if code has no symbols.
  std::function<std::vector<std::string>(const fs::path& profile)> advise = {};
};

}  // namespace jitfix
