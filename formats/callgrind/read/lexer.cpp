#include <fmt/format.h>

#include "callgrind/read/chunk.h"
#include "callgrind/read/header.h"
#include "support/limits.h"

namespace jitfix::callgrind {
namespace {

using Key = NameLine::Key;
using Fault = Chunk::Fault;

constexpr std::string_view kBadCosts = "a malformed cost line, or more costs than events";

class Lexer {
 public:
  explicit Lexer(Chunk& chunk)
      : chunk_(chunk),
        state_(chunk.end),
        at_(chunk.text.view().data()),
        limit_(at_ + chunk.text.size()),
        whole_lines_end_(at_ + (chunk.text.view().rfind('\n') + 1)),
        ignored_costs_(state_.events) {}

  void run() {
    begin_block();
    try {
      while (at_ < limit_) read_line();
    } catch (const Fault& fault) {
      // A last line without a newline may be torn. It is passed on as it is.
      chunk_.is_torn = chunk_.is_last && at_ >= whole_lines_end_;
      if (!chunk_.is_torn) {
        chunk_.fault = fault;
        return;
      }
      keep_line();
    }
    end_block();
  }

 private:
  Fault fault(std::string_view cause) const { return {at_, std::string(cause)}; }

  void advance_past(const char* newline) {
    at_ = std::min(newline + 1, limit_);
    ++chunk_.lines;
  }

  void begin_block() {
    block_ = {};
    block_.text = between(at_, at_);
    block_.start_position = state_.position;
    self_costs_.assign(state_.events, 0);
  }

  void end_block() {
    if (at_ == block_.text.data()) return;
    block_.text = between(block_.text.data(), at_);
    block_.end_position = state_.position;
    while (!self_costs_.empty() && self_costs_.back() == 0) self_costs_.pop_back();
    chunk_.costs.insert(chunk_.costs.end(), self_costs_.begin(), self_costs_.end());
    chunk_.outlines.push_back(
        {block_, chunk_.records.size(), chunk_.name_lines.size(), chunk_.costs.size()});
    begin_block();
  }

  void read_line() {
    if (++items_ > limits::kRecordsPerFunction) {
      throw fault(fmt::format("the function has more lines besides costs than the limit of {}",
                              with_commas(limits::kRecordsPerFunction)));
    }
    if (state_.events == 0) return read_other_line();
    if (starts_cost_line(*at_)) return read_costs();

    // The most frequent come first.
    const char* value = nullptr;
    const auto is = [&](std::string_view key) {
      value = at_ + key.size();
      return has_key(at_, key);
    };
    if (is("cfn=")) return read_name(Key::kCallee, value);
    if (is("calls=")) return read_transfer(Record::Kind::kCall, value);
    if (is("cfi=") || is("cfl=")) return read_name(Key::kCalleeFile, value);
    if (is("cob=")) return read_name(Key::kCalleeObject, value);
    if (is("jcnd=")) return read_transfer(Record::Kind::kConditionalJump, value);
    if (is("jump=")) return read_transfer(Record::Kind::kJump, value);
    if (is("fn=")) return read_name(Key::kFunction, value);
    if (is("\n")) return keep_line();
    if (is("fi=") || is("fe=")) return read_name(Key::kInlinedFile, value);
    if (is("fl=")) return read_name(Key::kFile, value);
    if (is("ob=")) return read_name(Key::kObject, value);
    if (is("jfi=")) return read_name(Key::kJumpFile, value);
    if (is("jfn=")) return read_name(Key::kJumpFunction, value);
    if (is("frfn=")) return read_name(Key::kCaller, value);
    read_other_line();
  }

  void read_other_line() {
    const bool in_body = state_.events > 0;
    const char* mark = at_;
    while (is_letter(*mark) || *mark == '_') ++mark;
    const std::string_view key = between(at_, mark);
    if (*mark == ':' && !key.empty()) return read_header_line();

    // Xdebug puts a line of equals signs between the runs that it appends to one file.
    const bool is_filler = *skip_blanks(at_) == '\n' || *at_ == '#' || has_key(at_, "====");
    if (!in_body && key == "fn") throw fault("the 'events:' line must come before this one");
    if (in_body && !is_filler && (key.empty() || *mark != '=')) {
      throw fault("not a line of a Callgrind profile");
    }
    chunk_.has_odd_header = chunk_.has_odd_header || (!in_body && !is_filler);
    keep_line();
  }

  void keep_line() {
    const char* begin = at_;
    advance_past(end_of_line(at_));
    std::vector<Record>& records = chunk_.records;
    if (begin != block_.text.data() && !records.empty() &&
        records.back().kind == Record::Kind::kOther &&
        records.back().text.data() + records.back().text.size() == begin) {
      begin = records.back().text.data();
      records.pop_back();
    }
    records.emplace_back(Record::Kind::kOther).text = between(begin, at_);
  }

