#ifndef JITFIX_PRELOAD_LOADED_SYMBOLS_H
#define JITFIX_PRELOAD_LOADED_SYMBOLS_H

#include <link.h>

/* Where `object` has the symbols with the two names, even if they are local. Null for one that it
   does not define. */
void find_two_symbols(const struct dl_phdr_info* object, const char* const names[2],
                      void* addresses[2]);

#endif
