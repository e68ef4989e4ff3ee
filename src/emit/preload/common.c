#include "common.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct OwnWork begin_own_work(void) {
  CALLGRIND_TOGGLE_COLLECT;
  struct OwnWork work = {errno, 0};
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &work.cancel_state);
  return work;
}

void end_own_work(struct OwnWork work) {
  pthread_setcancelstate(work.cancel_state, NULL);
  errno = work.error;
  CALLGRIND_TOGGLE_COLLECT;
}

uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

const char* raw_folder(void) {
  /* A copy, since the program may clear its environment. */
  static char folder[kPathBytes / 2];
  const char* variable = *folder ? NULL : getenv("JITFIX_RECORDING");
  if (variable) snprintf(folder, sizeof folder, "%s", variable);
  return folder;
}

void append_to(const char* name, const struct iovec* parts, int count) {
  if (!*raw_folder()) return;
  char path[kPathBytes];
  snprintf(path, sizeof path, "%s/%s", raw_folder(), name);
  const long file =
      syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
  if (file < 0) return;
  syscall(SYS_writev, file, parts, count);
  syscall(SYS_close, file);
}

int keep_aside(struct sigaction* kept, const struct sigaction* action, struct sigaction* old) {
  const struct sigaction before = *kept;
  if (action) *kept = *action;
  if (old) *old = before;
  return 0;
}

sighandler_t keep_handler_aside(struct sigaction* kept, sighandler_t handler) {
  struct sigaction old;
  keep_aside(kept, &(struct sigaction){.sa_handler = handler}, &old);
  return old.sa_handler;
}

static uint64_t started;
__attribute__((constructor)) static void note_start(void) { started = now(); }

void mark_before(uint64_t time) {
  static uint64_t last, spent;
  const uint64_t begin = now();
  /* No more parts are ended once that has taken over a second, and over half of the run. Cost at
   * reused addresses is then shared. */
  if (time <= last || (spent > 1000000000 && 2 * spent > begin - started)) return;
  char text[48];
  snprintf(text, sizeof text, "jitfix mark %llu", (unsigned long long)time - 1);
  CALLGRIND_DUMP_STATS_AT(text);
  last = time;
  spent += now() - begin;
}