  void read_header_line() {
    const char* newline = end_of_line(at_);
    Header header;
    header.layout.columns = state_.columns;
    const std::string problem = header.read(between(at_, newline));
    if (!problem.empty()) throw fault(problem);

    end_block();
    state_.columns = header.layout.columns;
    if (!header.layout.events.empty()) state_.events = header.layout.events.size();
    ignored_costs_.resize(state_.events);
    block_.kind = Block::Kind::kHeader;
    advance_past(newline);
    end_block();
  }

  [[gnu::noinline]] void read_costs() {
    const std::string_view lines = between(at_, at_ < whole_lines_end_ ? whole_lines_end_ : limit_);
    if (at_ >= whole_lines_end_) try_out_last_line();
    note_position(at_);
    Record& record = chunk_.records.emplace_back(Record::Kind::kCosts);
    record.from = state_.position;
    const Wide before = self_costs_.front();
    const RunSummary run = chunk_.scanner.scan(lines, state_.columns, state_.position, self_costs_);
    record.text = between(at_, std::min(run.end, limit_));
    record.addresses = run.addresses;
    record.to = state_.position;
    record.main_cost = as_cost(self_costs_.front() - before);
    at_ += record.text.size();
    chunk_.lines += run.lines;
    if (run.malformed) throw fault(kBadCosts);
    include(run.addresses);
  }

  /// Nothing of a line without a newline may count if it is torn.
  [[gnu::noinline]] void try_out_last_line() {
    if (chunk_.scanner.add_up(between(at_, limit_), state_.columns, ignored_costs_) == nullptr) {
      throw fault(kBadCosts);
    }
  }

  void include(const Extent& addresses) {
    block_.addresses = {std::min(block_.addresses.first, addresses.first),
                        std::max(block_.addresses.last, addresses.last)};
    chunk_.has_positions = true;
  }

  /// Notes whether the position at `at` counts from one before the block.
  [[gnu::always_inline]] void note_position(const char* at) {
    if (block_.addresses.empty()) note_first_position(at);
  }

  [[gnu::noinline]] void note_first_position(const char* at) {
    for (std::size_t column = 0; column < state_.columns; ++column) {
      block_.needs_start_position = block_.needs_start_position || !is_digit(*at);
      while (!is_blank(*at) && *at != '\n') ++at;
      at = skip_blanks(at);
    }
    if (block_.needs_start_position && !chunk_.has_positions) chunk_.needs_start_position = true;
  }

  /// Nearly always, that is a number alone.
  [[gnu::always_inline]] void read_name(Key key, const char* value) {
    std::uint64_t number = 0;
    const char* newline = scan_name_number(value, number);
    if (key == Key::kFunction || key == Key::kCaller || newline == nullptr || *newline != '\n' ||
        newline >= limit_) {
      return read_any_name(key, value);
    }
    add_name_line({key, true, 0, number, between(newline, newline)});
    advance_past(newline);
  }

  [[gnu::noinline]] void read_any_name(Key key, const char* value) {
    value = skip_blanks(value);
    if (at_ >= whole_lines_end_ && *value == '(') throw fault("the name may be cut short");
    std::uint64_t number = 0;
    const char* after_number = scan_name_number(value, number);
    const char* newline = end_of_line(value);
    const std::string_view text =
        trim(between(after_number != nullptr ? after_number : value, newline));
    if (text.size() > limits::kNameBytes) throw fault("the name is longer than the limit of 1 MiB");

    if (key == Key::kFunction) {
      end_block();
      block_.kind = Block::Kind::kFunction;
      items_ = 0;
    }
    add_name_line({key, after_number != nullptr, 0, number, text});
    if (key == Key::kCaller) chunk_.records.emplace_back(Record::Kind::kCaller);
    advance_past(newline);
  }

  [[gnu::always_inline]] void add_name_line(NameLine line) {
    line.records_before = static_cast<std::uint32_t>(chunk_.records.size());
    chunk_.name_lines.emplace_back() = line;
  }

  void read_transfer(Record::Kind kind, const char* value) {
    value = skip_blanks(value);
    const char* at = skip_count(value);
    // Valgrind writes `jcnd=2/5`, and its manual `jcnd=5 2`.
    if (at != nullptr && kind == Record::Kind::kConditionalJump) {
      at = skip_count(*at == '/' ? at + 1 : skip_blanks(at));
    }
    const char* target = scan_separator(at);
    if (target == nullptr) throw fault("a malformed count");
    const std::string_view counts = between(value, at);

    note_position(target);
    Position to = state_.position;
    at = read_target(target, to);
    if (at == nullptr) throw fault("a malformed target");
    const char* newline = *at == '\n' ? at : end_of_line(at);
    advance_past(newline);

    if (!starts_cost_line(*at_)) {
      keep_comments();
      chunk_.is_torn = chunk_.is_last && at_ == limit_;
      if (chunk_.is_torn) return;
    }
    const std::optional<std::string_view> usual = read_usual_site(kind);
    Record& transfer = usual ? add_transfer(kind, state_.position, *usual) : read_site(kind);
    transfer.to = to;
    transfer.count = counts;
    transfer.trailing = trim_right(between(at, newline));
  }

