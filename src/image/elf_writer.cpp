#include "image/elf_writer.h"

#include <elf.h>

#include <algorithm>
#include <bit>

#include "image/dwarf_writer.h"
#include "support/error.h"

namespace jitfix::image {
namespace {

static_assert(std::endian::native == std::endian::little, "ELF structures are copied as they are");

/// opreport lets the last symbol run on past its section, so this one closes the list.
constexpr std::string_view kClosingSymbol = "[end of jit code]";
constexpr std::size_t kMostCodeSections = SHN_LORESERVE - 16;

template <typename Struct>
std::string_view bytes_of(std::span<const Struct> structs) {
  return {reinterpret_cast<const char*>(structs.data()), structs.size_bytes()};
}

class StringTable {
 public:
  Elf64_Word add(std::string_view text) {
    const auto offset = static_cast<Elf64_Word>(bytes_.size());
    bytes_.append(text).push_back('\0');
    return offset;
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_ = std::string(1, '\0');
};

std::vector<std::span<const ImageFunction>> runs_of(std::span<const ImageFunction> functions) {
  std::vector<std::span<const ImageFunction>> runs;
  for (std::size_t first = 0, next = 1; first < functions.size(); ++next) {
    const ImageFunction& before = functions[next - 1];
    if (next == functions.size() ||
        functions[next].address - before.address - before.size > kLargestGap) {
      runs.push_back(functions.subspan(first, next - first));
      first = next;
    }
  }
  if (runs.size() > kMostCodeSections) {
    throw Error("the code is scattered over more than the limit of {} places for one ELF file",
                kMostCodeSections);
  }
  return runs;
}

struct Elf32 {
  static constexpr unsigned char kClass = ELFCLASS32;
  using Word = Elf32_Word;
  using Ehdr = Elf32_Ehdr;
  using Phdr = Elf32_Phdr;
  using Shdr = Elf32_Shdr;
  using Sym = Elf32_Sym;
};

struct Elf64 {
  static constexpr unsigned char kClass = ELFCLASS64;
  using Word = Elf64_Xword;
  using Ehdr = Elf64_Ehdr;
  using Phdr = Elf64_Phdr;
  using Shdr = Elf64_Shdr;
  using Sym = Elf64_Sym;
};

template <typename Class>
class ElfBuilder {
 public:
  using Word = typename Class::Word;
  using Ehdr = typename Class::Ehdr;
  using Phdr = typename Class::Phdr;
  using Shdr = typename Class::Shdr;
  using Sym = typename Class::Sym;

  ElfBuilder(std::size_t segment_count, bool has_code) : has_code_(has_code) {
    file_.bytes.resize(sizeof(Ehdr) + segment_count * sizeof(Phdr));
  }

  void add_code(std::span<const ImageFunction> run, bool is_last) {
    const Address start = run.front().address;
    const bool closes = is_last && !has_code_;
    const std::uint64_t size = run.back().address - start + run.back().size + (closes ? 1 : 0);
    const std::uint64_t offset = has_code_ ? file_.bytes.size() : stub_size_;
    stub_size_ += size;
    if (has_code_) file_.bytes.resize(offset + size);

    for (const ImageFunction& function : run) {
      file_.file_offsets.push_back(offset + (function.address - start));
      if (has_code_) function.code.copy(&file_.bytes[file_.file_offsets.back()], function.size);
      add_symbol(function.name, function.address, function.size);
    }
    if (closes) add_symbol(kClosingSymbol, start + size - 1, 1);

    // opreport needs distinct names, and pprof a segment whose size in the file is not 0.
    const std::string name =
        segments_.empty() ? ".text" : fmt::format(".text.{}", segments_.size());
    const Elf64_Word type = has_code_ ? SHT_PROGBITS : SHT_NOBITS;
    sections_.push_back({section_names_.add(name), type, SHF_ALLOC | SHF_EXECINSTR, word(start),
                         word(offset), word(size), 0, 0, 1, 0});
    Phdr& segment = segments_.emplace_back();
    segment.p_type = PT_LOAD;
    segment.p_flags = PF_R | PF_X;
    segment.p_offset = word(offset);
    segment.p_vaddr = segment.p_paddr = word(start);
    segment.p_filesz = segment.p_memsz = word(size);
    segment.p_align = 1;
  }

  Shdr& add_section(std::string_view name, Elf64_Word type, std::string_view content) {
    const Elf64_Word name_offset = section_names_.add(name);
    const std::uint64_t offset = append(content);
    return sections_.emplace_back(
        Shdr{name_offset, type, 0, 0, word(offset), word(content.size()), 0, 0, 1, 0});
  }

