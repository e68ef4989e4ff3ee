#include "text/stack_follower.h"

#include <array>

#include "support/text.h"

namespace jitfix::text {
namespace {

/// Where a line's indentation begins, which is after any prefix.
std::size_t indentation_of(std::string_view line) {
  return std::min(line.find('\t'), line.find("  "));
}

}  // namespace

void StackFollower::follow(std::string_view line) {
  std::swap(previous_, line_);
  line_ = line;
  std::uint64_t number = 0;
  const bool has_number = contains(line, "#") && RE2::PartialMatch(line, number_pattern_, &number);
  // A frame that has a name may lack the address.
  number_ = has_number || contains(line, "#0 ") ? std::optional(number) : std::nullopt;
  is_bpftrace_ = is_bpftrace_ || RE2::PartialMatch(line, bpftrace_pattern_);
  constexpr int kGroups = 6;
  std::array<re2::StringPiece, kGroups> groups;
  if (!process_pattern_.Match(line, 0, line.size(), RE2::UNANCHORED, groups.data(), kGroups))
    return;
  for (const re2::StringPiece group : groups) {
    if (const auto process = parse_process_id({group.data(), group.size()})) process_ = process;
  }
}

bool StackFollower::begins_stack(const UnnamedFrame& frame) const {
  switch (frame.style->stack) {
    case FrameStyle::Stack::kAdjusted:
    case FrameStyle::Stack::kNumbered: return number_.value_or(0) == 0;
    case FrameStyle::Stack::kIndented:
      return indentation_of(previous_) != indentation_of(line_) ||
             previous_.ends_with("from stack") || trim(previous_) == "--";
    case FrameStyle::Stack::kCallers: return !previous_.ends_with(']');
    case FrameStyle::Stack::kTree: break;
  }
  return true;
}

/// A signal stops a function at any instruction, not after a call.
bool StackFollower::follows_signal() const {
  return contains(previous_, "<signal handler called>") || contains(previous_, "__restore_rt") ||
         contains(previous_, "/libc.so.6(+0x") || contains(previous_, "/libpthread.so.0(+0x");
}

bool StackFollower::is_return_address(const UnnamedFrame& frame) const {
  const FrameStyle::Stack stack = frame.style->stack;
  if (stack == FrameStyle::Stack::kAdjusted || follows_signal()) return false;
  return stack == FrameStyle::Stack::kCallers || !begins_stack(frame);
}

std::optional<Cost> StackFollower::count() const {
  const std::size_t end = is_bpftrace_ ? line_.rfind("]: ") : std::string::npos;
  return end == std::string::npos ? std::nullopt
                                  : parse_decimal(std::string_view(line_).substr(end + 3));
}

}  // namespace jitfix::text
