#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format.h"
#include "symbolize/name_rules.h"
#include "symbolize/resolver.h"
#include "symbols/load.h"

namespace jitfix::cli {

/// One profile, and where its result goes.
struct Task {
  fs::path input;
  fs::path output;
};

/// The command line, checked and ready for use.
struct Options {
  std::vector<Task> tasks;
  std::vector<fs::path> symbols;  ///< Empty if they are to be looked for.
  /// Every file that the command line names as an input.
  std::vector<fs::path> inputs;

  std::optional<std::string> format;
  FormatOptions format_options;
  symbols::LoadOptions symbol_options;
  NameRules rules;
  Reuse reuse = Reuse::kAuto;

  std::optional<fs::path> output_directory;
  std::optional<fs::path> report;
  std::optional<double> min_coverage;
  std::size_t top = 10;
  bool in_place = false;
  bool dry_run = false;
  bool strict = false;
  bool quiet = false;
};

/// Nothing if the command line only asked for help or the version, which has then been printed.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace jitfix::cli
