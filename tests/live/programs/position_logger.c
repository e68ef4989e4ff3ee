/* Logs two ranges of 300 bytes, at 0x10000 and 0x20000. Byte N of range R is line N + 1 of `outer`
   in a.toy. Into that `R.N` of the same file is inlined, and into that `inner` of the file R.N. So
   many functions share a file, and many a name. */
#include "jitfix.h"

enum { kBytes = 300, kTextBytes = 16 };

int main(void) {
  static char texts[kBytes * (kBytes + kTextBytes)];
  static struct jitfix_frame frames[kBytes][3];
  static struct jitfix_position positions[kBytes];
  const char* file = "a.toy";
  if (jitfix_start() != 0) return 1;
  for (unsigned range = 1; range <= 2; ++range) {
    for (unsigned n = 0; n < kBytes; ++n) {
      /* Evenly spaced texts would never meet in a hash table. */
      char* text = &texts[(size_t)n * (n + kTextBytes)];
      snprintf(text, kTextBytes, "%u.%u", range, n);
      frames[n][0] = (struct jitfix_frame){"outer", file, n + 1};
      frames[n][1] = (struct jitfix_frame){text, file, 1000 + n};
      frames[n][2] = (struct jitfix_frame){"inner", text, 2000 + n};
      positions[n] = (struct jitfix_position){n, n + 1, frames[n], 3};
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const void* code = (const void*)((uintptr_t)range << 16);
    if (jitfix_log_positions(code, kBytes, "outer", positions, kBytes) != 0) return 1;
  }
  return 0;
}
