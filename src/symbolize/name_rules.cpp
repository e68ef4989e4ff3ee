#include "symbolize/name_rules.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/error.h"
#include "support/re2.h"
#include "support/text.h"

namespace jitfix {
namespace {

struct BuiltInRule {
  NameRules::Level level;
  const char* pattern;
  const char* replacement;
};

constexpr BuiltInRule tier(const char* pattern, const char* replacement) {
  return {NameRules::Level::kMergedTiers, pattern, replacement};
}

constexpr BuiltInRule stable(const char* pattern, const char* replacement) {
  return {NameRules::Level::kStable, pattern, replacement};
}

/// Of each level, the first rule that matches counts. A stable rule sees the name without its tier,
/// or else as given. Its group `file` is shortened, and that and `name` are filled in if they are
/// empty.
constexpr std::array kRules = {
    // V8's wasm: JS:fib-0-liftoff, JS:fib-0-turbofan
    tier(R"(^JS:(.*-\d+)-(?:liftoff|turbofan)$)", R"(JS:\1)"),
    stable(R"(^JS:([^ ]*|.*[)>]|.*::\w+)-\d+$)", R"(JS:\1)"),
    // V8: JS:~fib, JS:^fib, JS:+fib, JS:*fib, JS:o*fib; older versions write LazyCompile: or
    // Function:. Top-level code is Script:~ x.js:1:1
    tier(R"(^(?:JS|LazyCompile|Function|InterpretedFunction):(?:o?[~^+*]'?)?(.*)$)", R"(JS:\1)"),
    tier(R"(^(Script|Eval):o?[~^+*]'?(.*)$)", R"(\1:\2)"),
    stable(R"(^(JS|Script|Eval):(?P<name>.*) (?:file://)?(?P<file>/.*?):\d+(?::\d+)?$)",
           R"(\1:\2 \3)"),
    stable(R"(^(JS|Script|Eval):(?P<name>.*) (?P<file>\S*?):\d+(?::\d+)?$)", R"(\1:\2 \3)"),
    // SpiderMonkey: Ion: fib (x.js:2:13), Baseline: fib (x.js:2:13)
    tier(R"(^(?:Ion|Baseline|Interpreter): (.*)$)", R"(\1)"),
    stable(R"(^(?P<name>.*?) \((?P<file>.+):\d+:\d+\)$)", R"(\1 (\2))"),
    // Older SpiderMonkey: x.js:3: Baseline, x.js:3: Func07
    tier(R"(^(.*:\d+): (?:Baseline|Ion|Func\d+)\S*$)", R"(\1)"),
    // JavaScriptCore: JSC-FTL: fib#Dg5oRV, where the hash is of the function's text
    tier(R"(^JSC-(?:Baseline|DFG|FTL): (.*)$)", R"(JSC: \1)"),
    stable(R"(^(JSC: .*)#\w{6}$)", R"(\1)"),
    // .NET: int32 [App] App::Fib(int32)[OptimizedTier1]
    tier(R"(^(.*::.*\))\[\w+\]$)", R"(\1)"),
    // PHP's traces and whole functions, but not its stubs (JIT$$stub): TRACE-6$sieve$5, JIT$sieve.
    // Top-level code has the name of its file.
    tier(R"(^TRACE-\d+\$(.*)\$\d+$)", R"(\1)"),
    tier(R"(^JIT\$([^$].*)$)", R"(\1)"),
    stable(R"(^(?P<file>/.*\.php)$)", R"(\1)"),
    stable(R"(^(\{closure:)(?P<file>.*):\d+\}$)", R"(\1\2})"),
    // Ruby: [JIT] fib@x.rb:2
    stable(R"(^(\[JIT\] .*?@)(?P<file>.*):(?P<line>\d+)$)", R"(\1\2)"),
    // CPython: py::fib:/app/x.py
    stable(R"(^(py::[^:]*:)(?P<file>.*)$)", R"(\1\2)"),
    // PyPy: Loop 3 (fib;/app/x.py:1-3~#12 FOR_ITER)
    stable(R"(^Loop \d+ \((.*?);(?P<file>.*):\d+-(?P<line>\d+)~.*$)", R"(\1 \2)"),
    stable(R"(^(bridge) out of Guard 0x\w+$)", R"(\1)"),
    // Julia: julia_fib_27, jfptr_fib_28
    stable(R"(^((?:julia|jfptr|japi\d|jlcapi|jlplt)_.*)_\d+(?P<file>)$)", R"(\1 \2)"),
    // Numba: __main__::fib[abi:v2][abi:c8tJTC](long long), and the same mangled
    stable(R"(^(.*?)\[abi:v\d+\](?:\[abi:[^\]]*\])*(.*)$)", R"(\1\2)"),
    stable(R"(^((?:cfunc\.)?_ZN.*?)B\d+v\d+B.*$)", R"(\1)"),
    // Java's hidden classes: App$$Lambda$14/0x0000000800c03000.run(); Java 8 has a decimal number
    stable(R"(^(.*?Lambda\S*?)(?:\$\d+)?[/.](?:0x[0-9a-f]{8,}|\d{4,})(.*)$)", R"(\1\2)"),
    // LuaJIT: TRACE_7::x.lua:13. SpiderMonkey's code without a name ends up alike.
    tier(R"(^TRACE_\d+::(.*)$)", R"(\1)"),
    stable(R"(^TRACE_\d+::(?P<name>)(?P<file>.*):\d+$)", R"(\1 \2)"),
    stable(R"(^(?P<name>)(?P<file>/.*?|[^:]*?\.\w+):\d+(?::\d+)?$)", R"(\1 \2)"),
};

/// Each captures a file and a line. The first that matches counts.
constexpr std::array kLocations = {
    // V8, for a file without an absolute path
    R"(^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):.* (\S*[^\s\d:]\S*?):(\d+)(?::\d+)?$)",
    // SpiderMonkey, with a function's name, without one, and in older versions
    R"(^(?:Ion|Baseline|BaselineIC|Interpreter): .*? \((.+):(\d+):\d+\)$)",
    R"(^(?:Ion|Baseline|BaselineIC|Interpreter): (.+):(\d+):\d+$)",
    R"(^(.+):(\d+): (?:Baseline|Ion|Func\d+)\S*$)",
    // LuaJIT
    R"(^TRACE_\d+::(.+):(\d+)$)",
};

/// `JS:*name /path:LINE[:COLUMN]`, where both name and path may hold spaces. V8 has thousands of
/// these, and a pattern with groups would take a tenth of the time of a whole rewrite.
std::optional<SourceLine> location_in_v8_name(std::string_view name) {
  constexpr std::array<std::string_view, 6> kKinds = {
      "JS", "LazyCompile", "Function", "InterpretedFunction", "Script", "Eval"};
  if (std::ranges::count(kKinds, take_until(name, ':')) == 0) return std::nullopt;
  const auto last = take_last_number(name);
  const auto line = last ? take_last_number(name).value_or(*last) : kForever;
  const std::size_t space = std::min(name.find(" /"), name.find(" file:///"));
  if (space == std::string_view::npos || !std::in_range<std::uint32_t>(line)) return std::nullopt;
  std::string_view file = name.substr(space + 1);
  take_prefix(file, "file://");
  return SourceLine{file, static_cast<std::uint32_t>(line)};
}

}  // namespace

bool describes_native_code(std::string_view name) {
  return name.starts_with("Builtin:") || name.starts_with("BytecodeHandler:");
}

NameRules::NameRules(Level level, const std::vector<Rename>& renames) {
  for (const char* location : kLocations) locations_.push_back(compile_pattern(location));
  for (const BuiltInRule& rule : kRules) {
    if (rule.level > level) continue;
    (rule.level == Level::kStable ? stable_rules_ : tier_rules_)
        .push_back({compile_pattern(rule.pattern), rule.replacement});
  }
  for (const auto& [pattern, replacement] : renames) {
    const Rule& rule = user_rules_.emplace_back(Rule{compile_pattern(pattern), replacement});
    std::string problem;
    if (!rule.pattern->CheckRewriteString(replacement, &problem)) {
      throw UsageError("bad replacement {}: {}", excerpt(replacement), problem);
    }
  }
}

std::optional<std::string> NameRules::made_stable(std::string_view name, const StableFiles& files,
                                                  const Origin& origin) const {
  for (const Rule& rule : stable_rules_) {
    std::optional<Match> match = Match::find(*rule.pattern, name);
    if (!match) continue;
    if (std::string_view* function = match->group("name");
        function != nullptr && function->empty()) {
      *function = origin.function.empty() ? "(anonymous)" : origin.function;
    }
    if (std::string_view* file = match->group("file")) {
      *file = files.name_of(file->empty() ? origin.file : *file);
    }
    return std::string(trim(match->rewrite(rule.replacement)));
  }
  return std::nullopt;
}

std::string NameRules::apply(std::string name, const StableFiles& files,
                             const Origin& origin) const {
  const std::string given = makes_stable() ? name : "";
  for (const Rule& rule : tier_rules_) {
    if (RE2::Replace(&name, *rule.pattern, rule.replacement)) break;
  }
  std::optional<std::string> stable_name = made_stable(name, files, origin);
  if (!stable_name && given != name) stable_name = made_stable(given, files, origin);
  if (stable_name) name = std::move(*stable_name);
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
  if (const auto location = location_in_v8_name(name)) return *location;
  for (const auto& location : locations_) {
    re2::StringPiece file;
    std::uint32_t line = 0;
    if (matches_whole(name, *location, &file, &line)) return {view_of(file), line};
  }
  // What a stable name loses belongs in the profile's own fields.
  for (const Rule& rule : stable_rules_) {
    std::optional<Match> match = Match::find(*rule.pattern, name);
    if (!match || match->group("file") == nullptr) continue;
    const std::string_view* line = match->group("line");
    return {*match->group("file"),
            static_cast<std::uint32_t>(line != nullptr ? parse_decimal(*line).value_or(0) : 0)};
  }
  return {};
}

}  // namespace jitfix
