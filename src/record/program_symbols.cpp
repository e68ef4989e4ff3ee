#include "record/program_symbols.h"

#include <gelf.h>

#include <algorithm>
#include <memory>

namespace jitfix::record {

bool has_symbol(const fs::path& path, std::initializer_list<std::string_view> names) try {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  const File file = File::open(path);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      elf_begin(file.descriptor(), ELF_C_READ_MMAP, nullptr), &elf_end);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr table{};
    gelf_getshdr(section, &table);
    if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
    Elf_Data* entries = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(entries, index, &symbol) != nullptr; ++index) {
      const char* name = elf_strptr(elf.get(), table.sh_link, symbol.st_name);
      if (name != nullptr && std::ranges::count(names, name) > 0) return true;
    }
  }
  return false;
} catch (const Error&) {
  return false;
}

}  // namespace jitfix::record
