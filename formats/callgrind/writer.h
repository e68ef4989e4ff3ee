#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "callgrind/auditor.h"
#include "callgrind/block.h"
#include "callgrind/placer.h"
#include "io/output.h"

namespace jitfix::callgrind {

/// Writes a profile out of copied and rewritten blocks. It tracks what a viewer knows at each point
/// (names, object, file, function, position), so that both kinds mean what they should.
class Writer {
 public:
  Writer(Output& output, const Names& names, const Layout& layout);

  /// Whether the block's own text would still mean the same here.
  bool can_copy(const Block& block);
  void copy(const Block& block);

  void begin_rewrite(const Block& block);
  void write_costs(const Stretch& stretch);
  void write_call(const Spot& site, const Spot& target, std::string_view count,
                  std::string_view trailing, std::string_view inclusive);
  void write_jump(const Spot& site, const Spot& target, std::string_view key,
                  std::string_view count);
  void write_caller(NameId function) { write_name("frfn=", function); }
  void write_other(std::string_view lines) { put(lines); }
  void end_rewrite(const Block& block);
  /// Throws unless the rewritten blocks have kept their costs.
  void finish() { auditor_.finish(); }

 private:
  /// How a name is written in the output.
  struct Spelling {
    std::uint64_t own_number = 0;  ///< If jitfix chose one.
    /// The part in which a viewer learnt the number, counting from 1.
    std::uint32_t defined_in_part = 0;
    std::uint8_t reference_size = 0;
    std::array<char, 22> reference = {};  ///< `(NUMBER)`, once it has been written.
  };

  void put(std::string_view text) {
    const std::size_t size = text_.size();
    text_.resize(size + text.size());
    std::copy(text.begin(), text.end(), text_.data() + size);
  }
  std::string_view text() const { return {text_.data(), text_.size()}; }
  void put_with_same_line(std::string_view lines, std::size_t line_column);

  bool goes_on_with(const Stretch& stretch) const;
  bool is_own_number(std::uint64_t number) const;
  void write_name(std::string_view key, NameId id);
  void introduce(NameId id);
  void set_object_and_file(const Identity& identity);
  void move_to(const Spot& spot);
  void write_position(const Position& position);
  void write_transfer(std::string_view key, std::string_view count, const Spot& target);
  void write_site(const Spot& site, std::string_view costs);
  void end_line() {
    if (crlf_) text_.push_back('\r');
    text_.push_back('\n');
  }

  Output& output_;
  const Names& names_;
  const Layout& layout_;
  fmt::memory_buffer text_;
  Auditor auditor_;
  bool crlf_ = false;

  ByName<Spelling> spellings_;
  std::unordered_set<std::uint64_t> own_numbers_;
  std::uint64_t next_number_;
  std::uint32_t part_ = 1;

  /// Whether the last body block was copied, so that a viewer is in the state that the input left.
  bool in_step_ = true;
  std::optional<Identity> current_ = Identity{};
  NameId file_ = kNoName;
  std::optional<Position> position_ = Position{};
  bool may_be_relative_ = false;
};

}  // namespace jitfix::callgrind
