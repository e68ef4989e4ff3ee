#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/places.h"
#include "support/diagnostics.h"
#include "symbolize/symbol_map.h"
#include "symbols/log_pattern.h"
#include "symbols/readers.h"

namespace jitfix::symbols {

struct LoadOptions {
  const Reader* reader = nullptr;  ///< Chosen by the content if null.
  std::optional<LogPattern> pattern;
  bool keep_code = false;
  bool keep_inlining = true;
  bool keep_scripts = false;
};

struct LoadedFile {
  fs::path path;
  std::string_view format;
  std::uint64_t symbols = 0;
  std::uint64_t skipped = 0;
  bool is_cut_off = false;
  bool has_ends = false;  ///< A list whose second numbers were read as ends, not sizes.
};

struct LoadedFiles {
  std::vector<LoadedFile> list;
  Places places;
};

struct LoadedSymbols {
  std::shared_ptr<const SymbolMap> map;
  std::shared_ptr<const LoadedFiles> files;  ///< They outlive the map, for the report.
  Diagnostics diagnostics;
};

/// A symbol file or a folder of them, and the files that can stand in for it, the best first.
struct SymbolSource {
  fs::path path;
  /// For when it is cut off or unusable: a runtime can give up on its dump and go on with its map.
  std::vector<fs::path> fallbacks = {};
  /// Whose symbols they are, whatever they say.
  std::optional<ProcessId> process = std::nullopt;
  /// Found beside better files, so that it is no error if it holds nothing.
  bool is_addition = false;

  bool operator==(const SymbolSource&) const = default;
};

/// Reads symbol files, and folders of them, into one map. Later files hold the newer symbols; in a
/// folder, `2.o` comes before `10.o`. A path that yields no symbol is an Error.
LoadedSymbols load(const std::vector<SymbolSource>& sources, const LoadOptions& options);

/// Where a log with a clock of its own and a dump list the same code, makes one symbol of the two,
/// with the dump's time and machine code and the log's lines. The rest of the log is put on the
/// dump's clock.
void join_logs_with_dumps(SymbolTable& table);

}  // namespace jitfix::symbols
