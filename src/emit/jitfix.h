/* Tells jitfix where a JIT's code is. For C99 and C++ on POSIX; there is nothing to link.
 *
 *     jitfix_start();                        once, before any code is compiled
 *     jitfix_log(code, size, "fib");         for each piece of code, before it runs
 *
 * jitfix_log_positions also gives source lines and inlined calls, and jitfix_unload says that code
 * is gone. All of these have times, by which perf's samples tell reused addresses apart.
 *
 * Lines go to jit-PID.ranges in $JITFIX_DIR, or else in $TMPDIR or /tmp. jitfix finds that file by
 * itself beside the profile or in the temporary directory. A program that changes its working
 * directory needs an absolute path there.
 *
 * Any thread may log. Each call is one write to a file in append mode, so they never mix, and a
 * crash loses at most the one being written. After fork, the child has a file of its own that
 * begins with what the parent had logged.
 */
#ifndef JITFIX_H
#define JITFIX_H

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h> /* For programs that have come to rely on this header for it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* This is C. NOLINTBEGIN(modernize-use-nullptr,readability-identifier-naming) */

/* A function, and a line in it. The file may be NULL and the line 0. */
struct jitfix_frame {
  const char* function;
  const char* file;
  unsigned line;
};

/* Where the bytes from offset `begin` up to `end` come from. The first of the `depth` frames is the
   compiled function's, and each further one was inlined into the one before. */
struct jitfix_position {
  size_t begin;
  size_t end;
  const struct jitfix_frame* frames;
  size_t depth;
};

#ifndef CLOCK_MONOTONIC /* Strict C hides it. */
int clock_gettime(int clock, struct timespec* time);
#endif

static inline unsigned long long jitfix_private_now(void) {
  struct timespec time = {0, 0};
#ifdef CLOCK_MONOTONIC
  clock_gettime(CLOCK_MONOTONIC, &time);
#else
  clock_gettime(1, &time);
#endif
  return (unsigned long long)time.tv_sec * 1000000000 + (unsigned long long)time.tv_nsec;
}

#ifndef JITFIX_DIRECTORY
#define JITFIX_DIRECTORY getenv("JITFIX_DIR")
#endif

/* Opens this process's file. In a directory that others can write to, the name could be a trap, so
   an existing file must be a plain one of ours, and a new one must really be new. */
static inline int jitfix_private_open(int flags) {
  const char* directory = JITFIX_DIRECTORY;
  char path[4096];
  struct stat status;
  int file;
  if (!directory || !*directory) directory = getenv("TMPDIR");
  if (!directory || !*directory) directory = "/tmp";
  snprintf(path, sizeof path, "%s/jit-%ld.ranges", directory, (long)getpid());

  if (flags & O_TRUNC) unlink(path);
#ifdef O_NOFOLLOW
  flags |= O_NOFOLLOW | O_CLOEXEC;
#endif
  file = open(path, flags | O_NONBLOCK | ((flags & O_TRUNC) ? O_EXCL : 0), 0644);
  if (file < 0) return -1;
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid()) {
    return file;
  }
  close(file);
  return -1;
}

/* The parent's file and its length, while the calling thread forks. */
struct jitfix_private_fork {
  int file;
  off_t length;
};

static inline struct jitfix_private_fork* jitfix_private_forking(void) {
  static __thread struct jitfix_private_fork state;
  return &state;
}

static inline void jitfix_private_before_fork(void) {
  struct jitfix_private_fork* parent = jitfix_private_forking();
  struct stat status;
  parent->file = jitfix_private_open(O_RDONLY);
  parent->length = parent->file >= 0 && fstat(parent->file, &status) == 0 ? status.st_size : 0;
}

static inline void jitfix_private_after_fork(void) {
  if (jitfix_private_forking()->file >= 0) close(jitfix_private_forking()->file);
}

static inline void jitfix_private_in_child(void) {
  struct jitfix_private_fork* parent = jitfix_private_forking();
  const int file = jitfix_private_open(O_WRONLY | O_CREAT | O_TRUNC);
  char buffer[4096];
  while (file >= 0 && parent->length > 0) {
    const size_t left = (size_t)parent->length;
    const ssize_t count = read(parent->file, buffer, left < sizeof buffer ? left : sizeof buffer);
    if (count <= 0 || write(file, buffer, (size_t)count) != count) break;
    parent->length -= count;
  }
  if (file >= 0) close(file);
  jitfix_private_after_fork();
}

