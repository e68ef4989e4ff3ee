#pragma once

#include <functional>
#include <thread>

namespace jitfix {

/// Starts a thread that is to run beside this one at once. Left to itself, Linux on a virtual
/// machine may queue it behind this one for milliseconds.
std::jthread start_on_another_core(std::function<void()> work);

}  // namespace jitfix
