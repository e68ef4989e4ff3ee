#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/input.h"
#include "pprof/legacy_body.h"
#include "symbolize/memory_map.h"
#include "symbolize/query.h"

namespace jitfix::pprof {

/// A legacy profile with its memory map. JIT memory is often gone from that, so it only says what
/// is native.
class LegacyProfile {
 public:
  LegacyProfile(Input& input, const LoadAddresses& load_addresses);

  /// Nothing for a native frame.
  std::optional<Query> query_of(const LegacyBody::Stack& stack, std::size_t depth) const;
  /// The same for all profiles of one process: where its first and last native code lie.
  std::string process_key() const;

  std::string_view bytes;
  LegacyBody body;
  std::vector<Extent> mapped;
  ObjectSet objects;

 private:
  std::map<Address, Address> native_;  ///< From last to first.
};

}  // namespace jitfix::pprof
