#pragma once

#include <string_view>

namespace jitfix {

/// How to get a better profile, in the words of a format's tools. Each completes a message.
struct Advice {
  /// So that samples and symbols are on one clock.
  std::string_view one_clock = "record with 'perf record -k mono'";
  /// So that reused addresses can be told apart, if the JIT cannot be kept from reusing them.
  std::string_view reuse = "sample with 'perf record -k mono' and a jitdump, which have times";
  /// Why frames have no address, and the cure.
  std::string_view lost_addresses = {};
};

}  // namespace jitfix
