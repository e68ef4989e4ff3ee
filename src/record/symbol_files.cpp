#include "record/symbol_files.h"

#include <unistd.h>

#include "support/text.h"
#include "symbols/load.h"

namespace jitfix::record {
namespace {

std::optional<ProcessId> process_of(const fs::path& path) {
  const std::string name = path.filename();
  for (const symbols::Reader& reader : symbols::all_readers()) {
    const auto named = reader.parse_file_name(name);
    if (named && named->second.empty()) return named->first;
  }
  // .NET writes this beside its map.
  std::string_view rest = name;
  return take_prefix(rest, "perfinfo-") ? parse_process_id(take_until(rest, '.')) : std::nullopt;
}

bool is_ours(const fs::path& path, fs::file_time_type start) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_uid == ::geteuid() && fs::last_write_time(path) >= start;
}

void move_into(const fs::path& folder, const fs::path& path) {
  std::error_code on_another_disk;
  fs::rename(path, folder / path.filename(), on_another_disk);
  if (!on_another_disk) return;
  fs::copy_file(path, folder / path.filename(), fs::copy_options::overwrite_existing);
  fs::remove(path);
}

}  // namespace

std::set<ProcessId> collect_symbol_files(const fs::path& raw, const std::set<ProcessId>& processes,
                                         fs::file_time_type start) {
  for (const fs::path& folder : {temporary_directory(), fs::path("/tmp"), fs::path(".")}) {
    std::error_code absent;
    for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder, absent), {})) {
      if (processes.contains(process_of(path).value_or(0)) && is_ours(path, start)) {
        move_into(raw, path);
      }
    }
  }
  std::set<ProcessId> with_symbols;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(raw)) {
    const auto process = process_of(entry.path());
    if (process && !fs::is_empty(entry.path())) with_symbols.insert(*process);
  }
  return with_symbols;
}

void convert_logs(const fs::path& raw, std::string_view pattern, Diagnostics& diagnostics) {
  for (const fs::path& log : std::set<fs::path>(fs::directory_iterator(raw), {})) {
    if (log.stem() != "log") continue;
    try {
      const symbols::LoadedSymbols loaded =
          symbols::load({{log}}, {nullptr, symbols::LogPattern(std::string(pattern))});
      std::string ranges;
      for (const Symbol& symbol : loaded.map->symbols()) {
        ranges += fmt::format("{:#x} {:#x} {}\n", symbol.extent.first, symbol.extent.last + 1,
                              single_line(symbol.name));
      }
      const fs::path path = raw / fmt::format("jit-{}.ranges", log.extension().string().substr(1));
      File::create(path, path).write(ranges);
    } catch (const Error& error) {
      diagnostics.note("{}", error.what());
    }
  }
}

}  // namespace jitfix::record
