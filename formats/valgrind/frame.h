#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "format.h"
#include "io/line_reader.h"

namespace jitfix::valgrind {

/// `0xADDRESS: ???` in a line of text, perhaps followed by `(in OBJECT)` or `(FILE:LINE)`.
struct TextFrame {
  Address address = 0;
  std::string_view before;  ///< Up to the `0x`.
  std::string_view placeholder;
  std::string_view after;
};

std::optional<TextFrame> find_text_frame(std::string_view text);

/// Names frames, and books them. Valgrind gives true addresses, even in objects, and has already
/// taken one off those of callers.
class FrameNamer {
 public:
  explicit FrameNamer(Resolver& resolver) : resolver_(resolver) {}

  Answer name(Address address, std::string_view object, std::optional<ProcessId> process);
  /// What replaces the `???`: the name, with `(FILE:LINE)` if that is known and not there yet.
  std::optional<std::string> name_of(const TextFrame& frame, std::optional<ProcessId> process);
  /// Writes the current line, with `frame` named if there is one and it has a name.
  void write_line(const LineReader& lines, const std::optional<TextFrame>& frame,
                  std::optional<ProcessId> process, Output& output);

  const Coverage& coverage() const { return coverage_; }

 private:
  Resolver& resolver_;
  Coverage coverage_;
};

/// Opens the output so that, between two pipes, lines pass on as they arrive.
Output& open_filter(const Job& job, Input& input, LineReader& lines);

}  // namespace jitfix::valgrind
