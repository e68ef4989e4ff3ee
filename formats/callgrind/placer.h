#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "callgrind/block.h"
#include "callgrind/function_name.h"
#include "callgrind/header.h"
#include "callgrind/hindsight.h"
#include "callgrind/run_scanner.h"
#include "core/memory_map.h"
#include "core/resolver.h"

namespace jitfix::callgrind {

/// Where a line goes in the output.
struct Spot {
  Identity owner;
  NameId file = kNoName;
  Position position{};
  const Function* function = nullptr;  ///< Null if the line stays with the function that it had.
  bool has_new_source = false;         ///< Whether the symbols gave the file and line.
};

/// Consecutive cost lines that go to one function and one source line.
struct Stretch {
  std::string_view lines;
  Spot first;      ///< Where the first line goes.
  Position start;  ///< What the first line counts from.
  Position end;
  Extent addresses;
  Cost main_cost = 0;
  /// Whether offsets have become addresses. Such a stretch has only one line.
  bool has_new_addresses = false;
};

/// Decides which function each line and each call target of a block belongs to.
class Placer {
 public:
  Placer(Names& names, const Header& header, Resolver& resolver, Hindsight& hindsight,
         const LoadAddresses& load_addresses);

  /// Makes `block` the one that the calls below are about. Returns whether anything in it changes.
  bool enter(const Block& block);

  /// Whether the block is code without a symbol, outside any object that could have had one.
  bool is_anonymous() { return base_ && kind_of(host_.object) == ObjectKind::kAnonymous; }
  /// The address that the block's function was entered at, as far as that is known.
  Address entry_address() const { return entry_.value_or(0) + base_.value_or(0); }
  Address address_of(const Position& position) const;

  /// The function that calls to this block arrive at.
  Spot entry();
  Spot place(const Position& position, NameId file);
  /// Appends the stretches that a record of cost lines falls into.
  void split(const Record& costs, std::vector<Stretch>& stretches);
  Spot target_of(const Record& transfer);
  /// `name` with its head renamed too, for a function that is mentioned without its object.
  NameId caller_named(NameId name);

  /// The symbols that own some cost.
  const std::unordered_set<SymbolId>& used_symbols() const { return used_symbols_; }
  void set_object(const std::string& object) { object_ = names_.added(NameKind::kObject, object); }

 private:
  /// What is known of a function's name in the input. Every call needs it, so it is kept small.
  struct Naming {
    std::optional<Address> entry;
    std::optional<NameId> renamed;  ///< With the addresses of its callers named.
    bool unnamed = false;
    bool has_suffix = false;
  };
  struct Home {
    const Function* function = nullptr;
    Identity owner;
    NameId file = kNoName;
    std::optional<std::uint32_t> line;
  };
  /// Where the latest call to an unnamed function went. The next nearly always goes there too.
  struct Target {
    std::optional<std::tuple<Address, NameId, std::optional<ProcessId>>> question;
    Address address = 0;
    Home home;
  };
  enum class ObjectKind : std::uint8_t { kUnknown, kReal, kAnonymous, kNamedJit };

  const Naming& naming(NameId function) {
    const Naming& known = namings_[function];
    return known.renamed ? known : learn_name(function);
  }
  const Naming& learn_name(NameId function);
  NameId renamed(NameId function) { return *naming(function).renamed; }
  std::string name_callers(std::string_view callers);
  ObjectKind kind_of(NameId object);
  std::optional<Address> base_of(const Identity& identity, Address address);
  bool learn_from(const Record& record);
  void find_jit_addresses();
  bool has_line_to_move(const Record& record);

  void look_up(Address address);
  Identity unnamed_owner(Address address);
  /// Null if the target of a call stays as it is.
  const Target* named_target(const Record& transfer);
  Identity identity_of(const Function& function, NameId in_place_of, bool keeps_level);
  Home home_of(const Match& match, const Identity& owner, Address address);
  Spot moved(const Home& home, Position position, Address address) const;
  NameId file_named(std::string_view file);

  Names& names_;
  const Header& header_;
  Resolver& resolver_;
  Hindsight& hindsight_;
  const LoadAddresses& load_addresses_;
  NameId object_;

  ByName<Naming> namings_;
  ByName<Target> targets_;
  ByName<ObjectKind> object_kinds_;
  std::vector<Identity> identities_;  ///< By function, for names without a suffix.
  /// By function and the name that it takes its suffix from.
  std::map<std::tuple<std::uint32_t, NameId, bool>, NameId> suffixed_;
  std::map<std::pair<const char*, std::size_t>, NameId> files_;
  std::unordered_set<SymbolId> used_symbols_;

  const Block* block_ = nullptr;
  Identity host_;
  std::optional<Address> entry_;
  bool has_named_entry_ = false;
  NameId remainder_ = kNoName;
  /// For anonymous code, what to add to a position to get an address.
  std::optional<Address> base_;
  /// Lines elsewhere stay, whatever symbol covers them.
  Extent jit_addresses_;
  /// The latest look-up, and its owner.
  Match match_;
  Identity owner_;
  /// The addresses of that look-up which have the same source line too, and where they go.
  Extent reach_;
  Home home_;

  RunScanner scanner_;
  Sums scratch_;
};

}  // namespace jitfix::callgrind
