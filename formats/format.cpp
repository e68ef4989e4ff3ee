#include "format.h"
#include "support/re2.h"

#include <utility>

namespace jitfix {

Profile::Profile(fs::path location, const std::vector<fs::path>& later_parts)
    : path(std::move(location)) {
  if (!later_parts.empty()) {
    Output joined(File::scratch(), {});
    for (std::size_t index = 0; index <= later_parts.size(); ++index) {
      Input part(index == 0 ? path : later_parts[index - 1]);
      joined.copy_rest_of(part);
      joined.write("\n");
    }
    File whole = joined.finish().duplicate(path);
    whole.seek(0);
    file = std::make_unique<Input>(std::move(whole));
    return;
  }
  std::error_code ignored;
  if (path == kStandardStream || !fs::is_directory(path, ignored)) {
    file = std::make_unique<Input>(path);
  }
}

Input& Profile::input() const {
  if (!file) {
    throw Error("{}: is a directory, but a profile of this format is a file; check --format",
                name());
  }
  return *file;
}

std::string Job::output_word() const {
  // Viewers take a leading - or + for an option, and pprof takes a:b for a host and a port.
  const fs::path& path = destination.path();
  const bool is_plain = matches_whole(path.native(), R"([\w./][^:]*)");
  return shell_word((is_plain ? path : "." / path).native());
}

Output& Job::open_filter(LineReader& lines) const {
  Input& input = profile.input();
  if (!input.file().is_pipe()) return destination.open(input.encoding());
  input.file().stop_spooling();
  Output& output = destination.open_live(input.encoding());
  lines.before_waiting([&output, this] {
    output.flush();
    lookup.expect_new_symbols();
  });
  return output;
}

}  // namespace jitfix
