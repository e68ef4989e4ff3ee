#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "io/input.h"
#include "support/error.h"

namespace jitfix {

/// The error for a line that is longer than the limit.
Error line_too_long(std::string_view file, std::uint64_t line);

/// Reads an Input line by line. Lines end in LF or CRLF; the last may end in nothing.
class LineReader {
 public:
  explicit LineReader(Input& input) : input_(input) {}

  /// Moves to the next line. False at the end.
  bool next();
  /// Has `callback` run whenever the reader is about to wait for more input.
  void before_waiting(std::function<void()> callback) { before_waiting_ = std::move(callback); }

  std::string_view text() const { return text_; }
  /// The line with its ending.
  std::string_view raw() const { return raw_; }
  std::string_view ending() const { return raw_.substr(text_.size()); }
  std::uint64_t number() const { return number_; }

  /// An error that points at this line and shows it.
  Error error(std::string_view cause) const;

 private:
  Input& input_;
  std::function<void()> before_waiting_;
  std::string_view raw_;
  std::string_view text_;
  std::uint64_t number_ = 0;
};

}  // namespace jitfix
