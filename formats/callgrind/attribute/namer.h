#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "callgrind/attribute/attribution.h"
#include "callgrind/attribute/known_facts.h"

namespace jitfix::callgrind {

/// Makes up the names of the output. It remembers them only to save time: an answer does not depend
/// on the questions before it.
class Namer {
 public:
  /// Named code goes into `object`.
  Namer(Names& names, const KnownFacts& facts, Resolver& resolver, std::string_view object);

  /// What ran at `address`, in a call that began at `entry`.
  Answer symbolize(Address address, std::optional<Address> entry) {
    return resolver_.symbolize({address, facts_.header().process, facts_.header().when, entry});
  }

  /// `head`, followed by the recursion level and the callers of `function`.
  NameId with_suffix_of(NameId function, std::string head);
  /// Where the instructions of `answer` go. They get the callers, and perhaps the recursion level,
  /// of the function that they were listed under.
  Attribution attribution_of(const Answer& answer, NameId in_place_of, bool keeps_level);
  /// Where a call to a function without a name goes. Null if it stays as it is.
  const Attribution* named_target(const Record& transfer);

 private:
  /// Where the latest call to an unnamed function went. The next nearly always goes there too.
  struct Target {
    std::optional<std::tuple<Address, NameId, std::optional<ProcessId>, When>> question;
    Attribution attribution;
  };

  Identity identity_of(const Function& function, NameId in_place_of, bool keeps_level);
  NameId file_named(std::string_view file);

  Names& names_;
  const KnownFacts& facts_;
  Resolver& resolver_;
  NameId object_;

  std::vector<Identity> identities_;  ///< By function, for names without a suffix.
  /// By function and the name that it takes its suffix from.
  std::map<std::tuple<std::uint32_t, NameId, bool>, NameId> suffixed_;
  std::pair<std::string_view, NameId> latest_file_;
  ByName<Target*> target_of_;
  std::deque<Target> targets_;
};

}  // namespace jitfix::callgrind
