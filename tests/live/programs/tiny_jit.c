/* A small x86-64 JIT whose instruction counts are known. Per round:
 *
 *   dispatch      406   calls inner_loop, then jumps to tail_called
 *   inner_loop   2005
 *   tail_called   602
 *   first_half    101   falls through into second_half
 *   second_half   142
 *
 * Afterwards make_buffer allocates 4096 bytes five times and frees none. With `overrun`, it also
 * reads past them. Built with -DWITH_GC, it takes them from Boehm's collector.
 *
 * Usage: tiny_jit ROUNDS [overrun]
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "jitfix.h"

#ifdef WITH_GC
#include <gc.h>
#define ALLOCATE GC_malloc
#else
#define ALLOCATE malloc
#endif

enum { kPage = 4096, kBuffers = 5 };

struct Assembler {
  uint8_t* function;
  uint8_t* next;
};

static void emit(struct Assembler* code, const void* bytes, size_t size) {
  memcpy(code->next, bytes, size);
  code->next += size;
}

#define EMIT(code, literal) emit(code, literal, sizeof(literal) - 1)
#define ENTER "\x55\x48\x89\xe5" /* push rbp; mov rbp, rsp */
#define LEAVE "\x5d"             /* pop rbp */
#define RETURN "\xc3"
#define CALL "\xe8"
#define JUMP "\xe9"

/* 1 + 2 * turns instructions: mov ecx, turns; again: dec ecx; jnz again */
static void emit_loop(struct Assembler* code, uint32_t turns) {
  EMIT(code, "\xb9");
  emit(code, &turns, sizeof turns);
  EMIT(code, "\xff\xc9\x75\xfc");
}

static void emit_target(struct Assembler* code, const uint8_t* target) {
  const int32_t distance = (int32_t)(target - (code->next + sizeof distance));
  emit(code, &distance, sizeof distance);
}

static uint8_t* finish(struct Assembler* code, const char* name) {
  uint8_t* function = code->function;
  if (jitfix_log(function, (size_t)(code->next - function), name) != 0) exit(1);
  code->function = code->next;
  return function;
}

static uint8_t* compile_dispatch(struct Assembler* code) {
  EMIT(code, ENTER);
  emit_loop(code, 1000);
  EMIT(code, LEAVE RETURN);
  const uint8_t* inner_loop = finish(code, "inner_loop");

  emit_loop(code, 300);
  EMIT(code, RETURN);
  const uint8_t* tail_called = finish(code, "tail_called");

  EMIT(code, ENTER);
  emit_loop(code, 200);
  EMIT(code, CALL);
  emit_target(code, inner_loop);
  EMIT(code, LEAVE JUMP);
  emit_target(code, tail_called);
  return finish(code, "dispatch");
}

static uint8_t* compile_halves(struct Assembler* code) {
  emit_loop(code, 50);
  uint8_t* first_half = finish(code, "first_half");
  emit_loop(code, 70);
  EMIT(code, RETURN);
  finish(code, "second_half");
  return first_half;
}

static uint8_t* compile_make_buffer(struct Assembler* code, int overrun) {
  void* (*const allocate)(size_t) = ALLOCATE;
  EMIT(code, ENTER "\xbf\x00\x10\x00\x00\x48\xb8"); /* mov edi, 4096; mov rax, ... */
  emit(code, &allocate, sizeof allocate);
  EMIT(code, "\xff\xd0");                                  /* call rax */
  if (overrun) EMIT(code, "\x48\x8b\x80\x00\x10\x00\x00"); /* mov rax, [rax + 4096] */
  EMIT(code, LEAVE RETURN);
  return finish(code, "make_buffer");
}

static void run(const uint8_t* code, long times) {
  void (*function)(void) = NULL;
  memcpy(&function, &code, sizeof function);
  while (times-- > 0) function();
}

int main(int argc, char** argv) {
  uint8_t* memory =
      mmap(NULL, kPage, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (argc < 2 || memory == MAP_FAILED || jitfix_start() != 0) return 1;
  struct Assembler code = {memory, memory};
  const uint8_t* dispatch = compile_dispatch(&code);
  const uint8_t* halves = compile_halves(&code);
  const uint8_t* make_buffer = compile_make_buffer(&code, argc > 2);

  const long rounds = strtol(argv[1], NULL, 10);
  run(dispatch, rounds);
  run(halves, rounds);
  run(make_buffer, kBuffers);
  return 0;
}
