#pragma once

#include <string>

#include "cachegrind/split.h"
#include "format.h"

/// What the user is told about the companion run.
namespace jitfix::cachegrind {

/// The command that records a companion for the run that `header` is of.
std::string record_command(const callgrind::Header& header);
Error needs_companion(const Profile& profile, const callgrind::Header& header);

/// How well the two runs agree, in one line.
std::string describe(const Split& split);
/// Notes that, and warns of what makes the split doubtful or incomplete.
void report(Diagnostics& diagnostics, const Split& split, const callgrind::Header& own,
            const callgrind::Header& companion);

}  // namespace jitfix::cachegrind
