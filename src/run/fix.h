#pragma once

#include <functional>
#include <vector>

#include "run/job.h"

namespace jitfix {

/// Hears of the work while it goes on. Either may be empty.
struct Listener {
  /// Called from any thread.
  std::function<void(const Task&, std::uint64_t done, std::uint64_t total)> on_progress = {};
  /// Called in the order of the tasks.
  std::function<void(const Outcome&)> on_outcome = {};
};

/// The whole job without the command line: rewrites all profiles, on all cores. One that fails says
/// so in its outcome, and does not stop the rest.
std::vector<Outcome> fix(const Request& request, Staging& staging, const Listener& listener = {});

/// Makes the folder that the outputs go to, if there is one.
void make_output_directory(const Request& request);

}  // namespace jitfix
