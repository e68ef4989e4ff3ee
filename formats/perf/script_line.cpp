#include "perf/script_line.h"

#include "perf/perf.h"
#include "support/text.h"

namespace jitfix::perf {
namespace {

constexpr std::string_view kUnknown = "[unknown]";

std::string_view last_word(std::string_view text) {
  text = trim_right(text);
  return text.substr(text.find_last_of(" \t") + 1);
}

/// The object in `(/memfd:jit (deleted))`.
std::optional<std::string_view> object_in(std::string_view rest) {
  rest = trim(rest);
  if (!take_prefix(rest, "(")) return std::nullopt;
  return rest.substr(0, rest.rfind(')'));
}

/// A word, and the columns that it takes with the blanks before it. perf aligns numbers to the
/// right, so the width tells an address from a name such as `add`, and an id from a period.
struct Field {
  std::string_view word;
  std::size_t width = 0;

  bool is_address() const {
    constexpr std::size_t kColumns = 16;
    return width >= kColumns && word.size() <= kColumns && !has_hex_prefix(word) && parse_hex(word);
  }
  bool could_be_id() const {
    return !word.empty() && word.find_first_not_of("0123456789/") == std::string_view::npos;
  }
  bool could_be_period() const {
    constexpr std::size_t kColumns = 10;
    return width >= kColumns && !contains(word, "/");
  }
};

/// For `cpu-clock:u:`, `cycles:P:`, `cycles/period=9/:` or `cpu_core/cycles/:`.
std::string_view unit_of_event(std::string_view event) {
  if (contains(event, "cpu-clock") || contains(event, "task-clock")) return "nanoseconds";
  if (event.starts_with("cycles") || contains(event, "/cycles/") || contains(event, "cpu-cycles")) {
    return "cycles";
  }
  event.remove_suffix(1);
  // A tracepoint has a colon in its name too.
  const std::size_t colon = event.rfind(':');
  const bool has_modifiers =
      event.find_first_not_of("ukhIGHpPSDWe", colon + 1) == std::string_view::npos;
  return has_modifiers ? event.substr(0, colon) : event;
}

Field take_field(std::string_view& line) {
  const std::size_t size = line.size();
  const std::string_view word = take_word(line);
  return {word, size - line.size()};
}

/// The instruction's address comes after the data's of `-F +addr`, and before the physical one,
/// which never has a symbol or an object. Empty if there is none.
std::string_view instruction_address_in(std::string_view line) {
  if (is_frame_line(line)) return take_word(line);
  std::string_view address;
  bool has_symbol = false;
  for (std::string_view rest = line; !rest.empty();) {
    const Field field = take_field(rest);
    if (!field.is_address()) {
      has_symbol = !address.empty() && (has_symbol || !field.word.empty());
    } else if (!has_symbol || !trim(rest).empty()) {
      address = field.word;
      has_symbol = false;
    }
  }
  // Other tools print the same fields without the padding.
  const std::size_t unknown = address.empty() ? line.rfind(" [unknown]") : std::string_view::npos;
  return unknown != std::string_view::npos ? last_word(line.substr(0, unknown)) : address;
}

/// Whether what follows an address shows that the `sym` field was left out.
bool lacks_symbol(std::string_view rest) {
  return rest.empty() || rest.starts_with("(/") || rest.starts_with("([") ||
         rest.starts_with("ilen: ") || rest.starts_with("insn: ");
}

}  // namespace

bool is_frame_line(std::string_view line) {
  // Every other line has at most one column before its first field of 16.
  constexpr std::size_t kFewestColumns = 18;
  if (!line.starts_with("  ")) return line.starts_with('\t');
  const Field first = take_field(line);
  return first.width >= kFewestColumns && first.is_address();
}

bool has_instruction_address(std::string_view line) {
  return parse_hex(instruction_address_in(line)).has_value();
}

SourceLineKind kind_of_source_line(std::string_view line) {
  std::string_view text = trim_right(line);
  if (!take_prefix(text, "  ") || text.starts_with(' ')) return SourceLineKind::kNone;
  if (text.ends_with(" (inlined)")) text = text.substr(0, text.rfind(' '));
  const bool has_number = parse_decimal(text.substr(text.rfind(':') + 1)) && contains(text, ":");
  const bool has_offset =
      text.ends_with(']') && parse_hex(text.substr(0, text.size() - 1).substr(text.rfind('[') + 1));
  if ((!has_number && !has_offset) || has_instruction_address(line)) return SourceLineKind::kNone;
  return has_offset || text == "??:0" ? SourceLineKind::kUnknown : SourceLineKind::kKnown;
}

bool is_sample_header(std::string_view line) {
  // `#` begins a comment, and `|` a line of `-F +srccode`.
  return !is_frame_line(line) && !trim(line).empty() && !line.starts_with('#') &&
         !line.starts_with('|') && kind_of_source_line(line) == SourceLineKind::kNone;
}

SampleHeader parse_header(std::string_view line) {
  // The command comes first and may hold anything, so the id is the last number before the time.
  // Without a time, it is the first.
  SampleHeader header;
  std::string_view first_id;
  std::string_view last_id;
  bool is_past_event = false;
  while (!header.time && !line.empty()) {
    const Field field = take_field(line);
    if (field.word.ends_with(':')) {
      header.time = parse_seconds(field.word.substr(0, field.word.size() - 1));
      is_past_event = true;
    }
    if (!field.could_be_id()) continue;
    if (first_id.empty() && !is_past_event && !field.could_be_period()) first_id = field.word;
    last_id = field.word;
  }
  std::string_view id = header.time ? last_id : first_id;
  if (contains(id, "/")) header.process = parse_process_id(take_until(id, '/'));
  header.thread = parse_process_id(id);
  const auto period = parse_decimal(take_word(line));
  if (const std::string_view event = take_word(line); period && event.ends_with(':')) {
    header.period = *period;
    header.unit = unit_of_event(event);
  }
  return header;
}

std::optional<UnnamedFrame> parse_unnamed_frame(std::string_view line) {
  const std::string_view word = instruction_address_in(line);
  const auto address = parse_hex(word);
  if (!address) return std::nullopt;
  const std::string_view after = line.substr(offset_in(line, word) + word.size());
  const std::string_view rest = trim(after);
  if (rest.starts_with(kUnknown)) {
    return UnnamedFrame{*address, rest.substr(0, kUnknown.size()),
                        object_in(rest.substr(kUnknown.size()))};
  }
  if (lacks_symbol(rest)) return UnnamedFrame{*address, after.substr(0, 0), object_in(rest)};
  const std::size_t gap = rest.rfind(" (/");
  const auto object = gap != std::string_view::npos ? object_in(rest.substr(gap)) : std::nullopt;
  if (!object || !process_of_object(*object)) return std::nullopt;
  return UnnamedFrame{*address, rest.substr(0, gap), object};
}

std::optional<ProcessId> process_of_object(std::string_view object) {
  std::string_view name = base_name(object);
  if (!take_prefix(name, "perf-") || !name.ends_with(".map")) return std::nullopt;
  return parse_process_id(take_until(name, '.'));
}

// PERF_RECORD_FORK(8:8):(7:7), with process and thread of the child and then of the parent
// PERF_RECORD_COMM exec: vm:8/8
std::optional<std::pair<ProcessId, Recording::Start>> parse_task_event(std::string_view line) {
  using Kind = Recording::Start::Kind;
  line.remove_prefix(std::min(line.find("PERF_RECORD_"), line.size()));
  if (take_prefix(line, "PERF_RECORD_COMM exec:")) {
    line.remove_prefix(line.rfind(':') + 1);
    const auto process = parse_process_id(take_until(line, '/'));
    return process ? std::optional(std::pair(*process, Recording::Start{Kind::kExec}))
                   : std::nullopt;
  }
  if (!take_prefix(line, "PERF_RECORD_FORK(")) return std::nullopt;
  const auto process = parse_process_id(take_until(line, ':'));
  const auto thread = parse_process_id(take_until(line, ')'));
  take_until(line, '(');
  const auto parent = parse_process_id(take_until(line, ':'));
  if (!thread || !parent) return std::nullopt;
  return {{*thread, {process == parent ? Kind::kThread : Kind::kFork, {}, *parent}}};
}

Query query_of(const SampleHeader& header, const UnnamedFrame& frame) {
  const std::string_view object = frame.object.value_or("");
  Query query{frame.address, header.process, when_of(header.time)};
  query.memory = memory_of(object);
  if (header.process) return query;
  query.process = process_of_object(object);
  query.thread = header.thread;
  return query;
}

// PERF_RECORD_MMAP2 7/7: [0x7f00(0x1000) @ 0x1000 00:01 1026 0]: r-xp /memfd:jit (deleted)
std::optional<MmapEvent> parse_mmap_event(std::string_view line) {
  line.remove_prefix(std::min(line.find("PERF_RECORD_MMAP"), line.size()));
  take_word(line);
  const auto process = parse_process_id(trim(take_until(line, '/')));
  take_until(line, '[');
  const auto start = parse_hex(take_until(line, '('));
  const auto size = parse_hex(take_until(line, ')'));
  take_until(line, '@');
  std::string_view details = take_until(line, ']');
  const auto offset = parse_hex(take_word(details));
  if (!process || !start || !size || !offset || !take_prefix(line, ":")) return std::nullopt;

  const bool executable = contains(take_word(line), "x");
  return MmapEvent{*process,
                   {extent_of(*start, *size), *offset, executable, false, std::string(trim(line))}};
}

}  // namespace jitfix::perf
