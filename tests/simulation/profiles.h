#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simulation/world.h"

/// Writes the samples of a world as profilers do, and reads back what jitfix has made of them.
namespace jitfix::simulation {

/// The time that `perf record --off-cpu` gives its first sum.
inline constexpr std::uint64_t kOffCpuTime = 0xffffffff00000000;

/// A sample's frames as a rewritten profile shows them: each address, innermost first.
using ShownStack = std::vector<Frames>;

std::string perf_data_of(const World& world);
/// As `perf script --header --ns --show-task-events -F +pid,+srcline` prints that perf.data.
std::string full_script_of(const World& world);
/// As plain `perf script` prints a recording whose clock is ahead by `skew`.
std::string plain_script_of(const World& world, std::int64_t skew);
std::vector<ShownStack> stacks_in_script(std::string_view script);

/// In these two, sample number N costs 2 to the power N, so a sum tells which samples are in it.
std::string folded_stacks_of(const World& world);
/// With a mark before each load, move and unload.
std::string callgrind_parts_of(const World& world);
std::vector<ShownStack> stacks_in_folded(std::string_view folded);

}  // namespace jitfix::simulation
