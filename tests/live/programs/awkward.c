/* A program that does what profilers find awkward, as its first argument says. It has a small
 * x86-64 JIT with a perf map, which runs `early` before that and `late` after it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static FILE* map;
static unsigned char* code;
static char** words;

static void open_map(const char* mode) {
  char path[4096];
  snprintf(path, sizeof path, "%s/perf-%d.map", getenv("TMPDIR"), getpid());
  map = fopen(path, mode);
}

/* A loop of N turns is 2 N + 2 instructions. */
static void run(unsigned char* place, unsigned turns) {
  unsigned char loop[] = {0xb9, 0, 0, 0, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
  memcpy(loop + 1, &turns, sizeof turns);
  memcpy(place, loop, sizeof loop);
  void (*function)(void) = NULL;
  memcpy(&function, &place, sizeof function);
  function();
}

static void list(const unsigned char* place, const char* name) {
  fprintf(map, "%lx a %s", (unsigned long)place, name);
  fputc('\n', map);
  fflush(map);
}

static void compile_and_run(unsigned char* place, const char* name, unsigned turns) {
  list(place, name);
  run(place, turns);
}

static void wait_for_child(void) {
  int status = 0;
  wait(&status);
  printf("child %d\n", status);
}

static void forks(void) {
  if (fork() == 0) {
    run(code, 3000);
    compile_and_run(code, "childs", 4000);
    exit(3);
  }
  wait_for_child();
}

static void execs(void) { execl(words[0], words[0], "nothing", NULL); }

static void spawns_unlisted(void) {
  if (fork() == 0) execl(words[0], words[0], "unlisted", NULL);
  wait_for_child();
}

static void becomes_daemon(void) {
  if (fork() != 0) return;
  setsid();
  closefrom(0);
  for (int count = 0; count < 300 && access("../stop", F_OK) != 0; ++count) usleep(100000);
  _exit(0);
}

static void closes_descriptors(void) {
  closefrom(3);
  for (int count = 0; count < 8; ++count) open("own", O_WRONLY | O_CREAT | O_APPEND, 0600);
  open_map("a");
}

static void counts_descriptors(void) { printf("first free descriptor %d\n", dup(0)); }
static void resets_profiling_signal(void) { signal(SIGPROF, SIG_DFL), run(code, 30000000); }
static void changes_directory(void) { printf("%d\n", chdir("/")); }
static void clears_environment(void) { clearenv(); }
static void duplicates_map(void) { map = fdopen(dup(fileno(map)), "a"); }

static void* list_for_ever(void* unused) {
  for (;; pthread_testcancel()) list(code + 512, "busy");
  return unused;
}

static void cancels_threads(void) {
  for (int count = 0; count < 20; ++count) {
    pthread_t thread;
    pthread_create(&thread, NULL, list_for_ever, NULL);
    usleep(200);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
  }
}

static ssize_t print_size(void* cookie, const char* bytes, size_t size) {
  (void)cookie, (void)bytes;
  return printf("%zu bytes\n", size) > 0 ? (ssize_t)size : -1;
}

static void writes_to_cookie(void) {
  FILE* stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = print_size});
  for (int count = 0; count < 100; ++count) fprintf(stream, "%d", count);
  fclose(stream);
}

static void copies_input(void) {
  for (int byte; (byte = getchar()) != EOF;) putchar(byte);
}

static volatile sig_atomic_t received[NSIG];
static void count_signal(int number) { ++received[number]; }

static void handles_signals(void) {
  const int numbers[] = {SIGHUP, SIGINT, SIGUSR1, SIGTERM};
  for (int index = 0; index < 4; ++index) {
    printf("%d", signal(numbers[index], count_signal) == SIG_DFL);
  }
  puts(" ready");
  while (!received[SIGHUP] && !received[SIGINT] && !received[SIGUSR1]) usleep(1000);
  for (int count = 0; count < 20; ++count) usleep(10000);
  for (int index = 0; index < 4; ++index) printf("%d ", received[numbers[index]]);
}

static void waits(void) {
  puts("ready");
  sleep(30);
}

static void is_killed(void) {
  if (fork() == 0) _exit(kill(getppid(), SIGKILL));
  sleep(30);
}

static void nothing(void) {}

static const struct {
  const char* name;
  void (*act)(void);
} kModes[] = {{"nothing", nothing},
              {"fork", forks},
              {"exec", execs},
              {"spawn", spawns_unlisted},
              {"daemon", becomes_daemon},
              {"close", closes_descriptors},
              {"chdir", changes_directory},
              {"clearenv", clears_environment},
              {"dup", duplicates_map},
              {"cancel", cancels_threads},
              {"cookie", writes_to_cookie},
              {"stdin", copies_input},
              {"signals", handles_signals},
              {"wait", waits},
              {"killed", is_killed},
              {"descriptors", counts_descriptors},
              {"sigprof", resets_profiling_signal}};

/* With a second argument, `late` takes the address of `early`. */
int main(int count, char** arguments) {
  words = arguments;
  setvbuf(stdout, NULL, _IONBF, 0);
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): each process has its code at the same address. */
  code = mmap((void*)0x50000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const unsigned turns = getenv("TURNS") ? (unsigned)atoi(getenv("TURNS")) : 1000;
  if (strcmp(words[1], "unlisted") == 0) return run(code, turns), 0;
  open_map("w");
  if (strcmp(words[1], "list-at-exit") == 0) return run(code, turns), list(code, "early"), 0;
  compile_and_run(code, "early", turns);
  for (size_t index = 0; index < sizeof kModes / sizeof *kModes; ++index) {
    if (strcmp(words[1], kModes[index].name) == 0) kModes[index].act();
  }
  compile_and_run(count > 2 ? code : code + 64, "late", 2 * turns);
  puts("done");
  return 0;
}
