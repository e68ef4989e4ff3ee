#include "watch.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

int watched_descriptors[kKinds];

/* A wrapper has no other place to keep anything. */
static struct {
  struct stat files[kKinds]; /* As they were last seen. */
  size_t rest_of_record;     /* Of the one that is being written to the jitdump. */
  pid_t process;
  pid_t owner_of_map; /* A forked child may go on writing to its parent's. */
  int has_v8;
  int keeps_v8_log;
} watch;

static void note(const char* event, pid_t process, uint64_t time, uint64_t number,
                 const char* text) {
  char head[96];
  const int size = snprintf(head, sizeof head, "%s %d %llu %llu ", event, process,
                            (unsigned long long)time, (unsigned long long)number);
  const struct iovec parts[] = {
      {head, (size_t)size}, {(void*)text, strcspn(text, "\n")}, {"\n", 1}};
  append_to("events", parts, 3);
}

static int is_called(const char* name, const char* pattern) {
  char own[48];
  snprintf(own, sizeof own, pattern, getpid());
  return fnmatch(own, name, 0) == 0;
}

const char* path_to_open(const char* path, char moved[kPathBytes]) {
  const char* name = strncmp(path, "./", 2) == 0 ? path + 2 : path;
  if (strncmp(name, "isolate-", 8) != 0 && strncmp(name, "jit-", 4) != 0) return path;
  const struct OwnWork work = begin_own_work();
  const int is_log = is_called(name, "isolate-*-%d-v8.log");
  watch.has_v8 |= is_log;
  const int is_moved =
      is_log ? !watch.keeps_v8_log : watch.has_v8 && is_called(name, "jit-%d.dump");
  if (is_moved && *raw_folder()) {
    /* A change of user can make the raw folder unwritable, and V8 would then print its log. */
    const char* folder = access(raw_folder(), W_OK) == 0 ? raw_folder() : "/tmp";
    snprintf(moved, kPathBytes, "%s/%s", folder, name);
    path = moved;
  }
  end_own_work(work);
  return path;
}

static int is_same_file(const struct stat* one, const struct stat* other) {
  return one->st_ino == other->st_ino && one->st_dev == other->st_dev;
}

static void begin_watching(enum Kind kind, const char* path, int descriptor) {
  struct stat file;
  if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode)) return;
  /* Some runtimes open their file again for each line. */
  if (!is_same_file(&file, &watch.files[kind]) || file.st_size < watch.files[kind].st_size) {
    char whole_path[kPathBytes];
    if (realpath(path, whole_path)) {
      note("open", getpid(), now(), (uint64_t)file.st_size, whole_path);
    }
    begin_marks(kind, (uint64_t)file.st_size);
  }
  watch.files[kind] = file;
  if (kind == kPerfMap) watch.owner_of_map = getpid();
  if (kind != kRanges || RUNNING_ON_VALGRIND) {
    __atomic_store_n(&watched_descriptors[kind], descriptor + 1, __ATOMIC_RELAXED);
  }
}

void after_open(const char* path, int descriptor) {
  static const char* const names[kKinds] = {"perf-%d.map", "jit-%d.ranges", "jit-%d.dump"};
  if (descriptor < 0) return;
  const char* slash = strrchr(path, '/');
  const char* name = slash ? slash + 1 : path;
  if (strncmp(name, "perf-", 5) != 0 && strncmp(name, "jit-", 4) != 0) return;
  const struct OwnWork work = begin_own_work();
  for (enum Kind kind = 0; kind < kKinds; ++kind) {
    if (is_called(name, names[kind])) begin_watching(kind, path, descriptor);
  }
  end_own_work(work);
}

/* A jitdump is written in many small pieces, and a flush after each would take too long. */
static int ends_record(const char* bytes, size_t size) {
  uint32_t words[3];
  if (watch.rest_of_record == 0 && bytes && size >= sizeof words) {
    memcpy(words, bytes, sizeof words);
    watch.rest_of_record = words[0] == 0x4A695444 /* The file's header. */ ? words[2] : words[1];
  }
  watch.rest_of_record -= size < watch.rest_of_record ? size : watch.rest_of_record;
  return watch.rest_of_record == 0;
}

/* The flush also keeps the file whole if the process is killed. */
static void note_growth(enum Kind kind, int descriptor, FILE* stream) {
  struct stat file;
  if (fstat(descriptor, &file) != 0 || !is_same_file(&file, &watch.files[kind])) {
    __atomic_store_n(&watched_descriptors[kind], 0, __ATOMIC_RELAXED);
    return;
  }
  if (stream && (fflush(stream) != 0 || fstat(descriptor, &file) != 0)) return;
  watch.files[kind].st_size = file.st_size;
  const uint64_t time = now();
  char writer[16];
  snprintf(writer, sizeof writer, "%d", getpid());
  if (kind == kPerfMap) note("size", watch.owner_of_map, time, (uint64_t)file.st_size, writer);
  if (RUNNING_ON_VALGRIND) mark_reuse(kind, descriptor, time);
}

void after_write(int descriptor, FILE* stream, const void* bytes, size_t size) {
  const struct OwnWork work = begin_own_work();
  for (enum Kind kind = 0; kind < kKinds; ++kind) {
    if (__atomic_load_n(&watched_descriptors[kind], __ATOMIC_RELAXED) != descriptor + 1) continue;
    const int is_whole = kind != kJitdump || RUNNING_ON_VALGRIND || ends_record(bytes, size);
    if (size > 0 && is_whole) note_growth(kind, descriptor, stream);
  }
  end_own_work(work);
}

static void in_child(void) {
  const struct OwnWork work = begin_own_work();
  unlock_marks();
  note("fork", getpid(), now(), (uint64_t)watch.process, "");
  watch.process = getpid();
  end_own_work(work);
}

__attribute__((constructor)) static void start(int count, char** words) {
  const struct OwnWork work = begin_own_work();
  watch.process = getpid();
  for (int index = 1; index < count; ++index) {
    /* The log is then what the user has asked for. */
    if (strcmp(words[index], "--prof") == 0) watch.keeps_v8_log = 1;
  }
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  const char* program = (const char*)getauxval(AT_EXECFN);
  note("exec", getpid(), now(), (uint64_t)watch.keeps_v8_log, program ? program : "");
  pthread_atfork(NULL, NULL, in_child);
  end_own_work(work);
}
