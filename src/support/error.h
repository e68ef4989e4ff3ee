#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace jitfix {

/// An input cannot be read or rewritten, or an output cannot be written. The message is for the
/// user: it names the file, the place in it, the cause and, where there is one, the cure.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The command line asks for something that makes no sense.
class UsageError : public Error {
 public:
  using Error::Error;
};

inline Error error_at_line(std::string_view file, std::uint64_t line, std::string_view cause) {
  return Error("{}:{}: {}", file, line, cause);
}

inline Error error_at_byte(std::string_view file, std::uint64_t offset, std::string_view cause) {
  return Error("{}: byte {}: {}", file, offset, cause);
}

/// The message for a broken promise, which no input should be able to cause.
inline constexpr std::string_view kTotalChanged =
    "internal error: the rewrite would change a total; please report this";

/// Adds to a total, which must not wrap around unnoticed.
inline void add_checked(std::uint64_t& total, std::uint64_t amount) {
  if (__builtin_add_overflow(total, amount, &total)) {
    throw Error("costs add up to more than 64 bits can hold; the profile is probably damaged");
  }
}

}  // namespace jitfix
