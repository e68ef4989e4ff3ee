#pragma once

#include "format.h"

namespace jitfix {

/// Whether nothing got a name because `profile` has been rewritten before.
bool has_nothing_left(Profile& profile, const Format& format, const Coverage& coverage,
                      Lookup& lookup);

}  // namespace jitfix
