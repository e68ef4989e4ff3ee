#include "source_maps/script_text.h"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "support/text.h"

namespace jitfix::source_maps {
namespace {

std::u16string as_utf16(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char16_t>(text.data(), text.data() + text.size());
}

bool is_in_word(char16_t unit) {
  const auto c = static_cast<char>(unit);
  return unit >= 0xc0 ? unit < 0x2000 || (unit > 0x3000 && unit != 0xfeff)
                      : is_letter(c) || is_digit(c) || c == '_' || c == '$';
}

std::u16string_view without_last(std::u16string_view text, std::u16string_view units) {
  return text.substr(0, text.find_last_not_of(units) + 1);
}

/// Removes and returns the last word, and what may stand between a name and its function.
std::u16string_view take_last_word(std::u16string_view& text) {
  text = without_last(text, u" \t\r\n=:*");
  std::size_t start = text.size();
  while (start > 0 && (is_in_word(text[start - 1]) || text[start - 1] == '#')) --start;
  return std::exchange(text, text.substr(0, start)).substr(start);
}

}  // namespace

ScriptText::ScriptText(std::string_view utf8) : text_(as_utf16(utf8)) {
  for (std::size_t next = 1; next <= text_.size(); ++next) {
    const char16_t unit = text_[next - 1];
    if (unit == '\n' || unit == 0x2028 || unit == 0x2029 || (unit == '\r' && text_[next] != '\n')) {
      line_starts_.push_back(next);
    }
  }
}

std::optional<std::size_t> ScriptText::offset_of(const Position& position) const {
  if (position.line >= line_starts_.size()) return std::nullopt;
  const std::size_t offset = line_starts_[position.line] + position.column;
  const std::size_t end =
      position.line + 1 < line_starts_.size() ? line_starts_[position.line + 1] : text_.size();
  return offset <= end ? std::optional(offset) : std::nullopt;
}

Position ScriptText::position_of(std::size_t offset) const {
  const auto start = std::prev(std::ranges::upper_bound(line_starts_, offset));
  return {static_cast<std::uint32_t>(start - line_starts_.begin()),
          static_cast<std::uint32_t>(offset - *start)};
}

bool ScriptText::is_inside_word(std::size_t offset) const {
  return offset > 0 && is_in_word(text_[offset - 1]) && is_in_word(text_[offset]);
}

bool ScriptText::may_begin_function(const Position& position) const {
  const auto offset = offset_of(position);
  return offset && (text_[*offset] == '(' || is_in_word(text_[*offset])) &&
         !is_inside_word(*offset);
}

bool ScriptText::fits(const SourceMap& map) const {
  // Tools that rewrite each other's output leave a few stray segments.
  constexpr std::size_t kSegmentsForOneStray = 20;
  const auto strays = std::ranges::count_if(map.segments, [&](const Segment& segment) {
    const auto offset = offset_of(segment.generated);
    return segment.source != Segment::kNone && (!offset || is_inside_word(*offset));
  });
  return static_cast<std::size_t>(strays) <= map.segments.size() / kSegmentsForOneStray;
}

std::optional<Position> ScriptText::find_declaration(std::string_view identifier,
                                                     const Position& parameters) const {
  const std::u16string name = as_utf16(identifier);
  std::u16string_view before =
      std::u16string_view(text_).substr(0, offset_of(parameters).value_or(0));
  std::u16string_view word = take_last_word(before);
  while (word == u"function" || (word == u"async" && word != name)) word = take_last_word(before);
  if (word == name) return position_of(before.size());
  const auto owner = word == u"constructor" ? find_class(name, before.size()) : std::nullopt;
  return owner ? std::optional(position_of(*owner)) : std::nullopt;
}

/// V8 calls a constructor by the name of its class: `class NAME`, or `NAME = class`.
std::optional<std::size_t> ScriptText::find_class(std::u16string_view name,
                                                  std::size_t constructor) const {
  constexpr std::u16string_view kKeyword = u"class";
  const std::u16string_view text = text_;
  // Classes that were closed before the constructor are passed over.
  std::size_t at = constructor;
  for (int depth = 1; depth > 0 && at > 0;) {
    --at;
    if (text[at] == '}') ++depth;
    if (text[at] == '{') --depth;
  }
  do {
    at = at > 0 ? text.rfind(kKeyword, at - 1) : std::u16string_view::npos;
    if (at == std::u16string_view::npos) return std::nullopt;
  } while (is_inside_word(at) || is_inside_word(at + kKeyword.size()));
  const std::size_t after = at + kKeyword.size() + 1;
  if (text.substr(after).starts_with(name) && !is_inside_word(after + name.size())) return after;
  std::u16string_view before = text.substr(0, at);
  return take_last_word(before) == name ? std::optional(before.size()) : std::nullopt;
}

}  // namespace jitfix::source_maps
