// An element moves up a place for each later one of its segment that is lower, and down for each
// earlier one that is higher. So a vector of elements is compared with its neighbours at each
// distance, wherever the segments begin and end.
#define PP_AVX512_BYTES 64

#include "sort/cpu_short_segments.h"

#include "cpu/simd/simd.h"

enum { LANES = PP_LANES(int32_t), MARGIN = 32 };
_Static_assert(PP_SHORT_SEGMENT <= (int)MARGIN, "the first vector must find its neighbours");
_Static_assert(PP_SHORT_SEGMENT + LANES <= PP_SHORT_MARGIN,
               "the last vector must fit in a list's room");

// Ordinals in halves, as not every instruction set compares 64 bits.
typedef struct {
  pp_int32s high, low;
} halves;

typedef struct {
  int32_t high[MARGIN + PP_SHORT_ROOM], low[MARGIN + PP_SHORT_ROOM];
} split_ordinals;

PP_INLINE halves halves_at(const split_ordinals *split, int64_t at, bool are_wide) {
  halves loaded = {{0}, *(const pp_int32s *)(split->low + MARGIN + at)};
  if (are_wide)
    loaded.high = *(const pp_int32s *)(split->high + MARGIN + at);
  return loaded;
}

PP_INLINE pp_int32s is_lower(halves a, halves b) {
  return (a.high < b.high) | ((a.high == b.high) & (a.low < b.low));
}

PP_INLINE void clear_margins(int32_t *list, int64_t count) {
  memset(list, 0, MARGIN * sizeof *list);
  memset(list + MARGIN + count, 0, PP_SHORT_MARGIN * sizeof *list);
}

PP_INLINE void order_as(const pp_short_segments *batch, const int64_t *ordinals, bool are_wide,
                        int64_t *order) {
  const int64_t count = batch->count;
  split_ordinals split;
  for (int64_t at = 0; at < count; at++) {
    split.low[MARGIN + at] = (int32_t)ordinals[at] ^ (are_wide ? INT32_MIN : 0);
    if (are_wide)
      split.high[MARGIN + at] = (int32_t)(ordinals[at] >> 32);
  }
  clear_margins(split.low, count);
  if (are_wide)
    clear_margins(split.high, count);
  int32_t moves[PP_SHORT_ROOM];
  for (int64_t at = 0; at < count; at += LANES) {
    const halves own = halves_at(&split, at, are_wide);
    const pp_int32s before = pp_widen_bytes(batch->before + at);
    const pp_int32s after = pp_widen_bytes(batch->after + at);
    pp_int32s ups = {0}, downs = {0}, passed = {0};
    for (int64_t distance = 1; distance < batch->longest; distance++, passed += 1) {
      ups -= (after > passed) & is_lower(halves_at(&split, at + distance, are_wide), own);
      downs -= (before > passed) & is_lower(own, halves_at(&split, at - distance, are_wide));
    }
    *(pp_int32s *)(moves + at) = ups - downs;
  }
#pragma GCC unroll 4
  for (int64_t at = 0; at < count; at++)
    order[at + moves[at]] = at;
}

static void order_segments(const pp_short_segments *batch, const int64_t *ordinals, bool are_wide,
                           int64_t *order) {
  if (are_wide)
    order_as(batch, ordinals, true, order);
  else
    order_as(batch, ordinals, false, order);
}

const pp_short_segments_kernels PP_KERNEL(short_segments) = {
    LANES >= 8 ? PP_SHORT_SEGMENT : PP_SHORT_SEGMENT / 2, order_segments};
