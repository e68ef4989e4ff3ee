#include "symbols/load.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/text.h"
#include "symbols/readers.h"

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

/// Goes by the names that runtimes give their files. A mere number says so little that it counts
/// only for the reader that has it as its custom.
std::optional<ProcessId> process_in_name(const fs::path& path, const Reader* its_reader) {
  for (const Reader& reader : all_readers()) {
    if (reader.file_name.starts_with("{}") && &reader != its_reader) continue;
    if (const auto named = reader.parse_file_name(base_name(path.native()))) return named->first;
  }
  return std::nullopt;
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

/// A JIT hands over many objects, and some hold no function. Coverage shows if one is missed.
bool is_object(const fs::path& path) try {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  Input input(path);
  return reader_for(input, {}) == reader_named("elf");
} catch (const Error&) {
  return false;
}

class Loader {
 public:
  explicit Loader(const LoadOptions& options) : options_(options) {}

  void load(const SymbolSource& source) {
    given_process_ = source.process;
    const SymbolId first = table_->size();
    try {
      std::error_code ignored;
      fs::is_directory(source.path, ignored) ? load_folder(source.path) : load_first_whole(source);
    } catch (const Error& error) {
      if (!source.is_addition && !is_object(source.path)) throw;
      table_->forget_from(first);
      if (source.is_addition) return result_.diagnostics.note("not used: {}", error.what());
      unusable_objects_.emplace_back(error.what());
    }
  }

  LoadedSymbols finish() {
    if (!unusable_objects_.empty()) {
      if (table_->size() == 0) throw Error("{}", unusable_objects_.front());
      result_.diagnostics.note("skipped {}, the first being {}",
                               counted(unusable_objects_.size(), "object"),
                               unusable_objects_.front());
    }
    join_logs_with_dumps(*table_);
    if (!options_.keep_inlining) table_->hide_inlining();
    table_->sort_lines();
    result_.map = std::make_shared<const SymbolMap>(std::move(table_));
    if (result_.map->has_nameless_symbols() && result_.map->owners().size() == 1) {
      result_.diagnostics.warn(
          "{}: moves code that it never loaded; if the process is a fork, pass its parent's file "
          "too",
          files_.list.front().path.string());
    }
    for (const LoadedFile& file : files_.list) files_.places.add(file.path);
    result_.files = std::make_shared<const LoadedFiles>(std::move(files_));
    return std::move(result_);
  }

 private:
  void load_file(const fs::path& path) {
    Input input(path);
    input.file().stop_spooling();
    const Reader* reader = reader_for(input, options_);
    SymbolSink sink(
        *table_, result_.diagnostics, input.name(),
        {options_.keep_code, given_process_, process_in_name(path, reader), options_.keep_scripts});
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
    sink.finish();
    files_.list.push_back(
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
    bool all_are_objects = true;
    for (const fs::path& path : files_below(folder)) {
      const SymbolId first = table_->size();
      try {
        load_file(path);
      } catch (const Error& error) {
        table_->forget_from(first);
        problems.emplace_back(error.what());
        all_are_objects = all_are_objects && is_object(path);
      }
    }
    if (table_->size() == before) {
      throw Error("{}: the folder holds no usable symbol file{}", folder.string(),
                  problems.empty() ? "" : "; " + problems.front());
    }
    if (problems.empty()) return;
    const std::string message = fmt::format("{}: skipped {}, the first being {}", folder.string(),
                                            counted(problems.size(), "file"), problems.front());
    all_are_objects ? result_.diagnostics.note("{}", message)
                    : result_.diagnostics.warn("{}", message);
  }

  /// Leaves only a note of a file that is cut off or unusable.
  bool try_whole(const fs::path& path) {
    const SymbolId first = table_->size();
    Diagnostics before = result_.diagnostics;
    try {
      load_file(path);
      if (!files_.list.back().is_cut_off) return true;
      files_.list.pop_back();
      table_->files().pop_back();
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
      reason =
          "it may be a log that needs --symbols-pattern, or have been taken before the JIT "
          "compiled anything";
    }
    return Error("{}: holds no usable symbol ({})", sink.file(), reason);
  }

  const LoadOptions& options_;
  std::optional<ProcessId> given_process_;
  std::unique_ptr<SymbolTable> table_ = std::make_unique<SymbolTable>();
  std::vector<std::string> unusable_objects_;
  LoadedFiles files_;
  LoadedSymbols result_;
};

}  // namespace

LoadedSymbols load(const std::vector<SymbolSource>& sources, const LoadOptions& options) {
  Loader loader(options);
  for (const SymbolSource& source : sources) loader.load(source);
  return loader.finish();
}

}  // namespace jitfix::symbols
