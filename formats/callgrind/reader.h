#pragma once

#include <cstdint>
#include <string_view>

#include "callgrind/block.h"
#include "callgrind/header.h"
#include "core/diagnostics.h"
#include "core/error.h"
#include "io/input.h"

namespace jitfix::callgrind {

/// Reads a Callgrind profile block by block, checking every line.
///
///     events: Ir Dr          header lines are `key: value`
///     ob=(1) libc.so.6       object, file and function hold until they are set again;
///     fl=(2) io.c            `(2) io.c` defines a number and `(2)` uses it
///     fn=(3) write
///     0x10 26 5 1            a cost line
///     fi=(4) inline.h        the file of the lines that follow; `fe=` is the same
///     cob= cfi= cfn=         the target of the next call; object and file default to the caller's
///     calls=2 0x80 7         count and target; the next line has the site and the inclusive cost
///     jump=2 +9 *            likewise, after optional jfi= and jfn=; the next line has no cost
///     jcnd=2/5 +9 *          taken/executed
///
/// A target may be relative but does not move the position. Cachegrind's format is a subset.
class Reader {
 public:
  Reader(Input& input, Names& names, Diagnostics& diagnostics);

  /// Null at the end. The block is valid until the next call.
  const Block* next();

  const Header& header() const { return header_; }
  /// Whether the profile was recorded with jumps, as far as it has been read.
  bool has_jumps() const { return has_jumps_; }

 private:
  struct Malformed : Error {
    explicit Malformed(const Error& error) : Error(error) {}
  };

  bool has_line();
  std::string_view line() const;
  void advance(std::string_view line);
  Span span_of(std::string_view text) const;
  Malformed malformed(std::string_view cause) const;

  void begin_block();
  void read_block();
  bool read_line();
  void read_costs();
  void note_first_position(const char* at);
  void read_header_line(std::string_view key, std::string_view value);
  void check_totals(std::string_view totals);
  void keep_as_other(std::string_view line);

  bool read_specification(std::string_view key, std::string_view value);
  NameId read_name(NameKind kind, std::string_view value);
  NameId use_number(NameKind kind, std::uint64_t number);
  std::string spell_out(std::string_view mangled);
  void read_transfer(Record::Kind kind, std::string_view value);
  bool read_site(Record& transfer);
  void finish();

  Input& input_;
  Names& names_;
  Diagnostics& diagnostics_;
  Header header_;
  Block block_;

  /// Offsets into the input's window, which begins with the block.
  std::size_t at_ = 0;
  std::size_t whole_lines_end_ = 0;
  bool ended_ = false;
  std::uint64_t line_number_ = 1;
  std::uint64_t block_line_number_ = 1;

  Identity current_;
  NameId file_ = kNoName;
  Position position_{};
  Identity callee_;
  bool callee_named_here_ = false;
  Identity jump_target_;

  Sums part_costs_;
  Sums ignored_costs_;
  bool has_jumps_ = false;
  bool awaits_totals_ = false;
  bool torn_ = false;
};

}  // namespace jitfix::callgrind
