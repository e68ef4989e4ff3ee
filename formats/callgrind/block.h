#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "callgrind/cost_line.h"
#include "callgrind/names.h"

namespace jitfix::callgrind {

/// A function as viewers identify it.
struct Identity {
  NameId object = kNoName;
  NameId file = kNoName;
  NameId function = kNoName;

  bool operator==(const Identity&) const = default;
};

/// A piece of a block's text. Not a view, because the text moves while the block is being read.
struct Span {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

/// Consecutive cost lines, a call, a jump, or lines that carry no cost.
struct Record {
  enum class Kind : std::uint8_t { kCosts, kCall, kJump, kConditionalJump, kCaller, kOther };

  Kind kind = Kind::kOther;
  NameId file = kNoName;
  /// Of costs and others, whole lines; of a call, its inclusive costs.
  Span text;
  /// Of costs, the position that the first line counts from; of a call or jump, its site.
  Position position{};
  Extent addresses;

  /// Of a call, a jump, or the caller that `frfn=` names. A jump has a function only with `jfn=`.
  Identity target;
  Position target_position{};
  Span count;     ///< `5`, or `5/7` for a conditional jump.
  Span trailing;  ///< What Xdebug writes after the target.

  bool is_jump() const { return kind == Kind::kJump || kind == Kind::kConditionalJump; }
};

struct Mention {
  NameId name = kNoName;
  bool defines = false;
};

/// The unit of rewriting: one header line, or the body from one `fn=` line up to the next.
struct Block {
  enum class Kind : std::uint8_t {
    kHeader,
    kFunction,
    /// Body lines that follow a header line, and so go on with the function before, if any.
    kContinuation,
  };

  Kind kind = Kind::kHeader;
  std::string_view text;
  /// Whether this is the `events:` line, at which viewers forget all names and positions.
  bool starts_part = false;

  Identity identity;
  Position start_position{};
  /// The block's last lines usually set the object and file for the next.
  Identity end_identity;
  Position end_position{};

  std::vector<Record> records;
  std::vector<Mention> mentions;
  Sums self_costs;
  Extent addresses;  ///< Of all cost lines and sites; empty if there are none.

  bool needs_start_position = false;
  bool needs_earlier_callee = false;

  std::string_view operator[](Span span) const { return {text.data() + span.offset, span.size}; }
};

}  // namespace jitfix::callgrind
