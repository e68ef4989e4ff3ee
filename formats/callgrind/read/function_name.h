#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/address.h"

namespace jitfix::callgrind {

/// A function's name as Callgrind builds it: `HEAD'LEVEL'CALLER'CALLER`. The recursion level and
/// the callers are optional. For code without a symbol, the head or a caller is its entry address.
struct FunctionName {
  explicit FunctionName(std::string_view text);

  /// Whether the profiler had no symbol for the function.
  bool is_unnamed() const { return entry || head.empty() || head == "???"; }

  std::string_view head;
  std::string_view level;    ///< With its apostrophe.
  std::string_view callers;  ///< Each with its apostrophe.
  std::optional<Address> entry;
};

/// A JIT's name for some code, and then `suffix`. The name is changed if the whole would read as
/// mangled, or the name as having callers without a name.
std::string as_head(std::string_view name, std::string_view suffix = {});
/// The same for a place in a chain of callers, where nothing says that it is a name.
std::string as_caller(std::string_view name);

/// The address in `0x4838030`, or in `0x10f019 [BSS]`, where the code lies in an object's data.
std::optional<Address> address_in(std::string_view part);

}  // namespace jitfix::callgrind
