// The libFuzzer entry point. JITFIX_FUZZ_TARGET names the parser; see run.sh.
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const char* name = std::getenv("JITFIX_FUZZ_TARGET");
  static jitfix::fuzz::Target target(name != nullptr ? name : "detect");
  const std::string error = target.run({reinterpret_cast<const char*>(data), size});
  if (jitfix::fuzz::is_finding(error)) {
    std::cerr << error << '\n';
    std::abort();
  }
  return 0;
}
