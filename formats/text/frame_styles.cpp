#include "text/frame_styles.h"

#include <fmt/format.h>

#include <array>
#include <vector>

#include "support/pattern.h"
#include "support/text.h"

namespace jitfix::text {
namespace {

using Stack = FrameStyle::Stack;
using Needs = FrameStyle::Needs;

// In the patterns, ADDRESS stands for its digits, and INDENT for the beginning of an indented line,
// perhaps after a CI job's prefix.
constexpr std::array kStyles = {
    // AddressSanitizer, LeakSanitizer, UBSan:  #1 0x7f8bf3951027  (<unknown module>)
    FrameStyle{R"(#\d+ +0xADDRESS (?P<gap> ?\(<unknown module>\)))", Stack::kAdjusted,
               "in {name}{source}", " {file}:{line}"},
    FrameStyle{R"(#\d+ +0xADDRESS (?P<gap> ?)\((?P<object>.*?)\+0x[0-9a-f]+\))", Stack::kAdjusted,
               "in {name}{source} ", " {file}:{line}"},
    // ThreadSanitizer:  #1 <null> <null> (0x7ffff7c4e00c)
    FrameStyle{R"(#\d+ (?P<gap><null> <null>) \(0xADDRESS\))", Stack::kNumbered, "{name}{source}",
               " {file}:{line}", " <null>"},
    // gdb:  #1  0x00007ffff7fbf02e in ?? ()
    FrameStyle{R"(0xADDRESS in (?P<gap>\?\? \(\))(?: from (?P<object>.*))?)", Stack::kNumbered,
               "{name} (){source}", " at {file}:{line}"},
    // LLVM's crash handler, and cpptrace:  #4 0x00007f3ccc7bf00c
    FrameStyle{R"(#\d+ +0xADDRESS(?P<gap>)$)", Stack::kNumbered, " {name}{source} ([jit])",
               " {file}:{line}"},
    // LLVM without its symbolizer repeats the library and symbol of the frame before:
    // 4  libc.so.6       0x00007f3ccc7bf00c abort + 137663136
    FrameStyle{R"(\d +(?P<object>\S+) +0xADDRESS(?P<gap>(?: .* \+ \d+)?)$)", Stack::kNumbered,
               " {name} + {offset}{source} [jit]", " at {file}:{line}", "", Needs::kLlvmDump},
    // systemd-coredump:  #0  0x00007f4a10002018 n/a (n/a + 0x0)
    FrameStyle{R"(#\d+ +0xADDRESS (?P<gap>n/a \((?P<object>.*) \+ 0x[0-9a-f]+\))$)",
               Stack::kNumbered, "{name} ([jit] + {offset:#x}){source}", " at {file}:{line}"},
    // Node:  4: 0x7f4a10002018
    FrameStyle{R"((?:^|\s)\d+: 0xADDRESS(?P<gap>)$)", Stack::kNumbered, " {name}{source} [jit]",
               " at {file}:{line}"},
    // Rust, with RUST_BACKTRACE=full:  2:     0x7f4a10002018 - <unknown>
    FrameStyle{R"(\d: +0xADDRESS - (?P<gap><unknown>)$)", Stack::kNumbered, "{name}{source} [jit]",
               " at {file}:{line}"},
    // HotSpot's hs_err:  C  0x00007f4a10002018
    FrameStyle{R"((?:^|\s)C  0xADDRESS(?P<gap>)$)", Stack::kNumbered,
               "  [jit]  {name}+{offset:#x}{source}", "  ({base}:{line})"},
    // Julia:  unknown function (ip: 0x7f4a10002018)
    FrameStyle{
        R"((?P<gap>unknown function) \(ip: 0xADDRESS\)(?: at (?:\(unknown file\)|(?P<object>.*)))?$)",
        Stack::kAdjusted, "{name} at {source}", "{file}:{line}", "[jit]"},
    // lldb:  frame #1: 0x00007ffff7fbf02e
    FrameStyle{R"(frame #\d+: 0xADDRESS(?P<gap>)$)", Stack::kNumbered,
               " [jit]`{name} + {offset}{source}", " at {file}:{line}"},
    // glibc's backtrace_symbols:  [0x7ffff7c4e00c]
    FrameStyle{R"(^\s*(?P<gap>)\[0xADDRESS\]$)", Stack::kCallers,
               "[jit]({name}+{offset:#x}){source} ", " at {file}:{line}"},
    FrameStyle{R"([^)\s]\s+(?P<gap>)\[0xADDRESS\]$)", Stack::kCallers,
               "[jit]({name}+{offset:#x}){source} ", " at {file}:{line}", "", Needs::kGlibcFrame},
    // Valgrind:  ==77==    at 0x4852065: ???
    FrameStyle{R"(\d== +(?P<verb>at|by) 0xADDRESS: (?P<gap>\?\?\?)$)", Stack::kAtAndBy,
               "{name}{source}", " ({base}:{line})"},
    FrameStyle{R"(\d== +(?P<verb>at|by) 0xADDRESS: (?P<gap>\?\?\?) \((?:in )?(?P<object>.*)\)$)",
               Stack::kAtAndBy, "{name}", ""},
    // ms_print:  ->99.99% (100,000B) 0x7F0000001004: ???
    FrameStyle{R"(->\d+\.\d+% \([\d,]+B\) 0xADDRESS: (?P<gap>\?\?\?)(?: \(in (?P<object>.*)\))?$)",
               Stack::kTree, "{name}{source}", " ({file}:{line})"},
    // bpftrace's ustack and ustack(perf)
    FrameStyle{R"(INDENT(?P<gap>0xADDRESS)$)", Stack::kIndented, "{name}+{offset}{source}",
               " ({file}:{line})", "", Needs::kBpftrace},
    FrameStyle{R"(INDENTADDRESS (?P<gap>0x[0-9a-f]+ \((?P<object>.*)\))$)", Stack::kIndented,
               "{name}+{offset} ({source})", "{file}:{line}", "[jit]"},
    // BCC's tools, where they are asked for addresses, and libbpf's memleak
    FrameStyle{R"(INDENT(?:0x)?ADDRESS\s+(?P<gap>\[unknown\])(?: \[(?P<object>.*)\])?$)",
               Stack::kIndented, "{name}+{offset:#x}{source}", " {file}:{line}"},
    FrameStyle{R"(INDENT\d+ \[<ADDRESS>\] <(?P<gap>null sym)>$)", Stack::kIndented,
               "{name}+{offset:#x}{source}", " {file}:{line}"},
};

std::vector<std::shared_ptr<const re2::RE2>> compile_styles() {
  std::vector<std::shared_ptr<const re2::RE2>> patterns;
  for (const FrameStyle& style : kStyles) {
    const std::string pattern =
        replace_all(style.pattern, "INDENT", R"(^(?:.*[|\]] ?)?(?:\t|  )\s*)");
    patterns.push_back(
        compile_pattern(replace_all(pattern, "ADDRESS", "(?P<address>[0-9a-fA-F]{1,16})")));
  }
  return patterns;
}

}  // namespace

std::string FrameStyle::spell(const Answer& answer, const Frame& frame, Address address) const {
  // It must not read as gdb's frame without a name.
  const std::string name = replace_all(frame.function->printable_name(), "?? (", "?\\x3f (");
  const std::string position =
      fmt::format(fmt::runtime(frame.source.file.empty() ? no_source : source),
                  fmt::arg("file", printable(frame.source.file)),
                  fmt::arg("base", printable(base_name(frame.source.file))),
                  fmt::arg("line", frame.source.line));
  return fmt::format(fmt::runtime(named), fmt::arg("name", name),
                     fmt::arg("offset", address - answer.code.first), fmt::arg("source", position));
}

std::optional<UnnamedFrame> find_unnamed_frame(std::string_view line, const FrameContext& context) {
  static const auto kPatterns = compile_styles();
  if (!contains(line, "0x") && !contains(line, "[")) return std::nullopt;
  for (std::size_t index = 0; index < kStyles.size(); ++index) {
    const FrameStyle& style = kStyles.at(index);
    if ((style.needs == Needs::kBpftrace && !context.is_bpftrace) ||
        (style.needs == Needs::kGlibcFrame && !context.follows_glibc_frame) ||
        (style.needs == Needs::kLlvmDump && !context.is_llvm_dump)) {
      continue;
    }
    std::optional<Match> match = Match::find(*kPatterns[index], line);
    if (!match) continue;
    const auto group = [&](const char* name) {
      return match->group(name) != nullptr ? *match->group(name) : "";
    };
    const std::string_view object = group("object");
    const bool is_unknown =
        object == "[unknown]" || object == "unknown" || object == "n/a" || object == "(error)";
    return UnnamedFrame{&style, parse_hex(group("address")).value_or(0), group("gap"),
                        is_unknown ? "" : object, group("verb")};
  }
  return std::nullopt;
}

bool is_unreadable_frame(std::string_view line) {
  // Rust's short form, Android's offset into a code cache, and any numbered address without a name.
  static const auto kPattern = compile_pattern(
      R"((?:^|\s)\d+: <unknown>$|#\d+ pc [0-9a-f]+ +(?:\S*(?:jit|memfd|anon)\S*(?: \(deleted\))?|<unknown>)(?: \(offset \w+\))?$|)"
      R"((?:#\d+:?|^\s*\d+[:#]?|^\s*at) +\W?0x[0-9a-fA-F]{6,}\W*(?:\?+|n/a|[Uu]nknown)?\W*$)");
  const std::size_t end = line.find(R"(\n")");
  if (end == std::string_view::npos) return Match::find(*kPattern, line).has_value();
  // A container's log has each line in a JSON string.
  line = line.substr(0, end);
  const std::string inner =
      replace_all(trim(line.substr(line.rfind('"') + 1)), R"(\u003cunknown\u003e)", "<unknown>");
  const auto frame = find_unnamed_frame(inner, {});
  return frame ? frame->object.empty() : Match::find(*kPattern, inner).has_value();
}

}  // namespace jitfix::text
