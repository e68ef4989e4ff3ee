#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <utility>

#include "support/limits.h"
#include "support/text.h"
#include "symbols/readers.h"
#include "symbols/v8_name.h"
#include "symbols/v8_text.h"

namespace jitfix::symbols {
namespace {

struct Script {
  std::string_view file;
  std::vector<std::uint32_t> line_starts;
  /// Only if `file` comes from a `sourceURL` comment, which V8's names ignore: the file in those.
  std::optional<std::string> file_in_names;
  /// A script may begin in the middle of a page. Only its functions' names show that.
  std::uint32_t lines_before = 0;

  SourceLine source_at(std::uint64_t position) const {
    const auto next = std::ranges::upper_bound(line_starts, position);
    const std::uint32_t start = next != line_starts.begin() ? *std::prev(next) : 0;
    return {file, lines_before + static_cast<std::uint32_t>(next - line_starts.begin() + 1),
            static_cast<std::uint32_t>(position - start + 1)};
  }
};

/// What V8 calls a SharedFunctionInfo.
struct SourceFunction {
  std::string_view name;  ///< With the mark of the code that it was last seen with.
  std::string_view as_callee = {};
  const Script* script = nullptr;
  std::uint32_t begin = 0;

  SourceLine source_at(std::optional<std::uint64_t> position) const {
    return script != nullptr && position ? script->source_at(*position) : SourceLine{};
  }
};

struct Inlining {
  SourceFunction* function = nullptr;
  std::optional<std::uint64_t> site;
  std::optional<std::uint64_t> outer;
  const InlinedCall* call = nullptr;
};

/// Removes `letter` and the number after it, if they are there.
std::optional<std::uint64_t> take_tagged(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return std::nullopt;
  std::int64_t number = -1;
  text.remove_prefix(
      offset_in(text, std::from_chars(text.data() + 1, text.data() + text.size(), number).ptr));
  return number >= 0 ? std::optional(static_cast<std::uint64_t>(number)) : std::nullopt;
}

std::string_view take_last(std::string_view& text) {
  const std::size_t comma = text.rfind(',');
  const std::string_view last = text.substr(comma + 1);
  text = text.substr(0, comma == std::string_view::npos ? 0 : comma);
  return last;
}

/// The function's own name comes raw, and the rest escaped.
std::string function_name(std::string_view text) {
  const std::size_t file =
      std::min({text.find(" /"), text.find(" file://"), text.rfind(' '), text.size()});
  return std::string(text.substr(0, file)) + unescaped(text.substr(file));
}

class V8LogReader {
 public:
  explicit V8LogReader(SymbolSink& sink) : sink_(sink) {}

  void read_line(std::string_view line) {
    ++line_;
    // A function's name may hold newlines.
    if (!unfinished_.empty()) {
      return read_creation(std::exchange(unfinished_, {}).append("\n").append(line));
    }
    const std::string_view kind = take_until(line, ',');
    if (kind == "code-creation") return read_creation(line);
    if (kind == "code-source-info") return read_positions(line);
    if (kind == "script-source") return read_script(line);
    if (kind == "code-move" || kind == "sfi-move") read_move(kind, line);
  }

 private:
  Place place() const { return Place::line(line_); }

  void read_creation(std::string_view line) {
    std::string_view rest = line;
    const std::string_view tag = take_until(rest, ',');
    const auto kind = parse_decimal(take_until(rest, ','));
    const auto time = parse_decimal(take_until(rest, ','));
    const auto start = parse_hex(take_until(rest, ','));
    const auto size = parse_decimal(take_until(rest, ','));
    if (!time || !start || !size) return sink_.skip(place(), "not a time, an address and a size");
    std::string_view name = rest;
    const std::string_view mark = take_last(name);
    const std::string_view key = take_last(name);
    const auto function = has_hex_prefix(key) ? parse_hex(key) : std::nullopt;
    if (!function && (tag == "JS" || tag == "LazyCompile" || tag == "Function") &&
        line.size() < kLongestBrokenLine) {
      unfinished_ = line;
      return;
    }
    latest_ = {*start, nullptr, nullptr};
    const std::string_view kept =
        sink_.keep_name(function ? fmt::format("{}:{}{}", tag, mark, function_name(name))
                                 : fmt::format("{}:{}", tag, unescaped(rest)),
                        place());
    if (function) latest_.function = &(functions_[*function] = {kept});
    // 0 would say that there is no time.
    sink_.set_time(*time * 1000 + 1);
    if (function && mark == "~" && kind > kLastKindOfBuiltin) return;
    if (function) latest_.details = sink_.keep(CodeDetails{});
    if (!sink_.load_kept(
            {.extent = extent_of(*start, *size), .name = kept, .details = latest_.details},
            place())) {
      latest_ = {};
    }
  }

