/* Notes the events of a recorded process in the raw folder; `record/events.cpp` has their format.
 * The runtime's own symbol file stays the only copy of the names. Whatever is missed here merely
 * has no time. */
#ifndef JITFIX_PRELOAD_WATCH_H
#define JITFIX_PRELOAD_WATCH_H

#include <stddef.h>
#include <stdio.h>

#include "common.h"
#include "marks.h"

/* For each kind, one more than the descriptor that the symbol file was last opened with. */
extern int watched_descriptors[kKinds];

static inline int is_watched(int descriptor) {
  for (enum Kind kind = 0; kind < kKinds; ++kind) {
    if (__atomic_load_n(&watched_descriptors[kind], __ATOMIC_RELAXED) == descriptor + 1) {
      return descriptor >= 0;
    }
  }
  return 0;
}

/* V8 leaves its files in the working directory, and Node lets no variable choose another. For such
   a file, returns its path in the raw folder, spelled in `moved`. Otherwise returns `path`. */
const char* path_to_open(const char* path, char moved[kPathBytes]);

void after_open(const char* path, int descriptor);

/* For a descriptor that is watched. `stream` and `bytes` are null where there are none. */
void after_write(int descriptor, FILE* stream, const void* bytes, size_t size);

#endif
