#include "cli/arguments.h"

#include <algorithm>

#include "io/line_reader.h"
#include "run/earlier_outputs.h"
#include "run/tasks.h"
#include "support/text.h"

namespace jitfix::cli {
namespace {

Reuse reuse_named(std::string_view name) {
  if (name == "last") return Reuse::kLast;
  if (name == "first") return Reuse::kFirst;
  return name == "error" ? Reuse::kError : Reuse::kAuto;
}

NameRules::Level level_of(const Arguments& arguments) {
  if (arguments.stable_names) return NameRules::Level::kStable;
  return arguments.merge_tiers ? NameRules::Level::kMergedTiers : NameRules::Level::kAsGiven;
}

void read_maps(const fs::path& path, LoadAddresses& addresses) {
  Input input(path);
  std::size_t mappings = 0;
  // Other lines are those of /proc/PID/smaps, or a title.
  for (LineReader lines(input); lines.next();) {
    const auto mapping = parse_mapping(lines.text());
    if (!mapping) continue;
    addresses.add(*mapping);
    ++mappings;
  }
  if (mappings == 0) {
    throw Error("{}: holds no mapping; --maps needs a copy of /proc/PID/maps", input.name());
  }
}

LoadAddresses load_addresses(const Arguments& arguments) {
  LoadAddresses addresses;
  for (const std::string& base : arguments.bases) {
    const std::size_t equals = base.rfind('=');
    const auto address = parse_hex(std::string_view(base).substr(equals + 1));
    if (equals == std::string::npos || equals == 0 || !address) {
      throw UsageError("--base needs OBJECT=ADDRESS, with a hexadecimal address, not {}",
                       excerpt(base));
    }
    addresses.set_base(base.substr(0, equals), *address);
  }
  if (arguments.maps) read_maps(*arguments.maps, addresses);
  return addresses;
}

source_maps::PathMap path_map(const Arguments& arguments) {
  source_maps::PathMap paths;
  for (std::string_view to : arguments.path_map) {
    const std::string_view from = take_until(to, '=');
    if (from.empty() || to.empty()) {
      throw UsageError("--path-map needs FROM=TO, such as /build/app=.");
    }
    paths.emplace_back(from, to);
  }
  return paths;
}

/// `PATH` or `PID=PATH`.
symbols::SymbolSource symbol_source(std::string_view argument) {
  std::string_view path = argument;
  const auto process = parse_process_id(take_until(path, '='));
  std::error_code ignored;
  if (!process || !contains(argument, "=") || fs::exists(argument, ignored)) return {argument};
  return {path, {}, process};
}

void check_percentage(std::string_view option, std::optional<double> value) {
  if (value && !(*value >= 0 && *value <= 100)) {
    throw UsageError("{} needs a percentage from 0 to 100", option);
  }
}

symbols::LoadOptions symbol_options(const Arguments& arguments, const Request& request) {
  symbols::LoadOptions result;
  result.keep_code = request.format_options.emit_elf.has_value();
  result.keep_scripts = request.uses_source_maps;
  result.keep_inlining = arguments.inlines != "none";
  if (arguments.pattern) result.pattern.emplace(*arguments.pattern);
  if (arguments.symbols_format) result.reader = symbols::reader_named(*arguments.symbols_format);
  return result;
}

std::vector<fs::path> inputs_of(const Arguments& arguments, const Request& request) {
  std::vector<fs::path> inputs(arguments.profiles.begin(), arguments.profiles.end());
  for (const symbols::SymbolSource& source : request.symbols) inputs.push_back(source.path);
  if (arguments.maps) inputs.emplace_back(*arguments.maps);
  if (request.format_options.companion) inputs.push_back(*request.format_options.companion);
  return inputs;
}

void check_inputs(const std::vector<fs::path>& inputs) {
  if (std::count(inputs.begin(), inputs.end(), kStandardStream) > 1) {
    throw UsageError("standard input can be read only once");
  }
  if (std::ranges::any_of(inputs, &fs::path::empty)) throw UsageError("an input's path is empty");
}

void plan_work(const Arguments& arguments, Options& options) {
  Request& request = options.request;
  request.tasks =
      plan_tasks(arguments.profiles, options.recording ? std::nullopt : arguments.output,
                 options.report, request);
  if (options.recording) {
    if (options.recording->command.empty() != options.recording->process.has_value()) {
      throw UsageError("record needs a command, after --, or else --pid");
    }
    if (request.in_place) {
      throw UsageError("record keeps the raw profile, so --in-place does not apply");
    }
    if (request.format_options.companion) {
      throw UsageError("--companion is for Cachegrind files, which record does not make");
    }
    options.recording->output = arguments.output;
    options.recording->report = options.report;
  } else if (arguments.profiles.empty()) {
    const std::optional<fs::path>& elf = request.format_options.emit_elf;
    if (!elf) throw UsageError("no profile was given; to make one, run: jitfix record -- COMMAND");
    if (request.symbols.empty() || arguments.output || request.output_directory ||
        request.in_place || request.format || request.format_options.merge_parts) {
      throw UsageError(
          "without a profile, --emit-elf needs --symbols, and takes no option about profiles");
    }
    request.tasks.push_back({{}, *elf});
  }
}

void complete_request(const Arguments& arguments, Request& request) {
  check_percentage("--min-coverage", request.min_coverage);
  check_percentage("--min-certain", request.min_certain);
  request.reuse = reuse_named(arguments.reuse);
  request.rules = NameRules(level_of(arguments), arguments.renames);
  request.path_map = path_map(arguments);
  request.symbol_options = symbol_options(arguments, request);
  request.format_options.inlines_as_functions = arguments.inlines == "functions";
  request.format_options.is_format_given = request.format.has_value();
  request.format_options.load_addresses = load_addresses(arguments);
}

}  // namespace

void complete_options(Arguments& arguments, Options& options) {
  Request& request = options.request;
  std::vector<fs::path> passed_over =
      take_earlier_outputs(arguments.profiles, request, options.report);
  for (const std::string& path : arguments.symbols) request.symbols.push_back(symbol_source(path));
  const std::vector<fs::path> inputs = inputs_of(arguments, request);
  for (const fs::path& input : inputs) request.inputs.add(input);
  if (options.report) {
    request.counts_own_costs = true;
    check_report_path(*options.report, arguments.output, arguments.profiles, request);
  }
  try {
    check_inputs(inputs);
    plan_work(arguments, options);
    if (!passed_over.empty()) request.tasks.front().passed_over = std::move(passed_over);
    complete_request(arguments, request);
  } catch (const Error&) {
    options.failure = std::current_exception();
    request.tasks.clear();
    for (const std::string& profile : arguments.profiles) request.tasks.push_back({profile, {}});
  }
}

}  // namespace jitfix::cli
