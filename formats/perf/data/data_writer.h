#pragma once

#include <string>

#include "perf/data/added_mappings.h"

namespace jitfix::perf {

/// Copies the recording, with the planned mappings of `stub`, which lies at `stub_path`. `planned`
/// is the pass that the plan was made in.
void write_with_mappings(const Job& job, const Container& planned, const MappingPlan& plan,
                         const image::MappableImage& stub, const std::string& stub_path,
                         Output& output);

}  // namespace jitfix::perf
