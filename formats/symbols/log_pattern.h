#pragma once

#include <array>
#include <memory>
#include <string>

#include "io/input.h"
#include "symbolize/name_rules.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

/// Reads any log through a pattern with named groups: `start`, `end` or `size`, `name`, and
/// optionally `time`, `file`, `line` and `unload`.
///
/// - Addresses and sizes are hexadecimal, unless their group is `\d+` or `[0-9]+`.
/// - A time is nanoseconds, or seconds if it has a decimal point.
/// - Where `unload` matches, the line ends the life of the code at `start`.
/// - A pattern that holds `\n` is matched across lines.
/// - Several groups may share a name, so that alternatives can describe different kinds of line.
class LogPattern {
 public:
  /// A pattern that does not compile or lacks a group is a UsageError.
  explicit LogPattern(const std::string& pattern);

  void read(Input& input, SymbolSink& sink) const;

 private:
  class Entry;

  bool has_group(std::string_view name) const;
  void read_across_lines(Input& input, SymbolSink& sink) const;

  struct Group {
    std::string name;
    int index = 0;
    bool decimal = false;
  };

  std::shared_ptr<const re2::RE2> pattern_;
  std::vector<Group> groups_;
  bool across_lines_ = false;
};

}  // namespace jitfix::symbols
