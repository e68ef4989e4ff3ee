#pragma once

#include <bit>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/address.h"
#include "support/error.h"

namespace jitfix::pprof {

/// The nearest number that a profile can hold.
std::int64_t rounded(double value);

/// The stacks of a legacy profile, leaf first, and the memory map that follows them as text.
///
///     CPU         words of 4 or 8 bytes in either order: the header 0 3 0 PERIOD 0, records
///                 COUNT DEPTH PC..., and the trailer 0 1 0
///     heap        `heap profile: ...`, rows `N: BYTES [N: BYTES] @ 0xPC...`, `MAPPED_LIBRARIES:`;
///                 growth profiles are the same
///     contention  `--- contentionz 1 ---`, `key = value` lines, rows `CYCLES COUNT @ 0xPC...`,
///                 `--- Memory map: ---`
///     jemalloc    `heap_v2/RATE`, rows `@ 0xPC...` with `t*: N: BYTES [N: BYTES]` on the next line
///     Java        a CPU profile whose third word is 1. It has names, and numbers for addresses
///
/// Every PC is a return address, except the leaf of a CPU profile.
class LegacyBody {
 public:
  enum class Kind { kCpu, kHeap, kContention, kJemalloc };

  struct Frame {
    Address address = 0;
    std::string_view spelling;  ///< A view into the profile.
  };
  struct Stack {
    Cost cost = 0;            ///< As viewers show it.
    std::string_view counts;  ///< The numbers of a row of text.
    std::vector<Frame> frames;
  };
  using Visitor = std::function<void(const Stack&)>;

  static bool recognises(std::string_view head);

  /// Checks the profile that begins at `start` in `bytes`, the content of `file`.
  LegacyBody(std::string_view bytes, std::size_t start, std::string file);

  void for_each_stack(const Visitor& visit) const;
  /// An address as this profile writes it.
  std::string spell(Address address) const;

  /// How many allocations each sampled one stands for.
  double scale_of(double objects, double bytes) const;

  Kind kind() const { return kind_; }
  bool is_java() const { return is_java_; }
  /// Of a CPU profile, the microseconds between samples.
  std::uint64_t period() const;
  /// The number after `key =` in a contention profile, or 0.
  std::uint64_t setting(std::string_view key) const;
  std::string_view unit() const;
  Address last_address() const { return word_bytes_ == 4 ? 0xffffffff : kLastAddress; }
  bool has_map() const { return has_map_; }
  std::string_view map_text() const { return bytes_.substr(end_); }
  /// What must be appended to the profile before a map line can be.
  std::string map_opening() const;

 private:
  /// Each returns where the stacks end, and whether a map follows there.
  std::pair<std::size_t, bool> walk_words(const Visitor& visit) const;
  std::pair<std::size_t, bool> walk_rows(const Visitor& visit) const;
  void parse_row(std::string_view row, std::string_view following, Stack& stack) const;
  Error malformed(std::string_view row, std::string_view cause) const;

  std::string_view bytes_;
  std::size_t start_;
  std::string file_;
  Kind kind_ = Kind::kCpu;
  std::size_t word_bytes_ = 8;
  std::endian order_ = std::endian::little;
  std::size_t end_ = 0;
  bool has_map_ = false;
  bool is_java_ = false;
  double sampling_period_ = 0;  ///< In bytes; 0 if every allocation counts.
};

}  // namespace jitfix::pprof
