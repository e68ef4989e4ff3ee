#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "support/address.h"
#include "symbolize/memory_map.h"
#include "symbolize/recording.h"

/// The text of `perf script`. A sample is one line, or a header and a line per frame, leaf first:
///
///         node  21  1079.915114:  2004008 cpu-clock:  7f5e89fc5b94 [unknown] (/tmp/perf-21.map)
///
///     node  2019  1070.708190773:  2004008 cpu-clock:
///     <TAB>    7f0b767c5b94 [unknown] (/tmp/perf-2019.map)
///     <TAB>          d9a395 Builtins_JSEntry+0x95 (/usr/bin/node)
///
/// `-F` can drop any field, and so leave the header blank. One-line samples have addresses. Frames
/// have addresses in anonymous memory, but up to perf 6.3 offsets in files, and a memfd counts
/// as a file. A branch is two such places with `=>` between them.
namespace jitfix::perf {

struct SampleHeader {
  std::optional<ProcessId> process;  ///< Only with `-F pid,tid`.
  std::optional<ProcessId> thread;   ///< A lone number may be either.
  std::optional<Nanoseconds> time;
  /// What the sample stands for. The unit points into the line.
  Cost period = 1;
  std::string_view unit = "samples";
};

/// A frame, or the end of a one-line sample, that has no name or has it from a perf map. perf reads
/// those without regard to time, so the name may be that of other code.
struct UnnamedFrame {
  Address address = 0;
  /// The part of the line that the name replaces: `[unknown]`, perf's name, or nothing.
  std::string_view placeholder;
  std::optional<std::string_view> object;
};

/// Its tab may have been turned into spaces.
bool is_frame_line(std::string_view line);
bool has_instruction_address(std::string_view line);

/// With `-F +srcline`, an address is followed by a line such as `  vm.c:12`, or if perf does not
/// know, `  ??:0` or `  [JIT] tid 7[7f00]`.
enum class SourceLineKind { kNone, kKnown, kUnknown };
SourceLineKind kind_of_source_line(std::string_view line);

bool is_sample_header(std::string_view line);
SampleHeader parse_header(std::string_view line);
std::optional<UnnamedFrame> parse_unnamed_frame(std::string_view line);
/// The process that `/tmp/perf-PID.map`, the object of all anonymous code, stands for.
std::optional<ProcessId> process_of_object(std::string_view object);

/// For a line of `--show-task-events` that shows a fork, a new thread or an exec: the id that it is
/// about, and the event without its time.
std::optional<std::pair<ProcessId, Recording::Start>> parse_task_event(std::string_view line);

/// What to ask about a frame of the sample with that header.
Query query_of(const SampleHeader& header, const UnnamedFrame& frame);

struct MmapEvent {
  ProcessId process = 0;
  Mapping mapping;
};

/// A line of `--show-mmap-events`.
std::optional<MmapEvent> parse_mmap_event(std::string_view line);

}  // namespace jitfix::perf
