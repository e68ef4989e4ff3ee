#pragma once

#include <span>
#include <string>

#include "image/elf_writer.h"

namespace jitfix::image {

/// The contents of `.eh_frame_hdr` and of the `.eh_frame` that follows it directly.
struct UnwindTables {
  std::string header;
  std::string frames;
};

/// Joins the functions' own unwind data, for a header that lies at `address`. Data that does not
/// have the usual encoding is left out. With an empty table, libunwind follows frame pointers;
/// without one, it stops.
UnwindTables join_unwind_data(std::span<const ImageFunction> functions, Address address);

}  // namespace jitfix::image
