/* Saves the objects that a program announces through GDB's JIT interface, in the format that
 * `symbols/gdb_objects.cpp` describes.
 *
 * The program calls an empty function, in which gdb would set a breakpoint. So does this library:
 * the function may be one byte long, and its callers may count on it to keep every register, so
 * nothing but a trap fits. The program's own use of SIGTRAP is kept working. For x86-64 only. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "common.h"
#include "loaded_symbols.h"

struct Entry {
  struct Entry *next, *previous;
  void* object;
  uint64_t size;
};

enum Action { kRegister = 1, kUnregister = 2 };

struct Descriptor {
  uint32_t version, action;
  struct Entry *relevant, *first;
};

enum { kMostInterfaces = 256, kMostObjects = 4096 };
static const unsigned char kTrap = 0xcc;

/* A signal handler has no other place to keep anything. */
static struct {
  struct {
    unsigned char* function;
    const struct Descriptor* descriptor;
  } interfaces[kMostInterfaces];
  int interface_count;
  const void* searched[kMostObjects]; /* The program headers of each loaded object. */
  int searched_count;
  unsigned long long unloads;       /* Of objects, when they were last searched. */
  void* copied_descriptor;          /* A program may hold the variable of one of its libraries. */
  struct sigaction programs_action; /* For SIGTRAP. */
  int has_freed_code;               /* So that addresses may be reused. */
} state;

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
DECLARE_REAL(mprotect)
DECLARE_REAL(sigaction)
DECLARE_REAL(signal)

static void spell_file(char* path, size_t size, const char* folder) {
  snprintf(path, size, "%s/jit-%d.objects", folder, getpid());
}

static void save(enum Action action, const struct Entry* entry) {
  const uint64_t time = now();
  if (action == kRegister && state.has_freed_code && RUNNING_ON_VALGRIND) mark_before(time);
  state.has_freed_code |= action == kUnregister;
  struct {
    char magic[4];
    uint32_t version, size;
  } header = {{'J', 'G', 'D', 'B'}, 1, sizeof header};
  const size_t object_size = action == kRegister ? entry->size : 0;
  struct {
    uint32_t kind, size;
    uint64_t time, entry;
  } record = {action, (uint32_t)(sizeof record + object_size), time, (uintptr_t)entry};
  char name[32];
  spell_file(name, sizeof name, ".");
  char path[kPathBytes];
  spell_file(path, sizeof path, raw_folder());
  const struct iovec parts[] = {{&header, access(path, F_OK) == 0 ? 0 : sizeof header},
                                {&record, sizeof record},
                                {entry->object, object_size}};
  append_to(name, parts, 3);
}

static void pass_trap_on(siginfo_t* info, void* context) {
  const struct sigaction action = state.programs_action;
  if (action.sa_flags & (int)SA_RESETHAND) state.programs_action = (struct sigaction){0};
  if (action.sa_handler == SIG_DFL) {
    REAL(signal)(SIGTRAP, SIG_DFL);
    raise(SIGTRAP);
  } else if (action.sa_handler != SIG_IGN) {
    action.sa_sigaction(SIGTRAP, info, context);
  }
}

__attribute__((naked)) static void just_return(void) { __asm__("ret"); }

