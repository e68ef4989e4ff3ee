#pragma once

#include <map>
#include <string>
#include <utility>

#include "format.h"
#include "pprof/legacy_profile.h"

namespace jitfix::pprof {

/// The ELF file that has the names of legacy profiles, and its place in their memory.
struct LegacyStub {
  std::string bytes;
  std::uint32_t fingerprint = 0;
  Extent mapping;
  fs::path named_after;  ///< The first output that needs it.
  /// What takes the place of each address that has a name, by whether it is a return address.
  std::map<std::pair<Address, bool>, Address> addresses;
};

/// Viewers subtract and merge profiles by address, and read only one memory map. So all profiles of
/// one process in a batch get the same stub.
const LegacyStub& stub_for(const Job& job, const LegacyProfile& profile);

}  // namespace jitfix::pprof
