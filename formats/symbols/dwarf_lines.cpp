#include "symbols/dwarf_lines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>

#include "io/file.h"
#include "support/extent_map.h"
#include "support/text.h"

namespace jitfix::symbols {
namespace {

int find_nothing(Dwfl_Module* /*module*/, void** /*user_data*/, const char* /*name*/,
                 Dwarf_Addr /*base*/, const char* /*file*/, const char* /*debug_link*/,
                 GElf_Word /*crc*/, char** /*found*/) {
  return -1;
}

const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &number);
  return number;
}

std::string path_of(const char* file, const char* directory) {
  if (file == nullptr) return {};
  if (*file == '/' || directory == nullptr || *directory != '/') return file;
  return (fs::path(directory) / file).lexically_normal();
}

void read_unit(Dwarf_Die& unit, SymbolSink& sink, std::vector<LineRow>& rows) {
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0) return;
  const char* directory = text_of(unit, DW_AT_comp_dir);

  for (std::size_t index = 0; index < count; ++index) {
    Dwarf_Line* line = dwarf_onesrcline(lines, index);
    Dwarf_Addr address = 0;
    int number = 0;
    bool ends_sequence = true;
    if (dwarf_lineaddr(line, &address) != 0 || dwarf_lineno(line, &number) != 0 ||
        dwarf_lineendsequence(line, &ends_sequence) != 0 || ends_sequence) {
      continue;
    }
    const std::string_view file =
        sink.keep_file_name(path_of(dwarf_linesrc(line, nullptr, nullptr), directory));
    rows.push_back({address, {file, static_cast<std::uint32_t>(number)}});
  }
}

using InlinedCode = ExtentMap<const InlinedCall*>;

const InlinedCall* read_call(Dwarf_Die& unit, Dwarf_Die& entry, const InlinedCall* outer,
                             SymbolSink& sink) {
  Dwarf_Files* files = nullptr;
  const bool has_files = dwarf_getsrcfiles(&unit, &files, nullptr) == 0;
  const auto source = [&](unsigned file, unsigned line) {
    const char* name = has_files && dwarf_hasattr_integrate(&entry, file) != 0
                           ? dwarf_filesrc(files, number_of(entry, file), nullptr, nullptr)
                           : nullptr;
    return SourceLine{sink.keep_file_name(path_of(name, text_of(unit, DW_AT_comp_dir))),
                      static_cast<std::uint32_t>(number_of(entry, line))};
  };
  const char* name = text_of(entry, DW_AT_linkage_name);
  if (name == nullptr) name = text_of(entry, DW_AT_name);
  const Place place = Place::byte(dwarf_dieoffset(&entry));
  const std::string_view callee =
      sink.keep_name(name != nullptr && !trim(name).empty() ? name : "(anonymous)", place);
  return sink.keep({callee, source(DW_AT_decl_file, DW_AT_decl_line),
                    source(DW_AT_call_file, DW_AT_call_line), outer},
                   place);
}

/// Inner calls come later, and so lie on top.
void read_calls(Dwarf_Die& unit, SymbolSink& sink, InlinedCode& code) {
  std::vector<std::pair<Dwarf_Die, const InlinedCall*>> parents = {{unit, nullptr}};
  // Damaged sibling links could lead to an entry again and again.
  for (std::set<Dwarf_Off> seen; !parents.empty();) {
    auto [entry, outer] = parents.back();
    parents.pop_back();
    for (int status = dwarf_child(&entry, &entry);
         status == 0 && seen.insert(dwarf_dieoffset(&entry)).second;
         status = dwarf_siblingof(&entry, &entry)) {
      const bool is_call = dwarf_tag(&entry) == DW_TAG_inlined_subroutine;
      const InlinedCall* call = is_call ? read_call(unit, entry, outer, sink) : outer;
      Dwarf_Addr base = 0;
      Dwarf_Addr start = 0;
      Dwarf_Addr end = 0;
      for (std::ptrdiff_t next = 0;
           is_call && (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
        if (start < end) code.set({start, end - 1}, call);
      }
      parents.emplace_back(entry, call);
    }
  }
}

/// Splits the rows wherever an inlined call begins or ends.
std::vector<LineRow> with_calls(const std::vector<LineRow>& rows, const InlinedCode& code) {
  std::vector<LineRow> result;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    const Address end = row + 1 != rows.end() ? row[1].offset : kLastAddress;
    for (Address at = row->offset; at < end;) {
      const auto call = code.find({at, end - 1});
      const bool is_inside = call && call->first.contains(at);
      result.push_back({at, row->source, is_inside ? call->second : nullptr});
      at = is_inside ? call->first.last + 1 : (call ? call->first.first : end);
    }
  }
  return result;
}

/// Before version 0.188, libdwfl reads only from files. Null if `image` is not a usable object.
Dwfl_Module* report_object(Dwfl& session, std::string_view image) {
  File copy = File::in_memory();
  copy.write(image);
  const int descriptor = ::dup(copy.descriptor());
  Dwfl_Module* module = dwfl_report_offline(&session, "jit", "jit", descriptor);
  // The session owns the descriptor only after a success.
  if (module == nullptr) ::close(descriptor);
  return module;
}

}  // namespace

DwarfLines::DwarfLines(std::string_view image, SymbolSink& sink) {
  Dwfl_Callbacks callbacks{};
  callbacks.find_debuginfo = find_nothing;
  callbacks.section_address = dwfl_offline_section_address;
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&callbacks), &dwfl_end);
  Dwfl_Module* module = report_object(*session, image);
  dwfl_report_end(session.get(), nullptr, nullptr);

  Dwarf_Addr bias = 0;
  Dwarf* dwarf = module != nullptr ? dwfl_module_getdwarf(module, &bias) : nullptr;
  if (dwarf == nullptr) return;
  Elf* elf = dwfl_module_getelf(module, &bias);
  GElf_Ehdr header;
  const bool is_relocated = gelf_getehdr(elf, &header) != nullptr && header.e_type == ET_REL;
  bool has_relocations = false;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr placed;
    if (!is_relocated || gelf_getshdr(section, &placed) == nullptr) continue;
    moved_sections_[elf_ndxscn(section)] = placed.sh_addr + bias;
    has_relocations = has_relocations || placed.sh_type == SHT_REL || placed.sh_type == SHT_RELA;
  }
  // LuaJIT calls its objects relocatable, and writes run-time addresses into their DWARF.
  if (!has_relocations) moved_sections_.clear();

  InlinedCode inlined;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
    read_unit(root, sink, rows_);
    read_calls(root, sink, inlined);
  }
  std::ranges::stable_sort(rows_, {}, &LineRow::offset);
  if (!inlined.empty()) rows_ = with_calls(rows_, inlined);
}

std::vector<LineRow> DwarfLines::rows_of(std::size_t section, Address section_start,
                                         Extent code) const {
  std::vector<LineRow> result;
  if (const auto moved = moved_sections_.find(section); moved != moved_sections_.end()) {
    code = extent_of(code.first - section_start + moved->second, code.last - code.first + 1);
  }
  auto row = std::ranges::lower_bound(rows_, code.first, {}, &LineRow::offset);
  for (; row != rows_.end() && row->offset <= code.last; ++row) {
    result.push_back({row->offset - code.first, row->source, row->inlined});
  }
  return result;
}

}  // namespace jitfix::symbols
