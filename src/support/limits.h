#pragma once

#include <cstddef>
#include <cstdint>

/// What jitfix refuses, set well above real use. The LIMITS section of jitfix(1) lists the same.
namespace jitfix::limits {

inline constexpr std::size_t kMiB = std::size_t{1} << 20;

inline constexpr std::size_t kLineBytes = 16 * kMiB;
inline constexpr std::size_t kNameBytes = 1 * kMiB;
inline constexpr std::size_t kEvents = 256;
inline constexpr std::size_t kSymbols = 100'000'000;
inline constexpr std::size_t kStackDepth = 1'000'000;
inline constexpr std::size_t kInlineDepth = 256;
inline constexpr std::size_t kXmlDepth = 100;
inline constexpr std::size_t kRecordsPerFunction = 5'000'000;
/// Of a source map, and of its script.
inline constexpr std::size_t kSourceMapBytes = 256 * kMiB;

/// The most of one input that is held in memory at once: a Callgrind function, a record, or a file
/// of a format that cannot be streamed.
inline constexpr std::size_t kHeldBytes = 1024 * kMiB;

/// Compressed input may grow to this size whatever the ratio, and beyond it up to this ratio.
inline constexpr std::uint64_t kFreeExpansionBytes = 512 * kMiB;
inline constexpr std::uint64_t kExpansionRatio = 200;
/// The same for Callgrind's mangled names, which are made of other names and stay in memory.
inline constexpr std::uint64_t kFreeNameExpansionBytes = 64 * kMiB;

}  // namespace jitfix::limits
