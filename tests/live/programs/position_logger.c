/* Logs two ranges of 300 bytes, at 0x10000 and 0x20000. Byte N of either is line N + 1 of `outer`,
   into which `f(N % 50)` is inlined, and into that `f((N + range) % 7)`. The innermost frame is in
   b.toy and the others are in a.toy, so one name stands for two functions. */
#include "jitfix.h"

enum { kBytes = 300, kNames = 50 };

int main(void) {
  static char names[kNames][16];
  static struct jitfix_frame frames[kBytes][3];
  static struct jitfix_position positions[kBytes];
  const char* outer = "outer";
  const char* file = "a.toy";
  if (jitfix_start() != 0) return 1;
  for (int n = 0; n < kNames; ++n) snprintf(names[n], sizeof names[n], "f%d", n);
  for (unsigned range = 1; range <= 2; ++range) {
    for (unsigned n = 0; n < kBytes; ++n) {
      frames[n][0] = (struct jitfix_frame){outer, file, n + 1};
      frames[n][1] = (struct jitfix_frame){names[n % kNames], file, 1000 + n};
      frames[n][2] = (struct jitfix_frame){names[(n + range) % 7], "b.toy", 2000 + n};
      positions[n] = (struct jitfix_position){n, n + 1, frames[n], 3};
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const void* code = (const void*)((uintptr_t)range << 16);
    if (jitfix_log_positions(code, kBytes, outer, positions, kBytes) != 0) return 1;
  }
  return 0;
}
