#include "cli/diff_command.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/run.h"
#include "diff/stored_costs.h"
#include "diff/table.h"
#include "io/destination.h"
#include "run/earlier_outputs.h"

namespace jitfix::cli {
namespace {

struct DiffOptions {
  std::string before;
  std::string after;
  std::optional<double> max_increase;
  std::optional<std::string> report;
  std::size_t top = 10;
  bool markdown = false;
};

/// Nothing if only the help was asked for.
std::optional<DiffOptions> parse_diff_options(std::span<const char* const> words) {
  DiffOptions options;
  CLI::App app{"Compares two runs, function by function.", "jitfix diff"};
  app.get_formatter()->column_width(31);
  app.get_formatter()->label("Positionals", "Arguments");
  app.set_help_flag("-h,--help", "Show this help");
  app.add_option("OLD.json", options.before, "What --report wrote for one run")
      ->required()
      ->option_text(" ");
  app.add_option("NEW.json", options.after, "The same for a later run")
      ->required()
      ->option_text(" ");
  app.add_option("--max-increase", options.max_increase, "Exit with 3 if the cost grew by more")
      ->option_text("PERCENT");
  app.add_flag("--markdown", options.markdown, "Print a table for a pull request");
  app.add_option("--top", options.top, "Functions to list (default: 10)")
      ->option_text("N")
      ->check(CLI::Range(0, 1 << 30));
  app.add_option("--report", options.report, "Write the comparison as JSON")->option_text("FILE");
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", error.what());
  }
  if (options.max_increase && !(*options.max_increase >= 0)) {
    throw UsageError("--max-increase needs a percentage of 0 or more");
  }
  for (const std::string& input : {options.before, options.after}) {
    if (options.report && !is_stream_path(*options.report) && same_file(*options.report, input)) {
      throw UsageError("{}: --report would replace an input", input);
    }
  }
  return options;
}

diff::Comparison compare_reports(const DiffOptions& options) {
  const OwnCosts before = diff::costs_in_report(options.before);
  const OwnCosts after = diff::costs_in_report(options.after);
  if (before.total.cost == 0 || after.total.cost == 0) {
    throw Error("{}: its profiles have no cost at all; record a longer run",
                before.total.cost == 0 ? options.before : options.after);
  }
  if (before.unit != after.unit) {
    throw Error("{} counts {} and {} counts {}; record both builds with the same tool and event",
                options.before, before.unit, options.after, after.unit);
  }
  return {before, after};
}

std::string as_json(const diff::Comparison& comparison, ExitStatus status) {
  using Json = nlohmann::ordered_json;
  const auto row = [](Json object, const diff::Change& change) {
    object["old"] = change.before.cost;
    object["new"] = change.after.cost;
    object["within_error"] = change.is_within_error();
    return object;
  };
  Json functions = Json::array();
  for (const diff::Change& one : comparison.functions) {
    functions.push_back(row({{"name", one.name}}, one));
  }
  const Json report = {{"version", 1},
                       {"jitfix", JITFIX_VERSION},
                       {"exit_status", static_cast<int>(status)},
                       {"unit", comparison.unit},
                       {"total", row({}, comparison.total)},
                       {"anonymous", row({}, comparison.anonymous)},
                       {"unnamed", row({}, comparison.unnamed)},
                       {"shared", row({}, comparison.shared)},
                       {"functions", std::move(functions)}};
  return report.dump(2) + "\n";
}

void write_whole(const fs::path& path, std::string_view text, const DiffOptions& options) {
  Staging staging;
  if (!is_stream_path(path)) make_folder(resolved(path).parent_path());
  Destination destination(staging, path, {false, false, nullptr, {options.before, options.after}});
  destination.open({}).write(text);
  destination.publish();
}

ExitStatus diff_reports(const DiffOptions& options, Terminal& terminal) {
  const diff::Comparison comparison = compare_reports(options);
  std::vector<std::string> failures;
  if (options.max_increase) failures = comparison.growth_beyond(*options.max_increase);
  const ExitStatus status = failures.empty() ? ExitStatus::kWritten : ExitStatus::kFailedGate;
  if (options.report) write_whole(*options.report, as_json(comparison, status), options);
  if (options.report != kStandardStream) {
    const auto spell = options.markdown ? diff::as_markdown : diff::as_text;
    write_whole(kStandardStream, spell(comparison, options.top), options);
  }
  for (const std::string& failure : failures) terminal.error(failure);
  return status;
}

}  // namespace

bool asks_for_diff(std::span<const char* const> words) {
  if (words.empty() || std::string_view(words.front()) != "diff") return false;
  std::error_code ignored;
  return !fs::exists("diff", ignored) || std::ranges::count_if(words, is_report) >= 2;
}

int run_diff(std::span<const char* const> words, Terminal& terminal) try {
  const std::optional<DiffOptions> options = parse_diff_options(words);
  return options ? static_cast<int>(diff_reports(*options, terminal)) : 0;
} catch (const UsageError& error) {
  terminal.error(error.what());
  terminal.print(
      "Usage: jitfix diff [options] OLD.json NEW.json   ('jitfix diff --help' says more)\n");
  return static_cast<int>(ExitStatus::kWrongUsage);
}

}  // namespace jitfix::cli
