// The libFuzzer entry point. JITFIX_FUZZ_TARGET names the parser; see run.sh.
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const kGiven = std::getenv("JITFIX_FUZZ_TARGET");
  static const std::string kName = kGiven != nullptr ? kGiven : "detect";
  static jitfix::fuzz::Target target(kName);
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  // Under ASan, zstd's windows take long to set up. One target is enough for them.
  if (kName != "detect" && input.find("\x28\xb5\x2f\xfd") != std::string_view::npos) return 0;
  const std::string error = target.run(input);
  if (jitfix::fuzz::is_finding(error)) {
    std::cerr << error << '\n';
    std::abort();
  }
  return 0;
}
