#pragma once

#include "io/input.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

bool is_v8_log(std::string_view head);
/// Node leaves a log also where it was not asked to log code.
bool v8_log_has_code(std::string_view head);

/// Reads the log of one V8 isolate, from `--log-code`:
///
///     code-creation,TAG,KIND,MICROSECONDS,0xSTART,SIZE,NAME[,0xFUNCTION,MARK]
///     script-source,SCRIPT,FILE,TEXT
///     code-source-info,0xSTART,SCRIPT,FROM,TO,POSITIONS,INLININGS,FUNCTIONS
///     code-move,0xFROM,0xTO         sfi-move,0xFROM,0xTO, for a FUNCTION
///
/// A position is `C<code offset>O<script offset>[I<inlining>]`, an inlining is
/// `F[<function>]O<call site>[I<outer inlining>]`, and a function is `S0xFUNCTION`. Bytecode never
/// runs, but tells of its function. Times count from the isolate's start, which is not logged.
void read_v8_log(Input& input, SymbolSink& sink);

}  // namespace jitfix::symbols
