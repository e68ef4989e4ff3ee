#include "image/dwarf_writer.h"

#include <dwarf.h>

#include <algorithm>
#include <initializer_list>
#include <unordered_map>

#include "io/bytes.h"
#include "support/limits.h"

namespace jitfix::image {
namespace {

constexpr std::uint64_t kVersion = 4;
constexpr std::uint8_t kUnitCode = 1;
constexpr std::uint8_t kSubprogramCode = 2;
constexpr std::uint8_t kInlinedCode = 3;
constexpr std::uint8_t kCalleeCode = 4;

void put(std::string& out, std::initializer_list<int> bytes) {
  for (const int byte : bytes) out += static_cast<char>(byte);
}

void put_string(std::string& out, std::string_view text) { out.append(text).push_back('\0'); }

void put_unsigned(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

void put_signed(std::string& out, std::int64_t value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value & 0x7f);
}

std::string with_length(std::string_view content) {
  std::string out;
  append_number(out, content.size(), 4);
  return out.append(content);
}

class LineProgram {
 public:
  explicit LineProgram(std::size_t address_bytes) : address_bytes_(address_bytes) {}

  void add(const ImageFunction& function) {
    put(program_, {0, 1 + static_cast<int>(address_bytes_), DW_LNE_set_address});
    append_number(program_, function.address, address_bytes_);
    offset_ = 0;
    line_ = 1;
    put(program_, {DW_LNS_set_column});
    // libdw rejects a larger column.
    put_unsigned(program_, function.serial % 0x10000);
    if (function.lines.empty() || function.lines.front().offset > 0) add_row({0, function.source});
    for (const ImageRow& row : function.lines) {
      if (row.offset < function.size) add_row({row.offset, row.frames.front().source});
    }
    advance_to(function.size);
    put(program_, {0, 1, DW_LNE_end_sequence});
  }

  std::uint64_t number_of(std::string_view file) {
    const auto [entry, is_new] = file_numbers_.try_emplace(file, file_numbers_.size() + 1);
    if (is_new) {
      put_string(file_table_, file.empty() ? "??" : file);
      put(file_table_, {0, 0, 0});  // directory, time, length
    }
    return entry->second;
  }

  std::string finish() const {
    std::string header;
    // Instruction length, operations per instruction, is_stmt, line base and range, opcode base.
    put(header, {1, 1, 1, -5, 14, 13});
    put(header, {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1});  // operands of the standard opcodes
    put(header, {0});                                   // no directories
    put_string(header, file_table_);

    std::string unit;
    append_number(unit, kVersion, 2);
    return with_length(unit + with_length(header) + program_);
  }

 private:
  void advance_to(std::uint64_t offset) {
    put(program_, {DW_LNS_advance_pc});
    put_unsigned(program_, offset - offset_);
    offset_ = offset;
  }

  void add_row(const LineRow& row) {
    advance_to(row.offset);
    put(program_, {DW_LNS_set_file});
    put_unsigned(program_, number_of(row.source.file));
    put(program_, {DW_LNS_advance_line});
    put_signed(program_, std::int64_t{row.source.line} - line_);
    line_ = row.source.line;
    put(program_, {DW_LNS_copy});
  }

