#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "oprofile/image.h"

namespace jitfix::oprofile {

/// A sample file's path below `samples/current/`, which says what its keys are offsets into:
///
///     APP/{dep}/IMAGE/SPEC                  flat
///     APP/{dep}/CALLER/{cg}/CALLEE/SPEC     call graph
///
/// Each image is `{root}/PATH`, `{anon:KIND}/PID.0xSTART.0xLAST` or `{kern}/NAME`. SPEC is
/// `event.count.unitmask.tgid.tid.cpu`, where the last three may be `all`.
struct SamplePath {
  /// Nothing for other files, such as statistics or a `PID.jo`.
  static std::optional<SamplePath> parse(std::string_view path);

  std::string spelled() const;
  bool is_call_graph() const { return !callee.empty(); }
  /// The image that `part`, which is `image` or `callee`, spells.
  Image image_of(std::string_view part) const;

  std::string application;
  std::string image;
  std::string callee;
  std::string spec;
};

}  // namespace jitfix::oprofile
