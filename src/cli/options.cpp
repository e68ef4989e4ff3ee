#include "cli/options.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/arguments.h"
#include "formats.h"

namespace jitfix::cli {
namespace {

constexpr std::string_view kExamples = R"(
Examples:
  jitfix record -- node app.js                    record and rewrite in one step
  jitfix diff old.json new.json                   compare two runs' reports
  jitfix callgrind.out.1234                       find perf-1234.map or jit-1234.dump
  jitfix callgrind.out.1234 --symbols jit.ranges  write fixed.callgrind.out.1234
  perf script --ns | jitfix - -s jit-1234.dump > named.txt

Anonymous code is code without a file behind it, such as a JIT's. Coverage is the
share of its cost that got a name.

Exit status: 0 written, 1 failed, 2 wrong usage, 3 below a minimum or above a maximum.
See 'man jitfix'.)";

constexpr std::string_view kRecordingExamples = R"(

Examples:
  jitfix record -- node app.js
  jitfix record --tool perf -- npm test
  jitfix record --pid 1234 --duration 30)";

constexpr std::string_view kUsage = R"(Usage: jitfix [OPTIONS] PROFILE...
       jitfix SUBCOMMAND ...

Subcommands:
  record                       Run a program under a profiler, and name its JIT code
  diff                         Compare two runs, function by function
  help [SUBCOMMAND]            Show this help, or that of a subcommand
)";

constexpr std::string_view kRecordingUsage = R"(Usage: jitfix record [OPTIONS] -- COMMAND...
       jitfix record [OPTIONS] --pid PID
)";

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string_view usage) : usage_(usage) {
    column_width(31);
    label("Positionals", "Arguments");
  }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return std::string(usage_);
  }

 private:
  std::string_view usage_;
};

/// Leaves the list of choices out of the help, where it would break the columns.
CLI::Validator one_of(const std::vector<std::string>& choices) {
  return CLI::IsMember(choices).description("");
}

