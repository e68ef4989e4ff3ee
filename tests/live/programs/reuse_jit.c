/* An x86-64 JIT that puts four functions at one address. genN runs 2,000 N + 1 instructions.
 * With the argument "mark" it ends Callgrind's parts itself; with a number, it finally sends that
 * signal to its process group. */
#include <signal.h>
#include <sys/mman.h>
#include <valgrind/callgrind.h>

#include "jitfix.h"

int main(int argc, char** argv) {
  static const unsigned char countdown[] = {0xff, 0xcf, 0x75, 0xfc, 0xc3}; /* dec, jnz, ret */
  void* code =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (code == MAP_FAILED || jitfix_start() != 0) return 1;
  const int marks = argc > 1 && strcmp(argv[1], "mark") == 0;
  for (int generation = 1; generation <= 4; ++generation) {
    char name[16];
    snprintf(name, sizeof name, "gen%d", generation);
    memcpy(code, countdown, sizeof countdown);
    (marks ? jitfix_mark_and_log : jitfix_log)(code, sizeof countdown, name);
    void (*function)(int) = NULL;
    memcpy(&function, &code, sizeof function);
    function(1000 * generation);
  }
  return argc > 1 && !marks ? kill(0, atoi(argv[1])) : 0;
}
