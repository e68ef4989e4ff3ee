#include "cli/summary.h"

#include <algorithm>

#include "support/text.h"

namespace jitfix::cli {
namespace {

using Style = Terminal::Style;

std::string shortened(std::string_view name) {
  constexpr std::size_t kLongestName = 200;
  return printable(name.substr(0, kLongestName)) + (name.size() > kLongestName ? "..." : "");
}

class Summary {
 public:
  Summary(const Outcome& outcome, const Options& options, const Terminal& terminal)
      : outcome_(outcome), coverage_(outcome.coverage), options_(options), terminal_(terminal) {}

  std::string build() {
    constexpr std::size_t kMostUnnamed = 5;
    text_ =
        fmt::format("{} ({})\n", terminal_.paint(Style::kBold, shown_path(outcome_.task.subject())),
                    outcome_.format);
    add_symbols();
    add_coverage();
    add_functions(outcome_.task.input.empty() ? "largest" : "hottest",
                  coverage_.hottest_functions(options_.top, &Coverage::Row::own));
    add_functions("inlined", coverage_.hottest_inlined(options_.top, &Coverage::Row::own));
    add_rows("unnamed", coverage_.hottest_unnamed(std::min(options_.top, kMostUnnamed)), false);
    add_outputs();
    return text_;
  }

 private:
  void add(std::string_view label, std::string_view text) {
    text_ +=
        fmt::format("  {} {}\n", terminal_.paint(Style::kDim, fmt::format("{:9}", label)), text);
  }

  void add_symbols() {
    constexpr std::size_t kMostListed = 8;
    const auto add_file = [&](std::string_view label, const symbols::LoadedFile& file,
                              std::string_view what) {
      add(label, fmt::format("{} loaded, {} skipped, from {}", with_commas(file.symbols),
                             with_commas(file.skipped), printable(what)));
    };
    const std::vector<symbols::LoadedFile>& files = outcome_.symbol_files->list;
    if (files.size() > kMostListed && (options_.recording || !options_.request.symbols.empty())) {
      symbols::LoadedFile all;
      for (const symbols::LoadedFile& file : files) {
        all.symbols += file.symbols;
        all.skipped += file.skipped;
      }
      return add_file("symbols", all, counted(files.size(), "file"));
    }
    for (const symbols::LoadedFile& file : files) {
      add_file(&file == &files.front() ? "symbols" : "", file,
               fmt::format("{} ({})", shown_path(file.path), file.format));
    }
  }

  void add_coverage() {
    if (coverage_.anonymous() == 0) return add("coverage", "no cost in anonymous code");
    add("coverage",
        fmt::format("{} of {} {} in anonymous code, in {}{}",
                    terminal_.paint(Style::kBold,
                                    fmt::format("{:.1f}%", shown_percent(coverage_.percent()))),
                    with_commas(coverage_.anonymous()), printable(coverage_.unit()),
                    counted(coverage_.function_count(), "function"),
                    outcome_.estimated ? " (an estimate)" : ""));
    if (coverage_.inferred() > 0) {
      add("inferred", fmt::format("{:.1f}% assumes that {}",
                                  percent_of(coverage_.inferred(), coverage_.anonymous()),
                                  outcome_.assumption));
    }
    if (coverage_.shared() == 0) return;
    add("shared",
        fmt::format("{:.1f}% is at addresses that several functions used",
                    shown_percent(percent_of(coverage_.shared(), coverage_.anonymous()))));
  }

  void add_functions(std::string_view label, const std::vector<Coverage::Row>& rows) {
    const bool has_callees = coverage_.in_native_callees() > 0 && !rows.empty();
    if (has_callees) {
      add(std::exchange(label, ""),
          terminal_.paint(Style::kDim, "own cost, and in brackets the cost with native callees"));
    }
    add_rows(label, rows, has_callees);
  }

  void add_rows(std::string_view label, const std::vector<Coverage::Row>& rows, bool has_callees) {
    const std::size_t width = with_commas(coverage_.anonymous()).size();
    for (const Coverage::Row& row : rows) {
      const double percent = percent_of(row.own, coverage_.anonymous());
      const std::string with_callees =
          has_callees ? fmt::format(" ({:4.1f}%)", percent_of(row.cost, coverage_.anonymous()))
                      : "";
      add(&row == &rows.front() ? label : "",
          fmt::format("{:5.1f}% {}{:>{}}{}  {}{}", percent, terminal_.bar(percent),
                      with_commas(row.own), width, with_callees, shortened(row.label),
                      row.into.empty() ? "" : "  in  " + shortened(row.into)));
    }
  }

  void add_outputs() {
    if (options_.request.dry_run) return add("written", "nothing (--dry-run)");
    const fs::path& output = outcome_.task.output;
    add("written", output == kStandardStream ? "to standard output" : printable(output.native()));
    for (const fs::path& file : outcome_.side_files) add("", printable(shown_path(file)));
    if (outcome_.viewer.empty()) return;
    add("view with", terminal_.paint(Style::kGood, outcome_.viewer));
  }

  const Outcome& outcome_;
  const Coverage& coverage_;
  const Options& options_;
  const Terminal& terminal_;
  std::string text_;
};

}  // namespace

void print_outcome(const Outcome& outcome, const Options& options, Terminal& terminal) {
  const bool has_summary = !options.quiet && !outcome.error;
  terminal.print(has_summary ? Summary(outcome, options, terminal).build() : "");

  // Without a summary above them, messages about one of several profiles must say which.
  const std::string subject =
      has_summary || options.request.tasks.size() == 1 ? "" : outcome.task.input.string() + ": ";
  const auto about = [&](const std::string& message) {
    return message.starts_with(subject) ? message : subject + message;
  };
  for (const std::string& note : outcome.diagnostics.notes()) {
    if (!options.quiet) terminal.note(about(note));
  }
  for (const std::string& warning : outcome.diagnostics.warnings()) terminal.warn(about(warning));
  if (outcome.error) terminal.error(*outcome.error);
  for (const std::string& gate : outcome.failed_gates) terminal.error(about(gate));
}

}  // namespace jitfix::cli
