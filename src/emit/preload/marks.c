/* Preloaded by `jitfix record`. It watches a runtime write its symbol file, gives the lines of a
 * perf map their times in a range file, and under Callgrind ends a part before an address is
 * reused.
 *
 * It wraps the calls that open and write files. After a write to a symbol file it flushes that, and
 * reads what is new. It is C, so that it loads no further library into the program.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <errno.h>
#include <search.h>
#include <sys/uio.h>
#include <valgrind/callgrind.h>

#include "../jitfix.h"

enum Kind { kPerfMap, kRanges, kJitdump, kKinds };
enum { kPathBytes = 4096, kDumpHeaderBytes = 40 };

struct Watched {
  int descriptor;
  off_t read_up_to;
  unsigned long long time; /* Of the latest `#+t`. */
  char path[kPathBytes];
};

struct Range {
  uint64_t start;
  uint64_t end;
};

/* A wrapper has no other place to keep anything. */
static struct {
  pthread_mutex_t lock;
  struct Watched files[kKinds];
  void* occupied; /* A tree of all the ranges that there have been. */
  unsigned long long started, last_mark, marking_time;
  int may_mark, logs_times;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER,
           .files = {{.descriptor = -2}, {.descriptor = -2}, {.descriptor = -2}}};
static __thread int is_inside __attribute__((tls_model("initial-exec")));

static void begin_uncounted(void) {
  CALLGRIND_TOGGLE_COLLECT;
  is_inside = 1;
}

static void end_uncounted(void) {
  is_inside = 0;
  CALLGRIND_TOGGLE_COLLECT;
}

static int compare_ranges(const void* left, const void* right) {
  const struct Range* a = left;
  const struct Range* b = right;
  return a->end <= b->start ? -1 : a->start >= b->end;
}

/* Returns whether some of the addresses had been taken before. */
static int occupy(uint64_t start, uint64_t end) {
  struct Range* range = start < end ? malloc(sizeof *range) : NULL;
  if (!range) return 0;
  *range = (struct Range){start, end};
  int is_reused = 0;
  for (struct Range** old; (old = tfind(range, &state.occupied, compare_ranges)); is_reused = 1) {
    struct Range* joined = *old;
    tdelete(joined, &state.occupied, compare_ranges);
    if (joined->start < range->start) range->start = joined->start;
    if (joined->end > range->end) range->end = joined->end;
    free(joined);
  }
  tsearch(range, &state.occupied, compare_ranges);
  return is_reused;
}

static void note_load(uint64_t start, uint64_t end, unsigned long long time) {
  if (!state.may_mark || !occupy(start, end) || time <= state.last_mark) return;
  /* Marks may take a second, or as long as all the rest. Without one, the cost is shared. */
  const unsigned long long before = jitfix_private_now();
  if (state.marking_time > 1000000000 && 2 * state.marking_time > before - state.started) return;
  jitfix_private_mark(time - 1);
  state.last_mark = time;
  state.marking_time += jitfix_private_now() - before;
}

static void read_line(enum Kind kind, char* line) {
  if (strncmp(line, "#+t ", 4) == 0) state.files[kind].time = strtoull(line + 4, NULL, 10);
  char* rest = NULL;
  const uint64_t start = strtoull(line, &rest, 16);
  if (*rest != ' ') return;
  const uint64_t second = strtoull(rest, &rest, 16);
  if (*rest != ' ') return;
  if (kind == kRanges) {
    note_load(start, second, state.files[kind].time);
    return;
  }
  if (!state.logs_times) state.logs_times = jitfix_start() == 0;
  const unsigned long long time = jitfix_private_now();
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  jitfix_log_at(time, (const void*)(uintptr_t)start, second, rest + 1, NULL, 0);
  /* V8's bytecode is overwritten all the time, and never runs. */
  const char* colon = strchr(rest, ':');
  if (!colon || colon[1] != '~') note_load(start, start + second, time);
}

