#include "run/discovery.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/limits.h"
#include "support/text.h"
#include "symbols/readers.h"

namespace jitfix {
namespace {

constexpr std::string_view kHowToGetSymbols =
    "The JIT has to write a symbol file while it is profiled, and most do so only when asked. Run "
    "the program again with 'jitfix record -- COMMAND', which asks for one; 'man jitfix-runtimes' "
    "lists the switches.";

/// Process ids are reused, and files in /tmp linger.
constexpr time_t kStaleAfterSeconds = 3600;

std::vector<std::string> names_for(ProcessId process) {
  std::vector<std::string> names;
  for (const symbols::Reader& reader : symbols::all_readers()) {
    if (!reader.file_name.empty()) {
      names.push_back(replace_all(reader.file_name, "{}", std::to_string(process)));
    }
  }
  return names;
}

/// Some formats say nothing of their process, and have it in their name: `massif.out.1234`.
std::set<ProcessId> processes_in_name(const fs::path& path) {
  std::string name = path.filename();
  std::ranges::replace_if(
      name, [](char c) { return !is_digit(c) && !is_letter(c); }, ' ');
  std::set<ProcessId> processes;
  for (const std::string& word : split_words(name)) {
    const auto process = parse_process_id(word);
    if (process && !word.starts_with('0')) processes.insert(*process);
  }
  return processes;
}

FolderListing list(const fs::path& folder) {
  FolderListing listing;
  std::error_code absent;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder, absent), {})) {
    for (const symbols::Reader& reader : symbols::all_readers()) {
      const auto named = reader.parse_file_name(base_name(path.native()));
      if (named && (named->second.empty() || named->second == ".gz" || named->second == ".zst")) {
        listing.emplace(named->first, std::pair(path, &reader));
      }
    }
  }
  return listing;
}

/// The id in the name of a jitdump. In a container, the profiler sees a different one.
std::optional<ProcessId> process_in_dump_name(const fs::path& dump) {
  const auto named = symbols::reader_named("jitdump")->parse_file_name(base_name(dump.native()));
  return named ? std::optional(named->first) : std::nullopt;
}

/// The processes that have cost, and their ancestors, whose code they may have inherited.
std::set<ProcessId> with_ancestors(const Recording& recording) {
  std::set<ProcessId> processes;
  for (std::vector<ProcessId> open(recording.processes.begin(), recording.processes.end());
       !open.empty();) {
    const auto starts = recording.starts.find(open.back());
    const bool is_new = processes.insert(open.back()).second;
    open.pop_back();
    if (!is_new || starts == recording.starts.end()) continue;
    for (const Recording::Start& start : starts->second) {
      if (start.parent != 0) open.push_back(start.parent);
    }
  }
  return processes;
}

class Search {
 public:
  Search(const fs::path& recording, FolderListings& folders, Diagnostics& diagnostics)
      : diagnostics_(diagnostics) {
    struct stat status {};
    if (!is_stream_path(recording) && ::stat(recording.c_str(), &status) == 0) {
      recorded_at_ = status.st_mtime;
      add_place(resolved(recording).parent_path());
    }
    add_place(".");
    const std::vector<fs::path> near_the_run = places_;
    add_place(temporary_directory());
    add_place("/tmp");
    add_place("/tmp/.oprofile/jitdump");
    for (const char* variable : {"JITDUMPDIR", "HOME"}) {
      if (const char* directory = std::getenv(variable)) add_llvm_places(directory);
    }
    for (const fs::path& directory : near_the_run) add_llvm_places(directory);
    for (const fs::path& place : places_) {
      listings_.push_back(&folders.get(place, [place] { return list(place); }));
    }
  }

  /// The best file, with its fallbacks, and any logs. A log displaces a file without times.
  std::vector<symbols::SymbolSource> find(ProcessId process, bool may_be_stale,
                                          const fs::path& mapped) {
    std::vector<Candidate> found = candidates_for(process, mapped);
    std::ranges::stable_sort(found, {}, &Candidate::is_stale);
    if (found.empty() || (found.front().is_stale && !may_be_stale)) return {};
    const bool is_stale = found.front().is_stale;
    if (is_stale) {
      diagnostics_.warn(
          "{}: looks stale: it was written more than an hour before or after the profile, so it "
          "may be from an earlier or later process with the same id; if so, pass the right file "
          "with --symbols",
          found.front().path.string());
    }
    std::vector<symbols::SymbolSource> sources;
    std::vector<fs::path> paths;
    for (const Candidate& one : found) {
      if (one.is_stale != is_stale) break;
      if (one.reader->is_useful_addition != nullptr) {
        sources.push_back({.path = one.path, .is_addition = found.size() > 1});
      } else if (sources.empty() || !paths.empty() || one.reader->may_have_times) {
        paths.push_back(one.path);
      }
    }
    const bool is_renumbered = !mapped.empty() && process_in_dump_name(mapped) != process;
    if (!paths.empty()) {
      sources.insert(sources.begin(), {paths.front(),
                                       {paths.begin() + 1, paths.end()},
                                       is_renumbered ? std::optional(process) : std::nullopt});
    }
    return sources;
  }

  std::string describe_places() const { return fmt::to_string(fmt::join(shown_places_, "\n  ")); }

 private:
  struct Candidate {
    fs::path path;
    const symbols::Reader* reader = nullptr;
    bool is_stale = false;
  };

  std::vector<Candidate> listed_for(ProcessId process) const {
    std::vector<Candidate> listed;
    for (const FolderListing* listing : listings_) {
      for (auto [file, end] = listing->equal_range(process); file != end; ++file) {
        listed.push_back({file->second.first, file->second.second});
      }
    }
    return listed;
  }

