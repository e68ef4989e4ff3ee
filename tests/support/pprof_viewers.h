#pragma once

#include <re2/re2.h>

#include <string>

#include "support/sandbox.h"

namespace jitfix::test {

/// The command that lists every function of `profile` in one of pprof's viewers.
inline std::string top_command(const std::string& viewer, const fs::path& profile, bool in_bytes) {
  // The viewers take a path that does not exist for a host name, and try to reach it.
  if (!profile.is_absolute() || !fs::is_regular_file(profile)) {
    ADD_FAILURE() << profile << " is not there";
    return "false";
  }
  if (viewer == "go") {
    return std::string("go tool pprof -top -nodefraction=0 -nodecount=9999 ") +
           (in_bytes ? "-unit=B " : "-sample_index=0 ") + quote(profile);
  }
  return viewer + " --text " + (in_bytes ? "--show_bytes " : "") + quote(profile);
}

struct Top {
  explicit Top(const std::string& listing) {
    const RE2 row(R"( *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+% +(.*))", RE2::Latin1);
    for (const std::string& line : split(listing)) {
      std::uint64_t own = 0;
      std::uint64_t all = 0;
      std::string name;
      if (!RE2::FullMatch(line, row, &own, &all, &name)) continue;
      flat[name] += own;
      cumulative[name] += all;
    }
  }

  Costs flat;
  Costs cumulative;
};

}  // namespace jitfix::test
