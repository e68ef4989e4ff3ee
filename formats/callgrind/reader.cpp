#include "callgrind/reader.h"

#include <algorithm>
#include <cstring>

#include "core/limits.h"
#include "io/line_reader.h"

namespace jitfix::callgrind {
namespace {

/// Takes `(123)` off the front of `text`.
std::optional<std::uint64_t> take_number(std::string_view& text) {
  if (text.size() < 3 || text.front() != '(' || !is_digit(text[1])) return std::nullopt;
  const std::size_t close = text.find(')');
  if (close == std::string_view::npos) return std::nullopt;
  const auto number = parse_decimal(text.substr(1, close - 1));
  if (number) text.remove_prefix(close + 1);
  return number;
}

/// `--compress-mangled=yes` makes a name out of the numbers of others: `(862)'2'(858)`.
bool is_mangled(std::string_view text) {
  return take_number(text) && text.starts_with('\'') &&
         text.find_first_not_of("0123456789()'") == std::string_view::npos;
}

std::string_view key_of(std::string_view line) {
  std::size_t length = 0;
  while (length < line.size() && (is_letter(line[length]) || line[length] == '_')) ++length;
  return line.substr(0, length);
}

}  // namespace

Reader::Reader(Input& input, Names& names, Diagnostics& diagnostics)
    : input_(input), names_(names), diagnostics_(diagnostics) {}

const Block* Reader::next() {
  begin_block();
  if (!has_line()) {
    finish();
    return nullptr;
  }
  try {
    read_block();
  } catch (const Malformed&) {
    // A last line without a newline may be torn. It is passed on as it is.
    const std::string_view rest = input_.window().substr(at_);
    if (!ended_ || contains(rest, "\n")) throw;
    keep_as_other(rest);
    torn_ = true;
  }
  block_.text = input_.window().substr(0, at_);
  block_.end_identity = current_;
  block_.end_position = position_;
  for (std::size_t event = 0; event < block_.self_costs.size(); ++event) {
    const Wide sum = part_costs_[event] += block_.self_costs[event];
    if (sum > kLastAddress && !is_negative(sum)) {
      throw error_at_line(input_.name(), line_number_ - 1, "costs add up to more than 64 bits");
    }
  }
  return &block_;
}

void Reader::begin_block() {
  input_.consume(at_);
  whole_lines_end_ -= std::exchange(at_, 0);
  block_line_number_ = line_number_;
  block_.kind = Block::Kind::kContinuation;
  block_.identity = current_;
  block_.start_position = position_;
  block_.records.clear();
  block_.mentions.clear();
  block_.self_costs.assign(header_.layout.events.size(), 0);
  block_.addresses = {};
  block_.starts_part = block_.needs_start_position = block_.needs_earlier_callee = false;
  callee_named_here_ = false;
}

void Reader::read_block() {
  while (has_line() && read_line()) {
    if (line_number_ - block_line_number_ > limits::kLinesPerFunction) {
      throw error_at_line(input_.name(), block_line_number_,
                          fmt::format("the function has more lines than the limit of {}",
                                      with_commas(limits::kLinesPerFunction)));
    }
  }
}

/// Makes sure that a whole line is in the window at `at_`, unless the input has ended.
bool Reader::has_line() {
  while (at_ >= whole_lines_end_ && !ended_) {
    const std::size_t searched = input_.window().size();
    if (searched - at_ > limits::kLineBytes) throw line_too_long(input_.name(), line_number_);
    ended_ = !input_.fill();
    const std::string_view window = input_.window();
    // The first fill finds what the window held already.
    const std::size_t newline = window.substr(at_).rfind('\n');
    if (newline != std::string_view::npos) whole_lines_end_ = at_ + newline + 1;
    if (ended_) whole_lines_end_ = window.size();
  }
  return at_ < whole_lines_end_;
}

/// The line at `at_`, without its newline.
std::string_view Reader::line() const {
  const std::string_view rest = input_.window().substr(at_);
  return rest.substr(0, rest.find('\n'));
}

void Reader::advance(std::string_view line) {
  at_ = std::min(at_ + line.size() + 1, whole_lines_end_);
  ++line_number_;
}

Span Reader::span_of(std::string_view text) const {
  return {static_cast<std::uint32_t>(offset_in(input_.window(), text)),
          static_cast<std::uint32_t>(text.size())};
}

Reader::Malformed Reader::malformed(std::string_view cause) const {
  return Malformed(error_at_line(input_.name(), line_number_,
                                 fmt::format("{}: {}", cause, excerpt(trim_right(line())))));
}

/// Returns whether the block goes on.
bool Reader::read_line() {
  const bool in_body = !header_.layout.events.empty();
  if (in_body && starts_cost_line(input_.window()[at_])) {
    read_costs();
    return true;
  }
  const std::string_view text = line();
  const std::string_view key = key_of(text);
  const char mark = key.empty() ? '\0' : text.data()[key.size()];
  const std::string_view value = trim(text.substr(std::min(key.size() + 1, text.size())));

  if (at_ > 0 && (mark == ':' || (mark == '=' && key == "fn"))) return false;
  if (mark == ':') {
    read_header_line(key, value);
    advance(text);
    return false;
  }
  if (mark == '=' && in_body && read_specification(key, value)) return true;

  // Xdebug puts a line of equals signs between the runs that it appends to one file.
  const bool is_filler = trim(text).empty() || text.starts_with('#') || text.starts_with("====");
  if (!is_filler && !in_body) {
    if (key == "fn") throw malformed("the 'events:' line must come before this one");
    diagnostics_.warn("{}: the header has lines that are not 'key: value'", input_.name());
  } else if (!is_filler && mark != '=') {
    throw malformed("not a line of a Callgrind profile");
  }
  keep_as_other(text);
  return true;
}

void Reader::keep_as_other(std::string_view line) {
  const std::size_t begin = at_;
  advance(line);
  if (block_.records.empty() || block_.records.back().kind != Record::Kind::kOther ||
      block_.records.back().text.offset + block_.records.back().text.size != begin) {
    block_.records.emplace_back().text.offset = static_cast<std::uint32_t>(begin);
  }
  block_.records.back().text.size += static_cast<std::uint32_t>(at_ - begin);
}

void Reader::read_costs() {
  const char* window = input_.window().data();
  const char* limit = window + whole_lines_end_;
  // A last line that has no newline is scanned alone, so that nothing of it counts if it is torn.
  if (limit[-1] != '\n') {
    const std::size_t newline = input_.window().substr(at_).rfind('\n');
    if (newline != std::string_view::npos) limit = window + at_ + newline + 1;
    Position trial = position_;
    if (scan_run(window + at_, window + at_ + 1, header_.layout.columns, trial, ignored_costs_)
            .malformed) {
      throw malformed("a malformed cost line");
    }
  }
  note_first_position(window + at_);

  Record& record = block_.records.emplace_back();
  record.kind = Record::Kind::kCosts;
  record.file = file_;
  record.position = position_;
  const RunSummary run =
      scan_run(window + at_, limit, header_.layout.columns, position_, block_.self_costs);
  const std::size_t end = std::min(static_cast<std::size_t>(run.end - window), whole_lines_end_);
  record.text = span_of({window + at_, end - at_});
  record.addresses = run.addresses;
  at_ = end;
  line_number_ += run.lines;
  if (run.malformed) throw malformed("a malformed cost line, or more costs than events");
  block_.addresses.include(run.addresses.first);
  block_.addresses.include(run.addresses.last);
}

/// Notes whether the block's first position counts from the block before.
void Reader::note_first_position(const char* at) {
  if (!block_.addresses.empty()) return;
  std::uint64_t ignored = 0;
  for (std::size_t column = 0; column < header_.layout.columns && at != nullptr; ++column) {
    block_.needs_start_position = block_.needs_start_position || !is_digit(*at);
    at = scan_column(at, ignored);
  }
}

void Reader::read_header_line(std::string_view key, std::string_view value) {
  block_.kind = Block::Kind::kHeader;
  const std::string problem = header_.read(key, value);
  if (!problem.empty()) throw malformed(problem);
  if (key == "totals") check_totals(value);
  if (key != "events") return;

  block_.starts_part = true;
  awaits_totals_ = header_.creator.starts_with("callgrind-");
  part_costs_.assign(header_.layout.events.size(), 0);
  block_.self_costs = ignored_costs_ = part_costs_;
}

void Reader::check_totals(std::string_view totals) {
  awaits_totals_ = false;
  Sums stated(part_costs_.size());
  if (scan_costs(skip_blanks(totals.data()), stated) == nullptr || stated != part_costs_) {
    diagnostics_.note(
        "{}: its 'totals:' line is not the sum of its costs; both are kept as they are",
        input_.name());
  }
}

/// Returns whether `key` is known.
bool Reader::read_specification(std::string_view key, std::string_view value) {
  if (key == "calls" || key == "jump" || key == "jcnd") {
    const auto jump = key == "jump" ? Record::Kind::kJump : Record::Kind::kConditionalJump;
    read_transfer(key == "calls" ? Record::Kind::kCall : jump, value);
    return true;
  }
  if (key == "cfn") {
    callee_.function = read_name(NameKind::kFunction, value);
    callee_named_here_ = true;
  } else if (key == "fn") {
    current_.function = read_name(NameKind::kFunction, value);
    block_.kind = Block::Kind::kFunction;
    block_.identity = current_;
    file_ = current_.file;
    callee_.object = callee_.file = kNoName;
  } else if (key == "cob") {
    callee_.object = read_name(NameKind::kObject, value);
  } else if (key == "cfi" || key == "cfl") {
    callee_.file = read_name(NameKind::kFile, value);
  } else if (key == "fi" || key == "fe") {
    file_ = read_name(NameKind::kFile, value);
  } else if (key == "fl") {
    current_.file = file_ = read_name(NameKind::kFile, value);
  } else if (key == "ob") {
    current_.object = read_name(NameKind::kObject, value);
  } else if (key == "jfi") {
    jump_target_.file = read_name(NameKind::kFile, value);
  } else if (key == "jfn") {
    jump_target_.function = read_name(NameKind::kFunction, value);
  } else if (key == "frfn") {
    const NameId caller = read_name(NameKind::kFunction, value);
    block_.records.emplace_back().kind = Record::Kind::kCaller;
    block_.records.back().target.function = caller;
  } else {
    return false;
  }
  const char* end = skip_blanks(value.data() + value.size());
  advance({input_.window().data() + at_, offset_in(input_.window(), {end, 0}) - at_});
  return true;
}

NameId Reader::read_name(NameKind kind, std::string_view value) {
  if (value.size() > limits::kNameBytes)
    throw malformed("the name is longer than the limit of 1 MiB");
  const auto number = take_number(value);
  if (!number) return names_.plain(kind, value);
  value = trim_left(value);
  if (value.empty()) return use_number(kind, *number);

  const bool mangled = kind == NameKind::kFunction && is_mangled(value);
  const NameId name = mangled ? names_.define(kind, *number, spell_out(value))
                              : names_.define(kind, *number, value);
  block_.mentions.push_back({name, true});
  return name;
}

NameId Reader::use_number(NameKind kind, std::uint64_t number) {
  const NameId name = names_.numbered(kind, number);
  if (name == kNoName) throw malformed("the name's number has not been defined");
  block_.mentions.push_back({name, false});
  return name;
}

std::string Reader::spell_out(std::string_view mangled) {
  std::string text;
  while (!mangled.empty()) {
    std::string_view part = take_until(mangled, '\'');
    if (const auto number = take_number(part)) {
      part = names_[use_number(NameKind::kFunction, *number)].text;
    }
    text.append(text.empty() ? "" : "'").append(part);
    if (text.size() > limits::kNameBytes)
      throw malformed("the name is longer than the limit of 1 MiB");
  }
  return text;
}

void Reader::read_transfer(Record::Kind kind, std::string_view value) {
  Record transfer;
  transfer.kind = kind;
  transfer.file = file_;

  std::uint64_t count = 0;
  const char* at = scan_number(value.data(), count);
  // Valgrind writes `jcnd=2/5`, and its manual `jcnd=5 2`.
  if (at != nullptr && kind == Record::Kind::kConditionalJump) {
    at = scan_number(*at == '/' ? at + 1 : skip_blanks(at), count);
  }
  if (scan_separator(at) == nullptr) throw malformed("a malformed count");
  transfer.count = span_of({value.data(), static_cast<std::size_t>(at - value.data())});

  at = skip_blanks(at);
  note_first_position(at);
  transfer.target_position = position_;
  // Some producers leave the target out.
  if (*at != '\n') at = scan_position(at, header_.layout.columns, transfer.target_position);
  if (at == nullptr) throw malformed("a malformed target");
  transfer.trailing = span_of(value.substr(std::min(offset_in(value, {at, 0}), value.size())));

  if (kind == Record::Kind::kCall) {
    block_.needs_earlier_callee = block_.needs_earlier_callee || !callee_named_here_;
    transfer.target = callee_;
    callee_.object = callee_.file = kNoName;
  } else {
    has_jumps_ = true;
    transfer.target = std::exchange(jump_target_, {});
  }
  if (transfer.target.object == kNoName) transfer.target.object = current_.object;
  if (transfer.target.file == kNoName) transfer.target.file = file_;

  advance(line());
  if (!read_site(transfer)) return;
  transfer.addresses.include(transfer.position[0]);
  block_.addresses.include(transfer.position[0]);
  block_.records.push_back(transfer);
}

/// Reads the line after a call or jump. False if the profile ends before it.
bool Reader::read_site(Record& transfer) {
  while (has_line() && !starts_cost_line(input_.window()[at_])) {
    const std::string_view text = line();
    if (trim(text).empty() || text.starts_with('#')) {
      keep_as_other(text);
      continue;
    }
    if (!transfer.is_jump()) throw malformed("a cost line must follow 'calls='");
    transfer.position = position_;
    return true;
  }
  if (!has_line()) {
    torn_ = true;
    return false;
  }
  const char* begin = input_.window().data() + at_;
  note_first_position(begin);
  transfer.position = position_;
  const char* costs = scan_position(begin, header_.layout.columns, transfer.position);
  const char* end = scan_costs(costs, ignored_costs_);
  if (end == nullptr) throw malformed("a malformed cost line, or more costs than events");
  // Costs after a jump are the instruction's own, so that line is read again as a cost line.
  if (transfer.is_jump() && end != costs) return true;

  transfer.text = span_of(trim_right({costs, static_cast<std::size_t>(end - costs)}));
  position_ = transfer.position;
  advance({begin, static_cast<std::size_t>(end - begin)});
  return true;
}

void Reader::finish() {
  if (header_.layout.events.empty() && input_.offset() > 0) {
    throw error_at_line(input_.name(), line_number_,
                        "the profile ends without an 'events:' line; it is cut off, or no profile");
  }
  if (torn_ || awaits_totals_) {
    diagnostics_.warn("{}:{}: the profile is cut off; it is rewritten as far as it goes",
                      input_.name(), line_number_ - 1);
  }
}

}  // namespace jitfix::callgrind
