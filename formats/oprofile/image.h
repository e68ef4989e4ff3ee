#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/address.h"

namespace jitfix::oprofile {

/// What OProfile books samples to. A sample's key is its offset into the image.
struct Image {
  /// A file's path; for a mapping without a file, `anon`, `[heap]` or `[vdso]`.
  std::string name;
  std::optional<ProcessId> process;
  /// Of a mapping without a file. operf merges mappings, so keys may lie outside and wrap around.
  std::optional<Extent> mapping;

  bool may_hold_jit_code() const { return mapping && name != "[vdso]" && name != "[vsyscall]"; }
};

/// Reads a report's `anon (tgid:PID range:0xSTART-0xLAST)`, or the same with `[heap]`.
std::optional<Image> parse_label(std::string_view label);

/// Whether `path` is the GNU dynamic loader.
bool is_loader(std::string_view path);

}  // namespace jitfix::oprofile
