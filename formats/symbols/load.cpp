#include "symbols/load.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/text.h"
#include "symbols/elf_object.h"
#include "symbols/jitdump.h"
#include "symbols/opagent.h"
#include "symbols/text_list.h"

namespace jitfix::symbols {
namespace {

std::optional<Kind> detect(std::string_view head, const LoadOptions& options) {
  if (options.kind) return options.kind;
  if (is_jitdump(head)) return Kind::kJitdump;
  if (is_opagent_dump(head)) return Kind::kOpagent;
  if (is_elf(head)) return Kind::kElf;
  return options.pattern ? std::optional(Kind::kPattern) : std::nullopt;
}

Kind read(Input& input, SymbolSink& sink, const LoadOptions& options) {
  input.fill_to(4);
  const std::optional<Kind> kind = detect(input.window(), options);
  if (!kind) {
    const bool ends = read_text_list(input, sink, std::nullopt) == SecondNumber::kEnd;
    return ends ? Kind::kRanges : Kind::kPerfMap;
  }
  switch (*kind) {
    case Kind::kRanges: read_text_list(input, sink, SecondNumber::kEnd); break;
    case Kind::kPerfMap: read_text_list(input, sink, SecondNumber::kSize); break;
    case Kind::kJitdump: read_jitdump(input, sink); break;
    case Kind::kOpagent: read_opagent_dump(input, sink); break;
    case Kind::kElf: read_elf_object(input, sink); break;
    case Kind::kPattern: options.pattern->read(input, sink); break;
  }
  return *kind;
}

/// Some files say whose they are only by their names: `perf-PID.map`, the emitters'
/// `jit-PID.ranges`, and opagent's `PID.dump`.
std::optional<ProcessId> process_in_name(const fs::path& path, Kind kind) {
  std::string_view name = base_name(path.native());
  std::string_view extension = "dump";
  if (take_prefix(name, "perf-")) {
    extension = "map";
  } else if (take_prefix(name, "jit-")) {
    extension = "ranges";
  } else if (kind != Kind::kOpagent) {
    return std::nullopt;
  }
  const auto process = parse_process_id(take_until(name, '.'));
  return name.starts_with(extension) ? process : std::nullopt;
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end(), [](const fs::path& a, const fs::path& b) {
    return ::strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return files;
}

class Loader {
 public:
  explicit Loader(const LoadOptions& options) : options_(options) {}

  void load_file(const fs::path& path) {
    Input input(path);
    input.file().stop_spooling();
    SymbolSink sink(*table_, result_.diagnostics, input.name(), options_.keep_code);
    const Kind kind = read(input, sink, options_);
    if (sink.added() == 0) throw nothing_usable(sink, kind);

    if (const auto process = process_in_name(path, kind)) {
      for (std::size_t n = 0; n < sink.added(); ++n) sink[n].process = *process;
    }
    if (sink.skipped() > 0) {
      result_.diagnostics.warn("{}: skipped {}, the first at {}", sink.file(),
                               counted(sink.skipped(), is_text(kind) ? "line" : "record"),
                               sink.first_skipped());
    }
    if (input.cut_short()) sink.cut_off(input.offset());
    result_.files.push_back({path, kind, sink.added(), sink.skipped(), sink.is_cut_off()});
  }

  /// A folder may hold other things too, and an object may hold no function.
  void load_folder(const fs::path& folder) {
    const SymbolId before = table_->size();
    std::vector<std::string> problems;
    for (const fs::path& path : files_below(folder)) {
      const SymbolId first = table_->size();
      try {
        load_file(path);
      } catch (const Error& error) {
        table_->remove_if(first, [](SymbolId) { return true; });
        problems.emplace_back(error.what());
      }
    }
    if (table_->size() == before) {
      throw Error("{}: the folder holds no usable symbol file{}", folder.string(),
                  problems.empty() ? "" : "; " + problems.front());
    }
    if (!problems.empty()) {
      result_.diagnostics.warn("{}: skipped {}, the first being {}", folder.string(),
                               counted(problems.size(), "file"), problems.front());
    }
  }

  LoadedSymbols finish() {
    result_.map = std::make_unique<const SymbolMap>(std::move(table_));
    return std::move(result_);
  }

 private:
  static bool is_text(Kind kind) {
    return kind == Kind::kRanges || kind == Kind::kPerfMap || kind == Kind::kPattern;
  }

  static Error nothing_usable(const SymbolSink& sink, Kind kind) {
    std::string reason = sink.first_skipped();
    if (reason.empty() && kind == Kind::kPattern) reason = "nothing matches --symbols-pattern";
    if (reason.empty()) {
      reason = "is it another kind of file, or was it taken before the JIT had compiled anything?";
    }
    return Error("{}: holds no usable symbol ({})", sink.file(), reason);
  }

  const LoadOptions& options_;
  std::unique_ptr<SymbolTable> table_ = std::make_unique<SymbolTable>();
  LoadedSymbols result_;
};

}  // namespace

LoadedSymbols load(const std::vector<fs::path>& paths, const LoadOptions& options) {
  Loader loader(options);
  for (const fs::path& path : paths) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      loader.load_folder(path);
    } else {
      loader.load_file(path);
    }
  }
  return loader.finish();
}

}  // namespace jitfix::symbols
