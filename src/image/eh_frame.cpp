#include <dwarf.h>

#include <optional>
#include <vector>

#include "image/dwarf_writer.h"
#include "io/bytes.h"

namespace jitfix::image {
namespace {

constexpr std::uint8_t kRelative32 = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
constexpr std::size_t kStartAt = 8;  ///< In an FDE, after its length and the pointer to its CIE.

void skip_leb128(ByteReader& reader) {
  while (reader.number(1) >= 0x80) {
  }
}

/// Whether the FDEs of a CIE have a 32-bit relative start, and nothing else that would move.
bool has_usual_encoding(ByteReader cie) {
  cie.skip(1);
  const std::string_view augmentation = cie.c_string();
  for (int field = 0; field < 3; ++field) skip_leb128(cie);
  return (augmentation == "zR" || augmentation == "zLR") &&
         cie.bytes(cie.number(1)).ends_with(static_cast<char>(kRelative32));
}

/// A function's CIE and its one FDE.
struct Entry {
  std::string_view bytes;
  std::size_t fde_at = 0;
  Address function = 0;
};

std::optional<Entry> entry_of(const ImageFunction& function) try {
  ByteReader reader(function.unwinding, std::endian::little, "");
  ByteReader cie(reader.bytes(reader.u32()), std::endian::little, "");
  if (cie.u32() != 0 || !has_usual_encoding(cie)) return std::nullopt;
  const std::size_t fde_at = reader.offset();
  const std::string_view fde = reader.bytes(reader.u32());
  if (fde.size() < kStartAt + 4) return std::nullopt;
  return Entry{function.unwinding.substr(0, reader.offset()), fde_at, function.address};
} catch (const ByteReader::Overrun&) {
  return std::nullopt;
}

}  // namespace

UnwindTables join_unwind_data(std::span<const ImageFunction> functions, Address address) {
  std::vector<Entry> entries;
  for (const ImageFunction& function : functions) {
    if (const auto entry = function.unwinding.empty() ? std::nullopt : entry_of(function)) {
      entries.push_back(*entry);
    }
  }
  const std::size_t header_size = 12 + 8 * entries.size();
  UnwindTables tables;
  for (const int byte :
       {1, int{kRelative32}, int{DW_EH_PE_udata4}, DW_EH_PE_datarel | DW_EH_PE_sdata4}) {
    tables.header += static_cast<char>(byte);
  }
  append_number(tables.header, header_size - 4, 4);
  append_number(tables.header, entries.size(), 4);
  for (const Entry& entry : entries) {
    const std::size_t fde = tables.frames.size() + entry.fde_at;
    tables.frames += entry.bytes;
    store_number(tables.frames, fde + kStartAt,
                 entry.function - (address + header_size + fde + kStartAt), 4);
    append_number(tables.header, entry.function - address, 4);
    append_number(tables.header, header_size + fde, 4);
  }
  append_number(tables.frames, 0, 4);
  return tables;
}

}  // namespace jitfix::image