  void read_script(std::string_view rest) {
    const auto id = parse_decimal(take_until(rest, ','));
    if (!id) return sink_.skip(place(), "a script has no number");
    const std::string_view given = take_until(rest, ',');
    const std::string_view own = last_directive_in(rest, "sourceURL", "\\n");
    const std::string_view file = sink_.keep_file_name(unescaped(own.empty() ? given : own));
    scripts_[*id] = {file, line_starts_in(rest),
                     own.empty() ? std::nullopt : std::optional(unescaped(given))};
    if (sink_.wants_scripts()) {
      sink_.keep_script(file, contains(rest, "sourceMappingURL=") ? unescaped(rest) : "");
    }
  }

  void read_move(std::string_view kind, std::string_view rest) {
    const auto from = parse_hex(take_until(rest, ','));
    const auto to = parse_hex(rest);
    if (!from || !to) return sink_.skip(place(), "not two addresses");
    latest_ = {};
    if (kind == "code-move") return sink_.move_before_next_time(*from, *to);
    auto function = functions_.extract(*from);
    functions_.erase(*to);
    if (!function) return;
    function.key() = *to;
    functions_.insert(std::move(function));
  }

  void read_positions(std::string_view rest) {
    if (parse_hex(take_until(rest, ',')) != latest_.start || latest_.function == nullptr) return;
    SourceFunction& function = *latest_.function;
    const auto script = scripts_.find(parse_decimal(take_until(rest, ',')).value_or(kForever));
    function.script = script != scripts_.end() ? &script->second : nullptr;
    function.begin = static_cast<std::uint32_t>(parse_decimal(take_until(rest, ',')).value_or(0));
    if (script != scripts_.end()) reconcile(function, script->second);
    if (latest_.details == nullptr) return;
    take_until(rest, ',');
    std::string_view positions = take_until(rest, ',');
    const std::string_view inlinings = take_until(rest, ',');
    read_inlinings(inlinings, rest);
    std::vector<LineRow>& rows = latest_.details->lines;
    while (const auto offset = take_tagged(positions, 'C')) {
      const auto position = take_tagged(positions, 'O');
      const auto inlining = take_tagged(positions, 'I');
      // Maglev repeats offsets, and the last counts.
      if (!rows.empty() && rows.back().offset == *offset) rows.pop_back();
      rows.push_back({*offset, function_of(inlining).source_at(position), call_of(inlining, 0)});
    }
    rows.shrink_to_fit();
  }

  /// Takes the script's line offset from the function's name. A script with a `sourceURL` is a file
  /// of its own, so there the name gets that file, and a position without the offset.
  void reconcile(SourceFunction& function, Script& script) {
    std::optional<V8Name> name = V8Name::parse(function.name, script.file_in_names);
    if (!name) return;
    if (script.file_in_names) {
      name->place = script.source_at(function.begin);
      function.name = sink_.keep_name(name->spelled(), place());
      if (latest_.details != nullptr) sink_.rename_latest(function.name);
      return;
    }
    script.lines_before += name->place.line - script.source_at(function.begin).line;
    if (script.lines_before != 0 && sink_.wants_scripts()) sink_.note_line_offset(script.file);
  }

  void read_inlinings(std::string_view inlinings, std::string_view keys) {
    std::vector<SourceFunction*> functions;
    for (take_prefix(keys, "S"); !keys.empty();) {
      const auto found = functions_.find(parse_hex(take_until(keys, 'S')).value_or(0));
      functions.push_back(found != functions_.end() ? &found->second : &unknown_);
    }
    inlinings_.clear();
    while (inlinings.starts_with('F')) {
      // Without a number, it is the compiled function itself.
      const auto index = take_tagged(inlinings, 'F');
      SourceFunction* function =
          !index ? latest_.function : (*index < functions.size() ? functions[*index] : &unknown_);
      inlinings_.push_back({function, take_tagged(inlinings, 'O'), take_tagged(inlinings, 'I')});
    }
  }

