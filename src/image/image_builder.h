#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "image/elf_writer.h"
#include "image/machine.h"
#include "symbolize/lookup.h"

namespace jitfix::image {

/// A finished ELF file.
struct Image {
  /// Goes into the file's name. A profile that met a later stub would show wrong names.
  std::uint32_t fingerprint() const;

  std::string bytes;
  std::uint64_t code_size = 0;
  std::size_t left_out = 0;  ///< Symbols for which it has no place.
};

/// Makes the ELF file through which a viewer learns what jitfix knows of some code.
class ImageBuilder {
 public:
  /// Spells a function's name for the viewer.
  using Speller = std::string (*)(const Function&);

  explicit ImageBuilder(Speller speller = [](const Function& one) { return one.linker_name(); })
      : speller_(speller) {}

  /// Asks for the piece of code that `answer` is about, and returns its number.
  std::size_t add(const Answer& answer);
  /// Asks for a slot that stands for `address`, as the profile stores it.
  void add(const Answer& answer, Address address);
  bool empty() const { return pieces_.empty(); }

  /// A stub with one ELF symbol per function, and inside that the slots, so that call sites and
  /// source lines stay apart. They lie side by side from address 0, each with room for a viewer to
  /// subtract one.
  Image build_packed(std::uint16_t machine) { return build_slots(false, machine); }
  /// The same, but functions lie at their true addresses. Those that cannot (they were compiled
  /// twice, or their addresses were reused) are packed near address 0.
  Image build_at_true_addresses(std::uint16_t machine) { return build_slots(true, machine); }
  /// Where a slot lies in the file that was built.
  std::uint64_t file_offset(const Answer& answer, Address address) const;

  /// The machine code at the addresses where it ran, for disassembly. A symbol is left out if it
  /// has no code, or if other code ran at its addresses too: a viewer would show that code's cost
  /// beside the wrong instructions.
  Image build_code(Lookup& lookup) const;

  /// The names and lines of all symbols, at run-time addresses, for debuggers.
  /// Code that has a name in its executable is left out. The rest is booked by its size.
  Image build_debug_file(Lookup& lookup) const;

  /// The pieces that were asked for, with their lines and code, at their run-time addresses.
  std::vector<ImageFunction> whole_pieces(Lookup& lookup) const;

 private:
  /// A symbol, or a stretch that several share.
  struct Piece {
    std::optional<SymbolId> symbol;
    Extent code;
    std::span<const Frame> frames;  ///< Of one of its instructions; without a symbol, of all.
  };
  struct Slot {
    std::span<const Frame> frames;
    std::uint64_t offset = 0;  ///< In its function.
  };
  struct Slots {
    Extent home;  ///< The one piece of code that all are in; empty if there are several.
    std::map<Address, Slot> by_address;
    std::uint64_t file_offset = 0;
  };
  struct Placed {
    const Function* function = nullptr;
    Address address = 0;
    bool is_packed = true;
  };

  ImageFunction whole(const Piece& piece, Lookup& lookup) const;
  std::vector<Placed> place_slots(bool keeps_addresses) const;
  Image build_slots(bool keeps_addresses, std::uint16_t machine);

  Speller speller_;
  std::vector<Piece> pieces_;  ///< In the order in which they were first asked for.
  std::unordered_map<SymbolId, std::size_t> symbol_numbers_;
  std::map<std::tuple<const Frame*, Address, Address>, std::size_t> stretch_numbers_;
  std::unordered_map<const Function*, Slots> slots_;
  std::size_t slot_count_ = 0;
};

}  // namespace jitfix::image
