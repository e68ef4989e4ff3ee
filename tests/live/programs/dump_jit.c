/* An x86-64 JIT with a tiny code cache, which writes a jitdump. Functions take turns at four
   addresses; the odd ones loop three times as long as the even ones.
   Usage: dump_jit FUNCTIONS TURNS */
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { kPage = 4096, kSlotBytes = 64, kSlots = 4 };

struct Header {
  uint32_t magic, version, size, machine, reserved, pid;
  uint64_t time, flags;
};

struct Load {
  uint32_t kind, size;
  uint64_t time;
  uint32_t pid, tid;
  uint64_t vma, address, code_size, index;
};

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static FILE* open_dump(void) {
  char path[32];
  snprintf(path, sizeof path, "jit-%d.dump", getpid());
  FILE* dump = fopen(path, "w+");
  if (dump == NULL) exit(1);
  const struct Header header = {0x4A695444, 1, sizeof header, EM_X86_64, 0, (uint32_t)getpid(),
                                now(),      0};
  fwrite(&header, sizeof header, 1, dump);
  fflush(dump);
  /* perf finds the dump by this mapping. */
  if (mmap(NULL, kPage, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED) exit(1);
  return dump;
}

static void compile(uint8_t* at, uint32_t index, uint32_t turns, FILE* dump) {
  /* push rbp; mov rbp, rsp; mov ecx, turns; again: dec ecx; jnz again; pop rbp; ret */
  uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0xb9, 0, 0, 0, 0, 0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3};
  memcpy(code + 5, &turns, sizeof turns);
  memcpy(at, code, sizeof code);

  char name[32];
  const size_t name_size = (size_t)snprintf(name, sizeof name, "function_%u", index) + 1;
  const uint32_t pid = (uint32_t)getpid();
  const uint32_t size = (uint32_t)(sizeof(struct Load) + name_size + sizeof code);
  const struct Load load = {0,           size, now(), pid, pid, (uintptr_t)at, (uintptr_t)at,
                            sizeof code, index};
  fwrite(&load, sizeof load, 1, dump);
  fwrite(name, name_size, 1, dump);
  fwrite(code, sizeof code, 1, dump);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const uint32_t functions = (uint32_t)strtoul(argv[1], NULL, 10);
  const uint32_t turns = (uint32_t)strtoul(argv[2], NULL, 10);
  FILE* dump = open_dump();
  uint8_t* cache =
      mmap(NULL, kPage, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (cache == MAP_FAILED) return 1;

  for (uint32_t index = 0; index < functions; ++index) {
    uint8_t* slot = cache + (size_t)(index % kSlots) * kSlotBytes;
    compile(slot, index, index % 2 == 1 ? 3 * turns : turns, dump);
    void (*function)(void) = NULL;
    memcpy(&function, &slot, sizeof function);
    function();
  }
  return fclose(dump);
}