  std::vector<Candidate> candidates_for(ProcessId process, const fs::path& mapped) {
    std::vector<Candidate> listed = listed_for(process);
    const symbols::Reader& dumps = *symbols::reader_named("jitdump");
    if (const auto inside = process_in_dump_name(mapped); inside && *inside != process) {
      std::ranges::copy_if(listed_for(*inside), std::back_inserter(listed),
                           [&](const Candidate& one) { return one.reader == &dumps; });
    }
    if (!mapped.empty() && std::ranges::count(places_, resolved(mapped).parent_path()) == 0) {
      listed.insert(listed.begin(), {mapped, &dumps});
    }
    std::ranges::stable_sort(listed, {}, &Candidate::reader);
    std::vector<Candidate> found;
    for (const Candidate& one : listed) consider(one, found);
    return found;
  }

  static bool is_of_use(const Candidate& candidate) try {
    if (candidate.reader->is_useful_addition == nullptr) return true;
    Input input(candidate.path);
    input.fill_to(limits::kMiB);
    return candidate.reader->is_useful_addition(input.window());
  } catch (const Error&) {
    return false;
  }

  void add_place(const fs::path& directory) {
    const fs::path place = resolved(directory);
    if (std::find(places_.begin(), places_.end(), place) != places_.end()) return;
    places_.push_back(place);
    shown_places_.push_back(place);
  }

  /// LLVM makes a directory with a random name for each run.
  void add_llvm_places(const fs::path& home) {
    const fs::path parent = resolved(home) / ".debug" / "jit";
    const std::string shown = parent / "*";
    if (std::find(shown_places_.begin(), shown_places_.end(), shown) != shown_places_.end()) return;
    shown_places_.push_back(shown);
    std::error_code absent;
    const std::set<fs::path> runs(fs::directory_iterator(parent, absent), {});
    places_.insert(places_.end(), runs.begin(), runs.end());
  }

  void consider(const Candidate& candidate, std::vector<Candidate>& found) {
    const fs::path& path = candidate.path;
    struct stat file {};
    struct stat directory {};
    if (::lstat(path.c_str(), &file) != 0 || ::stat(path.parent_path().c_str(), &directory) != 0) {
      return;
    }
    const bool is_shared = (directory.st_mode & (S_IWGRP | S_IWOTH)) != 0;
    const bool is_ours = file.st_uid == ::geteuid() || file.st_uid == 0;
    if (is_shared && (!S_ISREG(file.st_mode) || !is_ours)) {
      return diagnostics_.warn(
          "{}: not used: in a shared directory, only a regular file of yours or root's is trusted; "
          "pass it with --symbols if it is right",
          path.string());
    }
    if (::stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0) {
      return diagnostics_.note("{}: not used: it is {}", path.string(),
                               S_ISREG(file.st_mode) ? "empty" : "not a regular file");
    }
    if (!is_of_use(candidate)) {
      return diagnostics_.note("{}: not used: it lists no code", path.string());
    }
    found.push_back({path, candidate.reader,
                     recorded_at_ && std::abs(file.st_mtime - *recorded_at_) > kStaleAfterSeconds});
  }

  Diagnostics& diagnostics_;
  std::optional<time_t> recorded_at_;
  std::vector<fs::path> places_;
  std::vector<const FolderListing*> listings_;
  std::vector<std::string> shown_places_;
};

}  // namespace

std::vector<symbols::SymbolSource> discover_symbols(const Profile& profile, const Survey& survey,
                                                    FolderListings& folders,
                                                    Diagnostics& diagnostics) {
  const Recording& recording = survey.recording;
  const fs::path run = survey.run_file.value_or(profile.path);
  const std::set<ProcessId> processes =
      recording.processes.empty() ? processes_in_name(run) : with_ancestors(recording);
  if (processes.empty()) {
    throw NoSymbols(
        "{}: names no process, so its symbols cannot be looked for; pass --symbols FILE.\n{}",
        profile.name(), kHowToGetSymbols);
  }
  Search search(run, folders, diagnostics);
  std::vector<symbols::SymbolSource> found;
  std::vector<fs::path> first_files;
  const auto look_for = [&](ProcessId process, bool is_surely_one) {
    const auto dump = recording.dumps.find(process);
    const fs::path mapped = dump != recording.dumps.end() ? dump->second.path : "";
    const std::vector<symbols::SymbolSource> sources = search.find(process, is_surely_one, mapped);
    if (!sources.empty()) first_files.push_back(sources.front().path);
    found.insert(found.end(), sources.begin(), sources.end());
  };
  for (const ProcessId process : processes) look_for(process, true);
  // Where a profile shows only the ids of threads, any of those may be a process.
  for (const auto& [id, starts] : recording.starts) {
    if (!processes.contains(id) && starts.front().times.first == 0) look_for(id, false);
  }
  if (recording.processes.empty() && first_files.size() > 1) {
    throw Error("{}: names no process, and both {} and {} fit its file name; pass --symbols FILE",
                profile.name(), first_files[0].string(), first_files[1].string());
  }
  if (recording.processes.empty() && !found.empty()) {
    diagnostics.note(
        "{}: names no process, so the number in its file name is taken for the process id",
        profile.name());
  }
  if (!found.empty()) return found;
  const std::vector<ProcessId> others(std::next(processes.begin()), processes.end());
  throw NoSymbols(
      "{}: found no symbol file.\n{}\nIf you have the file, pass --symbols FILE. Looked for {}{}{} "
      "in:\n  {}",
      profile.name(), kHowToGetSymbols, fmt::join(names_for(*processes.begin()), ", "),
      others.empty() ? "" : ", and the same for ", fmt::join(others, ", "),
      search.describe_places());
}

}  // namespace jitfix
