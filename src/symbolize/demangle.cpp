#include "symbolize/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <stdexcept>

// Without this, libiberty declares a `basename` that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef hex_value

#include "support/re2.h"
#include "support/text.h"

namespace jitfix {
namespace {

/// Counts `S_`, `S1_`, `T_` and the like, each of which can double the length of the readable name.
std::size_t back_references_in(std::string_view mangled) {
  std::size_t count = 0;
  bool in_reference = false;
  for (const char c : mangled) {
    if (in_reference && c == '_') ++count;
    in_reference =
        c == 'S' || c == 'T' || (in_reference && (is_digit(c) || (c >= 'A' && c <= 'Z')));
  }
  return count;
}

/// A short name can refer back to its own parts, and so stand for gigabytes.
void append_up_to_limit(const char* part, std::size_t size, void* name) {
  constexpr std::size_t kLongestReadableName = 1 << 16;
  if (static_cast<std::string*>(name)->append(part, size).size() > kLongestReadableName) {
    throw std::length_error("a demangled name is too long");
  }
}

std::optional<std::string> demangled_rust(std::string_view name) try {
  // libiberty loops over a count of lifetimes even where it prints nothing.
  static const RE2 kHugeCountOfLifetimes("^_R.*[DF]G[0-9a-zA-Z]{4,}_", RE2::Latin1);
  if (matches_part(name, kHugeCountOfLifetimes)) return std::nullopt;
  const std::string bare(name.substr(0, name.find(".llvm.")));
  std::string readable;
  if (rust_demangle_callback(bare.c_str(), 0, append_up_to_limit, &readable) == 0) {
    return std::nullopt;
  }
  return readable;
} catch (const std::length_error&) {
  return std::nullopt;
}

}  // namespace

std::string demangled_cpp(std::string name) {
  // The demangler recurses, and has no bound on its output.
  constexpr std::size_t kLongestMangledName = 1024;
  constexpr std::size_t kMostBackReferences = 30;
  if (!name.starts_with("_Z") || name.size() > kLongestMangledName ||
      back_references_in(name) > kMostBackReferences) {
    return name;
  }
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return readable ? readable.get() : name;
}

std::string demangled(std::string name) {
  // V8 writes `JS:`, perhaps a tier's mark, the module's own name, and perhaps `-INDEX-TIER`.
  const std::size_t begin = name.starts_with("JS:") ? name.find_first_not_of('*', 3) : 0;
  if (begin >= name.size() || name[begin] != '_') return name;
  const std::string mangled = name.substr(begin, begin > 0 ? name.find('-') - begin : name.size());
  // Rust's older names are valid C++ names too, so they are tried first.
  const std::optional<std::string> rust = demangled_rust(mangled);
  return name.replace(begin, mangled.size(), rust ? *rust : demangled_cpp(mangled));
}

}  // namespace jitfix