/* These two return how many bytes of whole entries they have read. */
static size_t read_lines(enum Kind kind, char* bytes, size_t size) {
  char* line = bytes;
  for (char* end; (end = memchr(line, '\n', size - (size_t)(line - bytes))); line = end + 1) {
    *end = '\0';
    read_line(kind, line);
  }
  return (size_t)(line - bytes);
}

static size_t read_records(const char* bytes, size_t size) {
  size_t at = 0;
  struct {
    uint32_t kind, size;
    uint64_t time, task, vma, start, code_size;
  } record;
  for (; size - at >= sizeof record; at += record.size) {
    memcpy(&record, bytes + at, sizeof record);
    if (record.size == 0 || record.size > size - at) break;
    if (record.kind == 0) note_load(record.start, record.start + record.code_size, record.time);
  }
  return at;
}

static void read_news(enum Kind kind) {
  struct Watched* file = &state.files[kind];
  const int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return;
  const off_t news = lseek(descriptor, 0, SEEK_END) - file->read_up_to;
  char* bytes = news > 0 ? malloc((size_t)news) : NULL;
  const ssize_t size = bytes ? pread(descriptor, bytes, (size_t)news, file->read_up_to) : 0;
  close(descriptor);
  if (size > 0) {
    file->read_up_to += (off_t)(kind == kJitdump ? read_records(bytes, (size_t)size)
                                                 : read_lines(kind, bytes, (size_t)size));
  }
  free(bytes);
}

static int has_descriptor(enum Kind kind, int descriptor) {
  return descriptor == __atomic_load_n(&state.files[kind].descriptor, __ATOMIC_RELAXED);
}

static int is_watched(int descriptor) {
  return has_descriptor(kPerfMap, descriptor) || has_descriptor(kRanges, descriptor) ||
         has_descriptor(kJitdump, descriptor);
}

static void after_write(int descriptor, FILE* stream) {
  for (enum Kind kind = 0; kind < kKinds; ++kind) {
    if (!has_descriptor(kind, descriptor) || is_inside) {
      continue;
    }
    const int error = errno;
    begin_uncounted();
    if (stream) fflush(stream);
    pthread_mutex_lock(&state.lock);
    read_news(kind);
    pthread_mutex_unlock(&state.lock);
    end_uncounted();
    errno = error;
  }
}

/* A JVM lists all its code at once, when asked or at its exit, so the lines have no useful time. */
static int writes_snapshots(enum Kind kind) {
  return kind == kPerfMap && dlsym(RTLD_DEFAULT, "JNI_CreateJavaVM");
}

static void after_open(const char* path, int descriptor) {
  static const char* const names[kKinds] = {"perf-%d.map", "jit-%d.ranges", "jit-%d.dump"};
  if (descriptor < 0 || is_inside) return;
  begin_uncounted();
  const char* slash = strrchr(path, '/');
  for (enum Kind kind = 0; kind < (state.may_mark ? kKinds : kRanges); ++kind) {
    struct Watched* file = &state.files[kind];
    char name[32];
    snprintf(name, sizeof name, names[kind], getpid());
    const int is_symbol_file =
        strcmp(slash ? slash + 1 : path, name) == 0 && !writes_snapshots(kind);
    if (!is_symbol_file && file->descriptor != descriptor) continue;
    pthread_mutex_lock(&state.lock);
    if (is_symbol_file && !*file->path && realpath(path, file->path)) {
      file->read_up_to = kind == kJitdump ? kDumpHeaderBytes : 0;
    }
    __atomic_store_n(&file->descriptor, is_symbol_file ? descriptor : -2, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&state.lock);
  }
  end_uncounted();
}

