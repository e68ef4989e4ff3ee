#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "io/input.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

/// One kind of symbol file.
struct Reader {
  /// For `--symbols-format` and the report.
  std::string_view name;
  /// What runtimes call such a file, with `{}` for the process id, perhaps after a `*` for any
  /// text. Empty if there is no custom.
  std::string_view file_name;
  /// Null for a text, which has no magic number.
  bool (*recognises)(std::string_view head);
  void (*read)(Input& input, SymbolSink& sink);
  bool may_have_times = true;
  /// Only for files that are used together with a process's dump: whether one
  /// that begins with `head` is of use.
  bool (*is_useful_addition)(std::string_view head) = nullptr;
  /// For files that a runtime calls otherwise than `file_name` says.
  std::optional<ProcessId> (*process_in_other_name)(std::string_view file) = nullptr;

  bool is_text() const { return recognises == nullptr || file_name.ends_with(".log"); }
  /// The process in a name that begins as `file_name` says, and the rest of that name.
  std::optional<std::pair<ProcessId, std::string_view>> parse_file_name(
      std::string_view file) const;
};

/// The richest first, which is the order in which a process's files are preferred.
std::span<const Reader> all_readers();
/// Null if there is none.
const Reader* reader_named(std::string_view name);
/// The reader whose magic number `head` begins with, or null.
const Reader* reader_by_magic(std::string_view head);

// Each format is described above its reader.
bool is_jitdump(std::string_view head);
void read_jitdump(Input& input, SymbolSink& sink);
bool is_opagent_dump(std::string_view head);
void read_opagent_dump(Input& input, SymbolSink& sink);
bool is_v8_log(std::string_view head);
bool v8_log_has_code(std::string_view head);
void read_v8_log(Input& input, SymbolSink& sink);
bool is_elf(std::string_view head);
void read_elf_object(Input& input, SymbolSink& sink);
/// Returns where its functions start.
std::vector<Address> load_elf_object(std::string_view image, SymbolSink& sink);
bool is_gdb_objects(std::string_view head);
void read_gdb_objects(Input& input, SymbolSink& sink);

/// What the second number of a list's line is.
enum class SecondNumber { kEnd, kSize };
/// Returns the meaning that was given, or else the one that fits the file.
SecondNumber read_text_list(Input& input, SymbolSink& sink, std::optional<SecondNumber> meaning);

}  // namespace jitfix::symbols