/* Begins an empty file, in place of one that an earlier process with this id has left.
   Returns 0, or -1 if the file cannot be written. */
static inline int jitfix_start(void) {
  const int file = jitfix_private_open(O_WRONLY | O_CREAT | O_TRUNC);
  if (file < 0) return -1;
  close(file);
  return pthread_atfork(jitfix_private_before_fork, jitfix_private_after_fork,
                        jitfix_private_in_child) == 0
             ? 0
             : -1;
}

/* What one call writes. */
struct jitfix_private_text {
  char* bytes;
  size_t length;
  size_t room;
  int failed;
};

static inline char* jitfix_private_room(struct jitfix_private_text* text, size_t size) {
  if (!text->failed && text->length + size > text->room) {
    char* larger = (char*)realloc(text->bytes, text->room = 2 * (text->length + size));
    if (larger) text->bytes = larger;
    text->failed = !larger;
  }
  return text->failed ? NULL : text->bytes + text->length;
}

static inline void jitfix_private_put(struct jitfix_private_text* text, const char* bytes,
                                      size_t size) {
  char* room = jitfix_private_room(text, size);
  if (!room) return;
  memcpy(room, bytes, size);
  text->length += size;
}

/* In base 10 or 16. A busy JIT logs millions of numbers, which printf spells too slowly. */
static inline void jitfix_private_number(struct jitfix_private_text* text, const char* prefix,
                                         unsigned long long number, unsigned base) {
  char digits[20];
  size_t first = sizeof digits;
  do {
    digits[--first] = "0123456789abcdef"[number % base];
    number /= base;
  } while (number > 0);
  jitfix_private_put(text, prefix, strlen(prefix));
  jitfix_private_put(text, digits + first, sizeof digits - first);
}

static inline void jitfix_private_name(struct jitfix_private_text* text, const char* name,
                                       char end) {
  char* room = jitfix_private_room(text, 2 * strlen(name) + 1);
  if (!room) return;
  for (; *name; ++name) {
    const int is_break = *name == '\n' || *name == '\r' || *name == end;
    *room++ = (char)(is_break ? '\\' : *name);
    if (is_break) *room++ = (char)(*name == '\n' ? 'n' : (*name == '\r' ? 'r' : 't'));
  }
  *room++ = end;
  text->length = (size_t)(room - text->bytes);
}

static inline int jitfix_private_write(struct jitfix_private_text* text) {
  const int file = text->failed ? -1 : jitfix_private_open(O_WRONLY | O_CREAT | O_APPEND);
  const int written = file >= 0 && write(file, text->bytes, text->length) == (ssize_t)text->length;
  if (file >= 0) close(file);
  free(text->bytes);
  return written ? 0 : -1;
}

struct jitfix_private_function {
  const struct jitfix_frame* frame;
  size_t number;
};

/* The functions that one call has listed, as a hash table by the addresses of name and file. */
struct jitfix_private_functions {
  struct jitfix_private_function* slots;
  size_t size; /* A power of two, and more than there are frames. */
  size_t count;
};

/* Returns the number of the frame's function, and lists that function if it is new. */
static inline size_t jitfix_private_list(struct jitfix_private_text* text,
                                         struct jitfix_private_functions* functions,
                                         const struct jitfix_frame* frame) {
  /* Multiplying by the golden ratio spreads addresses that lie close together. */
  const uint64_t key = ((uintptr_t)frame->function ^ (uintptr_t)frame->file >> 1) & 0xffffffff;
  size_t index = (size_t)(key * 0x9e3779b9 >> 24);
  struct jitfix_private_function* slot;
  while ((slot = &functions->slots[index++ & (functions->size - 1)])->frame) {
    if (slot->frame->function == frame->function && slot->frame->file == frame->file) {
      return slot->number;
    }
  }
  slot->frame = frame;
  slot->number = functions->count++;
  jitfix_private_number(text, "#+f ", slot->number, 10);
  jitfix_private_put(text, " ", 1);
  jitfix_private_name(text, frame->file ? frame->file : "", '\t');
  jitfix_private_name(text, frame->function, '\n');
  return slot->number;
}