  const SourceFunction& function_of(std::optional<std::uint64_t> inlining) const {
    if (!inlining) return *latest_.function;
    return *inlining < inlinings_.size() ? *inlinings_[*inlining].function : unknown_;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
  const InlinedCall* call_of(std::optional<std::uint64_t> index, std::size_t depth) {
    if (!index || *index >= inlinings_.size()) return nullptr;
    Inlining& inlining = inlinings_[*index];
    if (inlining.call != nullptr) return inlining.call;
    if (depth > limits::kInlineDepth) {
      throw error_at_line(
          sink_.file(), line_,
          fmt::format("inlining goes round in a cycle, or deeper than the limit of {}",
                      limits::kInlineDepth));
    }
    SourceFunction& callee = *inlining.function;
    return inlining.call = sink_.keep({callee_name(callee), callee.source_at(callee.begin),
                                       function_of(inlining.outer).source_at(inlining.site),
                                       call_of(inlining.outer, depth + 1)},
                                      place());
  }

  /// An inlined copy is of no tier of its own.
  std::string_view callee_name(SourceFunction& function) {
    if (!function.as_callee.empty()) return function.as_callee;
    std::string_view name = function.name;
    const std::size_t mark = tier_prefix_of(name).size();
    take_until(name, ':');
    return function.as_callee = sink_.keep_name(fmt::format("JS:{}", name.substr(mark)), place());
  }

  static constexpr std::size_t kLongestBrokenLine = 4096;
  /// V8's numbers for kinds of code vary by version, but bytecode's is always above this one.
  static constexpr std::uint64_t kLastKindOfBuiltin = 4;

  SymbolSink& sink_;
  std::uint64_t line_ = 0;
  std::string unfinished_;
  std::unordered_map<std::uint64_t, Script> scripts_;
  std::unordered_map<Address, SourceFunction> functions_;
  SourceFunction unknown_{"JS:(unknown)"};
  /// The code that positions may follow for. Bytecode has no details.
  struct {
    Address start = 0;
    SourceFunction* function = nullptr;
    CodeDetails* details = nullptr;
  } latest_;
  std::vector<Inlining> inlinings_;
};

}  // namespace

bool is_v8_log(std::string_view head) { return head.starts_with("v8-version,"); }

/// Node leaves a log also where it was not asked to log code.
bool v8_log_has_code(std::string_view head) { return contains(head, "\ncode-creation,"); }

/// Reads the log of one V8 isolate, from `--log-code`:
///
///     code-creation,TAG,KIND,MICROSECONDS,0xSTART,SIZE,NAME[,0xFUNCTION,MARK]
///     script-source,SCRIPT,FILE,TEXT
///     code-source-info,0xSTART,SCRIPT,FROM,TO,POSITIONS,INLININGS,FUNCTIONS
///     code-move,0xFROM,0xTO         sfi-move,0xFROM,0xTO, for a FUNCTION
///
/// A position is `C<code offset>O<script offset>[I<inlining>]`, an inlining is
/// `F[<function>]O<call site>[I<outer inlining>]`, and a function is `S0xFUNCTION`. Bytecode never
/// runs, but tells of its function. A function's own copy of the interpreter's entry has the same
/// mark, `~`, and a builtin's KIND. Times count from the isolate's start, which is not logged.
void read_v8_log(Input& input, SymbolSink& sink) {
  sink.state_own_clock();
  V8LogReader reader(sink);
  // A script is one line, and may be longer than a LineReader allows.
  for (std::size_t searched = 0;;) {
    const std::size_t end = input.window().find('\n', searched);
    if (end == std::string_view::npos) {
      searched = input.window().size();
      if (input.fill()) continue;
      break;
    }
    reader.read_line(trim_right(input.window().substr(0, end)));
    input.consume(end + 1);
    searched = 0;
  }
  if (input.offset() == 0 && contains(input.window(), "\r")) {
    throw Error("{}: its lines end in CR alone; convert it with: tr '\\r' '\\n'", input.name());
  }
  if (!input.window().empty()) sink.cut_off(input.offset());
}

}  // namespace jitfix::symbols
