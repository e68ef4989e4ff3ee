#include "symbols/dwarf_lines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <memory>

#include "io/file.h"

namespace jitfix::symbols {
namespace {

int find_nothing(Dwfl_Module* /*module*/, void** /*user_data*/, const char* /*name*/,
                 Dwarf_Addr /*base*/, const char* /*file*/, const char* /*debug_link*/,
                 GElf_Word /*crc*/, char** /*found*/) {
  return -1;
}

std::string path_of(Dwarf_Line* line, const char* directory) {
  const char* file = dwarf_linesrc(line, nullptr, nullptr);
  if (file == nullptr) return {};
  if (*file == '/' || directory == nullptr || *directory != '/') return file;
  return (fs::path(directory) / file).lexically_normal();
}

void read_unit(Dwarf_Die& unit, SymbolSink& sink, std::vector<LineRow>& rows) {
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0) return;
  Dwarf_Attribute attribute;
  const char* directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));

  for (std::size_t index = 0; index < count; ++index) {
    Dwarf_Line* line = dwarf_onesrcline(lines, index);
    Dwarf_Addr address = 0;
    int number = 0;
    bool ends_sequence = true;
    if (dwarf_lineaddr(line, &address) != 0 || dwarf_lineno(line, &number) != 0 ||
        dwarf_lineendsequence(line, &ends_sequence) != 0 || ends_sequence) {
      continue;
    }
    const std::string_view file = sink.keep_file_name(path_of(line, directory));
    rows.push_back({address, {file, static_cast<std::uint32_t>(number)}});
  }
}

}  // namespace

DwarfLines::DwarfLines(std::string image, SymbolSink& sink) {
  Dwfl_Callbacks callbacks{};
  callbacks.find_debuginfo = find_nothing;
  callbacks.section_address = dwfl_offline_section_address;
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&callbacks), &dwfl_end);
  Dwfl_Module* module =
      dwfl_report_offline_memory(session.get(), "jit", "jit", image.data(), image.size());
  dwfl_report_end(session.get(), nullptr, nullptr);

  Dwarf_Addr bias = 0;
  Dwarf* dwarf = module != nullptr ? dwfl_module_getdwarf(module, &bias) : nullptr;
  if (dwarf == nullptr) return;
  Elf* elf = dwfl_module_getelf(module, &bias);
  GElf_Ehdr header;
  const bool is_relocated = gelf_getehdr(elf, &header) != nullptr && header.e_type == ET_REL;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr placed;
    if (gelf_getshdr(section, &placed) == nullptr) continue;
    section_addresses_[elf_ndxscn(section)] = placed.sh_addr + (is_relocated ? bias : 0);
  }

  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
    read_unit(root, sink, rows_);
  }
  std::stable_sort(rows_.begin(), rows_.end(),
                   [](const LineRow& a, const LineRow& b) { return a.offset < b.offset; });
}

std::vector<LineRow> DwarfLines::rows_of(std::size_t section, std::uint64_t offset,
                                         std::uint64_t size) const {
  std::vector<LineRow> result;
  const auto placed = section_addresses_.find(section);
  if (placed == section_addresses_.end()) return result;
  const Extent code = extent_of(placed->second + offset, size);
  auto row = std::partition_point(rows_.begin(), rows_.end(),
                                  [&](const LineRow& other) { return other.offset < code.first; });
  for (; row != rows_.end() && row->offset <= code.last; ++row) {
    result.push_back({row->offset - code.first, row->source});
  }
  return result;
}

}  // namespace jitfix::symbols