static inline void jitfix_private_position(struct jitfix_private_text* text,
                                           struct jitfix_private_functions* functions,
                                           const struct jitfix_position* position) {
  size_t depth;
  /* New functions get their lines before the position's line begins. */
  for (depth = 0; depth < position->depth; ++depth) {
    jitfix_private_list(text, functions, &position->frames[depth]);
  }
  jitfix_private_number(text, "#+p ", position->begin, 16);
  jitfix_private_number(text, " ", position->end, 16);
  for (depth = 0; depth < position->depth; ++depth) {
    const struct jitfix_frame* frame = &position->frames[depth];
    jitfix_private_number(text, " ", jitfix_private_list(text, functions, frame), 10);
    jitfix_private_number(text, ":", frame->line, 10);
  }
  jitfix_private_put(text, "\n", 1);
}

static inline void jitfix_private_positions(struct jitfix_private_text* text,
                                            const struct jitfix_position* positions, size_t count) {
  struct jitfix_private_functions functions = {NULL, 1, 0};
  size_t frames = 0;
  size_t index;
  for (index = 0; index < count; ++index) frames += positions[index].depth;
  while (functions.size < 2 * frames) functions.size *= 2;
  functions.slots =
      (struct jitfix_private_function*)calloc(functions.size, sizeof *functions.slots);
  if (!functions.slots) text->failed = 1;
  for (index = 0; index < count && !text->failed; ++index) {
    jitfix_private_position(text, &functions, &positions[index]);
  }
  free(functions.slots);
}

/* `time` is in nanoseconds of CLOCK_MONOTONIC, or 0 for code that has always been there. */
static inline int jitfix_log_at(unsigned long long time, const void* code, size_t size,
                                const char* name, const struct jitfix_position* positions,
                                size_t count) {
  const unsigned long long start = (uintptr_t)code;
  struct jitfix_private_text text = {NULL, 0, 0, 0};
  jitfix_private_number(&text, "#+t ", time, 10);
  jitfix_private_number(&text, "\n0x", start, 16);
  jitfix_private_number(&text, " 0x", start + size, 16);
  jitfix_private_put(&text, " ", 1);
  jitfix_private_name(&text, name, '\n');
  jitfix_private_positions(&text, positions, count);
  return jitfix_private_write(&text);
}

/* Says that the `size` bytes at `code` are called `name`. Like the calls below, it returns 0, or -1
   if that was not logged. */
static inline int jitfix_log(const void* code, size_t size, const char* name) {
  return jitfix_log_at(jitfix_private_now(), code, size, name, NULL, 0);
}

/* The same, with `count` positions. */
static inline int jitfix_log_positions(const void* code, size_t size, const char* name,
                                       const struct jitfix_position* positions, size_t count) {
  return jitfix_log_at(jitfix_private_now(), code, size, name, positions, count);
}

#ifdef CALLGRIND_DUMP_STATS_AT
static inline void jitfix_private_mark(unsigned long long time) {
  char text[48];
  snprintf(text, sizeof text, "jitfix mark %llu", time);
  CALLGRIND_DUMP_STATS_AT(text);
}

/* With <valgrind/callgrind.h> included first: jitfix_log for code at an address that is reused,
   before it runs. It ends a Callgrind part, and jitfix names each part by the code that was there.
 */
static inline int jitfix_mark_and_log(const void* code, size_t size, const char* name) {
  const unsigned long long time = jitfix_private_now();
  jitfix_private_mark(time - 1);
  return jitfix_log_at(time, code, size, name, NULL, 0);
}
#endif

/* Says that the code which starts at `code` is gone. A move is this and a new log. */
static inline int jitfix_unload(const void* code) {
  struct jitfix_private_text text = {NULL, 0, 0, 0};
  jitfix_private_number(&text, "#+t ", jitfix_private_now(), 10);
  jitfix_private_number(&text, "\n#+u 0x", (uintptr_t)code, 16);
  jitfix_private_put(&text, "\n", 1);
  return jitfix_private_write(&text);
}

/* NOLINTEND(modernize-use-nullptr,readability-identifier-naming) */

#endif /* JITFIX_H */
