#include "callgrind/write/writer.h"

#include <fmt/ranges.h>

#include <cstring>
#include <utility>

namespace jitfix::callgrind {
namespace {

/// Enough for a line without its names, counts and costs.
constexpr std::size_t kRoomForSyntax = (kMostColumns + 1) * kLongestNumber;

template <typename Item>
const Item& take_first(std::span<const Item>& items) {
  return std::exchange(items, items.subspan(1)).front();
}

/// `==` would call memcmp.
constexpr bool are_equal(const Position& a, const Position& b) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

}  // namespace

void Writer::write_chunk(const ChunkPlan& plan, ChunkOutput& output) {
  output.clear();
  output_ = &output;
  encoder_.add_names(plan.new_names);
  Remaining remaining(plan.lists);
  for (const auto& [block, is_planned, added_calls] : plan.steps) {
    if (is_planned) {
      write(*block, remaining, added_calls);
      continue;
    }
    // A last block that is copied may be cut off, so that nothing can be added after it.
    if (!added_calls.empty()) write({}, remaining, added_calls);
    keep(*block);
  }
}

void Writer::keep(const Block& block) {
  if (block.kind == Block::Kind::kHeader) {
    std::string_view text = block.text;
    header_.read(take_line(text));
    return copy(block);
  }
  if (prepare_copy(block)) return copy(block);
  const PlanLists lists = plan_unchanged(block);
  Remaining all(lists);
  write(block, all, {});
}

bool Writer::prepare_copy(const Block& block) {
  const bool leans_back = block.kind == Block::Kind::kContinuation || block.needs_earlier_callee;
  if (leans_back && !in_step_) return false;
  if (block.needs_start_position && position_ != block.start_position) return false;
  return encoder_.note_definitions(block);
}

void Writer::copy(const Block& block) {
  if (block.starts_part) {
    crlf_ = block.text.ends_with("\r\n");
    encoder_.next_part();
    if (!in_step_) current_.reset();
  }
  if (block.kind != Block::Kind::kHeader) {
    if (!in_step_) {
      text_ = &output_->buffer();
      set_object_and_file(block.identity);
    }
    in_step_ = true;
    current_ = block.end_identity;
    file_ = block.end_identity.file;
    if (!block.addresses.empty()) position_ = block.end_position;
  }
  output_->copy(block.text);
}

void Writer::write(const Block& block, Remaining& plan, std::span<const TailCall> tail_calls) {
  text_ = &output_->buffer();
  const std::size_t begin = text_->size();
  in_step_ = false;
  may_be_relative_ = false;
  if (current_) current_->function = kNoName;
  encoder_.forget_definitions(block);

  // Added calls go before the blank line, or the torn line, that ends the block.
  auto tail = block.records.end();
  while (tail != block.records.begin() && std::prev(tail)->addresses.empty()) --tail;
  for (auto record = block.records.begin(); record != tail; ++record) {
    write_record(*record, plan);
  }
  for (const TailCall& call : tail_calls) write_tail_call(call);
  for (auto record = tail; record != block.records.end(); ++record) {
    write_record(*record, plan);
  }
  output_->expect(begin, block.self_costs, layout_);
}

inline char* Writer::put_line_end(char* at) const {
  if (crlf_) *at++ = '\r';
  return put(at, "\n");
}

inline char* Writer::put_line_number(char* at, std::uint64_t line) {
  if (line != latest_line_.number) {
    latest_line_.number = line;
    latest_line_.size =
        between(latest_line_.text.data(), put_number(latest_line_.text.data(), line)).size();
  }
  std::memcpy(at, latest_line_.text.data(), latest_line_.text.size());
  return at + latest_line_.size;
}

[[gnu::always_inline]] inline char* Writer::put_column(char* at, const Position& position,
                                                       std::size_t column) {
  const std::uint64_t value = position[column];
  const bool repeats = may_be_relative_ && value == position_[column];
  if (column == layout_.line_column) {
    return repeats && value != 0 ? put(at, "*") : put_line_number(at, value);
  }
  return repeats ? put(at, "*")
                 : put_address(at, value, may_be_relative_ ? &position_[column] : nullptr);
}

[[gnu::always_inline]] inline char* Writer::put_position(char* at, const Position& position) {
  at = put_column(at, position, 0);
  if (layout_.columns > 1) at = put_column(put(at, " "), position, 1);
  if (layout_.columns > 2) at = put_column(put(at, " "), position, 2);
  return at;
}

[[gnu::always_inline]] inline void Writer::write_name(std::string_view key, NameId id) {
  const NameEncoder::Reference* reference = encoder_.reference_to(id);
  if (reference == nullptr) return write_name_in_full(key, id);
  char* at = put(text_->room(kRoomForSyntax), key);
  std::memcpy(at, reference, sizeof *reference);
  text_->end_at(put_line_end(at + reference->size));
}

void Writer::write_name_in_full(std::string_view key, NameId id) {
  const std::string name = encoder_.spell_out(id);
  text_->end_at(put_line_end(put(put(text_->room(kRoomForSyntax + name.size()), key), name)));
}

void Writer::write_record(const Record& record, Remaining& plan) {
  if (record.kind == Record::Kind::kOther) return text_->append(record.text);
  if (record.kind == Record::Kind::kCaller) return write_name("frfn=", take_first(plan.callers));
  if (record.kind == Record::Kind::kCosts) {
    for (std::size_t written = 0; written < record.text.size();) {
      const Stretch& stretch = take_first(plan.stretches);
      write_costs(stretch);
      written += stretch.lines.size();
    }
    return;
  }
  const Transfer& transfer = take_first(plan.transfers);
  if (!record.is_jump()) return write_call(transfer.site, transfer.target, record);
  if (!transfer.crosses()) write_jump(transfer.site, transfer.target, record);
}

void Writer::set_object_and_file(const Identity& identity) {
  if (!current_ || current_->object != identity.object) write_name("ob=", identity.object);
  if (!current_ || current_->file != identity.file || file_ != identity.file) {
    write_name("fl=", identity.file);
  }
  file_ = identity.file;
}

[[gnu::always_inline]] inline void Writer::move_to(const Identity& owner, NameId file) {
  if (current_ != owner || !may_be_relative_ || file_ != file) write_move(owner, file);
}

void Writer::write_move(const Identity& owner, NameId file) {
  if (current_ != owner || !may_be_relative_) {
    set_object_and_file(owner);
    write_name("fn=", owner.function);
    current_ = owner;
    may_be_relative_ = false;
  }
  if (file_ != file) write_name(file == owner.file ? "fe=" : "fi=", file);
  file_ = file;
}

void Writer::write_site(const Position& position, std::string_view costs) {
  char* at = put_position(text_->room(kRoomForSyntax + costs.size()), position);
  text_->end_at(put_line_end(put_padded(put(at, " "), costs)));
  position_ = position;
  may_be_relative_ = true;
}

/// Whether even the first line can count from the output's position as it did from the input's.
bool Writer::goes_on_with(const Stretch& stretch) const {
  return may_be_relative_ && stretch.attribution.base == 0 &&
         are_equal(position_, stretch.attribution.position_of(stretch.start, layout_).position);
}

inline char* Writer::put_cost_lines(char* at, std::string_view lines, bool repeats_line) const {
  const bool is_whole = lines.ends_with('\n');
  const bool has_usual_layout =
      layout_.columns == 2 && layout_.line_column == 1 && layout_.events.size() == 1;
  if (repeats_line && is_whole && has_usual_layout && copy_and_repeat_zeros(lines, at)) {
    return at + lines.size();
  }
  char* end = put(at, lines);
  if (!is_whole) end = put_line_end(end);
  if (repeats_line) repeat_column(at, end, layout_.line_column.value_or(0));
  return end;
}

void Writer::write_costs(const Stretch& stretch) {
  const Attribution& attribution = stretch.attribution;
  move_to(attribution.owner, attribution.file);
  std::string_view lines = stretch.lines;
  if (!goes_on_with(stretch)) {
    Position first = stretch.start;
    lines.remove_prefix(offset_in(lines, scan_position(lines.data(), layout_.columns, first)));
    write_site(attribution.position_of(first, layout_).position,
               trim_right(take_until(lines, '\n')));
  }
  if (lines.empty()) return;

  // These lines count from the one before, as they did in the input.
  char* begin = text_->room(kRoomForSyntax + lines.size());
  text_->end_at(put_cost_lines(begin, lines, attribution.line && layout_.line_column));
  position_ = attribution.position_of(stretch.end, layout_).position;
}

[[gnu::always_inline]] inline void Writer::write_transfer(std::string_view key,
                                                          const OutputPosition& target,
                                                          const Record& transfer) {
  char* at = text_->room(kRoomForSyntax + transfer.count.size() + transfer.trailing.size());
  at = put_position(put(put_padded(put(at, key), transfer.count), " "), target.position);
  if (!transfer.trailing.empty()) at = put(put(at, " "), transfer.trailing);
  text_->end_at(put_line_end(at));
}

void Writer::write_call(const OutputPosition& site, const OutputPosition& target,
                        const Record& call) {
  move_to(site.owner, site.file);
  if (target.owner.object != site.owner.object) write_name("cob=", target.owner.object);
  if (target.owner.file != site.file) write_name("cfi=", target.owner.file);
  write_name("cfn=", target.owner.function);
  write_transfer("calls=", target, call);
  write_site(site.position, call.text);
}

void Writer::write_tail_call(const TailCall& call) {
  fmt::memory_buffer numbers;
  fmt::format_to(fmt::appender(numbers), "{} {}", call.count, fmt::join(call.inclusive, " "));
  numbers.reserve(numbers.size() + Buffer::kPadding);
  Record record(Record::Kind::kCall);
  record.text = {numbers.data(), numbers.size()};
  record.count = take_until(record.text, ' ');
  write_call(call.site, call.target, record);
}

void Writer::write_jump(const OutputPosition& site, const OutputPosition& target,
                        const Record& jump) {
  move_to(site.owner, site.file);
  if (target.file != site.file) write_name("jfi=", target.file);
  if (target.owner.function != site.owner.function) write_name("jfn=", target.owner.function);
  write_transfer(jump.kind == Record::Kind::kJump ? "jump=" : "jcnd=", target, jump);
  write_site(site.position, "");
}

}  // namespace jitfix::callgrind
