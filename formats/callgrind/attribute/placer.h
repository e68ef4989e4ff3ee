#pragma once

#include <optional>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "callgrind/attribute/namer.h"
#include "callgrind/read/run_scanner.h"
#include "image/image_builder.h"
#include "symbolize/memory_map.h"

namespace jitfix::callgrind {

/// Decides which function each line and each call target of a block belongs to.
class Placer {
 public:
  Placer(Namer& namer, const Header& header, Resolver& resolver, AddressClassifier& classifier,
         const LoadAddresses& load_addresses);

  /// Makes `block` the one that the calls below are about. Returns whether anything in it changes.
  bool enter(const Block& block);

  /// Whether the block is code without a symbol, outside any object that could have had one.
  bool is_anonymous() const { return is_anonymous_; }
  /// The address that the block's function was entered at, as far as that is known.
  Address entry_address() const { return entry_.value_or(0) + base_.value_or(0); }
  /// The address of a line that has `column` as its first.
  Address address_of(std::uint64_t column) const {
    return header_.layout.has_address ? column + base_.value_or(0) : entry_address();
  }

  /// The function that calls to this block arrive at.
  OutputPosition entry();
  OutputPosition place(const Position& position, NameId file) {
    return attribution_at(address_of(position[0]), file).position_of(position, header_.layout);
  }
  /// Appends the stretches that a record of cost lines falls into.
  void split(const Record& costs, std::vector<Stretch>& stretches);
  OutputPosition target_of(const Record& transfer);

  /// The symbols that own some cost.
  const image::ImageBuilder& used_symbols() const { return used_symbols_; }
  const ObjectSet& objects() const { return objects_; }

 private:
  /// Where the latest call to an unnamed function went. The next nearly always goes there too.
  struct Target {
    std::optional<std::tuple<Address, NameId, std::optional<ProcessId>>> question;
    Attribution attribution;
  };

  bool learn_from(const Record& record);
  void find_jit_addresses();
  bool has_line_to_move(const Record& record);
  std::optional<Address> base_of(const Identity& identity, Address address);

  const Attribution& attribution_at(Address address, NameId file) {
    if (!reach_.contains(address) || !answer_) find_attribution(address, file);
    if (answer_) classifier_.moved_line(address);
    return attribution_;
  }
  void find_attribution(Address address, NameId file);
  void look_up(Address address);
  Identity unnamed_owner(Address address);
  void split_line_by_line(const Record& costs, std::vector<Stretch>& stretches);
  /// Null if the target of a call stays as it is.
  const Attribution* named_target(const Record& transfer);

  Namer& namer_;
  const Header& header_;
  Resolver& resolver_;
  AddressClassifier& classifier_;
  const LoadAddresses& load_addresses_;

  ByName<Target> targets_;
  ObjectSet objects_;
  image::ImageBuilder used_symbols_;

  // `enter` sets these, and they hold for the block.
  const Block* block_ = nullptr;
  Identity host_;
  std::optional<Address> entry_;
  /// For code without a symbol, what to add to a position to get an address.
  std::optional<Address> base_;
  bool is_anonymous_ = false;
  bool has_named_entry_ = false;
  NameId remainder_ = kNoName;
  /// Lines elsewhere stay, whatever symbol covers them.
  Extent jit_addresses_;

  /// Set by `look_up`, and good for `answer_.extent`. There is an owner only with a answer.
  Answer answer_;
  Identity owner_;
  /// Set by `find_attribution`: the addresses of that match with one source line, and where they
  /// go.
  Extent reach_;
  Attribution attribution_;

  RunScanner scanner_;
  Sums scratch_;
};

}  // namespace jitfix::callgrind
