/* Under Callgrind, ends a part whenever a symbol file lists code at addresses that were in use. */
#ifndef JITFIX_PRELOAD_MARKS_H
#define JITFIX_PRELOAD_MARKS_H

#include <stdint.h>

enum Kind { kPerfMap, kRanges, kJitdump, kKinds };

/* Reads what has been added to the file that `descriptor` writes. `time` stands for its new lines
   if it is a perf map, which has no times. */
void mark_reuse(enum Kind kind, int descriptor, uint64_t time);

/* For a new file of that kind, which has `size` bytes that do not matter. */
void begin_marks(enum Kind kind, uint64_t size);

/* The thread that held the lock at a fork does not exist in the child. */
void unlock_marks(void);

#endif
