#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgrind/attribute/address_classifier.h"
#include "callgrind/read/header.h"
#include "symbolize/lookup.h"

namespace jitfix::callgrind {

/// What is known of a block before its lines are looked at.
struct BlockFacts {
  /// Where its function was entered, as far as that is known.
  Address entry_address() const { return entry.value_or(0) + base.value_or(0); }

  /// The address of a line that has `column` as its first.
  Address address_of(std::uint64_t column, const Layout& layout) const {
    return layout.has_address ? column + base.value_or(0) : entry_address();
  }

  Identity host;  ///< Its function, with the addresses of the callers named.
  std::optional<Address> entry;
  /// For code without a symbol, what to add to a position to get an address.
  std::optional<Address> base = std::nullopt;
  /// Whether it is code without a symbol, outside any object that could have had one.
  bool is_anonymous = false;
  /// Whether it mentions a function whose chain of callers gets a name.
  bool has_renamed = false;
  bool has_unnamed_target = false;
  /// Lines outside its `jit_addresses` stay, whatever symbol covers them.
  AddressClassifier::Guess guess = {};
};

/// What the names of a profile stand for. `learn` has to see the blocks in order; nothing else
/// changes anything.
class KnownFacts {
 public:
  /// Every call needs this, so it is kept small.
  struct FunctionFacts {
    std::optional<Address> entry;
    NameId renamed = kNoName;    ///< With the addresses of its callers named.
    NameId as_caller = kNoName;  ///< With its own named too; only if it is met without its object.
    bool is_known = false;
    bool is_unnamed = false;
    bool has_suffix = false;
  };

  /// Named code goes into `jit_object`.
  KnownFacts(Names& names, const Header& header, Lookup& lookup, AddressClassifier& classifier,
             const LoadAddresses& load_addresses, std::string_view jit_object);

  BlockFacts learn(const Block& block);
  /// The same address in a chain of callers is other code in another process, or after a mark.
  void follow_header();

  const Header& header() const { return header_; }
  const FunctionFacts& of(NameId function) const { return functions_.at(function); }
  bool is_real(NameId object) const { return objects_.at(object) == ObjectKind::kReal; }
  /// What makes an address of a position in an unnamed function; nothing if it is an offset into an
  /// object whose place is not known.
  std::optional<Address> base_of(NameId object, Address position) const;
  /// Those that hold code without a name.
  const ObjectSet& objects() const { return objects_with_unnamed_code_; }

 private:
  enum class ObjectKind : std::uint8_t { kUnknown, kReal, kAnonymous, kNamedJit };

  const FunctionFacts& learn_function(NameId function) {
    const FunctionFacts& facts = functions_[function];
    return facts.is_known ? facts : learn_new_function(function);
  }
  ObjectKind learn_object(NameId object) {
    const ObjectKind kind = objects_[object];
    return kind != ObjectKind::kUnknown ? kind : learn_new_object(object);
  }
  const FunctionFacts& learn_new_function(NameId function);
  ObjectKind learn_new_object(NameId object);
  NameId learn_caller(NameId function);
  void learn_target(const Record& record, BlockFacts& facts);
  void learn_addresses(const Block& block, BlockFacts& facts);
  void learn_of_unnamed_code_in(NameId object);
  std::string name_callers(std::string_view callers);

  Names& names_;
  const Header& header_;
  Lookup& lookup_;
  AddressClassifier& classifier_;
  const LoadAddresses& load_addresses_;
  std::string jit_object_;

  std::pair<std::optional<ProcessId>, When> context_;
  ByName<FunctionFacts> functions_;
  std::vector<NameId> with_jit_callers_;
  ByName<ObjectKind> objects_;
  ObjectSet objects_with_unnamed_code_;
  ByName<std::uint8_t> is_listed_;
};

}  // namespace jitfix::callgrind
