#include "symbolize/name_rules.h"

#include <cxxabi.h>
#include <re2/re2.h>

#include <array>
#include <cstdlib>

#include "support/error.h"
#include "support/text.h"

namespace jitfix {
namespace {

struct TierRule {
  const char* pattern;
  const char* replacement;
};

/// The first rule that matches takes the tier or the compilation's number out of a name.
constexpr std::array kTierRules = {
    // V8's wasm: JS:fib-0-liftoff, JS:fib-0-turbofan
    TierRule{R"(^JS:(.*-\d+)-(?:liftoff|turbofan)$)", R"(JS:\1)"},
    // V8: JS:~fib, JS:^fib, JS:+fib, JS:*fib, JS:o*fib; older versions write LazyCompile: or
    // Function:
    TierRule{R"(^(?:JS|LazyCompile|Function|InterpretedFunction):(?:o?[~^+*]'?)?(.*)$)",
             R"(JS:\1)"},
    // V8's top-level code: Script:~ x.js:1:1
    TierRule{R"(^(Script|Eval):o?[~^+*]'?(.*)$)", R"(\1:\2)"},
    // SpiderMonkey: Ion: fib (x.js:2:13), Baseline: fib (x.js:2:13)
    TierRule{R"(^(?:Ion|Baseline|Interpreter): (.*)$)", R"(\1)"},
    // Older SpiderMonkey: x.js:3: Baseline, x.js:3: Func07
    TierRule{R"(^(.*:\d+): (?:Baseline|Ion|Func\d+)\S*$)", R"(\1)"},
    // .NET: int32 [App] App::Fib(int32)[OptimizedTier1]
    TierRule{R"(^(.*::.*\))\[\w+\]$)", R"(\1)"},
    // LuaJIT: TRACE_7::x.lua:13
    TierRule{R"(^TRACE_\d+::(.*)$)", R"(\1)"},
    // PHP's traces and whole functions, but not its stubs (JIT$$stub): TRACE-6$sieve$5, JIT$sieve
    TierRule{R"(^TRACE-\d+\$(.*)\$\d+$)", R"(\1)"},
    TierRule{R"(^JIT\$([^$].*)$)", R"(\1)"},
};

/// Each captures a file and a line. The first that matches counts.
constexpr std::array kLocations = {
    // V8. Both the function and the file may hold spaces, so a path's usual beginnings come first.
    R"(^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):.*? (?:file://)?(/.*?):(\d+)(?::\d+)?$)",
    R"(^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):.* (\S*[^\s\d:]\S*?):(\d+)(?::\d+)?$)",
    // SpiderMonkey, with a function's name, without one, and in older versions
    R"(^(?:Ion|Baseline|BaselineIC|Interpreter): .*? \((.+):(\d+):\d+\)$)",
    R"(^(?:Ion|Baseline|BaselineIC|Interpreter): (.+):(\d+):\d+$)",
    R"(^(.+):(\d+): (?:Baseline|Ion|Func\d+)\S*$)",
    // LuaJIT
    R"(^TRACE_\d+::(.+):(\d+)$)",
};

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

}  // namespace

std::shared_ptr<const RE2> compile_pattern(const std::string& pattern) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  auto compiled = std::make_shared<const RE2>(pattern, options);
  if (!compiled->ok()) throw UsageError("bad pattern {}: {}", excerpt(pattern), compiled->error());
  return compiled;
}

std::string demangled(std::string_view name) {
  // The demangler recurses, and has no bound on its output.
  constexpr std::size_t kLongestMangledName = 1024;
  constexpr std::size_t kMostBackReferences = 30;
  std::string mangled(name);
  if (!name.starts_with("_Z") || name.size() > kLongestMangledName ||
      back_references_in(name) > kMostBackReferences) {
    return mangled;
  }
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  return readable ? readable.get() : mangled;
}

bool describes_native_code(std::string_view name) {
  return name.starts_with("Builtin:") || name.starts_with("BytecodeHandler:");
}

NameRules::NameRules(bool merge_tiers, const std::vector<Rename>& renames) {
  for (const char* location : kLocations) locations_.push_back(compile_pattern(location));
  if (merge_tiers) {
    for (const TierRule& rule : kTierRules) {
      tier_rules_.push_back({compile_pattern(rule.pattern), rule.replacement});
    }
  }
  for (const auto& [pattern, replacement] : renames) {
    const Rule& rule = user_rules_.emplace_back(Rule{compile_pattern(pattern), replacement});
    std::string problem;
    if (!rule.pattern->CheckRewriteString(replacement, &problem)) {
      throw UsageError("bad replacement {}: {}", excerpt(replacement), problem);
    }
  }
}

std::string NameRules::apply(std::string name) const {
  for (const Rule& rule : tier_rules_) {
    if (RE2::Replace(&name, *rule.pattern, rule.replacement)) break;
  }
  for (const Rule& rule : user_rules_) {
    std::string renamed = name;
    RE2::GlobalReplace(&renamed, *rule.pattern, rule.replacement);
    // No format can hold a blank name.
    if (!trim(renamed).empty()) name = trim(renamed);
  }
  return name;
}

SourceLine NameRules::location_in(std::string_view name) const {
  if (!contains(name, ":")) return {};
  for (const auto& location : locations_) {
    re2::StringPiece file;
    std::uint32_t line = 0;
    if (RE2::FullMatch(name, *location, &file, &line)) return {{file.data(), file.size()}, line};
  }
  return {};
}

}  // namespace jitfix
