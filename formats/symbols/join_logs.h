#pragma once

#include "symbolize/symbol.h"

namespace jitfix::symbols {

/// Where a log with a clock of its own and a dump list the same code, makes one symbol of the two,
/// with the dump's time and machine code and the log's lines. The rest of the log is put on the
/// dump's clock.
void join_logs_with_dumps(SymbolTable& table);

}  // namespace jitfix::symbols
