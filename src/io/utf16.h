#pragma once

#include <memory>
#include <string>

#include "io/source.h"

namespace jitfix {

/// If `source` is UTF-16, as PowerShell writes it, the same text as UTF-8; otherwise null.
std::unique_ptr<Source> transcode_if_utf16(Source& source, std::string name);

}  // namespace jitfix
