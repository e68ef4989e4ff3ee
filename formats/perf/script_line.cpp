#include "perf/script_line.h"

#include "core/text.h"

namespace jitfix::perf {
namespace {

constexpr std::string_view kUnknown = "[unknown]";

std::string_view last_word(std::string_view text) {
  text = trim_right(text);
  return text.substr(text.find_last_of(" \t") + 1);
}

/// The object in `(/memfd:jit (deleted))`.
std::optional<std::string_view> object_in(std::string_view rest) {
  rest = trim(rest);
  if (!take_prefix(rest, "(")) return std::nullopt;
  return rest.substr(0, rest.rfind(')'));
}

/// Without the `sym` field, a line ends in its address, or in that and the object.
std::optional<UnnamedFrame> parse_bare_address(std::string_view line) {
  const std::string_view before_object = trim_right(line.substr(0, line.find(" (")));
  const std::string_view word = last_word(before_object);
  const auto address = parse_hex(word);
  if (!address) return std::nullopt;

  // perf right-aligns an address in 16 columns, which tells it from a name such as `add`.
  constexpr std::size_t kColumns = 16;
  const std::size_t padded =
      before_object.size() - trim_right(before_object.substr(0, offset_in(line, word))).size();
  if (padded < kColumns) return std::nullopt;
  const std::string_view rest = line.substr(before_object.size());
  return UnnamedFrame{*address, rest.substr(0, 0), object_in(rest)};
}

}  // namespace

SampleHeader parse_header(std::string_view line) {
  // The command comes first and may hold anything, so the id is the last number before the time or
  // the event. Without a time, the period can be that last number, and the id is the first.
  SampleHeader header;
  std::string_view first_id;
  std::string_view last_id;
  for (auto word = take_word(line); !word.empty(); word = take_word(line)) {
    if (word.ends_with(':') && !last_id.empty()) {
      header.time = parse_seconds(word.substr(0, word.size() - 1));
      break;
    }
    if (word.ends_with(':')) header.time = parse_seconds(word.substr(0, word.size() - 1));
    if (header.time) break;
    if (word.find_first_not_of("0123456789/") != std::string_view::npos) continue;
    if (first_id.empty()) first_id = word;
    last_id = word;
  }
  std::string_view id = header.time ? last_id : first_id;
  if (contains(id, "/")) header.process = parse_process_id(take_until(id, '/'));
  header.thread = parse_process_id(id);
  return header;
}

std::optional<UnnamedFrame> parse_unnamed_frame(std::string_view line) {
  const std::size_t unknown = line.find(kUnknown);
  if (unknown == std::string_view::npos || (unknown > 0 && line[unknown - 1] == '(')) {
    return parse_bare_address(line);
  }
  const auto address = parse_hex(last_word(line.substr(0, unknown)));
  if (!address) return std::nullopt;
  return UnnamedFrame{*address, line.substr(unknown, kUnknown.size()),
                      object_in(line.substr(unknown + kUnknown.size()))};
}

std::optional<ProcessId> process_of_object(std::string_view object) {
  std::string_view name = base_name(object);
  if (!take_prefix(name, "perf-") || !name.ends_with(".map")) return std::nullopt;
  return parse_process_id(take_until(name, '.'));
}

// PERF_RECORD_MMAP2 7/7: [0x7f00(0x1000) @ 0x1000 00:01 1026 0]: r-xp /memfd:jit (deleted)
std::optional<MmapEvent> parse_mmap_event(std::string_view line) {
  line.remove_prefix(std::min(line.find("PERF_RECORD_MMAP"), line.size()));
  take_word(line);
  const auto process = parse_process_id(trim(take_until(line, '/')));
  take_until(line, '[');
  const auto start = parse_hex(take_until(line, '('));
  const auto size = parse_hex(take_until(line, ')'));
  take_until(line, '@');
  std::string_view details = take_until(line, ']');
  const auto offset = parse_hex(take_word(details));
  if (!process || !start || !size || !offset || !take_prefix(line, ":")) return std::nullopt;

  const bool executable = contains(take_word(line), "x");
  return MmapEvent{*process,
                   {extent_of(*start, *size), *offset, executable, false, std::string(trim(line))}};
}

}  // namespace jitfix::perf
