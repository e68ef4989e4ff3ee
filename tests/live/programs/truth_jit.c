/* An x86-64 JIT whose samples tell the truth: leaf_N runs with N in rdi. It writes a jitdump with
   lines and unwind data, and its code has no frame pointers. Each leaf is called by outer_N.
   Usage: truth_jit FUNCTIONS TURNS OPTIONS, where the options are letters:
     r reuse addresses    m move each function, and run unlisted code in its place
     f fork half way      w protect the code anew for each function    d keep it in a memfd */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kCache = 1 << 22, kSlot = 64, kLeafAt = 32, kLoad = 0, kMove = 1, kLines = 2, kUnwind = 4 };

/* sub rsp, 8; call leaf; add rsp, 8; ret */
static const uint8_t outer[] = {0x48, 0x83, 0xec, 8,    0xe8, kLeafAt - 9, 0,
                                0,    0,    0x48, 0x83, 0xc4, 8,           0xc3};
/* nop; again: dec rsi; jnz again; ret */
static const uint8_t leaf[] = {0x90, 0x48, 0xff, 0xce, 0x75, 0xfb, 0xc3};

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void put(FILE* dump, uint64_t word) { fwrite(&word, sizeof word, 1, dump); }
static uint64_t halves(uint64_t low, uint64_t high) { return low | high << 32; }
static uint64_t task(void) { return halves((uint64_t)getpid(), (uint64_t)getpid()); }

static void begin_record(FILE* dump, uint64_t kind, size_t body) {
  put(dump, halves(kind, 16 + body));
  put(dump, now());
}

static FILE* open_dump(void) {
  char path[32];
  snprintf(path, sizeof path, "jit-%d.dump", getpid());
  FILE* dump = fopen(path, "w+");
  if (dump == NULL) exit(1);
  const uint64_t header[] = {halves(0x4A695444, 1), halves(40, EM_X86_64), halves(0, task()), now(),
                             0};
  fwrite(header, sizeof header, 1, dump);
  fflush(dump);
  if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED) exit(1);
  return dump;
}

static void log_unwinding(FILE* dump, size_t size, int has_frame) {
  /* A CIE: the frame is rsp + 8, with the return address on top. An FDE: rsp + 16 from 4 to 13. */
  uint8_t frames[48] = {20, 0,    0,    0, 0, 0,    0, 0, 1, 'z', 'R', 0, 1, 0x78, 16,
                        1,  0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0, 20,  0,   0, 0, 28};
  frames[36] = (uint8_t)size;
  if (has_frame) memcpy(frames + 41, (uint8_t[]){0x44, 0x0e, 16, 0x49, 0x0e, 8}, 6);
  begin_record(dump, kUnwind, 24 + sizeof frames);
  put(dump, sizeof frames);
  put(dump, 0);
  put(dump, 0);
  fwrite(frames, sizeof frames, 1, dump);
}

static void log_code(FILE* dump, const uint8_t* code, size_t size, const char* kind, long number) {
  static const char file[] = "program.src";
  begin_record(dump, kLines, 16 + 2 * (16 + sizeof file));
  put(dump, (uintptr_t)code);
  put(dump, 2);
  for (uint64_t row = 0; row < 2; ++row) {
    put(dump, (uintptr_t)code + row);
    put(dump, row + 1);
    fwrite(file, sizeof file, 1, dump);
  }
  log_unwinding(dump, size, size == sizeof outer);

  char name[32];
  const size_t name_size = (size_t)snprintf(name, sizeof name, "%s_%ld", kind, number) + 1;
  const uint64_t fields[] = {task(), (uintptr_t)code, (uintptr_t)code, size, (uint64_t)ftell(dump)};
  begin_record(dump, kLoad, sizeof fields + name_size + size);
  fwrite(fields, sizeof fields, 1, dump);
  fwrite(name, name_size, 1, dump);
  fwrite(code, size, 1, dump);
}

static void log_move(FILE* dump, const uint8_t* from, const uint8_t* to, size_t size) {
  const uint64_t fields[] = {task(), (uintptr_t)to, (uintptr_t)from, (uintptr_t)to, size, 0};
  begin_record(dump, kMove, sizeof fields);
  fwrite(fields, sizeof fields, 1, dump);
}

static void run(const uint8_t* code, long number, long turns) {
  void (*function)(long, long) = NULL;
  memcpy(&function, &code, sizeof function);
  function(number, turns);
}

static uint8_t* make_cache(int in_memfd) {
  const int file = in_memfd ? memfd_create("jit", 0) : -1;
  if (in_memfd && ftruncate(file, kCache) != 0) exit(1);
  uint8_t* cache = mmap(NULL, kCache, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | (in_memfd ? 0 : MAP_ANONYMOUS), file, 0);
  if (cache == MAP_FAILED) exit(1);
  return cache;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const long functions = strtol(argv[1], NULL, 10);
  const long turns = strtol(argv[2], NULL, 10);
  const char* options = argv[3];
  FILE* dump = open_dump();
  uint8_t* cache = make_cache(strchr(options, 'd') != NULL);
  long first_number = 1;
  for (long index = 0; index < functions; ++index) {
    uint8_t* slot = cache + (strchr(options, 'r') ? index % 3 : index) * kSlot;
    const long number = first_number + index;
    if (strchr(options, 'w')) mprotect(cache, kCache, PROT_READ | PROT_WRITE);
    memcpy(slot, outer, sizeof outer);
    memcpy(slot + kLeafAt, leaf, sizeof leaf);
    if (strchr(options, 'w')) mprotect(cache, kCache, PROT_READ | PROT_WRITE | PROT_EXEC);
    log_code(dump, slot, sizeof outer, "outer", number);
    log_code(dump, slot + kLeafAt, sizeof leaf, "leaf", number);
    fflush(dump);
    if (strchr(options, 'f') && index == functions / 2 && fork() == 0) {
      dump = open_dump();
      first_number += 1000;
    }
    run(slot, number, turns);
    if (!strchr(options, 'm')) continue;
    uint8_t* elsewhere = memcpy(slot + kCache / 2, slot, kSlot);
    log_move(dump, slot, elsewhere, sizeof outer);
    log_move(dump, slot + kLeafAt, elsewhere + kLeafAt, sizeof leaf);
    run(elsewhere, number, turns);
    if (!strchr(options, 'r')) run(slot, 0, turns);
  }
  while (wait(NULL) > 0) {
  }
  return fclose(dump);
}
