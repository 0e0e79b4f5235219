// Shuffles only move bytes, so one kernel serves every dtype.
#include "block/cpu.h"

#include <string.h>

#include "cpu/kernel.h"

// A run of `piece` to 2 * `piece` bytes is two moves that overlap, and needs no call.
PP_INLINE void copy_short_runs(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                               int64_t bytes, int64_t count, int64_t piece) {
  for (int64_t run = 0; run < count; run++) {
    char *target = to + run * to_stride;
    const char *source = from + run * from_stride;
    memcpy(target, source, (size_t)piece);
    if (bytes > piece)
      memcpy(target + bytes - piece, source + bytes - piece, (size_t)piece);
  }
}

static void copy_runs(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                      int64_t bytes, int64_t count) {
  if (bytes > 64) {
    for (int64_t run = 0; run < count; run++)
      memcpy(to + run * to_stride, from + run * from_stride, (size_t)bytes);
  } else if (bytes >= 32) {
    copy_short_runs(to, to_stride, from, from_stride, bytes, count, 32);
  } else if (bytes >= 16) {
    copy_short_runs(to, to_stride, from, from_stride, bytes, count, 16);
  } else if (bytes >= 8) {
    copy_short_runs(to, to_stride, from, from_stride, bytes, count, 8);
  } else if (bytes >= 4) {
    copy_short_runs(to, to_stride, from, from_stride, bytes, count, 4);
  } else if (bytes >= 2) {
    copy_short_runs(to, to_stride, from, from_stride, bytes, count, 2);
  } else if (bytes == 1) {
    copy_short_runs(to, to_stride, from, from_stride, bytes, count, 1);
  }
}

static void swap(char *restrict a, char *restrict b, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at++) {
    char held = a[at];
    a[at] = b[at];
    b[at] = held;
  }
}

const pp_block_kernels PP_KERNEL(block) = {copy_runs, swap};
