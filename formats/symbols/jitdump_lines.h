#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

/// A jitdump's line record: rows of u64 address, u32 line, u32 column, and a file name that ends in
/// NUL, where `\xff` repeats the one before.
///
/// The V8 of Node 20 at times writes junk, NULs included, in place of a file name. The length is
/// right, and the function's name ends in the true file: `JS:*fib /app/x.js:2:13`.
struct LineTable {
  std::uint64_t offset = 0;  ///< Of the record.
  std::endian order = std::endian::little;
  std::uint64_t count = 0;
  std::string bytes;

  /// The rows, with addresses for offsets. Nothing if the table is damaged.
  std::optional<std::vector<LineRow>> rows(std::string_view function, SymbolSink& sink) const;
};

}  // namespace jitfix::symbols
