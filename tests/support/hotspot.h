#pragma once

#include <map>
#include <string>
#include <string_view>

#include "io/bytes.h"
#include "support/sandbox.h"

namespace jitfix::test {

/// Where Debian installs the program with which the Hotspot viewer reads a recording.
inline constexpr const char* kHotspotParser = "/usr/lib/*/libexec/hotspot-perfparser";

/// The samples in each function, from that program's output. After 16 bytes, each message has a
/// little-endian size, a kind, and big-endian fields. A sample's place has a chain of parents, of
/// which the last with a symbol is the function that was compiled.
inline Costs samples_in_hotspot(std::string_view output) {
  enum Kind : std::uint8_t { kPlace = 3, kSymbol = 4, kString = 5, kSample = 13 };
  std::map<std::uint32_t, std::string> strings;
  std::map<std::uint32_t, std::uint32_t> parents;
  std::map<std::uint32_t, std::uint32_t> names;
  Costs costs;
  for (ByteReader stream(output.substr(16), std::endian::little, ""); !stream.rest().empty();) {
    const std::string_view message = stream.bytes(stream.u32());
    const auto field = [&](std::size_t at) {
      return ByteReader(message.substr(1 + at), std::endian::big, "").u32();
    };
    if (message[0] == kString) strings[field(0)] = message.substr(9);
    if (message[0] == kPlace) parents[field(0)] = field(28);
    if (message[0] == kSymbol) names[field(0)] = field(4);
    if (message[0] != kSample || field(20) == 0) continue;
    std::string name;
    for (std::uint32_t place = field(24); parents.contains(place); place = parents[place]) {
      if (names.contains(place)) name = strings[names[place]];
    }
    ++costs[name];
  }
  return costs;
}

}  // namespace jitfix::test
