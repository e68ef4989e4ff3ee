/* gdb_jit TURNS OBJECT...
 * A JIT with nothing but GDB's interface. It puts the objects' code at one address in turn, and
 * calls the Nth with N times TURNS. It blocks all signals, and has a use of its own for SIGTRAP. */
#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct Entry {
  struct Entry *next, *previous;
  const char* object;
  uint64_t size;
};

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming) */
static volatile struct {
  uint32_t version, action;
  struct Entry *relevant, *first;
} __jit_debug_descriptor = {1, 0, NULL, NULL};

__attribute__((noinline)) static void __jit_debug_register_code(void) { __asm__ volatile(""); }
/* NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming) */

static void announce(struct Entry* entry, uint32_t action) {
  __jit_debug_descriptor.relevant = entry;
  __jit_debug_descriptor.action = action;
  __jit_debug_register_code();
}

static volatile sig_atomic_t traps;
static void count_trap(int number) { traps += number == SIGTRAP; }

int main(int count, char** words) {
  static char object[1 << 16];
  char* code =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGTRAP, count_trap);
  raise(SIGTRAP);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  for (int index = 2; index < count; ++index) {
    struct Entry entry = {NULL, NULL, object,
                          fread(object, 1, sizeof object, fopen(words[index], "rb"))};
    Elf64_Shdr* text = (Elf64_Shdr*)(object + ((Elf64_Ehdr*)object)->e_shoff) + 1;
    text->sh_addr = (uintptr_t)memcpy(code, object + text->sh_offset, text->sh_size);
    announce(&entry, 1);
    void (*function)(long) = NULL;
    memcpy(&function, &code, sizeof function);
    function(atol(words[1]) * (index - 1));
    announce(&entry, 2);
  }
  printf("%d trap\n", traps);
  return 0;
}
