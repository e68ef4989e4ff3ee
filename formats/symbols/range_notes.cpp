#include "symbols/range_notes.h"

#include "support/text.h"

namespace jitfix::symbols {
namespace {

std::string_view form_of(std::string_view letter) {
  if (letter == "f") return "a number, a file, a tab and a name";
  if (letter == "p") return "two offsets into the range above, and FUNCTION:LINE";
  return letter == "u" ? "an address" : "nanoseconds";
}

}  // namespace

void RangeNotes::read(std::string_view note, Place place) {
  const std::string_view letter = take_word(note);
  note = trim(note);
  bool is_sound = true;
  if (letter == "t") {
    const auto time = parse_decimal(note);
    sink_.set_time(time.value_or(0));
    loaded_by_ = 0;
    is_sound = time.has_value();
  } else if (letter == "b") {
    const auto time = parse_decimal(note);
    loaded_by_ = time.value_or(kForever);
    is_sound = time.has_value();
  } else if (letter == "u") {
    // An agent that was attached late hears of the end of code that it never saw.
    const auto start = parse_hex(note);
    if (start) sink_.unload(*start);
    is_sound = start.has_value();
  } else if (letter == "f" || letter == "p") {
    is_sound = letter == "f" ? read_function(note, place) : read_position(note, place);
  } else {
    sink_.diagnostics().note("{}: lines that begin {} are unknown, and passed over", sink_.file(),
                             excerpt("#+" + std::string(letter.substr(0, 1))));
  }
  if (!is_sound) {
    ++skipped_;
    sink_.skip(place, fmt::format("a malformed '#+{}' line; it needs {}", letter, form_of(letter)));
  }
}

void RangeNotes::load(const Extent& extent, std::string_view name, Place place) {
  latest_ = sink_.keep(CodeDetails{});
  latest_size_ = extent.last - extent.first + 1;
  calls_.clear();
  sink_.load({.extent = extent, .name = name, .details = latest_, .loaded_by = loaded_by_}, place);
}

bool RangeNotes::read_function(std::string_view rest, Place place) {
  const auto number = parse_decimal(take_word(rest));
  take_prefix(rest, " ");
  const std::string_view file = trim(take_until(rest, '\t'));
  if (!number) return false;
  if (trim(rest).empty()) {
    // The positions that follow must not get the function that had this number before.
    functions_.erase(*number);
    return false;
  }
  auto name = names_.find(trim(rest));
  if (name == names_.end()) name = names_.insert(sink_.keep_name(rest, place)).first;
  functions_[*number] = {sink_.keep_file_name(file), *name};
  return true;
}

bool RangeNotes::read_position(std::string_view rest, Place place) {
  const auto begin = parse_hex(take_word(rest));
  const auto end = parse_hex(take_word(rest));
  if (latest_ == nullptr || !begin || !end || *end <= *begin || rest.empty()) return false;
  if (*begin > latest_size_) return false;
  LineRow row{*begin, {}};
  for (bool is_outermost = true; !rest.empty(); is_outermost = false) {
    std::string_view frame = take_word(rest);
    const auto function = functions_.find(parse_decimal(take_until(frame, ':')).value_or(kForever));
    const auto line = parse_decimal(frame);
    if (function == functions_.end() || !line) return false;
    const auto& [file, name] = function->second;
    if (is_outermost) {
      latest_->function = name;
    } else {
      const InlinedCall*& call =
          calls_[{name.data(), row.source.file.data(), row.source.line, row.inlined}];
      if (call == nullptr) call = sink_.keep({name, {file, 0}, row.source, row.inlined}, place);
      row.inlined = call;
    }
    row.source = {file, static_cast<std::uint32_t>(*line)};
  }
  std::vector<LineRow>& rows = latest_->lines;
  if (rows.empty()) rows.push_back({0, {}});
  if (rows.back().offset == *begin) rows.pop_back();
  rows.push_back(row);
  rows.push_back({*end, {}});
  return true;
}

}  // namespace jitfix::symbols
