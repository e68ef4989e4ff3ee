/* An x86-64 JIT whose code misuses memory. Each of js_make, js_drop and js_use calls a function of
 * the run time; js_load reads through its argument.
 *
 * Usage: faulty_jit use-after-free | leak | crash | backtrace
 */
#include <execinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "jitfix.h"

typedef void* (*Helper)(void*);
typedef void* (*Compiled)(void* argument, Helper helper);

enum { kPage = 4096, kLeakedBytes = 40, kMostFrames = 8 };

/* push rbp; mov rbp, rsp; call rsi or mov eax, [rdi]; pop rbp; ret */
#define CALL_HELPER "\x55\x48\x89\xe5\xff\xd6\x5d\xc3"
#define LOAD "\x55\x48\x89\xe5\x8b\x07\x5d\xc3"

static void* make(void* unused) {
  (void)unused;
  return calloc(1, kLeakedBytes);
}

static void* drop(void* block) {
  free(block);
  return NULL;
}

static void* use(void* block) { return *(void* volatile*)block; }

static void* print_backtrace(void* unused) {
  void* frames[kMostFrames];
  backtrace_symbols_fd(frames, backtrace(frames, kMostFrames), 1);
  return unused;
}

static Compiled compile(char** next, const char* code, const char* name) {
  const size_t size = sizeof CALL_HELPER - 1;
  Compiled function = NULL;
  memcpy(*next, code, size);
  memcpy(&function, next, sizeof function);
  if (jitfix_log(*next, size, name) != 0) exit(1);
  *next += size;
  return function;
}

int main(int argc, char** argv) {
  char* next =
      mmap(NULL, kPage, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (argc < 2 || next == MAP_FAILED || jitfix_start() != 0) return 1;
  const Compiled js_make = compile(&next, CALL_HELPER, "js_make");
  const Compiled js_drop = compile(&next, CALL_HELPER, "js_drop");
  const Compiled js_use = compile(&next, CALL_HELPER, "js_use");
  const Compiled js_load = compile(&next, LOAD, "js_load");

  void* block = js_make(NULL, make);
  if (strcmp(argv[1], "leak") != 0) js_drop(block, drop);
  if (strcmp(argv[1], "use-after-free") == 0) js_use(block, use);
  if (strcmp(argv[1], "backtrace") == 0) js_use(NULL, print_backtrace);
  if (strcmp(argv[1], "crash") == 0) js_load(NULL, NULL);
  return 0;
}
