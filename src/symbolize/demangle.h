#pragma once

#include <string>

namespace jitfix {

/// The readable form of a mangled C++ name; any other name as it is. Viewers can do this much
/// themselves.
std::string demangled_cpp(std::string name);

/// The same for Rust's names too, and for either kind inside V8's name of a wasm function.
std::string demangled(std::string name);

}  // namespace jitfix
