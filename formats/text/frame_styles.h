#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "symbolize/query.h"

namespace jitfix::text {

/// How one tool prints a frame that has no name, and one that has.
struct FrameStyle {
  /// Which frames have a return address, and where a stack begins.
  enum class Stack {
    kAdjusted,  ///< Numbered, and the tool has taken one off.
    kNumbered,  ///< All but number 0.
    kIndented,  ///< All but the first of some indented lines.
    kCallers,   ///< All.
    kAtAndBy,   ///< None, and `at` begins a stack.
    kTree,      ///< None, and each line has its own share of the cost.
  };

  /// For a pattern that says too little by itself.
  enum class Needs { kNothing, kBpftrace, kGlibcFrame, kLlvmDump };

  /// Captures the `address`, the `gap` that a name goes into, and perhaps an `object` and a `verb`.
  const char* pattern;
  Stack stack;
  /// With `{name}`, `{offset}` and `{source}`; the last is one of the two that follow, which
  /// take `{file}`, its `{base}` name and `{line}`.
  const char* named;
  const char* source;
  const char* no_source = "";
  Needs needs = Needs::kNothing;

  /// What fills the gap for one of the answer's frames.
  std::string spell(const Answer& answer, const Frame& frame, Address address) const;
};

/// The views are into the line.
struct UnnamedFrame {
  const FrameStyle* style = nullptr;
  Address address = 0;
  std::string_view gap;
  std::string_view object;
  std::string_view verb;  ///< Valgrind's `at` or `by`.
};

/// What the lines before a frame have shown.
struct FrameContext {
  bool is_bpftrace = false;
  bool follows_glibc_frame = false;
  bool is_llvm_dump = false;  ///< LLVM's stack dump without its symbolizer.
};

std::optional<UnnamedFrame> find_unnamed_frame(std::string_view line, const FrameContext& context);

/// Whether a line that is in none of the styles still looks like a frame without a name.
bool is_unreadable_frame(std::string_view line);

}  // namespace jitfix::text
