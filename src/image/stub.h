#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "image/elf_writer.h"
#include "symbolize/resolver.h"

namespace jitfix::image {

/// A stub ELF file for formats that hold no names, only addresses in files. It has one symbol per
/// function, and inside that one slot per address that the profile has, so that call sites and
/// source lines stay apart.
class Stub {
 public:
  enum class Layout {
    /// All slots side by side from address 0, each with room for a viewer to subtract one.
    kPacked,
    /// Functions lie at their true addresses. Those that cannot (they were compiled twice, or their
    /// addresses were reused) are packed near address 0.
    kTrueAddresses,
  };

  /// Makes room for `address`, as the profile stores it.
  void add(const Answer& answer, Address address);
  bool empty() const { return functions_.empty(); }

  /// Lays the file out and returns it. `symbol_name` spells a function's name for the viewer.
  std::string build(Layout layout, std::string (*symbol_name)(const Function&));
  /// Where an address that was added lies in the built file.
  std::uint64_t file_offset(const Function& function, Address address) const;
  /// The size of the built file's code.
  std::uint64_t size() const { return size_; }

 private:
  struct Slot {
    SourceLine source;
    std::uint64_t offset = 0;  ///< In its function.
  };

  struct Entry {
    Extent home;  ///< The one piece of code that all slots are in; empty if there are several.
    std::map<Address, Slot> slots;
    std::uint64_t file_offset = 0;
  };

  struct Placed {
    const Function* function = nullptr;
    Address address = 0;
    bool is_packed = true;
  };

  std::vector<Placed> place(Layout layout) const;

  std::unordered_map<const Function*, Entry> functions_;
  std::size_t slot_count_ = 0;
  std::uint64_t size_ = 0;
};

/// Goes into a stub's file name. A profile that met a later stub would show wrong names.
inline std::uint32_t fingerprint_of(std::string_view stub) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(stub));
}

}  // namespace jitfix::image
