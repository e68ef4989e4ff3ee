#include "image/image_builder.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

namespace jitfix::image {
namespace {

constexpr std::uint64_t kSlotBytes = 4;
constexpr std::uint64_t kInSlot = 2;
/// OProfile's call graphs hold file offsets in 32 bits, and each lone function takes a section.
constexpr std::uint64_t kMostTrueBytes = 1 << 30;
constexpr std::size_t kMostTrueFunctions = 30'000;

std::string_view code_of(const Symbol& symbol) {
  const bool whole = symbol.details != nullptr &&
                     symbol.details->bytes.size() == symbol.extent.last - symbol.extent.first + 1;
  return whole ? symbol.details->bytes : "";
}

/// A symbol that has the code of `symbol` (a perf map's entry has none, its twin in a jitdump has).
/// Nothing if there is none, or the addresses were reused.
std::optional<SymbolId> sole_code_for(const Symbol& symbol, const SymbolMap& map) {
  Claims claims;
  map.find(symbol.extent.first, claims);
  if (claims.extent != symbol.extent) return std::nullopt;
  std::optional<SymbolId> found;
  for (const SymbolId id : claims.newest_first) {
    const Symbol& other = map.symbols()[id];
    if (other.extent != symbol.extent) return std::nullopt;
    if (code_of(other).empty()) continue;
    if (found && code_of(map.symbols()[*found]) != code_of(other)) return std::nullopt;
    found = id;
  }
  return found;
}

/// addr2line would give a gap inside a section to the function before it.
void fill_gap_before(Address address, std::vector<ImageFunction>& functions) {
  const Address end = functions.back().address + functions.back().size;
  if (end < address && address - end <= kLargestGap) {
    functions.push_back({"??", end, address - end});
  }
}

}  // namespace

std::uint32_t Image::fingerprint() const {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::size_t ImageBuilder::add(const Answer& answer) {
  const Extent& code = answer.piece;
  const auto stretch = std::tuple(answer.frames.data(), code.first, code.last);
  const std::size_t number =
      answer.symbol ? symbol_numbers_.try_emplace(*answer.symbol, pieces_.size()).first->second
                    : stretch_numbers_.try_emplace(stretch, pieces_.size()).first->second;
  if (number == pieces_.size()) pieces_.push_back({answer.symbol, code, answer.frames});
  return number;
}

void ImageBuilder::add(const Answer& answer, Address address) {
  Slots& slots = slots_.try_emplace(answer.function, Slots{answer.code, {}}).first->second;
  if (slots.home != answer.code || !answer.code.contains(address)) slots.home = {};
  if (slots.by_address.try_emplace(address, Slot{answer.frames}).second) ++slot_count_;
}

std::vector<ImageBuilder::Placed> ImageBuilder::place_slots(bool keeps_addresses) const {
  std::vector<Placed> order;
  for (const auto& [function, entry] : slots_) order.push_back({function, entry.home.first});
  std::sort(order.begin(), order.end(), [](const Placed& a, const Placed& b) {
    return std::tie(a.address, a.function->name) < std::tie(b.address, b.function->name);
  });

  Address next_packed = 0;
  Address free_from = (slot_count_ + 1) * kSlotBytes;
  std::uint64_t true_bytes = 0;
  std::size_t true_functions = 0;
  for (Placed& placed : order) {
    const Slots& entry = slots_.at(placed.function);
    const Address last = entry.by_address.rbegin()->first;
    placed.is_packed = !keeps_addresses || entry.home.empty() || placed.address < free_from ||
                       last > kLastAddress - kLargestGap ||
                       last - placed.address + true_bytes > kMostTrueBytes ||
                       true_functions == kMostTrueFunctions;
    if (placed.is_packed) {
      placed.address = next_packed;
      next_packed += entry.by_address.size() * kSlotBytes;
    } else {
      free_from = last + 1;
      true_bytes += last - placed.address + kLargestGap;
      ++true_functions;
    }
  }
  std::stable_partition(order.begin(), order.end(), std::mem_fn(&Placed::is_packed));
  return order;
}

Image ImageBuilder::build_slots(bool keeps_addresses, std::uint16_t machine) {
  const std::vector<Placed> order = place_slots(keeps_addresses);
  std::vector<ImageFunction> images;
  for (const Placed& placed : order) {
    std::map<Address, Slot>& slots = slots_.at(placed.function).by_address;
    ImageFunction image{speller_(*placed.function), placed.address, 0,
                        slots.begin()->second.frames.back().declared};
    for (auto& [address, slot] : slots) {
      const std::uint64_t begin = placed.is_packed ? image.size : address - placed.address;
      slot.offset = begin + (placed.is_packed ? kInSlot : 0);
      image.size = begin + (placed.is_packed ? kSlotBytes : 1);
      image.lines.push_back({begin, slot.frames});
    }
    images.push_back(std::move(image));
  }

  const auto has_inlining = [](const ImageFunction& image) {
    return std::ranges::any_of(image.lines,
                               [](const ImageRow& row) { return row.frames.size() > 1; });
  };
  // google-pprof and jeprof ask addr2line for this function, to see where a list of frames ends.
  if (!keeps_addresses && std::ranges::any_of(images, has_inlining)) {
    images.push_back({"_fini", images.back().address + images.back().size, kSlotBytes});
  }
  ElfFile file = write_elf(images, machine);
  for (std::size_t index = 0; index < order.size(); ++index) {
    slots_.at(order[index].function).file_offset = file.file_offsets[index];
  }
  return {std::move(file.bytes),
          images.empty() ? 0 : file.file_offsets.back() + images.back().size};
}

std::uint64_t ImageBuilder::file_offset(const Answer& answer, Address address) const {
  const Slots& entry = slots_.at(answer.function);
  return entry.file_offset + entry.by_address.at(address).offset;
}

Image ImageBuilder::build_code(Lookup& lookup) const {
  Image image;
  std::vector<ImageFunction> functions;
  std::uint16_t machine = host_machine();
  for (const Piece& piece : pieces_) {
    if (!piece.symbol) continue;
    const auto code = sole_code_for(lookup.map().symbols()[*piece.symbol], lookup.map());
    if (!code) {
      ++image.left_out;
      continue;
    }
    functions.push_back(whole({code, piece.code, piece.frames}, lookup));
    machine = lookup.map().symbols()[*code].details->machine;
  }
  std::ranges::stable_sort(functions, {}, &ImageFunction::address);
  const auto is_twin = [](const auto& a, const auto& b) { return a.address == b.address; };
  functions.erase(std::unique(functions.begin(), functions.end(), is_twin), functions.end());
  image.bytes = write_elf(functions, machine).bytes;
  return image;
}

Image ImageBuilder::build_debug_file(Lookup& lookup) const {
  lookup.coverage().set_unit("bytes");
  Image image;
  std::vector<ImageFunction> functions;
  const Extent& span = lookup.map().span();
  Answer previous;
  for (Wide next = span.first; next <= span.last; next = Wide{previous.extent.last} + 1) {
    const auto address = static_cast<Address>(next);
    const Answer answer = lookup.at({address});
    const bool goes_on = answer.function == previous.function && answer.symbol == previous.symbol;
    previous = answer;
    if (!answer) continue;
    if (describes_native_code(answer.function->name)) {
      image.left_out += goes_on ? 0 : 1;
      continue;
    }
    if (!goes_on && !functions.empty()) fill_gap_before(address, functions);
    if (!goes_on) {
      functions.push_back({speller_(*answer.function), address, 0, answer.frames.back().declared});
    }
    ImageFunction& function = functions.back();
    function.lines.push_back({address - function.address, answer.frames});
    function.size = answer.extent.last - function.address + 1;
    lookup.coverage().add(answer, address, answer.extent.last - address + 1);
  }
  image.bytes = write_elf(functions, machine_of(lookup.map().symbols())).bytes;
  return image;
}

ImageFunction ImageBuilder::whole(const Piece& piece, Lookup& lookup) const {
  const Frame& own = piece.frames.back();
  ImageFunction function{speller_(*own.function), piece.code.first,
                         piece.code.last - piece.code.first + 1, own.declared};
  if (!piece.symbol) {
    if (&own != &own.function->as_frame) function.lines.push_back({0, piece.frames});
    return function;
  }
  const Symbol& symbol = lookup.functions().symbol(*piece.symbol);
  if (symbol.details == nullptr) return function;
  function.lines.reserve(symbol.details->lines.size());
  for (const LineRow& row : symbol.details->lines) {
    function.lines.push_back({row.offset, lookup.functions().frames_of(*piece.symbol, &row)});
  }
  function.code = code_of(symbol);
  function.unwinding = symbol.details->unwinding;
  return function;
}

std::vector<ImageFunction> ImageBuilder::whole_pieces(Lookup& lookup) const {
  std::vector<ImageFunction> functions;
  functions.reserve(pieces_.size());
  for (const Piece& piece : pieces_) functions.push_back(whole(piece, lookup));
  return functions;
}

}  // namespace jitfix::image
