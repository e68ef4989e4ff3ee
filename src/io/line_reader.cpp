#include "io/line_reader.h"

#include "support/limits.h"
#include "support/text.h"

namespace jitfix {

Error line_too_long(std::string_view file, std::uint64_t line) {
  return error_at_line(file, line,
                       fmt::format("the line is longer than the limit of {} MiB",
                                   limits::kLineBytes / limits::kMiB));
}

bool LineReader::next() {
  std::size_t newline = input_.window().find('\n');
  while (newline == std::string_view::npos) {
    const std::size_t searched = input_.window().size();
    if (searched > limits::kLineBytes) throw line_too_long(input_.name(), number_ + 1);
    if (before_waiting_) before_waiting_();
    if (!input_.fill()) break;
    newline = input_.window().find('\n', searched);
  }
  raw_ = input_.window().substr(0, newline == std::string_view::npos ? newline : newline + 1);
  if (raw_.empty()) return false;

  input_.consume(raw_.size());
  text_ = raw_;
  if (text_.ends_with('\n')) text_.remove_suffix(1);
  if (text_.ends_with('\r')) text_.remove_suffix(1);
  ++number_;
  return true;
}

Error LineReader::error(std::string_view cause) const {
  return error_at_line(input_.name(), number_, fmt::format("{}: {}", cause, excerpt(text_)));
}

}  // namespace jitfix
