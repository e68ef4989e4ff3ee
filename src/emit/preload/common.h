/* What the libraries share that `jitfix record` preloads. They run inside other people's programs,
 * so they are C and load no further library, hold no descriptor open, and keep errno. */
#ifndef JITFIX_PRELOAD_COMMON_H
#define JITFIX_PRELOAD_COMMON_H

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_DISCARD_TRANSLATIONS(start, size)
#define CALLGRIND_TOGGLE_COLLECT
#define CALLGRIND_DUMP_STATS_AT(text)
#endif

#define WRAPPER __attribute__((visibility("default")))

/* Declares the function that a wrapper passes its calls to. It is looked up at the start, because
   a later lookup would clear the message of the program's dlerror. */
#define DECLARE_REAL(name)                                     \
  static __typeof__(name)* real_##name;                        \
  __attribute__((constructor)) static void find_##name(void) { \
    CALLGRIND_TOGGLE_COLLECT;                                  \
    *(void**)&real_##name = dlsym(RTLD_NEXT, #name);           \
    CALLGRIND_TOGGLE_COLLECT;                                  \
  }
#define REAL(name) (real_##name ? real_##name : (find_##name(), real_##name))

/* The mode that follows `flags` in a call of open, as a variable. */
#define DECLARE_OPEN_MODE(flags)                                                        \
  va_list rest;                                                                         \
  va_start(rest, flags);                                                                \
  const mode_t mode =                                                                   \
      ((flags)&O_CREAT) || ((flags)&O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
  va_end(rest)

enum { kPathBytes = 4096 };

/* Between begin_own_work and end_own_work, Callgrind does not count and the thread cannot be
   cancelled. */
struct OwnWork {
  int error;
  int cancel_state;
};
struct OwnWork begin_own_work(void);
void end_own_work(struct OwnWork work);

/* In nanoseconds of CLOCK_MONOTONIC. */
uint64_t now(void);

/* Empty if the process is not being recorded. */
const char* raw_folder(void);

/* Adds to a file of the raw folder in one write, without passing any wrapper. */
void append_to(const char* name, const struct iovec* parts, int count);

/* Like sigaction and signal, but the program's handler is only stored in `kept`, so that jitfix's
 * stays installed. */
int keep_aside(struct sigaction* kept, const struct sigaction* action, struct sigaction* old);
sighandler_t keep_handler_aside(struct sigaction* kept, sighandler_t handler);

/* Ends a Callgrind part before code that is loaded at `time` can run. */
void mark_before(uint64_t time);

#endif
