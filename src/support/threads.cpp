#include "support/threads.h"

#include <pthread.h>
#include <sched.h>

#include <utility>

namespace jitfix {

std::jthread start_on_another_core(std::function<void()> work) {
  std::jthread thread(std::move(work));
  cpu_set_t allowed;
  const int own = ::sched_getcpu();
  if (own < 0 || ::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return thread;
  cpu_set_t others = allowed;
  CPU_CLR(static_cast<std::size_t>(own), &others);
  // The first call moves it, and the second leaves it free again. Without them it runs all the
  // same.
  ::pthread_setaffinity_np(thread.native_handle(), sizeof others, &others);
  ::pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
  return thread;
}

}  // namespace jitfix
