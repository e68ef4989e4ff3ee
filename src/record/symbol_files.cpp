#include "record/symbol_files.h"

#include <unistd.h>

#include <algorithm>

#include "support/text.h"
#include "symbols/load.h"

#include "record/process.h"
namespace jitfix::record {
namespace {

bool is_ours(const fs::path& path, fs::file_time_type start) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         (status.st_uid == ::geteuid() || ::geteuid() == 0) && fs::last_write_time(path) >= start;
}

void bring_into(const fs::path& folder, const fs::path& path, bool may_move) {
  const fs::path place = folder / path.filename();
  std::error_code error;
  if (may_move) fs::rename(path, place, error);
  if (may_move && !error) return;
  if (fs::copy_file(path, place, fs::copy_options::overwrite_existing, error) && may_move) {
    fs::remove(path, error);
  }
}

/// The files that the preloaded library cannot have seen, or that lie where runtimes put them.
std::set<fs::path> files_in_usual_places(const Events& events) {
  std::set<fs::path> files;
  for (const fs::path& folder : {temporary_directory(), fs::path("/tmp"), fs::path(".")}) {
    std::error_code absent;
    for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder, absent), {})) {
      const auto own = events.find(process_of(path).value_or(0));
      if (own == events.end()) continue;
      if (path.extension() != ".log" ||
          std::ranges::none_of(own->second.programs, &ProcessEvents::Program::wants_v8_log)) {
        files.insert(resolved(path.parent_path()) / path.filename());
      }
    }
  }
  return files;
}

}  // namespace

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

void collect_symbol_files(const fs::path& raw, const Events& events, fs::file_time_type start) {
  const std::set<fs::path> usual = files_in_usual_places(events);
  for (const fs::path& path : usual) {
    if (is_ours(path, start)) bring_into(raw, path, !is_running(process_of(path).value()));
  }
  for (const auto& [process, own] : events) {
    for (const auto& [path, time] : own.symbol_files) {
      if (!usual.contains(path) && !lies_in(path, raw)) bring_into(raw, path, false);
    }
  }
}

void set_aside_earlier_programs(const fs::path& raw, const Events& events) {
  for (const auto& [process, own] : events) {
    for (const auto& [path, time] : own.symbol_files) {
      const fs::path file = lies_in(path, raw) ? path : raw / path.filename();
      if (time >= own.last_exec()) continue;
      std::error_code absent;
      fs::rename(file, raw / ("before-exec." + file.filename().string()), absent);
    }
  }
}

std::set<ProcessId> processes_with_symbols(const fs::path& raw) {
  std::set<ProcessId> processes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(raw)) {
    const auto process = process_of(entry.path());
    if (process && !fs::is_empty(entry.path())) processes.insert(*process);
  }
  return processes;
}

void convert_logs(const fs::path& raw, const Runtime& runtime, const Events& events,
                  bool only_last_program, Diagnostics& diagnostics) {
  for (const auto& [process, own] : events) {
    const fs::path log = raw / fmt::format("log.{}", process);
    if (!fs::exists(log) || fs::is_empty(log)) continue;
    Nanoseconds start = own.last_exec();
    for (const ProcessEvents::Program& program : own.programs) {
      if (runtime_of(program.path.native()) == &runtime) start = program.time;
    }
    if (only_last_program && start < own.last_exec()) continue;
    try {
      const symbols::LoadedSymbols loaded =
          symbols::load({{log}}, {nullptr, symbols::LogPattern(std::string(runtime.log_pattern))});
      // The log has no times, but its code ends with its program.
      std::string ranges = fmt::format("#+t {}\n#+b {}\n", start, kForever);
      for (const Symbol& symbol : loaded.map->symbols()) {
        ranges += fmt::format("{:#x} {:#x} {}\n", symbol.extent.first, symbol.extent.last + 1,
                              single_line(symbol.name));
      }
      const fs::path path = raw / fmt::format("jit-{}.ranges", process);
      File::create(path, path).write(ranges);
    } catch (const Error& error) {
      diagnostics.note("{}", error.what());
    }
  }
}

}  // namespace jitfix::record
