#include "callgrind/read/header.h"

#include <fmt/core.h>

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
  if (key == "pid") process = parse_process_id(value);
  if (key == "desc" && layout.events.empty()) descriptions.emplace_back(value);
  return {};
}

}  // namespace jitfix::callgrind
