#include "symbols/log_pattern.h"

#include <algorithm>
#include <vector>

#include "support/pattern.h"
#include "support/re2.h"
#include "support/text.h"
#include "symbols/lines.h"

namespace jitfix::symbols {
namespace {

constexpr std::array<std::string_view, 8> kGroupNames = {"start", "end",  "size", "name",
                                                         "time",  "file", "line", "unload"};

/// Old versions of RE2 know only `(?P<name>`, and refuse a name that occurs twice. So each group is
/// respelled, with a number of its own: `(?P<start_0>`.
std::string with_numbered_groups(const std::string& pattern) {
  const RE2 opening(R"(^(?s)((?:[^\\]|\\.)*?)\(\?P?<(\w+)>)", RE2::Latin1);
  re2::StringPiece rest(pattern);
  std::string result;
  std::string before;
  std::string name;
  for (int number = 0; RE2::Consume(&rest, opening, &before, &name); ++number) {
    result += fmt::format("{}(?P<{}_{}>", before, name, number);
  }
  return result.append(rest.data(), rest.size());
}

}  // namespace

/// One match of the pattern.
class LogPattern::Entry {
 public:
  explicit Entry(const LogPattern& owner)
      : owner_(owner),
        captures_(static_cast<std::size_t>(owner.pattern_->NumberOfCapturingGroups()) + 1) {}

  bool match(std::string_view text, std::size_t from) {
    return from <= text.size() &&
           owner_.pattern_->Match(piece_of(text), from, text.size(), RE2::UNANCHORED,
                                  captures_.data(), static_cast<int>(captures_.size()));
  }

  std::string_view whole() const { return {captures_[0].data(), captures_[0].size()}; }

  void add_to(SymbolSink& sink, std::uint64_t line) const {
    const auto start = number("start");
    const auto time = this->time();
    const auto end = number("end");
    const bool is_unload = !text("unload").empty();
    if (!start || !time || (!is_unload && !end && !number("size"))) {
      return sink.skip(Place::line(line), "a bad number in " + excerpt(whole()));
    }
    sink.set_time(*time);
    if (!is_unload) {
      const auto size = end && *end > *start ? *end - *start : number("size").value_or(0);
      sink.load({.extent = extent_of(*start, size), .name = text("name"), .details = details(sink)},
                Place::line(line));
    } else if (!sink.unload(*start)) {
      sink.skip(Place::line(line), "it unloads code that this file has not loaded");
    }
  }

 private:
  const Group* matched(std::string_view name) const {
    for (const Group& group : owner_.groups_) {
      if (group.name == name && !capture(group).empty()) return &group;
    }
    return nullptr;
  }

  std::string_view capture(const Group& group) const {
    return trim(view_of(captures_[static_cast<std::size_t>(group.index)]));
  }

  std::string_view text(std::string_view name) const {
    const Group* group = matched(name);
    return group != nullptr ? capture(*group) : std::string_view();
  }

  std::optional<std::uint64_t> number(std::string_view name) const {
    const Group* group = matched(name);
    if (group == nullptr) return std::nullopt;
    return group->decimal ? parse_decimal(capture(*group)) : parse_hex(capture(*group));
  }

  std::optional<Nanoseconds> time() const {
    const std::string_view time = text("time");
    if (time.empty()) return 0;
    return contains(time, ".") ? parse_seconds(time) : parse_decimal(time);
  }

  const CodeDetails* details(SymbolSink& sink) const {
    if (text("file").empty()) return nullptr;
    const auto line = static_cast<std::uint32_t>(parse_decimal(text("line")).value_or(0));
    CodeDetails details;
    details.lines.push_back({0, {sink.keep_file_name(text("file")), line}});
    return sink.keep(std::move(details));
  }

  const LogPattern& owner_;
  std::vector<re2::StringPiece> captures_;
};

LogPattern::LogPattern(const std::string& pattern)
    : across_lines_(contains(replace_all(pattern, "\\\\", ""), "\\n") || contains(pattern, "\n")) {
  const std::string numbered = with_numbered_groups(pattern);
  pattern_ = compile_pattern(across_lines_ ? "(?m)" + numbered : numbered);
  for (const auto& [label, index] : pattern_->NamedCapturingGroups()) {
    const std::string name = label.substr(0, label.rfind('_'));
    if (std::find(kGroupNames.begin(), kGroupNames.end(), name) == kGroupNames.end()) {
      throw UsageError(
          "--symbols-pattern has an unknown group '{}'; the groups are start, end, size, name, "
          "time, file, line and unload",
          name);
    }
    const auto is = [&, &label = label](std::string_view body) {
      return contains(numbered, fmt::format("(?P<{}>{})", label, body)) &&
             !contains(numbered, fmt::format("0x(?P<{}>", label));
    };
    groups_.push_back({name, index, is("\\d+") || is("[0-9]+")});
  }
  if (!has_group("start") || !has_group("name") || (!has_group("end") && !has_group("size"))) {
    throw UsageError(
        "--symbols-pattern needs the groups (?P<start>...), (?P<end>...) or (?P<size>...), and "
        "(?P<name>...)");
  }
}

bool LogPattern::has_group(std::string_view name) const {
  return std::ranges::count(groups_, name, &Group::name) > 0;
}

void LogPattern::read(Input& input, SymbolSink& sink) const {
  if (across_lines_) return read_across_lines(input, sink);
  Entry entry(*this);
  std::uint64_t others = 0;
  std::string first_other;
  for_each_line(input, sink, [&](std::string_view line, std::uint64_t number) {
    if (entry.match(line, 0)) return entry.add_to(sink, number);
    if (others++ == 0) first_other = fmt::format("line {}: {}", number, excerpt(line));
  });
  if (others > 0) {
    sink.diagnostics().note("{}: the pattern passed over {}, the first at {}", sink.file(),
                            counted(others, "line"), first_other);
  }
}

void LogPattern::read_across_lines(Input& input, SymbolSink& sink) const {
  const std::string log = replace_all(replace_all(input.read_all(), "\r\n", "\n"), "\r", "\n");
  Entry entry(*this);
  std::uint64_t line = 1;
  const char* counted_up_to = log.data();
  for (std::size_t from = 0; entry.match(log, from);) {
    const std::string_view whole = entry.whole();
    line += count_lines({counted_up_to, whole.data()});
    counted_up_to = whole.data();
    entry.add_to(sink, line);
    from = offset_in(log, whole) + std::max<std::size_t>(whole.size(), 1);
  }
}

}  // namespace jitfix::symbols