template <typename Table>
std::vector<std::string> names_in(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

std::string wrapped_list(std::string text, const std::vector<std::string>& items) {
  constexpr std::size_t kWidth = 80;
  for (const std::string& item : items) {
    if (text.size() - text.rfind('\n') + item.size() > kWidth) text += "\n ";
    text += " " + item;
  }
  return text;
}

class Parser {
 public:
  Parser(Arguments& arguments, Options& options) {
    app_.formatter(std::make_shared<HelpFormatter>(options.recording ? kRecordingUsage : kUsage));
    app_.set_help_flag("-h,--help", "Show this help");
    app_.set_version_flag("--version", "jitfix " JITFIX_VERSION, "Show the version");
    app_.footer(wrapped_list("Formats:", names_in(all_formats())) + "\n" + std::string(kExamples));
    if (options.recording) {
      add_recording_options(*options.recording);
    } else {
      app_.add_option("PROFILE", arguments.profiles, "A file, a directory, or -")->type_name("");
    }
    add_input_options(arguments, options);
    add_naming_options(arguments, options);
    add_output_options(arguments, options);
    add_pipeline_options(options);
    if (options.recording) describe_for_recording();
  }

  /// False if there is nothing more to do.
  bool parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
      return true;
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return false;
    } catch (const CLI::ParseError& error) {
      const std::vector<std::string> rest = app_.remaining();
      if (app_.get_name() != "jitfix" && !rest.empty() && !rest.front().starts_with('-')) {
        throw UsageError("the command must follow --, as in: jitfix record -- {}",
                         record::Command{rest}.spelled());
      }
      throw UsageError("{}", error.what());
    }
  }

 private:
  template <typename Value>
  CLI::Option* add(const std::string& names, const std::string& placeholder, Value& value,
                   const std::string& description) {
    return app_.add_option(names, value, description)
        ->option_text(placeholder)
        ->allow_extra_args(false)
        ->group(group_);
  }

  void add_path(const std::string& names, const std::string& placeholder,
                std::optional<fs::path>& path, const std::string& description) {
    app_.add_option_function<std::string>(
            names, [&path](const std::string& text) { path = text; }, description)
        ->option_text(placeholder)
        ->group(group_);
  }

  CLI::Option* add_flag(const std::string& names, bool& value, const std::string& description) {
    return app_.add_flag(names, value, description)->group(group_);
  }

  void add_recording_options(record::RecordOptions& options) {
    group_ = "Recording";
    add("--tool", "NAME", options.tool, "callgrind (the default), perf, cpu or heap")
        ->check(one_of(names_in(record::all_profilers())));
    add("--tool-option", "OPTION", options.tool_options,
        "Pass this to the profiler; may be repeated");
    auto* process = add("--pid", "PID", options.process, "Record a running process, with perf");
    add("--duration", "SECONDS", options.seconds, "For how long (default: until Ctrl-C)")
        ->check(CLI::Range(0.001, 1e9).description(""))
        ->needs(process);
    add("--runtime", "NAME", options.runtime, "For a runtime under another name")
        ->check(one_of(names_in(record::all_runtimes())))
        ->excludes(process);
    add_flag("--gdb-jit", options.uses_gdb_jit, "Take symbols from GDB's JIT interface")
        ->option_text(" ")
        ->excludes(process);
  }

  void describe_for_recording() {
    app_.name("jitfix record");
    app_.description("Runs COMMAND under a profiler, and names its JIT code.");
    app_.footer(wrapped_list("Runtimes:", names_in(record::all_runtimes())) +
                std::string(kRecordingExamples));
    for (const char* name : {"--version", "--format", "--companion", "--base", "--maps",
                             "--in-place", "--merge-parts"}) {
      app_.get_option(name)->group("");
    }
    for (const auto& [name, text] :
         {std::pair("--symbols", "A symbol file that the command writes"),
          std::pair("--output", "Default: recorded.callgrind.out and the like"),
          std::pair("--output-dir", "Write the outputs into DIR"),
          std::pair("--dry-run", "Print the whole command, and run nothing")}) {
      app_.get_option(name)->description(text);
    }
  }

  void add_input_options(Arguments& arguments, Options& options) {
    group_ = "Input";
    add("-s,--symbols,--external_symbols", "[PID=]PATH", arguments.symbols,
        "A symbol file or folder (default: found by pid)");
    add("--format", "NAME", options.request.format, "The profile's format (default: detected)")
        ->check(one_of(names_in(all_formats())));
    add("--symbols-format", "NAME", arguments.symbols_format,
        fmt::to_string(fmt::join(names_in(symbols::all_readers()), ", ")))
        ->check(one_of(names_in(symbols::all_readers())));
    add("--symbols-pattern", "RE", arguments.pattern, "Read a log through named groups")
        ->excludes("--symbols-format");
    add_path("--companion", "FILE", options.request.format_options.companion,
             "The Callgrind run that splits Cachegrind's ???");
    add("--base", "OBJECT=ADDRESS", arguments.bases, "Where an object was loaded");
    add("--maps", "FILE", arguments.maps, "Load addresses, from a copy of /proc/PID/maps");
  }

  void add_naming_options(Arguments& arguments, Options& options) {
    group_ = "Names";
    add("--reuse", "MODE", arguments.reuse, "At reused addresses: auto, last, first, error")
        ->check(one_of({"auto", "last", "first", "error"}));
    add("--inlines", "MODE", arguments.inlines, "Inlined callees: auto, functions, none")
        ->check(one_of({"auto", "functions", "none"}));
    add_flag("--merge-tiers", arguments.merge_tiers, "One row per source function");
    add_flag("--stable-names", arguments.stable_names,
             "Names that stay the same from build to build");
    add_flag("--source-maps", options.request.uses_source_maps,
             "Names and lines of a script's original source");
    add("--path-map", "FROM=TO", arguments.path_map, "Where scripts and their maps are now")
        ->needs("--source-maps");
    add("--rename", "RE REPLACEMENT", arguments.renames, "Rename by your own rule");
  }

  void add_output_options(Arguments& arguments, Options& options) {
    group_ = "Output";
    add("-o,--output", "PATH", arguments.output, "Default: fixed.NAME beside the input");
    add_path("--output-dir", "DIR", options.request.output_directory, "Write fixed.NAME into DIR");
    add_flag("--in-place", options.request.in_place, "Replace the input");
    add("--to", "FORMAT", options.request.format_options.to,
        "cachegrind from Callgrind; pprof from gperftools")
        ->check(one_of(names_in(kConversions)))
        ->excludes("--companion");
    add_flag("--merge-parts", options.request.format_options.merge_parts,
             "Add up the dumps of one Callgrind run");
    add_path("--emit-elf", "PATH", options.request.format_options.emit_elf,
             "Where the ELF file with names and code goes");
  }

  void add_pipeline_options(Options& options) {
    group_ = "Pipelines";
    add_path("--report", "FILE", options.report, "Write the summary as JSON");
    add("--min-coverage", "PERCENT", options.request.min_coverage,
        "Exit with 3 if less JIT cost gets a name");
    add("--min-certain", "PERCENT", options.request.min_certain,
        "Exit with 3 if less has a certain name");
    add_flag("--dry-run", options.request.dry_run, "Write no profile");
    add_flag("--strict", options.request.strict, "Make warnings errors");
    add("--top", "N", options.top, "Functions to list (default: 10)")
        ->check(CLI::Range(0, 1 << 30));
    add_flag("-q,--quiet", options.quiet, "Print only warnings and errors");
  }

  CLI::App app_{"Gives JIT code its names in a finished profile.", "jitfix"};
  std::string group_;
};

}  // namespace

bool asks_for_record(std::span<const char* const> words) {
  const auto is_its_own = [](std::string_view word) {
    return word == "--" || word.starts_with("--pid");
  };
  return !words.empty() && std::string_view(words.front()) == "record" &&
         (std::ranges::any_of(words, is_its_own) || ::access("record", F_OK) != 0);
}

std::optional<Options> parse_options(int argc, const char* const* argv) {
  Arguments arguments;
  Options options;
  const std::vector<std::string> words(argv, argv + argc);
  const auto dashes = std::ranges::find(words, "--");
  if (argc > 1 && asks_for_record({argv + 1, argv + argc})) {
    options.recording.emplace().command.assign(dashes + (dashes != words.end() ? 1 : 0),
                                               words.end());
    argc = static_cast<int>(dashes - words.begin()) - 1;
    ++argv;
  }
  if (!Parser(arguments, options).parse(argc, argv)) return std::nullopt;
  complete_options(arguments, options);
  return options;
}

}  // namespace jitfix::cli
