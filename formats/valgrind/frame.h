#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "format.h"
#include "symbolize/stack_walk.h"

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
  FrameNamer(Resolver& resolver, std::string unit) : resolver_(resolver) {
    coverage_.set_unit(std::move(unit));
  }
  FrameNamer(const FrameNamer&) = delete;
  FrameNamer& operator=(const FrameNamer&) = delete;

  /// The frames that follow, innermost first, are those of a stack with this cost.
  void begin_stack(Cost cost) { walk_ = {resolver_, coverage_, cost}; }
  /// Whether one of them has been given that cost.
  bool is_booked() const { return walk_.is_booked(); }

  Answer name(Address address, std::string_view object, std::optional<ProcessId> process);
  /// What replaces the `???`, innermost first: each name, with `(FILE:LINE)` if that is known and
  /// not there yet. Valgrind repeats an address for each function that was inlined there.
  std::vector<std::string> names_of(const TextFrame& frame, std::optional<ProcessId> process);

  const Coverage& coverage() const { return coverage_; }

 private:
  Resolver& resolver_;
  Coverage coverage_;
  StackWalk walk_{resolver_, coverage_, 1};
};

/// `text`, in which `frame` was found, with `name` in place of the `???`.
std::string with_name(std::string_view text, const TextFrame& frame, std::string_view name);

/// Valgrind copies a program's arguments into JSON and XML as they are. This is `text` with `?` for
/// each byte that a parser might refuse.
std::string ascii_stand_in(std::string_view text);

}  // namespace jitfix::valgrind
