/* Logs 500 ranges from each of four threads and one whose name has a newline. Then it forks, and
   parent and child log one more each. Prints both process ids. */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>

#include "jitfix.h"

enum { kThreads = 4, kRanges = 500 };

static void* log_ranges(void* code) {
  for (int range = 0; range < kRanges; ++range) {
    if (jitfix_log((char*)code + range, 1, "from a thread") != 0) abort();
  }
  return NULL;
}

int main(void) {
  static char code[kThreads][kRanges];
  pthread_t threads[kThreads];
  if (jitfix_start() != 0) return 1;
  for (int n = 0; n < kThreads; ++n) pthread_create(&threads[n], NULL, log_ranges, code[n]);
  for (int n = 0; n < kThreads; ++n) pthread_join(threads[n], NULL);
  jitfix_log(code, 1, "two\nlines");

  const pid_t child = fork();
  jitfix_log(code, 1, child == 0 ? "child" : "parent");
  if (child == 0) return 0;
  printf("%d %d\n", getpid(), child);
  return waitpid(child, NULL, 0) == child ? 0 : 1;
}
