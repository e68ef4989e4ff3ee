#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "callgrind/attribute/address_classifier.h"
#include "callgrind/attribute/attribution.h"
#include "callgrind/read/block.h"
#include "callgrind/read/header.h"
#include "symbolize/resolver.h"

namespace jitfix::callgrind {

/// Knows what the names of the input stand for, and makes up those of the output.
class Namer {
 public:
  /// Every call needs this, so it is kept small.
  struct FunctionFacts {
    std::optional<Address> entry;
    NameId renamed = kNoName;  ///< With the addresses of its callers named.
    bool is_known = false;
    bool is_unnamed = false;
    bool has_suffix = false;
  };
  enum class ObjectKind : std::uint8_t { kUnknown, kReal, kAnonymous, kNamedJit };

  /// Named code goes into `object`.
  Namer(Names& names, const Header& header, Resolver& resolver, AddressClassifier& classifier,
        std::string_view object);

  /// The same address in a chain of callers is other code in another process.
  void follow_header();

  const FunctionFacts& facts_of(NameId function) {
    const FunctionFacts& facts = functions_[function];
    return facts.is_known ? facts : learn_function(function);
  }
  ObjectKind kind_of(NameId object) {
    const ObjectKind kind = objects_[object];
    return kind != ObjectKind::kUnknown ? kind : learn_object(object);
  }
  const std::string& text_of(NameId name) const { return names_[name].text; }

  NameId renamed(NameId function) { return facts_of(function).renamed; }
  /// `name` with its head renamed too, for a function that is mentioned without its object.
  NameId caller_named(NameId name);
  /// `head`, followed by the recursion level and the callers of `function`.
  NameId with_suffix_of(NameId function, std::string head);

  /// `function` with the callers, and perhaps the recursion level, of the one that it replaces.
  Identity identity_of(const Function& function, NameId in_place_of, bool keeps_level);
  /// Where the instruction at `address` goes, which `match` says is of `owner`.
  Attribution attribution_of(const Answer& answer, const Identity& owner);

 private:
  const FunctionFacts& learn_function(NameId function);
  ObjectKind learn_object(NameId object);
  std::string name_callers(std::string_view callers);
  NameId file_named(std::string_view file);

  Names& names_;
  const Header& header_;
  Resolver& resolver_;
  AddressClassifier& classifier_;
  NameId object_;

  std::optional<ProcessId> process_;
  ByName<FunctionFacts> functions_;
  std::vector<NameId> with_jit_callers_;
  ByName<ObjectKind> objects_;
  std::vector<Identity> identities_;  ///< By function, for names without a suffix.
  /// By function and the name that it takes its suffix from.
  std::map<std::tuple<std::uint32_t, NameId, bool>, NameId> suffixed_;
  std::map<std::pair<const char*, std::size_t>, NameId> files_;
};

}  // namespace jitfix::callgrind
