#include "record/perf_recorder.h"

#include <algorithm>

#include "support/re2.h"
#include "support/text.h"

namespace jitfix::record {
namespace {

Command attached_to(ProcessId process, std::vector<std::string> words) {
  words.insert(words.end(), {"--control=fd:0,0", "-p", std::to_string(process)});
  return {words};
}

bool is_delay(const std::string& word) { return matches_part(word, "^(-D|--delay)"); }

}  // namespace

PerfRecorder::PerfRecorder(const std::vector<std::string>& words, ProcessId process)
    : perf_(attached_to(process, words)) {
  // perf answers only after its delay, which is meant to pass while the command runs.
  if (std::ranges::any_of(words, is_delay) || perf_.ask("enable\n")) return;
  const std::string message = perf_.wait();
  const std::string_view cause = std::string_view(message).substr(0, message.find("\n Usage:"));
  throw Error("perf could not start. It says:\n{}",
              cause.substr(0, cause.find_last_not_of('\n') + 1));
}

void PerfRecorder::stop(Diagnostics& diagnostics) {
  const std::string messages = perf_.stop();
  for (std::string_view rest = messages; !rest.empty();) {
    const std::string_view line = trim(take_line(rest));
    if (matches_part(line, R"( lost \d|(?i)^failed|No space)")) {
      diagnostics.warn("the profile is partial; perf says: {}", line);
    }
  }
}

}  // namespace jitfix::record
