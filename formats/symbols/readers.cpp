#include "symbols/readers.h"

#include <algorithm>
#include <array>

#include "symbols/elf_object.h"
#include "symbols/jitdump.h"
#include "symbols/opagent.h"
#include "symbols/text_list.h"

namespace jitfix::symbols {
namespace {

constexpr std::array kReaders = {
    Reader{"jitdump", "jit-{}.dump", is_jitdump, read_jitdump},
    Reader{"opagent", "{}.dump", is_opagent_dump, read_opagent_dump},
    Reader{"ranges", "jit-{}.ranges", nullptr, read_range_file},
    Reader{"perf-map", "perf-{}.map", nullptr, read_perf_map},
    Reader{"elf", "", is_elf, read_elf_object},
};

}  // namespace

std::span<const Reader> all_readers() { return kReaders; }

const Reader* reader_named(std::string_view name) {
  const auto* found = std::ranges::find(kReaders, name, &Reader::name);
  return found != kReaders.end() ? found : nullptr;
}

const Reader* reader_by_magic(std::string_view head) {
  const auto* found = std::ranges::find_if(
      kReaders, [&](const Reader& reader) { return !reader.is_text() && reader.recognises(head); });
  return found != kReaders.end() ? found : nullptr;
}

}  // namespace jitfix::symbols
