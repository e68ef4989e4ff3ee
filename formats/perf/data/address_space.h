#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "support/extent_map.h"
#include "symbolize/query.h"

namespace jitfix::perf {

/// What the kernel has said of some memory.
enum class Content : std::uint8_t { kNative, kData, kRunTimeCode };

/// The piece of the stub that perf will find mapped at some addresses.
struct MappedPiece {
  std::uint32_t piece = 0;
  Address origin = 0;  ///< The address that the piece's first byte would have.
  Extent extent = {};  ///< As it was mapped, before later mappings covered parts of it.

  bool operator==(const MappedPiece&) const = default;
};

/// The ways in which a sample can hold an address. Each may get another answer.
enum class Use : std::uint8_t { kInstruction, kReturn, kStackWord };

/// What is known of an address for which perf has the right mapping.
struct Settled {
  Extent times;
  Verdict verdict = {};
  bool is_run_time_code = false;
};

/// A cache of the settled addresses of all processes. About 99 of 100 frames repeat an address, and
/// then cost one comparison.
class RecentAddresses {
 public:
  struct Slot {
    Address address = 0;
    std::uint64_t owner = 0;  ///< The address space and the use.
    Extent times = {};
    const Settled* settled = nullptr;
  };

  Slot& slot_of(Address address) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return slots_[address * kGoldenRatio >> (64 - kBits)];
  }
  std::uint64_t new_owner() { return owners_ += 4; }

 private:
  static constexpr int kBits = 16;

  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << kBits);
  std::uint64_t owners_ = 0;
};

/// One process's memory as perf will see it, and the addresses that need no further work.
class AddressSpace {
 public:
  explicit AddressSpace(RecentAddresses& recent) : recent_(&recent), owner_(recent.new_owner()) {}
  /// Starts anew with the mappings of `parent`, which the two share until one changes them.
  void inherit(const AddressSpace& parent);

  std::optional<Content> content_at(Address address) const;
  std::optional<std::pair<Extent, MappedPiece>> piece_at(Address address) const {
    return pieces_->find({address, address});
  }
  bool has_pieces() const { return !pieces_->empty(); }

  /// Both forget the settled addresses in `extent` and in any piece that it overlaps. True if there
  /// were any.
  bool set_content(const Extent& extent, Content content);
  bool set_piece(const Extent& extent, const std::optional<MappedPiece>& piece);

  /// Null unless the address was settled for all of `times`.
  const Settled* settled(Address address, Use use, const Extent& times) {
    const RecentAddresses::Slot& slot = recent_->slot_of(address);
    const bool is_recent =
        slot.address == address && slot.owner == owner_of(use) && slot.times.contains(times);
    return is_recent ? slot.settled : settled_earlier(address, use, times);
  }
  const Settled& settle(Address address, Use use, const Settled& settled);

  std::set<std::uint32_t> threads;  ///< Those that are known to be alive.
  bool knows_all_threads = false;
  /// Spans all that the process itself has mapped since the latest piece.
  Extent newly_mapped = Extent::everything();

 private:
  std::uint64_t owner_of(Use use) const { return owner_ + static_cast<std::uint64_t>(use); }
  const Settled* settled_earlier(Address address, Use use, const Extent& times);
  bool unsettle(const Extent& extent);

  RecentAddresses* recent_;
  std::uint64_t owner_;
  std::shared_ptr<ExtentMap<Content>> contents_ = std::make_shared<ExtentMap<Content>>();
  std::shared_ptr<ExtentMap<MappedPiece>> pieces_ = std::make_shared<ExtentMap<MappedPiece>>();
  std::map<std::pair<Address, Use>, Settled> settled_;
};

}  // namespace jitfix::perf
