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
  /// The frame as a query, wherever it lies.
  Query frame_at(const LegacyBody::Stack& stack, std::size_t depth) const {
    return {.address = stack.frames[depth].address,
            .is_return_address = depth > 0 || body.kind() != LegacyBody::Kind::kCpu};
  }
  /// Null outside native code.
  const Mapping* native_at(Address address) const;
  /// The same for all profiles of one process: where its first and last native code lie.
  std::string process_key() const;

  std::string_view bytes;
  LegacyBody body;
  std::vector<Extent> mapped;
  ObjectSet objects;
  std::map<Address, Mapping> native;  ///< By last address.
};

/// The same profile as a profile.proto without names. Values are scaled as the legacy viewers scale
/// them, and return addresses are less one.
std::string to_proto(const LegacyProfile& profile);

}  // namespace jitfix::pprof
