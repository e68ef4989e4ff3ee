#pragma once

#include <map>
#include <string>

#include "simulation/world.h"

namespace jitfix::simulation {

enum class SymbolKind { kRanges, kDump, kOneDumpForAll, kPerfMap, kV8Log, kV8LogAndDump };

/// Contents by file name.
using Files = std::map<std::string, std::string>;

/// The files that the world's processes leave. A process that has the id of an earlier one replaces
/// that one's file, and so does the program after an exec unless `exec_appends`.
Files symbol_files_of(const World& world, SymbolKind kind, bool exec_appends = true);

/// What a load, a move or an unload adds to a range file.
std::string range_lines_of(const Event& event);

}  // namespace jitfix::simulation
