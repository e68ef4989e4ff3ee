#pragma once

namespace jitfix::cli {

enum class ExitStatus { kWritten = 0, kFailed = 1, kWrongUsage = 2, kFailedGate = 3 };

/// The whole program. It returns an ExitStatus, or the status of a recorded command that failed.
int run(int argc, const char* const* argv);

}  // namespace jitfix::cli
