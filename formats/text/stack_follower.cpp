#include "text/stack_follower.h"

#include <fmt/format.h>

#include "support/re2.h"
#include "support/text.h"
#include "symbolize/memory_map.h"

namespace jitfix::text {
namespace {

/// Where a line's indentation begins, which is after any prefix.
std::size_t indentation_of(std::string_view line) {
  return std::min(line.find('\t'), line.find("  "));
}

/// Rust counts from 0 and Node from 1. HotSpot has a title, and no numbers.
std::optional<std::uint64_t> number_in_crash_trace(std::string_view line,
                                                   std::string_view previous) {
  if (contains(previous, "Native frames: (") || previous.ends_with("Problematic frame:")) return 0;
  if (contains(line, "C  0x") || contains(line, " bytes) @ 0x")) return 1;
  static const RE2 kRust(R"((?:^|\s)(\d+): +0x[0-9a-f]+ - )", RE2::Latin1);
  static const RE2 kNode(R"((?:^|\s)([1-9]\d*): 0x[0-9a-f]+(?: |$))", RE2::Latin1);
  std::uint64_t number = 0;
  if (matches_part(line, kRust, &number)) return number;
  return matches_part(line, kNode, &number) ? std::optional(number - 1) : std::nullopt;
}

std::optional<std::uint64_t> frame_number_in(std::string_view line, std::string_view previous) {
  if (contains(line, "==    at 0x")) return 0;
  // Strict, since the prefix of a CI log may have a number like it.
  static const RE2 kNumber(R"(#(\d+):? +(?:0x[0-9a-f]+(?: |$)|<null> <null>))", RE2::Latin1);
  std::uint64_t number = 0;
  // A frame that has a name may lack the address.
  const bool is_frame =
      contains(line, "#") && (matches_part(line, kNumber, &number) || contains(line, "#0 "));
  if (is_frame) return number;
  return contains(line, "frame #") ? std::nullopt : number_in_crash_trace(line, previous);
}

/// The code that a signal handler returns to. Without libc's symbols it is a nameless frame there,
/// as glibc, LLVM and systemd print one.
bool may_be_trampoline(std::string_view line) {
  static const RE2 kNameless(
      R"(/lib(?:c\.so\.6|pthread\.so\.0)\(\+0x|0x[0-9a-f]+ (?:n/a )?\((?:\S*/)?lib(?:c\.so\.6|pthread\.so\.0) ?\+ ?0x)",
      RE2::Latin1);
  return contains(line, "__restore_rt") ||
         (contains(line, ".so.") && matches_part(line, kNameless));
}

/// As Valgrind, sanitizers, lldb, gdb, HotSpot, Julia and systemd announce it.
std::optional<ProcessId> process_in(std::string_view line) {
  static const RE2 kMention(
      R"(([= ]\d+==(?: |$|ERROR|WARNING)|\(pid=\d+\)|, pid=\d+, tid=|\[\d+\] signal [(\d]|\bProcess \d+ (?:stopped|launched|\(.*\) of user)|(?:\(|  )process \d+[) ]))",
      RE2::Latin1);
  static const RE2 kNumber(R"((\d+))");
  std::string mention;
  std::string digits;
  if (!matches_part(line, kMention, &mention) || !matches_part(mention, kNumber, &digits)) {
    return std::nullopt;
  }
  return parse_process_id(digits);
}

}  // namespace

void StackFollower::follow(std::string_view line) {
  static const RE2 kBpftrace(R"((?:^|\s)@\w*\[|Attach(?:ing|ed) \d+ probe)", RE2::Latin1);
  std::swap(previous_, line_);
  line_ = line;
  // The frame that ran, and the one that a signal interrupted, may be nameless frames of libc too.
  follows_trampoline_ = !is_first_frame() && !follows_trampoline_ && may_be_trampoline(previous_);
  number_ = frame_number_in(line, previous_);
  // With `bt full`, gdb prints a frame's variables before the next frame.
  follows_interruption_ = contains(previous_, "<signal handler called>") ||
                          contains(previous_, "<function called from gdb>") ||
                          (follows_interruption_ && !contains(previous_, "#"));
  is_bpftrace_ = is_bpftrace_ || matches_part(line, kBpftrace);
  if (const auto process = process_in(line)) process_ = process;
  follow_llvm_dump();
}

/// JIT frames look like nameless frames of libc here, so only the first can be the trampoline.
void StackFollower::follow_llvm_dump() {
  static const RE2 kFrame(R"((?:^|\s)(\d+) +\S+ +0x[0-9a-f]{8})", RE2::Latin1);
  static const RE2 kInLibc(R"( lib(?:c\.so\.6|pthread\.so\.0) +0x([0-9a-f]+))", RE2::Latin1);
  if (contains(line_, "Stack dump without symbol names")) {
    is_llvm_dump_ = true;
    llvm_trampoline_.reset();
    return;
  }
  if (!is_llvm_dump_) return;
  if (std::uint64_t number = 0; matches_part(line_, kFrame, &number)) number_ = number;
  if (std::string digits; !llvm_trampoline_ && matches_part(previous_, kInLibc, &digits)) {
    llvm_trampoline_ = parse_hex(digits);
    follows_trampoline_ = true;
  }
}

MemoryKind StackFollower::memory_of(const UnnamedFrame& frame) const {
  constexpr Address kLargerThanLibc = Address{4} << 20;
  const bool is_far_from_libc =
      llvm_trampoline_ && frame.object == "libc.so.6" &&
      frame.address - *llvm_trampoline_ + kLargerThanLibc > 2 * kLargerThanLibc;
  return is_far_from_libc ? MemoryKind::kAnonymous : jitfix::memory_of(frame.object);
}

bool StackFollower::begins_stack(const UnnamedFrame& frame) const {
  switch (frame.style->stack) {
    case FrameStyle::Stack::kAdjusted:
    case FrameStyle::Stack::kNumbered: return number_.value_or(0) == 0;
    case FrameStyle::Stack::kIndented:
      return indentation_of(previous_) != indentation_of(line_) ||
             previous_.ends_with("from stack") || trim(previous_) == "--";
    case FrameStyle::Stack::kCallers: return !previous_.ends_with(']');
    case FrameStyle::Stack::kAtAndBy: return frame.verb == "at";
    case FrameStyle::Stack::kTree: break;
  }
  return true;
}

bool StackFollower::is_return_address(const UnnamedFrame& frame) const {
  const FrameStyle::Stack stack = frame.style->stack;
  // A signal stops a function at any instruction, not after a call.
  if (stack == FrameStyle::Stack::kAdjusted || stack == FrameStyle::Stack::kAtAndBy ||
      follows_interruption_ || follows_trampoline_) {
    return false;
  }
  return stack == FrameStyle::Stack::kCallers || !begins_stack(frame);
}

bool StackFollower::is_java_caller(Address address) const {
  return number_ > 0 && contains(line_, fmt::format(" bytes) @ {:#018x} [", address));
}

std::optional<Cost> StackFollower::count() const {
  const std::size_t end = is_bpftrace_ ? line_.rfind("]: ") : std::string::npos;
  return end == std::string::npos ? std::nullopt
                                  : parse_decimal(std::string_view(line_).substr(end + 3));
}

}  // namespace jitfix::text
