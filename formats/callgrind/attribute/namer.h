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
  Namer(Names& names, const KnownFacts& facts, Lookup& lookup, std::string_view object);

  /// What ran at `address`, in a call that began at `entry`.
  Answer symbolize(Address address, std::optional<Address> entry) {
    const Header& header = facts_.header();
    return lookup_.at(
        {.address = address,
         .process = header.process,
         .when = header.when,
         .entry = entry,
         .assumption = header.layout.has_address ? Assumption::kNone : Assumption::kNoAddresses});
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

  Identity identity_of(const Frame& frame, NameId in_place_of, bool keeps_level);
  NameId function_named(const std::string& text, NameId file);
  NameId file_named(std::string_view file);

  Names& names_;
  const KnownFacts& facts_;
  Lookup& lookup_;
  NameId object_;

  /// By function: its latest file, and its name there without a suffix.
  std::vector<std::pair<std::string_view, Identity>> identities_;
  /// By that name and the one that it takes its suffix from.
  std::map<std::tuple<NameId, NameId, bool>, NameId> suffixed_;
  ByName<NameId> first_file_of_;  ///< By function name.
  std::map<std::pair<NameId, NameId>, NameId> in_other_files_;
  std::pair<std::string_view, NameId> latest_file_;
  ByName<Target*> target_of_;
  std::deque<Target> targets_;
};

}  // namespace jitfix::callgrind
