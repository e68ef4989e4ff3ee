#include <jitfix.h>
#include <sys/mman.h>
/* outer calls inner; inner calls its first argument. Each ends in a call, with the next function
 * right behind. */
static void* make(void) {
  static const unsigned char c[] = {
      0x55, 0x48, 0x89, 0xe5, 0xe8, 0x02, 0, 0, 0, 0x5d, 0xc3, /* outer 0..11 */
      0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7,                      /* inner 11..17 */
      0x5d, 0xc3,                                              /* neighbour 17..19, never entered */
      0x55, 0x48, 0x89, 0xe5, 0xe8, 0x02, 0, 0, 0, 0x5d, 0xc3, /* caller 19..30 */
      0x48, 0x89, 0x07, 0xc3}; /* store 30..34: faults on its first byte */
  unsigned char* p = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(p, c, sizeof c);
  jitfix_start();
  jitfix_log(p, 11, "outer");
  jitfix_log(p + 11, 6, "inner");
  jitfix_log(p + 17, 2, "neighbour");
  jitfix_log(p + 19, 11, "caller");
  jitfix_log(p + 30, 4, "store");
  return p;
}
