#ifndef PP_CPU_MOVE_H
#define PP_CPU_MOVE_H

#include <string.h>

#include "core/common.h"

// For runs that are apart, or of which `to` comes first.
void pp_move_forwards(char *to, const char *from, size_t bytes);

// memmove, less a trap. For long runs glibc uses `rep movsb`, which on AMD's Zen 3 and 4 takes ten
// times as long if `to` is 1 to 31 bytes further into its page than `from`.
static inline void pp_move_bytes(void *to, const void *from, size_t bytes) {
  uintptr_t ahead = (uintptr_t)to - (uintptr_t)from;
  if (bytes >= 2048 && (ahead - 1) % 4096 < 31 && ahead >= bytes)
    pp_move_forwards(to, from, bytes);
  else
    memmove(to, from, bytes);
}

// Copies the first of `count` elements over the others.
static inline void pp_repeat_first(void *elements, size_t width, int64_t count) {
  const size_t bytes = width * (size_t)count;
  for (size_t filled = width; filled < bytes; filled *= 2)
    memcpy((char *)elements + filled, elements, filled < bytes - filled ? filled : bytes - filled);
}

#endif
