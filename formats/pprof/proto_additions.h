#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "io/output.h"
#include "pprof/proto_index.h"
#include "symbolize/function.h"

namespace jitfix::pprof {

/// What a location turns out to be.
struct Naming {
  const Function* function = nullptr;
  std::span<const Frame> frames;

  bool operator==(const Naming& other) const { return std::ranges::equal(frames, other.frames); }
};

/// The end of a rewritten profile: all locations, and the mapping, functions and strings that the
/// named ones need.
class ProtoAdditions {
 public:
  explicit ProtoAdditions(const ProtoIndex& index);

  /// Adds `location` under `id`. Whatever jitfix does not set is kept.
  void add_location(const ProtoIndex::Location& location, std::uint64_t id, const Naming& naming);
  void write(Output& output);

 private:
  std::uint64_t string_index(std::string_view text);
  std::uint64_t function_id(const Frame& frame);
  void add_mapping(std::uint64_t id, const Extent& extent, bool is_jit);

  const ProtoIndex& index_;
  /// pprof makes up a mapping for a profile that has none, but no longer once it has `[jit]`.
  std::uint64_t catch_all_id_ = 0;
  std::uint64_t jit_mapping_id_ = 0;
  Extent jit_addresses_;

  std::string mappings_;
  std::string locations_;
  std::string functions_;
  std::string strings_;
  std::unordered_map<std::string_view, std::uint64_t> string_indices_;
  std::map<std::pair<std::uint32_t, SourceLine>, std::uint64_t> function_ids_;
};

}  // namespace jitfix::pprof
