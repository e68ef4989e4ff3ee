#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.h"

namespace jitfix::cli {

/// The options that need more work before they are fit for Options.
struct Arguments {
  std::vector<std::string> profiles;
  std::vector<std::string> symbols;
  std::vector<std::string> bases;
  std::vector<std::string> path_map;
  std::vector<NameRules::Rename> renames;
  std::optional<std::string> output;
  std::optional<std::string> symbols_format;
  std::optional<std::string> pattern;
  std::optional<std::string> maps;
  std::string reuse = "auto";
  std::string inlines = "auto";
  bool merge_tiers = false;
  bool stable_names = false;
};

/// Checks the arguments, and fills in the rest of `options` from them.
/// An error that is found after the report's path has passed its checks goes to `options.failure`
/// instead of being thrown, so that it can be written to the report.
void complete_options(Arguments& arguments, Options& options);

}  // namespace jitfix::cli
