#pragma once

#include <map>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

/// The comment lines that give a range file times, unloads, lines and frames:
///
///     #+t 976223489662       CLOCK_MONOTONIC nanoseconds of the lines that follow; 0 is unknown
///     #+b 976223501200       the latest that the time above may have been
///     #+u 0x7f10a000         the code that starts there is gone
///     #+f 2 lib.js<TAB>mix   function 2, its file and its name; a number may be given anew
///     #+p 20 42 1:13 2:4     offsets [0x20, 0x42) of the latest range: FUNCTION:LINE,
///                            outermost first
class RangeNotes {
 public:
  explicit RangeNotes(SymbolSink& sink) : sink_(sink) {}

  /// `note` is what follows `#+`.
  void read(std::string_view note, Place place);
  /// Loads a range, to which positions may follow.
  void load(const Extent& extent, std::string_view name, Place place);
  /// For a line that cannot be read. It may be a range, whose positions are not the latest one's.
  void end_range() { latest_ = nullptr; }
  /// One bad range can take any number of notes with it.
  std::uint64_t skipped() const { return skipped_; }

 private:
  struct Function {
    std::string_view file;
    std::string_view name;
  };

  bool read_function(std::string_view rest, Place place);
  bool read_position(std::string_view rest, Place place);

  SymbolSink& sink_;
  std::uint64_t skipped_ = 0;
  Nanoseconds loaded_by_ = 0;
  std::unordered_map<std::uint64_t, Function> functions_;
  std::unordered_set<std::string_view> names_;
  CodeDetails* latest_ = nullptr;
  std::uint64_t latest_size_ = 0;
  std::map<std::tuple<const char*, const char*, std::uint32_t, const InlinedCall*>,
           const InlinedCall*>
      calls_;  ///< Of the latest range.
};

}  // namespace jitfix::symbols
