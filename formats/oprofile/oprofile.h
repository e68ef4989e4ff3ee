#pragma once

#include "format.h"

namespace jitfix::oprofile {

/// A session directory (`oprofile_data`), or an oparchive tree that holds one. Named samples are
/// re-keyed to a stub ELF file inside the output; see sample_path.h and sample_file.h.
Format session_format();

/// The text of `opreport -l -d`; see text_table.h.
Format text_format();

/// The XML of `opreport -X -d`.
Format xml_format();

}  // namespace jitfix::oprofile