/* Tells `jitfix record` whose files to collect. */
static void announce_process(void) {
  const char* list = getenv("JITFIX_PROCESSES");
  const int file = list ? open(list, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  if (file < 0) return;
  dprintf(file, "%d\n", getpid());
  close(file);
}

static void in_child(void) {
  begin_uncounted();
  pthread_mutex_init(&state.lock, NULL);
  for (enum Kind kind = 0; kind < kKinds; ++kind) {
    state.files[kind] = (struct Watched){.descriptor = -2};
  }
  state.last_mark = jitfix_private_now();
  announce_process();
  end_uncounted();
}

__attribute__((constructor)) static void start(void) {
  begin_uncounted();
  state.started = jitfix_private_now();
  state.may_mark = RUNNING_ON_VALGRIND && getenv("JITFIX_MARKS");
  announce_process();
  pthread_atfork(NULL, NULL, in_child);
  end_uncounted();
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
 */

/* Declares `real`, the function that the enclosing one wraps. */
#define FIND_REAL(name)                       \
  static __typeof__(name)* real;              \
  if (!real) {                                \
    CALLGRIND_TOGGLE_COLLECT;                 \
    *(void**)&real = dlsym(RTLD_NEXT, #name); \
    CALLGRIND_TOGGLE_COLLECT;                 \
  }

#define WRAP_OPEN(name, parameters, ...)                                                  \
  int name parameters {                                                                   \
    FIND_REAL(name)                                                                       \
    va_list rest;                                                                         \
    va_start(rest, flags);                                                                \
    const mode_t mode =                                                                   \
        (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
    va_end(rest);                                                                         \
    const int descriptor = real(__VA_ARGS__, mode);                                       \
    if ((flags & O_ACCMODE) != O_RDONLY) after_open(path, descriptor);                    \
    return descriptor;                                                                    \
  }

#define WRAP_FOPEN(name)                           \
  FILE* name(const char* path, const char* mode) { \
    FIND_REAL(name)                                \
    FILE* stream = real(path, mode);               \
    if (stream) after_open(path, stream->_fileno); \
    return stream;                                 \
  }

/* A write to any other file, which Callgrind counts, is a few comparisons and a jump. */
#define WRAP_WRITE(type, name, parameters, arguments, descriptor, stream)               \
  static __typeof__(name)* real_##name;                                                 \
  __attribute__((noinline)) static type watched_##name parameters {                     \
    FIND_REAL(name)                                                                     \
    __atomic_store_n(&real_##name, real, __ATOMIC_RELAXED);                             \
    const type result = real arguments;                                                 \
    after_write(descriptor, stream);                                                    \
    return result;                                                                      \
  }                                                                                     \
  type name parameters {                                                                \
    __typeof__(name)* real = __atomic_load_n(&real_##name, __ATOMIC_RELAXED);           \
    return real && !is_watched(descriptor) ? real arguments : watched_##name arguments; \
  }

#define WRAP_PRINT(name, parameters, call) \
  int name parameters {                    \
    va_list rest;                          \
    va_start(rest, format);                \
    const int result = call;               \
    va_end(rest);                          \
    return result;                         \
  }

int __vfprintf_chk(FILE* stream, int flag, const char* format, va_list rest);

/* clang-format off */
WRAP_OPEN(open, (const char* path, int flags, ...), path, flags)
WRAP_OPEN(open64, (const char* path, int flags, ...), path, flags)
WRAP_OPEN(openat, (int folder, const char* path, int flags, ...), folder, path, flags)
WRAP_FOPEN(fopen)
WRAP_FOPEN(fopen64)
WRAP_WRITE(ssize_t, write, (int file, const void* data, size_t size), (file, data, size), file, NULL)
WRAP_WRITE(ssize_t, writev, (int file, const struct iovec* parts, int count), (file, parts, count), file, NULL)
WRAP_WRITE(size_t, fwrite, (const void* data, size_t size, size_t count, FILE* to), (data, size, count, to), to->_fileno, to)
WRAP_WRITE(int, fputs, (const char* text, FILE* to), (text, to), to->_fileno, to)
WRAP_WRITE(int, vfprintf, (FILE* to, const char* format, va_list rest), (to, format, rest), to->_fileno, to)
WRAP_WRITE(int, __vfprintf_chk, (FILE* to, int flag, const char* format, va_list rest), (to, flag, format, rest), to->_fileno, to)
WRAP_PRINT(fprintf, (FILE* to, const char* format, ...), vfprintf(to, format, rest))
WRAP_PRINT(__fprintf_chk, (FILE* to, int flag, const char* format, ...), __vfprintf_chk(to, flag, format, rest))
/* clang-format on */

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
 */
