#include "fuzz/targets.h"

#include <unistd.h>

#include <memory>
#include <set>

#include "formats.h"
#include "image/image_builder.h"
#include "oprofile/session/sample_file.h"
#include "oprofile/session/sample_path.h"
#include "source_maps/script_text.h"
#include "support/text.h"
#include "symbols/load.h"

namespace jitfix::fuzz {
namespace {

constexpr std::string_view kSymbolTarget = "symbols-";

fs::path path_of(const File& file) { return fmt::format("/proc/self/fd/{}", file.descriptor()); }

/// Those of all recordings, so that every seed has matches and some addresses are contested.
std::vector<symbols::SymbolSource> all_symbol_files() {
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(JITFIX_TESTDATA)) {
    const fs::path extension = entry.path().extension();
    if (*entry.path().lexically_relative(JITFIX_TESTDATA).begin() == "cases") continue;
    if (extension == ".ranges" || extension == ".dump" || extension == ".map") {
      files.insert(entry.path());
    }
  }
  std::vector<symbols::SymbolSource> sources;
  sources.reserve(files.size());
  for (const fs::path& file : files) sources.push_back({file});
  return sources;
}

Lookup lookup_for(const symbols::LoadedSymbols& symbols, const NameRules& rules,
                  const Recording& recording) {
  return {std::make_shared<Resolver>(symbols.map, recording, Reuse::kAuto), rules};
}

/// Runs a format's reader and rewriter.
class ProfileParser {
 public:
  explicit ProfileParser(const std::string& name) {
    if (name != "detect") format_ = format_named(name);
    options_.is_format_given = format_.has_value();
    if (name != "cachegrind") return;
    companion_.write(
        "version: 1\npositions: instr line\nevents: Ir Dr\nfn=0x483d000\n0x483d000 0 7 1\n"
        "0x10 0 3\n");
    options_.companion = path_of(companion_);
  }

  void parse(const fs::path& path) {
    Profile profile(path);
    const Survey survey = (format_ ? *format_ : detect_format(profile)).survey(profile, {options_});
    Lookup lookup = lookup_for(symbols_, rules_, survey.recording);
    profile.input().rewind();
    Destination destination(staging_, temporary_directory() / "fuzzed", {.dry_run = true});
    Diagnostics diagnostics;
    Batch batch({});
    survey.rewrite({profile, options_, lookup, destination, diagnostics, batch});
  }

 private:
  std::optional<Format> format_;
  File companion_ = File::scratch();
  FormatOptions options_;
  symbols::LoadedSymbols symbols_ = symbols::load(all_symbol_files(), {});
  NameRules rules_;
  Staging staging_;
};

/// Runs a symbol reader, and now and then makes an ELF file of the first things that it has read.
class SymbolParser {
 public:
  explicit SymbolParser(std::string_view kind) {
    options_.keep_code = true;
    options_.reader = symbols::reader_named(kind);
    if (kind != "pattern") return;
    options_.pattern.emplace(R"((?P<unload>-)?(?P<start>\w+) (?P<end>\w+) (?P<name>[^@]*))"
                             R"((@(?P<time>\S+) (?P<file>\S+):(?P<line>\d+))?)");
  }

  void parse(const fs::path& path) {
    constexpr SymbolId kMostSymbols = 4;
    const symbols::LoadedSymbols loaded = symbols::load({{path}}, options_);
    // The rest takes several times as long as the reader.
    if (fs::file_size(path) % 8 != 0) return;
    const SymbolTable& table = loaded.map->symbols();
    Lookup lookup = lookup_for(loaded, rules_, {});
    image::ImageBuilder image;
    for (SymbolId id = 0; id < std::min(table.size(), kMostSymbols); ++id) {
      if (const Answer answer = lookup.at({table[id].extent.last})) image.add(answer);
    }
    image.build_code(lookup);
  }

 private:
  symbols::LoadOptions options_;
  NameRules rules_{NameRules::Level::kStable};
};

/// A session's files have paths that need parsing too, so the input also stands for one of those.
void parse_sample_file(const fs::path& path) {
  Input input(path);
  if (const auto parts = oprofile::SamplePath::parse(input.read_all())) {
    parts->image_of(parts->is_call_graph() ? parts->callee : parts->image);
  } else {
    oprofile::SampleFile::read(path).serialize();
  }
}

/// The input also stands for the script, so that positions fall inside it and outside.
void parse_source_map(const fs::path& path) {
  Input input(path);
  const std::string_view text = input.read_all();
  const source_maps::SourceMap map = source_maps::parse_source_map(
      text.starts_with("data:") ? source_maps::content_of_data_url(text) : std::string(text));
  const source_maps::ScriptText script(text);
  script.fits(map);
  for (const source_maps::Segment& segment : map.segments) {
    map.segment_at(segment.original);
    script.may_begin_function(segment.generated);
    script.find_declaration("a", segment.generated);
  }
}

std::function<void(const fs::path&)> parser_named(const std::string& name) {
  if (name == "source-map") return parse_source_map;
  if (name == "oprofile") return parse_sample_file;
  if (std::string_view kind = name; take_prefix(kind, kSymbolTarget)) {
    return std::bind_front(&SymbolParser::parse, std::make_shared<SymbolParser>(kind));
  }
  return std::bind_front(&ProfileParser::parse, std::make_shared<ProfileParser>(name));
}

}  // namespace

std::vector<std::string> target_names() {
  std::vector<std::string> names = {"detect", "source-map"};
  for (const Format& format : all_formats()) names.emplace_back(format.name);
  for (const char* kind :
       {"text", "jitdump", "opagent", "v8-log", "gdb-objects", "elf", "pattern"}) {
    names.push_back(std::string(kSymbolTarget) + kind);
  }
  return names;
}

Target::Target(const std::string& name) : parse_(parser_named(name)) {}

std::string Target::run(std::string_view input) {
  file_.seek(0);
  file_.write(input);
  if (::ftruncate(file_.descriptor(), static_cast<off_t>(input.size())) != 0) {
    throw system_error(file_.name(), "write");
  }
  try {
    parse_(path_of(file_));
    return {};
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

}  // namespace jitfix::fuzz