  std::size_t address_bytes_;
  std::string program_;
  std::string file_table_;
  std::unordered_map<std::string_view, std::uint64_t> file_numbers_;
  std::uint64_t offset_ = 0;
  std::int64_t line_ = 1;
};

std::string abbreviations() {
  std::string out;
  put(out, {kUnitCode, DW_TAG_compile_unit, DW_CHILDREN_yes});
  put(out, {DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8});
  put(out, {DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_language, DW_FORM_data1, 0, 0});
  put(out, {kSubprogramCode, DW_TAG_subprogram, DW_CHILDREN_yes});
  put(out, {DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8});
  put(out, {DW_AT_decl_file, DW_FORM_udata, DW_AT_decl_line, DW_FORM_udata});
  put(out, {DW_AT_decl_column, DW_FORM_udata, 0, 0});
  put(out, {kInlinedCode, DW_TAG_inlined_subroutine, DW_CHILDREN_yes});
  put(out, {DW_AT_abstract_origin, DW_FORM_ref4, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc,
            DW_FORM_data8});
  put(out, {DW_AT_call_file, DW_FORM_udata, DW_AT_call_line, DW_FORM_udata});
  put(out, {DW_AT_call_column, DW_FORM_udata, DW_AT_decl_column, DW_FORM_udata, 0, 0});
  put(out, {kCalleeCode, DW_TAG_subprogram, DW_CHILDREN_no});
  put(out, {DW_AT_name, DW_FORM_string, DW_AT_inline, DW_FORM_data1, 0, 0});
  put(out, {0});
  return out;
}

void put_entry(std::string& out, std::uint8_t code, std::string_view name, Address address,
               std::uint64_t size, std::size_t address_bytes) {
  put(out, {code});
  put_string(out, name);
  append_number(out, address, address_bytes);
  append_number(out, size, 8);
}

/// Where each inlined callee's entry lies, counted from the unit's length field.
using Callees = std::unordered_map<const Function*, std::size_t>;

Callees put_callees(std::string& unit, std::span<const ImageFunction> functions) {
  Callees callees;
  for (const ImageFunction& function : functions) {
    for (const ImageRow& row : function.lines) {
      for (const Frame& frame : row.frames.first(row.frames.size() - 1)) {
        if (!callees.try_emplace(frame.function, 4 + unit.size()).second) continue;
        put(unit, {kCalleeCode});
        put_string(unit, frame.function->linker_name());
        put(unit, {DW_INL_inlined});
      }
    }
  }
  return callees;
}

/// Each row gets a nest of its own, which spares working out where an inlined body's pieces lie.
void put_inlined_calls(std::string& unit, const ImageFunction& function, const Callees& callees,
                       LineProgram& lines, std::size_t address_bytes) {
  for (auto row = function.lines.begin(); row != function.lines.end(); ++row) {
    const std::uint64_t end =
        row + 1 != function.lines.end() ? std::min(row[1].offset, function.size) : function.size;
    if (end <= row->offset) continue;
    for (std::size_t caller = row->frames.size() - 1; caller > 0; --caller) {
      put(unit, {kInlinedCode});
      append_number(unit, callees.at(row->frames[caller - 1].function), 4);
      append_number(unit, function.address + row->offset, address_bytes);
      append_number(unit, end - row->offset, 8);
      put_unsigned(unit, lines.number_of(row->frames[caller].source.file));
      put_unsigned(unit, row->frames[caller].source.line);
      // The calls of one nest begin at one address, so their columns must differ too.
      const std::uint64_t column =
          function.serial == 0 ? 0 : function.serial * limits::kInlineDepth + caller;
      put_unsigned(unit, column);
      put_unsigned(unit, column);
    }
    unit.append(row->frames.size() - 1, '\0');
  }
}

void add_unit(Dwarf& dwarf, std::span<const ImageFunction> functions, std::size_t address_bytes) {
  std::string unit;
  append_number(unit, kVersion, 2);
  append_number(unit, 0, 4);  // offset of the abbreviations
  put(unit, {static_cast<int>(address_bytes)});

  const Address start = functions.front().address;
  put_entry(unit, kUnitCode, "jit", start, functions.back().address + functions.back().size - start,
            address_bytes);
  append_number(unit, dwarf.lines.size(), 4);
  // Without a language, addr2line gives the innermost frame the symbol's name.
  put(unit, {DW_LANG_C99});
  const Callees callees = put_callees(unit, functions);

  LineProgram lines(address_bytes);
  for (const ImageFunction& function : functions) {
    put_entry(unit, kSubprogramCode, function.name, function.address, function.size, address_bytes);
    put_unsigned(unit, lines.number_of(function.source.file));
    put_unsigned(unit, function.source.line);
    put_unsigned(unit, function.serial);
    lines.add(function);
    put_inlined_calls(unit, function, callees, lines, address_bytes);
    put(unit, {0});
  }
  put(unit, {0});
  dwarf.info.push_back(with_length(unit));
  dwarf.lines += lines.finish();
}

}  // namespace

Dwarf write_dwarf(std::span<const ImageFunction> functions, std::size_t address_bytes) {
  // Hotspot walks through a whole unit for each function that it meets.
  constexpr std::size_t kFunctionsInUnit = 8;
  Dwarf dwarf{abbreviations(), {}, {}};
  for (std::size_t at = 0; at < functions.size(); at += kFunctionsInUnit) {
    add_unit(dwarf, functions.subspan(at, std::min(kFunctionsInUnit, functions.size() - at)),
             address_bytes);
  }
  return dwarf;
}

}  // namespace jitfix::image
