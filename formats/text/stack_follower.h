#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/text.h"
#include "symbolize/query.h"
#include "text/frame_styles.h"

namespace jitfix::text {

/// Keeps what the earlier lines of a text say about the frame in the latest one.
class StackFollower {
 public:
  void follow(std::string_view line);

  /// Whether the latest line is frame 0 of a numbered stack.
  bool is_first_frame() const { return number_ == 0; }
  /// Whether the frame in the latest line is of another stack than the one before.
  bool begins_stack(const UnnamedFrame& frame) const;
  bool is_return_address(const UnnamedFrame& frame) const;
  /// What the frame's line says of its memory, unless LLVM has only repeated libc's name there.
  MemoryKind memory_of(const UnnamedFrame& frame) const;
  /// Whether `address` is the return address in a `J` frame of HotSpot, which has a name but no
  /// line.
  bool is_java_caller(Address address) const;
  /// How often bpftrace says that the stack before this line was seen.
  std::optional<Cost> count() const;

  FrameContext context() const {
    return {is_bpftrace_, previous_.ends_with(']') && contains(previous_, "[0x"), is_llvm_dump_};
  }
  std::optional<ProcessId> process() const { return process_; }

 private:
  void follow_llvm_dump();

  std::string line_;
  std::string previous_;
  std::optional<std::uint64_t> number_;
  std::optional<ProcessId> process_;
  std::optional<Address> llvm_trampoline_;  ///< The first frame in libc of LLVM's dump.
  bool is_bpftrace_ = false;
  bool is_llvm_dump_ = false;
  bool follows_interruption_ = false;
  bool follows_trampoline_ = false;
};

}  // namespace jitfix::text