static void on_trap(int number, siginfo_t* info, void* context) {
  (void)number;
  greg_t* next = &((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
  for (int index = state.interface_count; index-- > 0;) {
    if (*next != (greg_t)(state.interfaces[index].function + 1)) continue;
    const struct OwnWork work = begin_own_work();
    const struct Descriptor* descriptor = state.interfaces[index].descriptor;
    if (descriptor->relevant &&
        (descriptor->action == kRegister || descriptor->action == kUnregister)) {
      save(descriptor->action, descriptor->relevant);
    }
    *next = (greg_t)just_return;
    end_own_work(work);
    return;
  }
  pass_trap_on(info, context);
}

static void set_trap(unsigned char* function, const struct Descriptor* descriptor) {
  const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
  unsigned char* page = function - (uintptr_t)function % page_size;
  if (*function == kTrap || state.interface_count == kMostInterfaces ||
      REAL(mprotect)(page, page_size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    return;
  }
  if (state.interface_count == 0) {
    const struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_NODEFER};
    REAL(sigaction)(SIGTRAP, &action, &state.programs_action);
  }
  state.interfaces[state.interface_count].function = function;
  state.interfaces[state.interface_count].descriptor = descriptor;
  __atomic_add_fetch(&state.interface_count, 1, __ATOMIC_SEQ_CST);
  *function = kTrap;
  REAL(mprotect)(page, page_size, PROT_READ | PROT_EXEC);
  VALGRIND_DISCARD_TRANSLATIONS(function, 1);
}

/* The C library lets one thread at a time in here. */
static int search_object(struct dl_phdr_info* object, size_t size, void* unused) {
  (void)size, (void)unused;
  if (object->dlpi_subs != state.unloads) state.searched_count = 0;
  state.unloads = object->dlpi_subs;
  for (int index = 0; index < state.searched_count; ++index) {
    if (state.searched[index] == object->dlpi_phdr) return 0;
  }
  if (state.searched_count == kMostObjects) return 1;
  state.searched[state.searched_count++] = object->dlpi_phdr;
  void* found[2];
  find_two_symbols(object, (const char*[]){"__jit_debug_register_code", "__jit_debug_descriptor"},
                   found);
  if (!found[0] && !*object->dlpi_name) state.copied_descriptor = found[1];
  if (found[0] && found[1]) {
    set_trap(found[0], state.copied_descriptor ? state.copied_descriptor : found[1]);
  }
  return 0;
}

/* A JIT makes memory executable before it announces code, and after its library was loaded. */
static void search_new_objects(int protection) {
  if (!(protection & PROT_EXEC) || !*raw_folder()) return;
  const struct OwnWork work = begin_own_work();
  dl_iterate_phdr(search_object, NULL);
  end_own_work(work);
}

WRAPPER int mprotect(void* start, size_t size, int protection) {
  search_new_objects(protection);
  return REAL(mprotect)(start, size, protection);
}

#define WRAP_MAP(name)                                                              \
  DECLARE_REAL(name)                                                                \
  WRAPPER void* name(void* start, size_t size, int protection, int flags, int file, \
                     off_t offset) {                                                \
    search_new_objects(protection);                                                 \
    return REAL(name)(start, size, protection, flags, file, offset);                \
  }
WRAP_MAP(mmap)
WRAP_MAP(mmap64)

WRAPPER int sigaction(int number, const struct sigaction* action, struct sigaction* old) {
  if (number != SIGTRAP || state.interface_count == 0) return REAL(sigaction)(number, action, old);
  return keep_aside(&state.programs_action, action, old);
}

WRAPPER sighandler_t signal(int number, sighandler_t handler) {
  if (number != SIGTRAP || state.interface_count == 0) return REAL(signal)(number, handler);
  return keep_handler_aside(&state.programs_action, handler);
}

/* A trap in a thread that blocks SIGTRAP kills the process. */
#define WRAP_MASK(name)                                                       \
  DECLARE_REAL(name)                                                          \
  WRAPPER int name(int how, const sigset_t* signals, sigset_t* old) {         \
    if (!signals || how == SIG_UNBLOCK) return REAL(name)(how, signals, old); \
    sigset_t others = *signals;                                               \
    sigdelset(&others, SIGTRAP);                                              \
    return REAL(name)(how, &others, old);                                     \
  }
WRAP_MASK(sigprocmask)
WRAP_MASK(pthread_sigmask)
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */

__attribute__((constructor)) static void start(void) {
  sigset_t trap;
  sigemptyset(&trap);
  sigaddset(&trap, SIGTRAP);
  sigprocmask(SIG_UNBLOCK, &trap, NULL);
  /* Callgrind keeps only the profile of a process's last program. */
  char earlier_program[kPathBytes];
  spell_file(earlier_program, sizeof earlier_program, raw_folder());
  if (RUNNING_ON_VALGRIND) unlink(earlier_program);
  search_new_objects(PROT_EXEC);
}
