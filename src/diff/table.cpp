#include "diff/table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.h"

namespace jitfix::diff {
namespace {

struct Row {
  std::array<std::string, 4> numbers;
  std::string name;
  bool is_function = false;
};

/// The cells and the remarks below them, in no syntax yet.
class Table {
 public:
  Table(const Comparison& comparison, std::size_t top)
      : is_time_(comparison.unit == "nanoseconds") {
    rows.push_back({{"old", "new", "change", "%"}, is_time_ ? "milliseconds" : comparison.unit});
    add(comparison.total);
    add(comparison.anonymous);
    for (const Change* rest : {&comparison.unnamed, &comparison.shared}) {
      if (rest->before.cost != 0 || rest->after.cost != 0) add(*rest);
    }
    add_functions(comparison.functions, top);
    if (has_marks_) remarks.emplace_back("A change with ~ lies within sampling error.");
    if (comparison.has_lost_names()) {
      remarks.emplace_back(
          "More of the new cost is unnamed or shared, so a function that looks cheaper may only "
          "have lost its symbols.");
    }
    if (comparison.unit == "frames" || comparison.unit == "stacks") {
      remarks.emplace_back(
          "Logs are compared by their stacks, not by the bytes that they mention.");
    }
    if (comparison.unit == "samples") {
      remarks.emplace_back(
          "The profiles do not say what a count stands for, "
          "so both must have been recorded at one rate.");
    }
  }

  std::vector<Row> rows;  ///< The first is the heading.
  std::vector<std::string> remarks;

 private:
  void add_functions(const std::vector<Change>& functions, std::size_t top) {
    const auto changed = static_cast<std::size_t>(
        std::ranges::count_if(functions, [](const Change& one) { return one.size() != 0; }));
    for (std::size_t index = 0; index < std::min(top, changed); ++index) {
      add(functions[index]).is_function = true;
    }
    if (changed == 0) remarks.emplace_back("No function has changed.");
    if (changed > top) {
      remarks.push_back(
          fmt::format("Not shown: {} with smaller changes.", counted(changed - top, "function")));
    }
  }

  Row& add(const Change& change) {
    const bool is_marked = change.size() != 0 && change.is_within_error();
    has_marks_ = has_marks_ || is_marked;
    const char* sign = change.has_grown() ? "+" : "-";
    const std::string size = change.size() == 0 ? "0" : sign + spelled(change.size());
    return rows.emplace_back(Row{{spelled(change.before.cost), spelled(change.after.cost),
                                  (is_marked ? "~" : "") + size, relative(change)},
                                 change.name});
  }

  static std::string relative(const Change& change) {
    if (change.size() == 0) return "0.0%";
    if (change.before.cost == 0) return "new";
    return change.after.cost == 0 ? "gone" : fmt::format("{:+.1f}%", change.percent());
  }

  std::string spelled(Cost cost) const {
    if (!is_time_) return with_commas(cost);
    const Cost tenths = (cost / 50'000 + 1) / 2;
    return fmt::format("{}.{}", with_commas(tenths / 10), tenths % 10);
  }

  bool is_time_;
  bool has_marks_ = false;
};

/// Nothing has a meaning inside a code span, except that a bar would end the table's cell.
std::string as_code(std::string_view text) {
  std::size_t longest = 0;
  for (std::size_t run = 0; const char c : text) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  const std::string cell = replace_all(replace_all(text, "\\|", "\\x5c|"), "|", "\\|");
  return fmt::format("{0}{1}{2}{1}{0}", std::string(longest + 1, '`'), longest > 0 ? " " : "",
                     cell);
}

}  // namespace

std::string as_text(const Comparison& comparison, std::size_t top) {
  const Table table(comparison, top);
  std::array<std::size_t, 4> widths{};
  for (const Row& row : table.rows) {
    std::ranges::transform(
        row.numbers, widths, widths.begin(),
        [](const std::string& cell, std::size_t width) { return std::max(cell.size(), width); });
  }
  std::string text;
  for (bool is_among_functions = false; const Row& row : table.rows) {
    if (row.is_function && !std::exchange(is_among_functions, true)) text += '\n';
    for (std::size_t column = 0; column < widths.size(); ++column) {
      text += fmt::format("{:>{}}  ", row.numbers.at(column), widths.at(column));
    }
    text += row.name + '\n';
  }
  return table.remarks.empty() ? text
                               : fmt::format("{}\n{}\n", text, fmt::join(table.remarks, "\n"));
}

std::string as_markdown(const Comparison& comparison, std::size_t top) {
  const Table table(comparison, top);
  std::string text;
  for (const Row& row : table.rows) {
    const bool is_heading = text.empty();
    text += fmt::format("| {} | {} |\n",
                        is_heading || row.is_function ? as_code(row.name) : "**" + row.name + "**",
                        fmt::join(row.numbers, " | "));
    if (is_heading) text += "|---|--:|--:|--:|--:|\n";
  }
  for (const std::string& remark : table.remarks) text += '\n' + remark + '\n';
  return text;
}

}  // namespace jitfix::diff
