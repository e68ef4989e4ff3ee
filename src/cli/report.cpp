#include "cli/report.h"

#include <nlohmann/json.hpp>

#include "diff/stored_costs.h"
#include "support/text.h"

namespace jitfix::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kReportVersion = 1;

/// Bytes that JSON cannot hold are written `\xNN`, but a message or a path keeps its line breaks.
Json message(std::string_view lines) {
  std::string result = printable(take_until(lines, '\n'));
  while (!lines.empty()) result += "\n" + printable(take_until(lines, '\n'));
  return result;
}

template <typename Items, typename Convert>
Json list(const Items& items, Convert convert) {
  Json result = Json::array();
  for (const auto& item : items) result.push_back(convert(item));
  return result;
}

Json rows(const std::vector<Coverage::Row>& items, const char* label) {
  return list(items, [&](const Coverage::Row& row) {
    Json result{{label, printable(row.label)}, {"cost", row.cost}};
    if (std::string_view(label) == "name") result["own_cost"] = row.own;
    if (!row.into.empty()) result["into"] = printable(row.into);
    return result;
  });
}

Json describe(const Coverage& coverage, bool estimated, std::size_t top) {
  return {
      {"percent", coverage.percent()},
      {"unit", printable(coverage.unit())},
      {"anonymous", coverage.anonymous()},
      {"named", coverage.named()},
      {"shared", coverage.shared()},
      {"inferred", coverage.inferred()},
      {"estimated", estimated},
      {"hottest", rows(coverage.hottest_functions(top), "name")},
      {"hottest_by_own_cost", rows(coverage.hottest_functions(top, &Coverage::Row::own), "name")},
      {"inlined", rows(coverage.hottest_inlined(top), "name")},
      {"unnamed", rows(coverage.hottest_unnamed(top), "where")}};
}

Json describe_file(const symbols::LoadedFile& file) {
  return {{"path", message(file.path.native())},
          {"format", file.format},
          {"loaded", file.symbols},
          {"skipped", file.skipped}};
}

Json describe(const Outcome& outcome, const Options& options) {
  const bool is_written = !outcome.error && !options.request.dry_run;
  const auto path = [](const fs::path& one) { return message(one.native()); };
  const Coverage& coverage = outcome.coverage;
  const char* status = !outcome.failed_gates.empty() ? "low-coverage" : "ok";
  return {
      {"input", path(outcome.task.input)},
      {"status", outcome.error ? "failed" : status},
      {"format", outcome.format.empty() ? Json() : Json(outcome.format)},
      {"output", is_written ? path(outcome.task.output) : Json()},
      {"side_files", is_written ? list(outcome.side_files, path) : Json::array()},
      {"symbols", list(outcome.symbol_files->list, describe_file)},
      {"coverage", outcome.error ? Json() : describe(coverage, outcome.estimated, options.top)},
      {"costs",
       outcome.error ? Json() : diff::to_json(coverage.own_costs().result(coverage.unit()))},
      {"notes", list(outcome.diagnostics.notes(), message)},
      {"warnings", list(outcome.diagnostics.warnings(), message)},
      {"error", outcome.error ? message(*outcome.error) : Json()},
  };
}

}  // namespace

std::string build_report(const std::vector<Outcome>& outcomes, const Options& options,
                         int exit_status, const std::optional<std::string>& error) {
  Json report = {
      {"version", kReportVersion},
      {"jitfix", JITFIX_VERSION},
      {"exit_status", options.exit_status(exit_status)},
      {"profiles", list(outcomes, [&](const Outcome& one) { return describe(one, options); })},
  };
  if (options.command_status) report["command_status"] = *options.command_status;
  if (error) report["error"] = message(*error);
  return report.dump(2) + "\n";
}

}  // namespace jitfix::cli
