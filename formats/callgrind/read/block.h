#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "callgrind/read/cost_line.h"
#include "callgrind/read/names.h"

namespace jitfix::callgrind {

/// A function as viewers identify it.
struct Identity {
  NameId object = kNoName;
  NameId file = kNoName;
  NameId function = kNoName;

  bool operator==(const Identity&) const = default;
};

/// Consecutive cost lines, a call, a jump, the caller that `frfn=` names, or lines without meaning.
struct Record {
  enum class Kind : std::uint8_t { kCosts, kCall, kJump, kConditionalJump, kCaller, kOther };

  /// As an aggregate, it would be cleared first by an instruction that is slow to start.
  explicit Record(Kind its_kind) : kind(its_kind) {}

  Kind kind;
  NameId file = kNoName;
  /// Of costs and others, whole lines; of a call, its inclusive costs.
  std::string_view text = {};
  Extent addresses = {};
  /// Costs count from here; a call or jump has its site here.
  Position from = {};
  /// Costs end here; a call or jump has its target here.
  Position to = {};
  /// Of costs, their sum in the first event.
  Cost main_cost = 0;

  Identity target = {};            ///< A jump has a function only with `jfn=`.
  std::string_view count = {};     ///< `5`, or `5/7` for a conditional jump.
  std::string_view trailing = {};  ///< What Xdebug writes after the target.

  bool is_jump() const { return kind == Kind::kJump || kind == Kind::kConditionalJump; }
  /// From `2`, Valgrind's `2/5` or its manual's `5 2`.
  Cost times_taken() const { return first_cost(count.substr(count.find_last_of(" \t") + 1)); }
};

/// The use or definition of a name's number.
struct Mention {
  NameId name = kNoName;
  bool defines = false;
  std::uint64_t number = 0;
};

/// The unit of rewriting: one header line, or the body from one `fn=` line up to the next.
struct Block {
  enum class Kind : std::uint8_t {
    kHeader,
    kFunction,
    /// Body lines that follow a header line, and so go on with the function before, if any.
    kContinuation,
  };

  Kind kind = Kind::kContinuation;
  std::string_view text;
  std::span<const Record> records;
  std::span<const Wide> self_costs;  ///< Without the zeros at the end.
  Extent addresses;                  ///< Of all cost lines and sites; empty if there are none.
  Position start_position{};
  Position end_position{};
  bool needs_start_position = false;

  // The rest depends on the blocks before, so the lexer leaves it to the reader.

  /// Whether this is the `events:` line, at which viewers forget all names and positions.
  bool starts_part = false;
  /// Whether a header line follows, or nothing.
  bool ends_body = false;
  bool needs_earlier_callee = false;
  Identity identity;
  /// The block's last lines usually set the object and file for the next.
  Identity end_identity;
  std::span<const Mention> mentions;  ///< Only once the whole chunk has been visited.
};

}  // namespace jitfix::callgrind
