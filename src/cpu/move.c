#include "cpu/move.h"

void pp_move_forwards(char *to, const char *from, size_t bytes) {
  typedef char piece __attribute__((vector_size(16), aligned(1), may_alias));
  enum { STEP = 4 * sizeof(piece) };
  for (; bytes >= STEP; to += STEP, from += STEP, bytes -= STEP) {
    const piece *source = (const piece *)from;
    piece a = source[0], b = source[1], c = source[2], d = source[3], *target = (piece *)to;
    target[0] = a;
    target[1] = b;
    target[2] = c;
    target[3] = d;
  }
  memmove(to, from, bytes);
}
