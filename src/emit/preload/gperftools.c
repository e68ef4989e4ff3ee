/* Runs one of gperftools' profilers in each process. Started by its own variables, it would:
 * - change those variables, which breaks children, and add to the file's name in a Slurm job;
 * - hold a descriptor that the program may close, and share it with forked children;
 * - leave its timer running across an exec, which kills the new program;
 * - print to the program's standard error, and lose the profile to a signal such as Ctrl-C's. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

/* What gperftools is given for a path, and for the CPU profile's descriptor. */
static const char kPathPrefix[] = "/jitfix's profile";
enum { kCpuDescriptor = INT_MAX };

/* A signal handler has no other place to keep anything. */
static struct {
  pid_t process; /* The one that has started the profiler. */
  void (*stop_cpu)(void);
  void (*dump_heap)(const char* reason);
  struct sigaction programs_action; /* For SIGPROF, which PHP takes for its time limit. */
} profiler;

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
DECLARE_REAL(write)
DECLARE_REAL(sigaction)
DECLARE_REAL(signal)
DECLARE_REAL(raise)

__attribute__((destructor)) static void save_cpu_profile(void) {
  if (!profiler.stop_cpu) return;
  flockfile(stderr);
  const int descriptor = stderr->_fileno;
  const int had_error = ferror(stderr);
  fflush(stderr);
  stderr->_fileno = -1;
  profiler.stop_cpu();
  __fpurge(stderr);
  stderr->_fileno = descriptor;
  if (!had_error) clearerr(stderr);
  funlockfile(stderr);
}

/* Stands in for the default action of the signals by which programs are stopped. */
static void save_and_end(int number) {
  /* The interrupted code may hold a lock that saving needs. The signal then comes again. */
  struct sigevent again = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
  timer_t timer = NULL;
  if (timer_create(CLOCK_MONOTONIC, &again, &timer) == 0) {
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 3}, NULL);
  }
  save_cpu_profile();
  if (profiler.dump_heap) profiler.dump_heap("signal");
  REAL(raise)(number);
}

