#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "support/diagnostics.h"
#include "symbolize/timeline.h"

namespace jitfix::symbols {

/// Where an entry stands in its file, for messages.
struct Place {
  static Place line(std::uint64_t number) { return {"line", number}; }
  static Place byte(std::uint64_t offset) { return {"byte", offset}; }

  const char* unit = "";
  std::uint64_t number = 0;
};

/// What the reader of one symbol file hands its events to. It passes them on to the file's
/// Timeline, turns away those that are unusable, and keeps count.
class SymbolSink {
 public:
  struct Options {
    bool wants_code = false;
    /// Whose the symbols are, whatever the file says.
    std::optional<ProcessId> given_process;
    std::optional<ProcessId> process_in_name;
    bool wants_scripts = false;
  };

  SymbolSink(SymbolTable& table, Diagnostics& diagnostics, std::string file, Options options);

  /// Whose file it says it is.
  void state_process(ProcessId process);
  void state_opening(const Extent& times) { entry_.opened_at = times; }
  void state_own_clock() { entry_.has_own_clock = true; }
  void set_time(Nanoseconds time) { timeline_.set_time(time); }
  /// Skips a symbol that has no name or no extent. Returns whether it was loaded.
  bool load(Symbol symbol, Place place);
  /// The same, for a name that comes from `keep_name`.
  bool load_kept(Symbol symbol, Place place);
  /// False if no code starts at `start`.
  bool unload(Address start) { return timeline_.unload({entry_.stated_process, start}) != nullptr; }
  /// For a move at an unknown moment between two times.
  void move_before_next_time(Address start, Address to) {
    timeline_.move_before_next_time({entry_.stated_process, start}, to);
  }
  /// `process` is 0 if the record does not name it.
  void move(ProcessId process, Address start, const Extent& to, Place place);

  void skip(Place place, std::string_view reason);
  /// Warns that the file is of no use from `position` on.
  void cut_off(std::uint64_t position);

  /// Its last line has no end, which in a file that a runtime wrote means that more was to come.
  void lacks_newline(std::uint64_t line);
  /// Completes the file's entry in the table.
  void finish();

  /// A lasting copy of a function's name.
  std::string_view keep_name(std::string_view name, Place place);
  /// A lasting copy of a source file's name; equal names share it.
  std::string_view keep_file_name(std::string_view name);
  /// A lasting copy of machine code, or nothing if no one will need it.
  std::string_view keep_code(std::string_view bytes) {
    return options_.wants_code ? table_.keep(bytes) : std::string_view();
  }
  bool wants_scripts() const { return options_.wants_scripts; }
  void keep_script(std::string_view file, std::string_view text);
  void note_line_offset(std::string_view file) { table_.scripts()[file].has_line_offset = true; }
  /// For the symbol that was loaded last, and a name that comes from `keep_name`.
  void rename_latest(std::string_view name) { table_[table_.size() - 1].name = name; }
  const InlinedCall* keep(const InlinedCall& call, Place place);
  CodeDetails* keep(CodeDetails details) { return table_.keep(std::move(details)); }

  std::size_t loaded() const { return table_.size() - first_; }
  bool is_cut_off() const { return is_cut_off_; }
  std::uint64_t skipped() const { return skipped_; }
  /// Where the first skipped entry stands, and why it was skipped.
  const std::string& first_skipped() const { return first_skipped_; }
  const std::string& file() const { return file_; }
  Diagnostics& diagnostics() { return diagnostics_; }

 private:
  void add(Symbol symbol);
  ProcessId stated(ProcessId process) const {
    return process == 0 || options_.given_process ? entry_.stated_process : process;
  }

  SymbolTable& table_;
  Timeline timeline_;
  Diagnostics& diagnostics_;
  std::string file_;
  Options options_;
  SymbolId first_;
  SymbolFile entry_;
  bool is_torn_ = false;
  bool is_cut_off_ = false;
  std::uint64_t skipped_ = 0;
  std::uint64_t first_skipped_at_ = 0;
  std::string first_skipped_;
  std::unordered_set<std::string_view> file_names_;
};

}  // namespace jitfix::symbols
