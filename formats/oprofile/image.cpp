#include "oprofile/image.h"

#include "support/text.h"

namespace jitfix::oprofile {

std::optional<Image> parse_label(std::string_view label) {
  const std::string_view kind = take_word(label);
  if (!take_prefix(label, " (tgid:")) return std::nullopt;
  const auto process = parse_process_id(take_word(label));
  if (!take_prefix(label, " range:") || !label.ends_with(')')) return std::nullopt;
  const auto first = parse_hex(take_until(label, '-'));
  const auto last = parse_hex(take_until(label, ')'));
  if (!first || !last || !label.empty()) return std::nullopt;
  return Image{std::string(kind), process, Extent{*first, *last}};
}

bool is_loader(std::string_view path) {
  const std::string_view name = base_name(path);
  return contains(name, ".so") && (name.starts_with("ld-linux") || name.starts_with("ld-2.") ||
                                   name.starts_with("ld.so") || name.starts_with("ld64.so"));
}

}  // namespace jitfix::oprofile