  ElfFile finish(std::uint16_t machine) {
    Shdr& table = add_section(".symtab", SHT_SYMTAB, bytes_of<Sym>(symbols_));
    table.sh_link = static_cast<Elf64_Word>(sections_.size());
    table.sh_info = 1;
    table.sh_addralign = kAlignment;
    table.sh_entsize = sizeof(Sym);
    add_section(".strtab", SHT_STRTAB, symbol_names_.bytes());
    // This table holds its own name, so its content is known only afterwards.
    Shdr& names = add_section(".shstrtab", SHT_STRTAB, "");
    names.sh_offset = word(append(section_names_.bytes()));
    names.sh_size = word(section_names_.bytes().size());

    const Ehdr header = make_header(machine, append(bytes_of<Shdr>(sections_)));
    const std::string front =
        std::string(bytes_of<Ehdr>({&header, 1})).append(bytes_of<Phdr>(segments_));
    file_.bytes.replace(0, front.size(), front);
    return std::move(file_);
  }

 private:
  static constexpr std::size_t kAlignment = 8;

  static Word word(std::uint64_t value) { return static_cast<Word>(value); }

  /// Into the section that is about to be added.
  void add_symbol(std::string_view name, Address address, std::uint64_t size) {
    Sym& symbol = symbols_.emplace_back();
    symbol.st_name = symbol_names_.add(name);
    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    symbol.st_shndx = static_cast<Elf64_Section>(sections_.size());
    symbol.st_value = word(address);
    symbol.st_size = word(size);
  }

  std::uint64_t append(std::string_view content) {
    const std::uint64_t offset = align_up(file_.bytes.size(), kAlignment);
    file_.bytes.resize(offset);
    file_.bytes += content;
    return offset;
  }

  Ehdr make_header(std::uint16_t machine, std::uint64_t section_table) const {
    Ehdr header{};
    std::copy_n(ELFMAG, SELFMAG, header.e_ident);
    header.e_ident[EI_CLASS] = Class::kClass;
    header.e_ident[EI_DATA] = ELFDATA2LSB;
    header.e_ident[EI_VERSION] = EV_CURRENT;
    header.e_type = ET_DYN;
    header.e_machine = machine;
    header.e_version = EV_CURRENT;
    header.e_phoff = segments_.empty() ? 0 : sizeof(Ehdr);
    header.e_shoff = word(section_table);
    header.e_ehsize = sizeof(Ehdr);
    header.e_phentsize = sizeof(Phdr);
    header.e_phnum = static_cast<Elf64_Half>(segments_.size());
    header.e_shentsize = sizeof(Shdr);
    header.e_shnum = static_cast<Elf64_Half>(sections_.size());
    header.e_shstrndx = static_cast<Elf64_Half>(sections_.size() - 1);
    return header;
  }

  bool has_code_;
  std::uint64_t stub_size_ = 0;
  ElfFile file_;
  std::vector<Phdr> segments_;
  std::vector<Shdr> sections_ = {Shdr{}};
  std::vector<Sym> symbols_ = {Sym{}};
  StringTable section_names_;
  StringTable symbol_names_;
};

template <typename Class>
ElfFile write_in_class(std::span<const ImageFunction> functions, std::uint16_t machine) {
  const auto runs = runs_of(functions);
  ElfBuilder<Class> builder(runs.size(),
                            std::any_of(functions.begin(), functions.end(),
                                        [](const auto& one) { return !one.code.empty(); }));
  for (const auto& run : runs) builder.add_code(run, &run == &runs.back());
  if (!functions.empty()) {
    const Dwarf dwarf = write_dwarf(functions, sizeof(typename Class::Word));
    builder.add_section(".debug_abbrev", SHT_PROGBITS, dwarf.abbreviations);
    builder.add_section(".debug_info", SHT_PROGBITS, dwarf.info);
    builder.add_section(".debug_line", SHT_PROGBITS, dwarf.lines);
  }
  return builder.finish(machine);
}

}  // namespace

ElfFile write_elf(std::span<const ImageFunction> functions, std::uint16_t machine) {
  const bool is_low =
      functions.empty() || (functions.back().address + functions.back().size) >> 32 == 0;
  return (machine == EM_386 || machine == EM_ARM) && is_low
             ? write_in_class<Elf32>(functions, machine)
             : write_in_class<Elf64>(functions, machine);
}

std::uint16_t host_machine() {
#if defined(__aarch64__)
  return EM_AARCH64;
#elif defined(__powerpc64__)
  return EM_PPC64;
#elif defined(__riscv)
  return EM_RISCV;
#else
  return EM_X86_64;
#endif
}

}  // namespace jitfix::image
