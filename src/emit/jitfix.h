/* Tells jitfix where a JIT's code is. For C99 and C++ on POSIX; there is nothing to link.
 *
 *     jitfix_start();                        once, before any code is compiled
 *     jitfix_log(code, size, "fib");         for each piece of code, before it runs
 *
 * Lines go to jit-PID.ranges in $JITFIX_DIR, or else in $TMPDIR or /tmp. jitfix finds that file by
 * itself beside the profile or in the temporary directory. A program that changes its working
 * directory needs an absolute path there.
 *
 * Any thread may log. Each line is one write to a file in append mode, so lines never mix, and a
 * crash loses at most the one being written. After fork, the child has a file of its own that
 * begins with what the parent had logged.
 */
#ifndef JITFIX_H
#define JITFIX_H

#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opens this process's file. In a directory that others can write to, the name could be a trap, so
   an existing file must be a plain one of ours, and a new one must really be new. */
static inline int jitfix_private_open(int flags) {
  const char* directory = getenv("JITFIX_DIR");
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

/* Says that the `size` bytes at `code` are called `name`. Returns 0, or -1 if that was not logged.
 */
static inline int jitfix_log(const void* code, size_t size, const char* name) {
  const unsigned long long start = (uintptr_t)code;
  const size_t room = 2 * strlen(name) + 48;
  char* line = (char*)malloc(room);
  size_t length;
  int file;
  int written;
  if (!line) return -1;
  length = (size_t)snprintf(line, room, "0x%llx 0x%llx ", start, start + size);
  for (; *name; ++name) {
    const int is_break = *name == '\n' || *name == '\r';
    line[length++] = (char)(is_break ? '\\' : *name);
    if (is_break) line[length++] = *name == '\n' ? 'n' : 'r';
  }
  line[length++] = '\n';

  file = jitfix_private_open(O_WRONLY | O_CREAT | O_APPEND);
  written = file >= 0 && write(file, line, length) == (ssize_t)length;
  if (file >= 0) close(file);
  free(line);
  return written ? 0 : -1;
}

#endif /* JITFIX_H */
