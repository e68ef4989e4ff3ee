#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbolize/symbol_map.h"

namespace jitfix::oprofile {

/// What OProfile books samples to. A sample's key is its offset into the image.
struct Image {
  /// A file's path; for a mapping without a file, `anon`, `[heap]` or `[vdso]`.
  std::string name;
  std::optional<ProcessId> process = std::nullopt;
  /// Of a mapping without a file. operf merges mappings, so keys may lie outside and wrap around.
  std::optional<Extent> mapping = std::nullopt;

  bool may_hold_jit_code() const { return mapping && name != "[vdso]" && name != "[vsyscall]"; }
};

/// Reads a report's `anon (tgid:PID range:0xSTART-0xLAST)`, or the same with `[heap]`.
std::optional<Image> parse_label(std::string_view label);

/// Whether `path` is the GNU dynamic loader.
bool is_loader(std::string_view path);

/// The load address of an image, if exactly one page-aligned address makes its distinct `keys` fall
/// into symbols clearly better than any other address does. Nothing when the evidence is weak or
/// split. Time is linear in the keys and in the pages that symbols cover.
std::optional<Address> infer_base(const std::vector<std::uint64_t>& keys, const SymbolMap& map);

}  // namespace jitfix::oprofile
