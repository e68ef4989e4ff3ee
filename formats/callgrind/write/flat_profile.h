#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "callgrind/read/header.h"
#include "callgrind/write/chunk_output.h"
#include "symbolize/query.h"

namespace jitfix::callgrind {

/// Self costs by source line, without addresses or calls: what a Cachegrind file holds.
struct FlatProfile {
  struct Key {
    std::string file;
    std::string function;  ///< `???` for all code without a name, whose file is `???` too.
    bool is_jit = false;

    bool operator<(const Key& other) const {
      return std::tie(file, function, is_jit) < std::tie(other.file, other.function, other.is_jit);
    }
  };
  using Lines = std::map<std::uint64_t, Sums>;
  using Functions = std::map<Key, Lines>;

  Header header;
  Functions functions;
  Sums totals;
  /// The cost of each JIT function in the first event, by how sure it is.
  std::map<std::string, std::map<std::pair<Certainty, Assumption>, Cost>> certainties;
};

/// Adds `functions` in Cachegrind's syntax.
void add_cachegrind_lines(ChunkOutput& text, const FlatProfile::Functions& functions,
                          std::string_view line_ending = "\n");

void write_cachegrind(Output& output, const FlatProfile& profile);

}  // namespace jitfix::callgrind
