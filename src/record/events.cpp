#include "record/events.h"

#include "io/line_reader.h"
#include "support/text.h"

namespace jitfix::record {
namespace {

void add_event(std::string_view line, Events& events) {
  const std::string_view kind = take_word(line);
  const auto process = parse_process_id(take_word(line));
  const auto time = parse_decimal(take_word(line));
  const auto number = parse_decimal(take_word(line));
  // Only a full disk tears a line, and what is missed merely has no time.
  if (!process || !time || !number || !take_prefix(line, " ")) return;
  ProcessEvents& own = events[*process];
  if (kind == "fork") {
    own = {static_cast<ProcessId>(*number), *time, {}, {}, {}};
  } else if (kind == "exec") {
    own.programs.push_back({*time, line, *number != 0});
  } else if (kind == "open") {
    own.symbol_files[line] = *time;
    if (!line.ends_with(".map")) return;
    if (!own.map_sizes.empty() && *number < own.map_sizes.back().bytes) own.map_sizes.clear();
    own.map_sizes.push_back({*time, *number});
  } else if (own.map_sizes.empty() || *number > own.map_sizes.back().bytes) {
    own.map_sizes.push_back({*time, *number, parse_process_id(line).value_or(0)});
  }
}

}  // namespace

Nanoseconds ProcessEvents::start_before(Nanoseconds time) const {
  Nanoseconds start = forked_at <= time ? forked_at : 0;
  for (const Program& program : programs) start = program.time <= time ? program.time : start;
  return start;
}

/// Reads the lines that all processes of a recording add to one file. Times are nanoseconds of
/// CLOCK_MONOTONIC.
///
///     fork PID TIME PARENT
///     exec PID TIME OWN PROGRAM     OWN is 1 if the user has asked for V8's log
///     open PID TIME BYTES PATH      a symbol file is opened, and has that size
///     size PID TIME BYTES WRITER    a write has made the perf map of PID that long
Events read_events(const fs::path& path) {
  Events events;
  Input input(path);
  for (LineReader lines(input); lines.next();) add_event(lines.text(), events);
  return events;
}

}  // namespace jitfix::record
