#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/address.h"

namespace jitfix::symbols {

/// A line of a list of symbols, in any of its everyday spellings:
///
///     1000 20 name        0x1000-0x1020 name        0x1000,0x1020,"name"        7 0x1000 0x1020
///     name
///
/// Fields are set apart by blanks, commas, semicolons or bars, and may be quoted as in CSV.
struct ListLine {
  Address start = 0;
  /// An end or a size. The end of a range that takes in the very last address has 17 digits.
  Wide second = 0;
  bool second_has_prefix = false;
  bool second_is_end = false;  ///< By its spelling.
  bool is_padded = false;      ///< As nm pads both numbers.
  std::string_view name;
};

/// Goes by the line of column titles.
bool has_columns_after_name(std::string_view title);

/// Nothing if the line is not two numbers and a name. The name may point into `unquoted`.
std::optional<ListLine> parse_list_line(std::string_view line, bool has_remarks,
                                        std::string& unquoted);

}  // namespace jitfix::symbols
