#include "callgrind/read/header.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/limits.h"

namespace jitfix::callgrind {
namespace {

std::string read_positions(std::string_view value, Layout& layout) {
  const std::vector<std::string> columns = split_words(value);
  if (columns.empty() || columns.size() > kMostColumns) return "expected one to three positions";
  layout.columns = columns.size();
  layout.has_address = columns.front() == "instr" || columns.front() == "addr";
  layout.line_column.reset();
  const auto line = std::find(columns.begin(), columns.end(), "line");
  if (line != columns.end()) layout.line_column = static_cast<std::size_t>(line - columns.begin());
  return {};
}

std::string read_events(std::string_view value, Layout& layout) {
  layout.events.clear();
  for (auto event = take_word(value); !event.empty(); event = take_word(value)) {
    if (layout.events.size() == limits::kEvents) {
      return fmt::format("more events than the limit of {}", limits::kEvents);
    }
    layout.events.emplace_back(event);
  }
  return layout.events.empty() ? "no event is named" : "";
}

}  // namespace

std::string Header::read(std::string_view line) {
  const std::string_view key = take_until(line, ':');
  const std::string_view value = trim(line);
  if (key == "positions") return read_positions(value, layout);
  if (key == "events") return read_events(value, layout);
  if (key == "creator") creator = value;
  if (key == "cmd") command = value;
  if (key == "pid" && process != parse_process_id(value)) after_last_mark = 0;
  if (key == "pid") process = parse_process_id(value);
  if (key == "desc" && value.starts_with("Trigger:")) {
    const auto mark = contains(value, "jitfix mark ")
                          ? parse_decimal(value.substr(value.rfind(' ') + 1))
                          : std::nullopt;
    if (mark && *mark < after_last_mark) after_last_mark = 0;
    when = When::between(after_last_mark, mark.value_or(kForever));
    if (mark) after_last_mark = *mark + 1;
  }
  if (key == "desc" && layout.events.empty()) descriptions.emplace_back(value);
  return {};
}

}  // namespace jitfix::callgrind
