#pragma once

#include <string_view>

namespace jitfix {

/// How to get a better profile, in the words of a format's tools. Each completes a message.
struct Advice {
  /// So that samples and symbols are known to be on one clock.
  std::string_view one_clock = "time the samples by CLOCK_MONOTONIC";
  /// So that reused addresses can be told apart, if the JIT cannot be kept from reusing them.
  std::string_view reuse = "sample with 'perf record -k mono' and a jitdump, which have times";
  /// Why frames have no address, and the cure.
  std::string_view lost_addresses = {};
  /// So that cost has the address of its instruction.
  std::string_view exact_addresses = {};
};

}  // namespace jitfix