static int stops_programs(int number) {
  return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

static void replace_default_action(int number) {
  struct sigaction action;
  if (!profiler.process || !stops_programs(number) || REAL(sigaction)(number, NULL, &action) != 0 ||
      action.sa_handler != SIG_DFL) {
    return;
  }
  action =
      (struct sigaction){.sa_handler = save_and_end, .sa_flags = (int)SA_RESETHAND | SA_NODEFER};
  REAL(sigaction)(number, &action, NULL);
}

WRAPPER int sigaction(int number, const struct sigaction* action, struct sigaction* old) {
  if (number == SIGPROF && profiler.stop_cpu) {
    return keep_aside(&profiler.programs_action, action, old);
  }
  const int result = REAL(sigaction)(number, action, old);
  if (result == 0 && old && old->sa_handler == save_and_end) *old = (struct sigaction){0};
  if (result == 0 && action) replace_default_action(number);
  return result;
}

WRAPPER sighandler_t signal(int number, sighandler_t handler) {
  if (number == SIGPROF && profiler.stop_cpu) {
    return keep_handler_aside(&profiler.programs_action, handler);
  }
  const sighandler_t old = REAL(signal)(number, handler);
  replace_default_action(number);
  return old == save_and_end ? SIG_DFL : old;
}

/* Node's handler is reset as it runs, and raises the signal again. */
WRAPPER int raise(int number) {
  replace_default_action(number);
  return REAL(raise)(number);
}

#define WRAP_OPEN(name)                                                               \
  DECLARE_REAL(name)                                                                  \
  WRAPPER int name(const char* path, int flags, ...) {                                \
    DECLARE_OPEN_MODE(flags);                                                         \
    const size_t length = sizeof kPathPrefix - 1;                                     \
    if (!(flags & O_CREAT) || strncmp(path, kPathPrefix, length) != 0) {              \
      return REAL(name)(path, flags, mode);                                           \
    }                                                                                 \
    if (!path[length]) return kCpuDescriptor;                                         \
    char own[kPathBytes];                                                             \
    snprintf(own, sizeof own, "%s/heap_%d%s", raw_folder(), getpid(), path + length); \
    return REAL(name)(own, flags, mode);                                              \
  }
WRAP_OPEN(open)
WRAP_OPEN(open64)

static void spell_cpu_profile(char* name, size_t size, const char* folder) {
  snprintf(name, size, "%s/cpu_%d", folder, getpid());
}

WRAPPER ssize_t write(int descriptor, const void* bytes, size_t size) {
  if (descriptor != kCpuDescriptor) return REAL(write)(descriptor, bytes, size);
  char name[32];
  spell_cpu_profile(name, sizeof name, ".");
  /* A forked child has no timer, and only a copy of its parent's samples. */
  if (getpid() == profiler.process) append_to(name, &(struct iovec){(void*)bytes, size}, 1);
  return (ssize_t)size;
}

#define WRAP_EXEC(name, parameters, arguments)                                       \
  DECLARE_REAL(name)                                                                 \
  WRAPPER int name parameters {                                                      \
    struct itimerval running = {0};                                                  \
    if (profiler.stop_cpu) setitimer(ITIMER_PROF, &(struct itimerval){0}, &running); \
    const int result = REAL(name) arguments;                                         \
    if (profiler.stop_cpu) setitimer(ITIMER_PROF, &running, NULL);                   \
    return result;                                                                   \
  }

#define WRAP_EXEC_OF_LIST(name, call)                                                   \
  WRAPPER int name(const char* path, const char* first, ...) {                          \
    va_list rest;                                                                       \
    size_t count = 1;                                                                   \
    va_start(rest, first);                                                              \
    while (va_arg(rest, char*)) ++count;                                                \
    va_end(rest);                                                                       \
    char* words[count + 1];                                                             \
    words[0] = (char*)first;                                                            \
    va_start(rest, first);                                                              \
    for (size_t index = 1; index <= count; ++index) words[index] = va_arg(rest, char*); \
    const int result = call;                                                            \
    va_end(rest);                                                                       \
    return result;                                                                      \
  }

/* clang-format off */
WRAP_EXEC(execve, (const char* path, char* const words[], char* const variables[]), (path, words, variables))
WRAP_EXEC(execvpe, (const char* path, char* const words[], char* const variables[]), (path, words, variables))
WRAP_EXEC(fexecve, (int file, char* const words[], char* const variables[]), (file, words, variables))
WRAP_EXEC(execv, (const char* path, char* const words[]), (path, words))
WRAP_EXEC(execvp, (const char* path, char* const words[]), (path, words))
WRAP_EXEC_OF_LIST(execl, execv(path, words))
WRAP_EXEC_OF_LIST(execlp, execvp(path, words))
WRAP_EXEC_OF_LIST(execle, execve(path, words, va_arg(rest, char* const*)))
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */

static void start_cpu(void) {
  int (*start)(const char* path) = NULL;
  *(void**)&start = dlsym(RTLD_DEFAULT, "ProfilerStart");
  char earlier_program[kPathBytes];
  spell_cpu_profile(earlier_program, sizeof earlier_program, raw_folder());
  unlink(earlier_program);
  if (start && start(kPathPrefix)) {
    *(void**)&profiler.stop_cpu = dlsym(RTLD_DEFAULT, "ProfilerStop");
  }
}

static void start_heap(void) {
  void (*start)(const char* prefix) = NULL;
  *(void**)&start = dlsym(RTLD_DEFAULT, "HeapProfilerStart");
  *(void**)&profiler.dump_heap = dlsym(RTLD_DEFAULT, "HeapProfilerDump");
  if (start) start(kPathPrefix);
}

__attribute__((constructor)) static void start(void) {
  const char* tool = getenv("JITFIX_TOOL");
  if (!tool || !*raw_folder()) return;
  const int error = errno;
  profiler.process = getpid();
  strcmp(tool, "heap") == 0 ? start_heap() : start_cpu();
  for (int number = 1; number < NSIG; ++number) replace_default_action(number);
  errno = error;
}
