#pragma once

#include <string>

#include "pprof/legacy_profile.h"

namespace jitfix::pprof {

/// The same profile as a profile.proto without names. Values are scaled as the legacy viewers scale
/// them, and return addresses are less one.
std::string to_proto(const LegacyProfile& profile);

}  // namespace jitfix::pprof
