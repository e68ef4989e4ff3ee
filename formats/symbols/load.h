#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/file.h"
#include "support/diagnostics.h"
#include "symbolize/symbol_map.h"
#include "symbols/log_pattern.h"

namespace jitfix::symbols {

enum class Kind { kRanges, kPerfMap, kJitdump, kOpagent, kElf, kPattern };

/// The spellings of `--symbols-format` and of the report, in the order of Kind.
inline constexpr std::array<std::string_view, 6> kKindNames = {"ranges",  "perf-map", "jitdump",
                                                               "opagent", "elf",      "pattern"};

constexpr std::string_view name_of(Kind kind) { return kKindNames[static_cast<std::size_t>(kind)]; }

struct LoadOptions {
  std::optional<Kind> kind;  ///< Detected from the content if absent.
  std::optional<LogPattern> pattern;
  bool keep_code = false;
};

struct LoadedFile {
  fs::path path;
  Kind kind = Kind::kRanges;
  std::uint64_t symbols = 0;
  std::uint64_t skipped = 0;
  bool is_cut_off = false;
};

struct LoadedSymbols {
  std::unique_ptr<const SymbolMap> map;
  std::vector<LoadedFile> files;
  Diagnostics diagnostics;
};

/// Reads symbol files, and folders of them, into one map. Later files hold the newer symbols; in a
/// folder, `2.o` comes before `10.o`. A path that yields no symbol is an Error.
LoadedSymbols load(const std::vector<fs::path>& paths, const LoadOptions& options);

}  // namespace jitfix::symbols
