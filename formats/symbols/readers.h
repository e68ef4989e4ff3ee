#pragma once

#include <span>
#include <string_view>

#include "io/input.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

/// One kind of symbol file.
struct Reader {
  /// For `--symbols-format` and the report.
  std::string_view name;
  /// What runtimes call such a file, with `{}` for the process id. Empty if there is no custom.
  std::string_view file_name;
  /// Null for a text, which has no magic number.
  bool (*recognises)(std::string_view head);
  void (*read)(Input& input, SymbolSink& sink);

  bool is_text() const { return recognises == nullptr; }
};

/// The richest first, which is the order in which a process's files are preferred.
std::span<const Reader> all_readers();
/// Null if there is none.
const Reader* reader_named(std::string_view name);
/// The reader whose magic number `head` begins with, or null.
const Reader* reader_by_magic(std::string_view head);

}  // namespace jitfix::symbols
