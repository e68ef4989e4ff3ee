#pragma once

#include "format.h"

namespace jitfix::text {

/// Stack traces amid any other text: the reports of sanitizers, gdb, lldb, glibc, bpftrace, BCC and
/// ms_print; see frame_styles.cpp. If the user asks for this format, any other address too.
Format format();

/// The same for a text with lines of Valgrind: `==PID==    at 0x4852065: ???`, or `by`.
Format valgrind_log_format();

}  // namespace jitfix::text
