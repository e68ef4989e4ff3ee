#include "fuzz/targets.h"

#include <fstream>
#include <optional>

#include "cli/options.h"
#include "formats.h"
#include "run/job.h"
#include "support/text.h"

namespace jitfix::fuzz {
namespace {

constexpr std::string_view kSymbolTarget = "symbols-";

void write_file(const fs::path& path, std::string_view content) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
}

/// The symbols of all recordings, so that every seed has matches and some addresses are contested.
std::vector<std::string> all_symbol_options() {
  std::vector<std::string> options;
  for (const auto& entry : fs::recursive_directory_iterator(JITFIX_TESTDATA)) {
    const fs::path extension = entry.path().extension();
    if (entry.path().parent_path().parent_path().filename() == "cases") continue;
    if (extension == ".ranges" || extension == ".dump" || extension == ".map") {
      options.push_back("--symbols=" + entry.path().string());
    }
  }
  std::sort(options.begin(), options.end());
  return options;
}

std::vector<fs::path> session_files(const fs::path& session) {
  const fs::path images = session / "samples/current/{root}/vm/{dep}";
  const fs::path anonymous = "{anon:anon}/7.0x7f5657e9f000.0x7f5657e9ffff";
  const fs::path spec = "CYCLES.1000.0.all.all.all";
  return {images / anonymous / spec, images / "{root}/memfd:jit (deleted)" / spec,
          images / "{root}/ld-2.17.so" / spec, images / anonymous / "{cg}" / anonymous / spec};
}

}  // namespace

std::vector<std::string> target_names() {
  std::vector<std::string> names = {"detect"};
  for (const Format& format : all_formats()) names.emplace_back(format.name);
  for (const char* kind : {"text", "jitdump", "opagent", "v8-log", "elf", "pattern"}) {
    names.push_back(std::string(kSymbolTarget) + kind);
  }
  return names;
}

struct Target::Setup {
  Staging staging;
  fs::path directory = staging.make_directory(temporary_directory(), "the fuzzer's files");
  std::vector<fs::path> inputs = {directory / "input"};
  bool fuzzes_symbols = false;
  cli::Options options;
  std::optional<SymbolCache> symbols;

  std::vector<std::string> symbol_arguments(std::string_view kind) {
    fuzzes_symbols = true;
    write_file(directory / "profile",
               "positions: instr line\nevents: Ir\nfn=0x483d000\n0x483d000 0 1\n+32 0 1\n"
               "0x4846000 0 1\n0x7fd7a1331080 0 1\n");
    std::vector<std::string> arguments = {directory / "profile", "-s",
                                          inputs.front(),        "--merge-tiers",
                                          "--emit-elf",          directory / "code.so"};
    if (kind == "pattern") {
      arguments.emplace_back(
          R"(--symbols-pattern=(?P<unload>-)?(?P<start>\w+) (?P<end>\w+) (?P<name>[^@]*))"
          R"((@(?P<time>\S+) (?P<file>\S+):(?P<line>\d+))?)");
    } else if (kind != "text") {
      arguments.push_back("--symbols-format=" + std::string(kind));
    }
    return arguments;
  }

  std::vector<std::string> profile_arguments(const std::string& format) {
    std::vector<std::string> arguments = all_symbol_options();
    arguments.push_back(inputs.front());
    if (format != "detect") arguments.push_back("--format=" + format);
    if (format == "oprofile") inputs = session_files(inputs.front());
    if (format == "cachegrind") {
      write_file(directory / "companion",
                 "version: 1\npositions: instr line\nevents: Ir Dr\nfn=0x483d000\n0x483d000 0 7 "
                 "1\n0x10 0 3\n");
      arguments.push_back("--companion=" + (directory / "companion").string());
    }
    return arguments;
  }
};

Target::Target(const std::string& name) : setup_(std::make_unique<Setup>()) {
  std::string_view kind = name;
  const std::vector<std::string> arguments = take_prefix(kind, kSymbolTarget)
                                                 ? setup_->symbol_arguments(kind)
                                                 : setup_->profile_arguments(name);
  std::vector<const char*> argv = {"jitfix", "--dry-run"};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  setup_->options = cli::parse_options(static_cast<int>(argv.size()), argv.data()).value();
}

Target::~Target() { setup_->staging.remove(setup_->directory); }

std::string Target::run(std::string_view input) {
  for (const fs::path& path : setup_->inputs) write_file(path, input);
  if (!setup_->symbols || setup_->fuzzes_symbols) {
    setup_->symbols.emplace(setup_->options.request.symbol_options);
  }
  Batch batch(setup_->options.request.tasks);
  const RunContext context{setup_->options.request, setup_->staging, *setup_->symbols, batch};
  return run_job(setup_->options.request.tasks.front(), context).error.value_or("");
}

}  // namespace jitfix::fuzz