  [[gnu::always_inline]] static const char* skip_count(const char* at) {
    const char* end = skip_digits(at);
    std::uint64_t ignored = 0;
    return end != at && *end < '0' ? end : scan_number(at, ignored);
  }

  [[gnu::always_inline]] const char* read_target(const char* at, Position& position) {
    // Some producers leave the target out.
    if (*at == '\n') return at;
    const char* end =
        is_digit(*at) ? read_usual_address(at, position) : read_usual_step(at, position);
    return end != nullptr ? end : scan_position(at, state_.columns, position);
  }

  /// `0x4a30 7`. Null for anything else.
  [[gnu::always_inline]] const char* read_usual_address(const char* at, Position& position) const {
    if (!has_key(at, "0x") || state_.columns != 2) return nullptr;
    std::uint64_t address = 0;
    const char* end = scan_hex_digits(at + 2, address);
    if (end == at + 2 || *end != ' ' || end[1] <= ' ') return nullptr;
    position[0] = address;
    return scan_column(end + 1, position[1]);
  }

  /// `+9 * `, which is a short cost line without a cost. Null for anything else.
  [[gnu::always_inline]] const char* read_usual_step(const char* at, Position& position) {
    ShortLines line(at);
    if (!chunk_.scanner.short_lines(state_.columns).add_next(line) || line.end()[-2] != ' ') {
      return nullptr;
    }
    line.move(position);
    return line.end() - 1;
  }

  [[gnu::noinline]] void keep_comments() {
    while (at_ < limit_ && (*at_ == '#' || *skip_blanks(at_) == '\n')) keep_line();
  }

  /// Reads a site that is the position of the line before, and returns its one cost or none.
  [[gnu::always_inline]] std::optional<std::string_view> read_usual_site(Record::Kind kind) {
    if (state_.columns != 2 || block_.addresses.empty() ||
        !(has_key(at_, "* * ") || (has_key(at_, "* 0 ") && state_.position[1] == 0))) {
      return std::nullopt;
    }
    const char* cost = at_ + 4;
    const char* newline = kind == Record::Kind::kCall ? skip_digits(cost) : cost;
    if (*newline != '\n') return std::nullopt;
    advance_past(newline);
    return between(cost, newline);
  }

  /// Reads the line after a call or jump, and adds a record with what that line says.
  [[gnu::noinline]] Record& read_site(Record::Kind kind) {
    const bool is_call = kind == Record::Kind::kCall;
    Position from = state_.position;
    if (!starts_cost_line(*at_)) {
      if (is_call) throw fault("a cost line must follow 'calls='");
      return add_transfer(kind, from, {});
    }
    note_position(at_);
    const char* costs = scan_position(at_, state_.columns, from);
    const char* newline = scan_costs(costs, ignored_costs_);
    if (newline == nullptr) throw fault(kBadCosts);
    // Costs after a jump are the instruction's own, so that line is read again as a cost line.
    if (!is_call && newline != costs) return add_transfer(kind, from, {});
    state_.position = from;
    advance_past(newline);
    return add_transfer(kind, from, trim_right(between(costs, newline)));
  }

  [[gnu::always_inline]] Record& add_transfer(Record::Kind kind, const Position& from,
                                              std::string_view inclusive) {
    Record& transfer = chunk_.records.emplace_back(kind);
    transfer.text = inclusive;
    transfer.from = from;
    transfer.addresses = {from[0], from[0]};
    include({from[0], from[0]});
    return transfer;
  }

  Chunk& chunk_;
  Chunk::State& state_;
  const char* at_;
  const char* limit_;
  const char* whole_lines_end_;
  std::size_t items_ = 0;
  Block block_;
  Sums self_costs_;
  Sums ignored_costs_;
};

}  // namespace

void lex(Chunk& chunk, Chunk::State state) {
  chunk.outlines.clear();
  chunk.records.clear();
  // Enough for the usual profile, so that the largest of the vectors need not move as it grows.
  constexpr std::size_t kUsualRecords = Chunk::kUsualBytes / 24;
  chunk.records.reserve(std::min(chunk.text.size() / 2, kUsualRecords));
  chunk.name_lines.clear();
  chunk.costs.clear();
  chunk.lines = 0;
  chunk.start = chunk.end = state;
  chunk.has_positions = chunk.needs_start_position = chunk.has_odd_header = chunk.is_torn = false;
  chunk.fault.reset();
  Lexer(chunk).run();
}

}  // namespace jitfix::callgrind
