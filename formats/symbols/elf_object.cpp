#include <gelf.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <vector>

#include "symbols/dwarf_lines.h"
#include "symbols/readers.h"

namespace jitfix::symbols {
namespace {

struct ElfFunction {
  Address start = 0;
  std::uint64_t size = 0;
  std::string_view name;
  std::size_t section_index = 0;
  GElf_Shdr section{};
  std::uint64_t entry_offset = 0;  ///< Of its entry in the symbol table.
};

class ElfReader {
 public:
  ElfReader(std::string_view image, SymbolSink& sink) : image_(image), sink_(sink) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(image_.data(), image_.size()));
    if (!elf_ || gelf_getehdr(elf_.get(), &header_) == nullptr) {
      throw error_at_byte(sink.file(), 0, "not an ELF object, or a damaged one");
    }
    if (header_.e_shoff > image_.size() ||
        image_.size() - header_.e_shoff < std::size_t{header_.e_shnum} * header_.e_shentsize) {
      throw error_at_byte(sink.file(), image_.size(), "the ELF object is cut off");
    }
  }

  std::vector<Address> read() {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
      GElf_Shdr table;
      if (gelf_getshdr(section, &table) != nullptr && table.sh_type == SHT_SYMTAB) {
        read_symbol_table(elf_getdata(section, nullptr), table);
      }
    }
    sort_and_fill_in_sizes();
    const DwarfLines lines(image_, sink_);
    std::vector<Address> starts;
    for (const ElfFunction& function : functions_) {
      add(function, lines);
      starts.push_back(function.start);
    }
    return starts;
  }

 private:
  void read_symbol_table(Elf_Data* entries, const GElf_Shdr& table) {
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(entries, index, &symbol) != nullptr; ++index) {
      ElfFunction function;
      const char* name = elf_strptr(elf_.get(), table.sh_link, symbol.st_name);
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      gelf_getshdr(elf_getscn(elf_.get(), symbol.st_shndx), &function.section);
      function.entry_offset = table.sh_offset + static_cast<unsigned>(index) * table.sh_entsize;
      // Wasmtime gives the sections their addresses and calls the object ET_DYN, and that is all.
      const bool is_relative =
          header_.e_type == ET_REL || symbol.st_value < function.section.sh_addr;
      function.start = symbol.st_value + (is_relative ? function.section.sh_addr : 0);
      function.size = symbol.st_size;
      function.section_index = symbol.st_shndx;
      function.name = name != nullptr ? name : "";
      if (header_.e_type == ET_REL && function.section.sh_addr == 0 && symbol.st_shndx != SHN_ABS) {
        sink_.skip(Place::byte(function.entry_offset),
                   "the function's section has no run-time address");
      } else {
        functions_.push_back(function);
      }
    }
  }

  /// Of several names for one address, the one that the symbol table lists last is kept: global
  /// symbols follow local ones.
  void sort_and_fill_in_sizes() {
    std::sort(functions_.begin(), functions_.end(), [](const auto& a, const auto& b) {
      return std::tie(a.start, b.size, b.entry_offset) < std::tie(b.start, a.size, a.entry_offset);
    });
    const auto is_alias = [](const auto& a, const auto& b) { return a.start == b.start; };
    functions_.erase(std::unique(functions_.begin(), functions_.end(), is_alias), functions_.end());

    for (auto function = functions_.begin(); function != functions_.end(); ++function) {
      Address end = function->section.sh_addr + function->section.sh_size;
      if (function + 1 != functions_.end()) end = std::min(end, function[1].start);
      if (function->size == 0 && end > function->start) function->size = end - function->start;
    }
  }

  std::string_view code_of(const ElfFunction& function) const {
    const std::uint64_t offset =
        function.section.sh_offset + (function.start - function.section.sh_addr);
    const bool present = function.section.sh_type == SHT_PROGBITS && offset <= image_.size() &&
                         function.size <= image_.size() - offset;
    return present ? std::string_view(image_).substr(offset, function.size) : "";
  }

  void add(const ElfFunction& function, const DwarfLines& lines) {
    Symbol symbol{extent_of(function.start, function.size), function.name};
    symbol.details =
        sink_.keep({lines.rows_of(function.section_index, function.section.sh_addr, symbol.extent),
                    sink_.keep_code(code_of(function)), header_.e_machine});
    sink_.load(symbol, Place::byte(function.entry_offset));
  }

  std::string image_;
  SymbolSink& sink_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, &elf_end};
  GElf_Ehdr header_{};
  std::vector<ElfFunction> functions_;
};

}  // namespace

bool is_elf(std::string_view head) { return head.starts_with(ELFMAG); }

/// Reads an ELF object as the GDB JIT interface delivers it: its sections have the addresses at
/// which the code ran. In a relocatable object, symbols count from their section's address. A
/// function of size 0 reaches to the next one, or to the end of its section.
void read_elf_object(Input& input, SymbolSink& sink) { load_elf_object(input.read_all(), sink); }

std::vector<Address> load_elf_object(std::string_view image, SymbolSink& sink) {
  return ElfReader(image, sink).read();
}

}  // namespace jitfix::symbols
