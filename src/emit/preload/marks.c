#include "marks.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common.h"

enum { kDumpHeaderBytes = 40 };

struct Range {
  uint64_t start;
  uint64_t end;
};

/* A wrapper has no other place to keep anything. */
static struct {
  pthread_mutex_t lock;
  off_t read_up_to[kKinds];
  uint64_t time_of_ranges; /* From the latest `#+t`. */
  void* occupied;          /* A tree of all the ranges that there have been. */
  int logs_late;
} marks = {.lock = PTHREAD_MUTEX_INITIALIZER};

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
  for (struct Range** old; (old = tfind(range, &marks.occupied, compare_ranges)); is_reused = 1) {
    struct Range* joined = *old;
    tdelete(joined, &marks.occupied, compare_ranges);
    if (joined->start < range->start) range->start = joined->start;
    if (joined->end > range->end) range->end = joined->end;
    free(joined);
  }
  tsearch(range, &marks.occupied, compare_ranges);
  return is_reused;
}

static void note_load(uint64_t start, uint64_t end, uint64_t time) {
  if (!marks.logs_late && occupy(start, end)) mark_before(time);
}

static void read_line(enum Kind kind, char* line, uint64_t time) {
  if (strncmp(line, "#+t ", 4) == 0) marks.time_of_ranges = strtoull(line + 4, NULL, 10);
  char* rest = NULL;
  const uint64_t start = strtoull(line, &rest, 16);
  if (*rest != ' ') return;
  const uint64_t second = strtoull(rest, &rest, 16);
  if (*rest != ' ') return;
  /* HotSpot logs code after it has begun to run, so a mark would come too late. */
  if (strcmp(rest, " Interpreter") == 0) marks.logs_late = 1;
  /* V8's bytecode is overwritten all the time, and never runs. */
  const char* colon = strchr(rest, ':');
  if (kind == kRanges) note_load(start, second, marks.time_of_ranges);
  if (kind == kPerfMap && (!colon || colon[1] != '~')) note_load(start, start + second, time);
}

/* These two return how many bytes of whole entries they have read. */
static size_t read_lines(enum Kind kind, char* bytes, size_t size, uint64_t time) {
  char* line = bytes;
  for (char* end; (end = memchr(line, '\n', size - (size_t)(line - bytes))); line = end + 1) {
    *end = '\0';
    read_line(kind, line, time);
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

static void read_news(enum Kind kind, int file, uint64_t time) {
  const off_t news = lseek(file, 0, SEEK_END) - marks.read_up_to[kind];
  char* bytes = news > 0 ? malloc((size_t)news) : NULL;
  const ssize_t size = bytes ? pread(file, bytes, (size_t)news, marks.read_up_to[kind]) : 0;
  if (size > 0) {
    marks.read_up_to[kind] +=
        (off_t)(kind == kJitdump ? read_records(bytes, (size_t)size)
                                 : read_lines(kind, bytes, (size_t)size, time));
  }
  free(bytes);
}

void mark_reuse(enum Kind kind, int descriptor, uint64_t time) {
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  pthread_mutex_lock(&marks.lock);
  read_news(kind, file, time);
  pthread_mutex_unlock(&marks.lock);
  close(file);
}

void begin_marks(enum Kind kind, uint64_t size) {
  marks.read_up_to[kind] = kind == kJitdump && size == 0 ? kDumpHeaderBytes : (off_t)size;
}

void unlock_marks(void) { pthread_mutex_init(&marks.lock, NULL); }
