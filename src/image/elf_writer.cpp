#include "image/elf_writer.h"

#include <elf.h>
#include <isa-l/crc64.h>

#include <algorithm>
#include <bit>
#include <type_traits>

#include "image/dwarf_writer.h"
#include "io/bytes.h"
#include "support/error.h"

namespace jitfix::image {
namespace {

static_assert(std::endian::native == std::endian::little, "ELF structures are copied as they are");

/// Closes the list of symbols. opreport lets the last symbol run on past its section, and
/// Hotspot 1.6 does not find the last two.
constexpr std::string_view kClosingSymbol = "[end of jit code]";
constexpr std::size_t kMostCodeSections = SHN_LORESERVE - 16;

template <typename Struct>
std::string_view bytes_of(std::span<const Struct> structs) {
  return {reinterpret_cast<const char*>(structs.data()), structs.size_bytes()};
}

constexpr std::uint64_t kPageBytes = 4096;
constexpr std::size_t kBuildIdBytes = 20;

/// Two checksums with different polynomials, and the length.
std::string build_id_of(std::string_view bytes) {
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  std::string id;
  append_number(id, crc64_ecma_refl(0, data, bytes.size()), 8);
  append_number(id, crc64_jones_refl(0, data, bytes.size()), 8);
  append_number(id, bytes.size(), 4);
  return id;
}

/// Returns where `text` begins in the string table.
Elf64_Word add_string(std::string& table, std::string_view text) {
  const auto offset = static_cast<Elf64_Word>(table.size());
  table.append(text).push_back('\0');
  return offset;
}

std::vector<std::span<const ImageFunction>> runs_of(std::span<const ImageFunction> functions,
                                                    std::uint64_t largest_gap) {
  std::vector<std::span<const ImageFunction>> runs;
  for (std::size_t first = 0, next = 1; first < functions.size(); ++next) {
    const ImageFunction& before = functions[next - 1];
    if (next == functions.size() ||
        functions[next].address - before.address - before.size > largest_gap ||
        functions[next].code.empty() != before.code.empty()) {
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

/// `Word` is as wide as the file's addresses.
template <typename Word>
class ElfBuilder {
 public:
  static constexpr bool kIs64Bit = sizeof(Word) == 8;
  using Ehdr = std::conditional_t<kIs64Bit, Elf64_Ehdr, Elf32_Ehdr>;
  using Phdr = std::conditional_t<kIs64Bit, Elf64_Phdr, Elf32_Phdr>;
  using Shdr = std::conditional_t<kIs64Bit, Elf64_Shdr, Elf32_Shdr>;
  using Sym = std::conditional_t<kIs64Bit, Elf64_Sym, Elf32_Sym>;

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

    add_code_section(has_code_, start, offset, size);
    // pprof needs a segment whose size in the file is not 0.
    add_segment(PT_LOAD, offset, start, size);
  }

  /// The three segments of a mappable file, and the sections that come before its code.
  void add_mappable_front(std::span<const ImageFunction> functions) {
    std::string note;
    for (const std::size_t word : {sizeof "GNU", kBuildIdBytes, std::size_t{NT_GNU_BUILD_ID}}) {
      append_number(note, word, 4);
    }
    note.append("GNU").append(1 + kBuildIdBytes, '\0');
    const Shdr notes = add_loaded_section(".note.gnu.build-id", SHT_NOTE, note);
    build_id_at_ = file_.bytes.size() - kBuildIdBytes;
    const UnwindTables tables = join_unwind_data(functions, align_up(end(), 4));
    const Shdr table = add_loaded_section(".eh_frame_hdr", SHT_PROGBITS, tables.header);
    add_loaded_section(".eh_frame", SHT_PROGBITS, tables.frames);
    add_segment(PT_LOAD, 0, 0, functions.back().address + functions.back().size).p_align =
        kPageBytes;
    add_segment(PT_NOTE, notes.sh_offset, notes.sh_addr, notes.sh_size).p_align = 4;
    add_segment(PT_GNU_EH_FRAME, table.sh_offset, table.sh_addr, table.sh_size);
  }

  /// libdw, which Hotspot uses, takes a file to end with its last segment, and rejects files that
  /// overlap. It still finds symbols and lines past that end, but perf 7 then needs addr2line for
  /// lines.
  void add_short_last_segment() { add_segment(PT_LOAD, 0, 0, 1).p_align = kPageBytes; }

  void add_mappable_code(std::span<const ImageFunction> run, bool is_last) {
    for (const ImageFunction& function : run) {
      add_symbol(function.name, function.address, function.size);
      if (function.code.empty()) continue;
      skip_to(function.address);
      file_.bytes += function.code;
    }
    const Address start = run.front().address;
    const Address past_end = run.back().address + run.back().size;
    if (is_last) {
      for (const Address address : {past_end + 4, past_end + 8}) {
        add_symbol(kClosingSymbol, address, 1);
      }
    }
    add_code_section(!run.front().code.empty(), start, start, past_end - start);
    segments_.front().p_filesz = word(end());
  }

  void add_dwarf(const Dwarf& dwarf) {
    std::size_t info_size = 0;
    for (const std::string& unit : dwarf.info) info_size += unit.size();
    // The tables that follow then fit too, and the room that is left is never touched.
    file_.bytes.reserve(2 * (file_.bytes.size() + info_size + dwarf.lines.size()));
    add_section(".debug_abbrev", SHT_PROGBITS, dwarf.abbreviations);
    add_section(".debug_info", SHT_PROGBITS, "").sh_size = word(info_size);
    for (const std::string& unit : dwarf.info) file_.bytes += unit;
    add_section(".debug_line", SHT_PROGBITS, dwarf.lines);
  }

  ElfFile finish(std::uint16_t machine) {
    Shdr& table = add_section(".symtab", SHT_SYMTAB, bytes_of<Sym>(symbols_));
    table.sh_link = static_cast<Elf64_Word>(sections_.size());
    table.sh_info = 1;
    table.sh_addralign = kAlignment;
    table.sh_entsize = sizeof(Sym);
    add_section(".strtab", SHT_STRTAB, symbol_names_);
    // This table holds its own name, so its content is known only afterwards.
    Shdr& names = add_section(".shstrtab", SHT_STRTAB, "");
    names.sh_offset = word(append(section_names_));
    names.sh_size = word(section_names_.size());

    const Ehdr header = make_header(machine, append(bytes_of<Shdr>(sections_)));
    const std::string front =
        std::string(bytes_of<Ehdr>({&header, 1})).append(bytes_of<Phdr>(segments_));
    file_.bytes.replace(0, front.size(), front);
    if (build_id_at_ != 0) {
      file_.build_id = build_id_of(file_.bytes);
      file_.bytes.replace(build_id_at_, kBuildIdBytes, file_.build_id);
    }
    return std::move(file_);
  }

 private:
  static constexpr std::size_t kAlignment = 8;

  static Word word(std::uint64_t value) { return static_cast<Word>(value); }

  std::uint64_t end() const { return file_.bytes.size() + hole_bytes_; }

  Shdr& add_section(std::string_view name, Elf64_Word type, std::string_view content) {
    const Elf64_Word name_offset = add_string(section_names_, name);
    const std::uint64_t offset = append(content);
    return sections_.emplace_back(
        Shdr{name_offset, type, 0, 0, word(offset), word(content.size()), 0, 0, 1, 0});
  }

  void skip_to(std::uint64_t offset) {
    const std::uint64_t gap = offset - end();
    if (gap < kPageBytes) return file_.bytes.resize(file_.bytes.size() + gap);
    file_.holes.push_back({file_.bytes.size(), gap});
    hole_bytes_ += gap;
  }

  Shdr add_loaded_section(std::string_view name, Elf64_Word type, std::string_view content) {
    skip_to(align_up(end(), 4));
    const Word offset = word(end());
    file_.bytes += content;
    return sections_.emplace_back(Shdr{add_string(section_names_, name), type, SHF_ALLOC, offset,
                                       offset, word(content.size()), 0, 0, 4, 0});
  }

  void add_code_section(bool has_code, Address start, std::uint64_t offset, std::uint64_t size) {
    // opreport needs distinct names.
    const std::string name =
        code_sections_++ == 0 ? ".text" : fmt::format(".text.{}", code_sections_ - 1);
    const Elf64_Word type = has_code ? SHT_PROGBITS : SHT_NOBITS;
    sections_.push_back({add_string(section_names_, name), type, SHF_ALLOC | SHF_EXECINSTR,
                         word(start), word(offset), word(size), 0, 0, 1, 0});
  }

  Phdr& add_segment(Elf64_Word type, std::uint64_t offset, Address address, std::uint64_t size) {
    Phdr& segment = segments_.emplace_back();
    segment.p_type = type;
    segment.p_flags = type == PT_LOAD ? PF_R | PF_X : PF_R;
    segment.p_offset = word(offset);
    segment.p_vaddr = segment.p_paddr = word(address);
    segment.p_filesz = segment.p_memsz = word(size);
    segment.p_align = 1;
    return segment;
  }

  /// Into the section that is about to be added.
  void add_symbol(std::string_view name, Address address, std::uint64_t size) {
    Sym& symbol = symbols_.emplace_back();
    symbol.st_name = add_string(symbol_names_, name);
    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    symbol.st_shndx = static_cast<Elf64_Section>(sections_.size());
    symbol.st_value = word(address);
    symbol.st_size = word(size);
  }

  std::uint64_t append(std::string_view content) {
    const std::uint64_t offset = align_up(end(), kAlignment);
    skip_to(offset);
    file_.bytes += content;
    return offset;
  }

  Ehdr make_header(std::uint16_t machine, std::uint64_t section_table) const {
    Ehdr header{};
    std::copy_n(ELFMAG, SELFMAG, header.e_ident);
    header.e_ident[EI_CLASS] = kIs64Bit ? ELFCLASS64 : ELFCLASS32;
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
  std::uint64_t hole_bytes_ = 0;
  std::size_t build_id_at_ = 0;
  std::size_t code_sections_ = 0;
  ElfFile file_;
  std::vector<Phdr> segments_;
  std::vector<Shdr> sections_ = {Shdr{}};
  std::vector<Sym> symbols_ = {Sym{}};
  std::string section_names_ = {'\0'};
  std::string symbol_names_ = {'\0'};
};

template <typename Word>
ElfFile write_in_class(std::span<const ImageFunction> functions, std::uint16_t machine,
                       Placement placement) {
  const bool is_mappable = placement != Placement::kAtItsAddresses;
  // objdump reads a whole section to show one function.
  constexpr std::uint64_t kLargestMappedGap = 1 << 20;
  const auto runs = runs_of(functions, is_mappable ? kLargestMappedGap : kLargestGap);
  const auto has_code = [](const ImageFunction& one) { return !one.code.empty(); };
  ElfBuilder<Word> builder(is_mappable ? 4 : runs.size(), std::ranges::any_of(functions, has_code));
  if (is_mappable) builder.add_mappable_front(functions);
  if (placement == Placement::kMappedInPieces) builder.add_short_last_segment();
  for (const auto& run : runs) {
    const bool is_last = &run == &runs.back();
    is_mappable ? builder.add_mappable_code(run, is_last) : builder.add_code(run, is_last);
  }
  if (!functions.empty()) builder.add_dwarf(write_dwarf(functions, sizeof(Word)));
  return builder.finish(machine);
}

}  // namespace

ElfFile write_elf(std::span<const ImageFunction> functions, std::uint16_t machine,
                  Placement placement) {
  const bool is_low =
      functions.empty() || (functions.back().address + functions.back().size) >> 32 == 0;
  const bool is_narrow = (machine == EM_386 || machine == EM_ARM) && is_low;
  return is_narrow ? write_in_class<Elf32_Addr>(functions, machine, placement)
                   : write_in_class<Elf64_Addr>(functions, machine, placement);
}

std::uint64_t room_for_headers(std::uint64_t unwind_bytes) {
  // perf 7.3 shows no lines for code below this.
  constexpr std::uint64_t kLowestCode = 0x10000;
  // A function's row in the table is shorter than its unwind data.
  return std::max(kLowestCode, align_up(kPageBytes + 2 * unwind_bytes, kPageBytes));
}

}  // namespace jitfix::image
