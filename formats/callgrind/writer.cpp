#include "callgrind/writer.h"

#include <algorithm>
#include <charconv>

#include "core/error.h"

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

/// Adds up the self costs in `text` the way a viewer would.
Sums self_costs_in(const std::string& text, const Layout& layout) {
  Sums sums(layout.events.size());
  Position position{};
  for (std::string_view rest = text; !rest.empty();) {
    const RunSummary run =
        scan_run(rest.data(), rest.data() + rest.size(), layout.columns, position, sums);
    rest.remove_prefix(offset_in(rest, {run.end, 0}));
    if (take_line(rest).starts_with("calls=")) take_line(rest);
  }
  return sums;
}

}  // namespace

Writer::Writer(Output& output, const Names& names, const Layout& layout)
    : output_(output), names_(names), layout_(layout), next_number_(kFirstOwnNumber) {}

bool Writer::number_is_taken(NameId name) const {
  if (own_numbers_.empty()) return false;
  const auto& number = names_[name].number;
  return number && *number >= kFirstOwnNumber && own_numbers_.contains(*number);
}

bool Writer::can_copy(const Block& block) {
  if (block.kind == Block::Kind::kHeader) return true;
  const bool leans_back = block.kind == Block::Kind::kContinuation || block.needs_earlier_callee;
  if (leans_back && !in_step_) return false;
  if (block.needs_start_position && position_ != block.start_position) return false;

  return std::all_of(block.mentions.begin(), block.mentions.end(), [&](const Mention& mention) {
    // If the block is rewritten after all, begin_rewrite takes this back.
    if (mention.defines) spellings_[mention.name].defined_in_part = part_;
    return spellings_[mention.name].defined_in_part != 0 && !number_is_taken(mention.name);
  });
}

void Writer::copy(const Block& block) {
  if (block.starts_part) {
    crlf_ = block.text.ends_with("\r\n");
    ++part_;
    if (!in_step_) current_.reset();
  }
  if (block.kind != Block::Kind::kHeader) {
    if (!in_step_) {
      text_.clear();
      set_object_and_file(block.identity);
      output_.write(text_);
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
  const Name& name = names_[id];
  Spelling& spelling = spellings_[id];
  // A name that begins with a parenthesis could be mistaken for a number.
  const bool wants_number = names_.uses_compression() || name.text.starts_with('(');
  const bool lacks_number = name.number ? number_is_taken(id) : wants_number;
  if (spelling.own_number == 0 && lacks_number && id != kNoName && !name.text.empty()) {
    while (names_.uses_number(next_number_)) ++next_number_;
    spelling = {next_number_++, 0};
    own_numbers_.insert(spelling.own_number);
  }

  text_ += key;
  if (spelling.own_number != 0 || name.number) {
    std::array<char, kLongestNumber> digits{};
    const std::uint64_t number = spelling.own_number != 0 ? spelling.own_number : *name.number;
    text_.append("(").append(digits.data(), put_number(digits.data(), number)).append(")");
    if (std::exchange(spelling.defined_in_part, part_) != part_)
      text_.append(" ").append(name.text);
  } else {
    text_ += name.text;
  }
  end_line();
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
  text_.append(buffer.data(), static_cast<std::size_t>(at - buffer.data()));
}

void Writer::write_site(const Spot& site, std::string_view costs) {
  write_position(site.position);
  text_ += ' ';
  text_ += costs;
  end_line();
  position_ = site.position;
  may_be_relative_ = true;
}

void Writer::end_line() {
  if (crlf_) text_ += '\r';
  text_ += '\n';
}

void Writer::write_costs(const Spot& spot, std::string_view costs) {
  move_to(spot);
  write_site(spot, costs);
}

void Writer::write_following_lines(std::string_view lines, const Position& position) {
  text_ += lines;
  if (!text_.ends_with('\n')) end_line();
  position_ = position;
}

void Writer::write_call(const Spot& site, const Spot& target, std::string_view count,
                        std::string_view trailing, std::string_view inclusive) {
  move_to(site);
  if (target.owner.object != site.owner.object) write_name("cob=", target.owner.object);
  if (target.owner.file != site.file) write_name("cfi=", target.owner.file);
  write_name("cfn=", target.owner.function);
  text_.append("calls=").append(count).append(" ");
  write_position(target.position);
  if (!trailing.empty()) text_.append(" ").append(trailing);
  end_line();
  write_site(site, inclusive);
}

void Writer::write_jump(const Spot& site, const Spot& target, std::string_view key,
                        std::string_view count) {
  move_to(site);
  if (target.file != site.file) write_name("jfi=", target.file);
  if (target.owner.function != site.owner.function) write_name("jfn=", target.owner.function);
  text_.append(key).append(count).append(" ");
  write_position(target.position);
  end_line();
  write_site(site, "");
}

void Writer::end_rewrite(const Block& block) {
  // A torn last line has no newline. It counted for nothing in the input either.
  const std::size_t whole_lines = text_.rfind('\n') + 1;
  output_.write(text_);
  text_.resize(whole_lines);
  text_.append(Input::kPadding, '\n');
  if (self_costs_in(text_, layout_) != block.self_costs) {
    throw Error("internal error: rewriting {} would change its cost; please report this",
                excerpt(names_[block.identity.function].text));
  }
}

}  // namespace jitfix::callgrind
