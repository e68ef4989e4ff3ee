#include "symbols/load.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/text.h"
#include "symbols/text_list.h"

namespace jitfix::symbols {
namespace {

/// Null for a log or a list, whose kind shows only when all of it has been read.
const Reader* reader_for(Input& input, const LoadOptions& options) {
  constexpr std::size_t kLongestMagic = 16;
  input.fill_to(kLongestMagic);
  return options.reader != nullptr ? options.reader : reader_by_magic(input.window());
}

/// Returns the name of the format.
std::string_view read_text(Input& input, SymbolSink& sink, const LoadOptions& options) {
  if (!options.pattern) {
    return read_text_list(input, sink, std::nullopt) == SecondNumber::kEnd ? "ranges" : "perf-map";
  }
  options.pattern->read(input, sink);
  return "pattern";
}

/// Some files say whose they are only by their names: `perf-PID.map`, the emitters'
/// `jit-PID.ranges`, and opagent's `PID.dump`.
std::optional<ProcessId> process_in_name(const fs::path& path, const Reader* reader) {
  std::string_view name = base_name(path.native());
  std::string_view extension = "dump";
  if (take_prefix(name, "perf-")) {
    extension = "map";
  } else if (take_prefix(name, "jit-")) {
    extension = "ranges";
  } else if (reader != reader_named("opagent")) {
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
    const Reader* reader = reader_for(input, options_);
    SymbolSink sink(*table_, result_.diagnostics, input.name(),
                    {options_.keep_code, process_in_name(path, reader)});
    if (reader != nullptr) reader->read(input, sink);
    const std::string_view format =
        reader != nullptr ? reader->name : read_text(input, sink, options_);
    if (sink.loaded() == 0) throw nothing_usable(sink, format);
    if (sink.skipped() > 0) {
      result_.diagnostics.warn(
          "{}: skipped {}, the first at {}", sink.file(),
          counted(sink.skipped(), reader == nullptr || reader->is_text() ? "line" : "record"),
          sink.first_skipped());
    }
    if (input.cut_short()) sink.cut_off(input.offset());
    result_.files.push_back(
        {path, format, sink.loaded(), sink.skipped(), sink.is_cut_off(), format == "ranges"});
  }

  void load_first_whole(const SymbolSource& source) {
    const fs::path* path = &source.path;
    for (const fs::path& fallback : source.fallbacks) {
      if (try_whole(*std::exchange(path, &fallback))) return;
    }
    load_file(*path);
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
        table_->forget_from(first);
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
    table_->sort_lines();
    result_.map = std::make_unique<const SymbolMap>(std::move(table_));
    return std::move(result_);
  }

 private:
  /// Leaves only a note of a file that is cut off or unusable.
  bool try_whole(const fs::path& path) {
    const SymbolId first = table_->size();
    Diagnostics before = result_.diagnostics;
    try {
      load_file(path);
      if (!result_.files.back().is_cut_off) return true;
      result_.files.pop_back();
      before.note("{}: not used: it is cut off", path.string());
    } catch (const Error& error) {
      before.note("not used: {}", error.what());
    }
    table_->forget_from(first);
    result_.diagnostics = std::move(before);
    return false;
  }

  static Error nothing_usable(const SymbolSink& sink, std::string_view format) {
    std::string reason = sink.first_skipped();
    if (reason.empty() && format == "pattern") reason = "nothing matches --symbols-pattern";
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

LoadedSymbols load(const std::vector<SymbolSource>& sources, const LoadOptions& options) {
  Loader loader(options);
  for (const SymbolSource& source : sources) {
    std::error_code ignored;
    if (fs::is_directory(source.path, ignored)) {
      loader.load_folder(source.path);
    } else {
      loader.load_first_whole(source);
    }
  }
  return loader.finish();
}

}  // namespace jitfix::symbols
