#include "symbols/readers.h"

#include <algorithm>
#include <array>

#include <fnmatch.h>

#include "support/text.h"

#include "support/re2.h"
namespace jitfix::symbols {
namespace {

template <SecondNumber meaning>
void read_list(Input& input, SymbolSink& sink) {
  read_text_list(input, sink, meaning);
}

/// JavaScriptCore has the thread before the process, and may end with random letters.
std::optional<ProcessId> process_in_jsc_name(std::string_view file) {
  static const RE2 pattern(R"(jit-\d+-(\d+)(?:\.dump|-\w{6}))");
  std::string digits;
  return matches_whole(file, pattern, &digits) ? parse_process_id(digits) : std::nullopt;
}

constexpr std::array kReaders = {
    Reader{"jitdump", "jit-{}.dump", is_jitdump, read_jitdump, true, nullptr, process_in_jsc_name},
    Reader{"opagent", "{}.dump", is_opagent_dump, read_opagent_dump},
    Reader{"v8-log", "isolate-*-{}-v8.log", is_v8_log, read_v8_log, true, v8_log_has_code},
    Reader{"gdb-objects", "jit-{}.objects", is_gdb_objects, read_gdb_objects, true, is_gdb_objects},
    Reader{"ranges", "jit-{}.ranges", nullptr, read_list<SecondNumber::kEnd>},
    Reader{"perf-map", "perf-{}.map", nullptr, read_list<SecondNumber::kSize>, false},
    Reader{"elf", "", is_elf, read_elf_object, false},
};

}  // namespace

std::optional<std::pair<ProcessId, std::string_view>> Reader::parse_file_name(
    std::string_view file) const {
  if (const auto process =
          process_in_other_name != nullptr ? process_in_other_name(file) : std::nullopt) {
    return std::pair(*process, "");
  }
  const std::size_t gap = file_name.find("{}");
  if (gap == std::string_view::npos) return std::nullopt;
  const std::string_view ending = file_name.substr(gap + 2);
  const std::size_t end = file.find(ending);
  if (end == std::string_view::npos) return std::nullopt;
  const std::size_t digits = file.substr(0, end).find_last_not_of("0123456789") + 1;
  const auto process = parse_process_id(file.substr(digits, end - digits));
  const std::string beginning(file.substr(0, digits));
  if (!process ||
      ::fnmatch(std::string(file_name.substr(0, gap)).c_str(), beginning.c_str(), 0) != 0) {
    return std::nullopt;
  }
  return std::pair(*process, file.substr(end + ending.size()));
}

std::span<const Reader> all_readers() { return kReaders; }

const Reader* reader_named(std::string_view name) {
  const auto* found = std::ranges::find(kReaders, name, &Reader::name);
  return found != kReaders.end() ? found : nullptr;
}

const Reader* reader_by_magic(std::string_view head) {
  const auto* found = std::ranges::find_if(kReaders, [&](const Reader& reader) {
    return reader.recognises != nullptr && reader.recognises(head);
  });
  return found != kReaders.end() ? found : nullptr;
}

}  // namespace jitfix::symbols
