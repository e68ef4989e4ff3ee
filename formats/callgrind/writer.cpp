#include "callgrind/writer.h"

#include <algorithm>
#include <charconv>

namespace jitfix::callgrind {
namespace {

/// Above the numbers of nearly all profiles, and yet small: KCachegrind allocates up to it.
constexpr std::uint64_t kFirstOwnNumber = 500'000;
constexpr std::size_t kLongestNumber = 24;

char* put_number(char* at, std::uint64_t number, int base = 10) {
  return std::to_chars(at, at + kLongestNumber, number, base).ptr;
}

/// As Valgrind does: relative when it is near the address before.
char* put_address(char* at, Address address, const Address* before) {
  constexpr Address kNear = 100;
  if (before != nullptr && address == *before) {
    *at++ = '*';
    return at;
  }
  if (before != nullptr && std::max(address, *before) - std::min(address, *before) < kNear) {
    *at++ = address > *before ? '+' : '-';
    return put_number(at, std::max(address, *before) - std::min(address, *before));
  }
  *at++ = '0';
  *at++ = 'x';
  return put_number(at, address, 16);
}

}  // namespace

Writer::Writer(Output& output, const Names& names, const Layout& layout)
    : output_(output), names_(names), layout_(layout), next_number_(kFirstOwnNumber) {}

bool Writer::is_own_number(std::uint64_t number) const {
  return number >= kFirstOwnNumber && own_numbers_.contains(number);
}

bool Writer::can_copy(const Block& block) {
  if (block.kind == Block::Kind::kHeader) return true;
  const bool leans_back = block.kind == Block::Kind::kContinuation || block.needs_earlier_callee;
  if (leans_back && !in_step_) return false;
  if (block.needs_start_position && position_ != block.start_position) return false;

  return std::all_of(block.mentions.begin(), block.mentions.end(), [&](const Mention& mention) {
    // If the block is rewritten after all, begin_rewrite takes this back.
    if (mention.defines) spellings_[mention.name].defined_in_part = part_;
    return spellings_[mention.name].defined_in_part != 0 && !is_own_number(mention.number);
  });
}

void Writer::copy(const Block& block) {
  if (block.kind == Block::Kind::kHeader) auditor_.finish();
  if (block.starts_part) {
    crlf_ = block.text.ends_with("\r\n");
    ++part_;
    if (!in_step_) current_.reset();
  }
  if (block.kind != Block::Kind::kHeader) {
    if (!in_step_) {
      text_.clear();
      set_object_and_file(block.identity);
      output_.write(text());
    }
    in_step_ = true;
    current_ = block.end_identity;
    file_ = block.end_identity.file;
    if (!block.addresses.empty()) position_ = block.end_position;
  }
  output_.write(block.text);
}

void Writer::begin_rewrite(const Block& block) {
  text_.clear();
  in_step_ = false;
  may_be_relative_ = false;
  if (current_) current_->function = kNoName;
  for (const Mention& mention : block.mentions) {
    if (mention.defines) spellings_[mention.name].defined_in_part = 0;
  }
}

void Writer::write_name(std::string_view key, NameId id) {
  put(key);
  const Spelling& spelling = spellings_[id];
  if (spelling.reference_size > 0 && spelling.defined_in_part == part_) {
    put({spelling.reference.data(), spelling.reference_size});
  } else {
    introduce(id);
  }
  end_line();
}

/// Writes a name that has no number, or whose number may be unknown to a viewer.
void Writer::introduce(NameId id) {
  const Name& name = names_[id];
  Spelling& spelling = spellings_[id];
  // A name that begins with a parenthesis could be mistaken for a number.
  const bool wants_number = names_.uses_compression() || name.text.starts_with('(');
  const bool lacks_number = name.number ? is_own_number(*name.number) : wants_number;
  if (spelling.own_number == 0 && lacks_number && id != kNoName && !name.text.empty()) {
    while (names_.uses_number(next_number_)) ++next_number_;
    spelling = {next_number_++};
    own_numbers_.insert(spelling.own_number);
  }

  if (spelling.own_number == 0 && !name.number) {
    put(name.text);
    return;
  }
  const std::string reference =
      fmt::format("({})", spelling.own_number != 0 ? spelling.own_number : *name.number);
  spelling.reference_size = static_cast<std::uint8_t>(
      reference.copy(spelling.reference.data(), spelling.reference.size()));
  put(reference);
  if (std::exchange(spelling.defined_in_part, part_) == part_) return;
  put(" ");
  put(name.text);
}

void Writer::set_object_and_file(const Identity& identity) {
  if (!current_ || current_->object != identity.object) write_name("ob=", identity.object);
  if (!current_ || current_->file != identity.file || file_ != identity.file) {
    write_name("fl=", identity.file);
  }
  file_ = identity.file;
}

void Writer::move_to(const Spot& spot) {
  if (current_ != spot.owner || !may_be_relative_) {
    set_object_and_file(spot.owner);
    write_name("fn=", spot.owner.function);
    current_ = spot.owner;
    may_be_relative_ = false;
  }
  if (file_ != spot.file) write_name(spot.file == spot.owner.file ? "fe=" : "fi=", spot.file);
  file_ = spot.file;
}

void Writer::write_position(const Position& position) {
  std::array<char, kMostColumns*(kLongestNumber + 4)> buffer;
  char* at = buffer.data();
  for (std::size_t column = 0; column < layout_.columns; ++column) {
    if (column > 0) *at++ = ' ';
    const Address* before = may_be_relative_ ? &(*position_)[column] : nullptr;
    at = column == layout_.line_column ? put_number(at, position[column])
                                       : put_address(at, position[column], before);
  }
  put({buffer.data(), at});
}

void Writer::write_site(const Spot& site, std::string_view costs) {
  write_position(site.position);
  text_.push_back(' ');
  put(costs);
  end_line();
  position_ = site.position;
  may_be_relative_ = true;
}

/// Writes cost lines with `*` in their line column. Blanks fill up what a longer number leaves.
void Writer::put_with_same_line(std::string_view lines, std::size_t line_column) {
  const std::size_t begin = text_.size();
  put(lines);
  if (!lines.ends_with('\n')) end_line();
  // In well-formed cost lines, only blanks and the newline are no higher than a space.
  for (char *at = text_.data() + begin, *end = text_.end(); at < end; ++at) {
    for (std::size_t column = 0; column < line_column; ++column) {
      while (*++at > ' ') {
      }
      while (*++at <= ' ') {
      }
    }
    for (*at = '*'; *++at > ' ';) *at = ' ';
    while (*at != '\n') ++at;
  }
}

/// Whether even the first line can count from the output's position as it did from the input's.
bool Writer::goes_on_with(const Stretch& stretch) const {
  if (!may_be_relative_ || stretch.has_new_addresses) return false;
  Position expected = stretch.start;
  if (stretch.first.has_new_source) {
    expected[*layout_.line_column] = stretch.first.position[*layout_.line_column];
  }
  return position_ == expected;
}

void Writer::write_costs(const Stretch& stretch) {
  move_to(stretch.first);
  std::string_view following = stretch.lines;
  if (!goes_on_with(stretch)) {
    Position ignored{};
    following.remove_prefix(
        offset_in(following, scan_position(following.data(), layout_.columns, ignored)));
    write_site(stretch.first, trim_right(take_until(following, '\n')));
  }
  if (following.empty()) return;

  // These lines count from the one before, as they did in the input.
  position_ = stretch.end;
  if (stretch.first.has_new_source) {
    put_with_same_line(following, *layout_.line_column);
    (*position_)[*layout_.line_column] = stretch.first.position[*layout_.line_column];
  } else {
    put(following);
  }
  if (!text().ends_with('\n')) end_line();
}

void Writer::write_transfer(std::string_view key, std::string_view count, const Spot& target) {
  put(key);
  put(count);
  text_.push_back(' ');
  write_position(target.position);
}

void Writer::write_call(const Spot& site, const Spot& target, std::string_view count,
                        std::string_view trailing, std::string_view inclusive) {
  move_to(site);
  if (target.owner.object != site.owner.object) write_name("cob=", target.owner.object);
  if (target.owner.file != site.file) write_name("cfi=", target.owner.file);
  write_name("cfn=", target.owner.function);
  write_transfer("calls=", count, target);
  if (!trailing.empty()) put(fmt::format(" {}", trailing));
  end_line();
  write_site(site, inclusive);
}

void Writer::write_jump(const Spot& site, const Spot& target, std::string_view key,
                        std::string_view count) {
  move_to(site);
  if (target.file != site.file) write_name("jfi=", target.file);
  if (target.owner.function != site.owner.function) write_name("jfn=", target.owner.function);
  write_transfer(key, count, target);
  end_line();
  write_site(site, "");
}

void Writer::end_rewrite(const Block& block) {
  output_.write(text());
  auditor_.add(text(), block.self_costs, layout_);
}

}  // namespace jitfix::callgrind
