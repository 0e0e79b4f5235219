// A dtype of 1 or 2 bytes has so few bit patterns that a long array repeats them. A call can then
// do its work once for each pattern, and only count or look up the elements.
#ifndef PP_ARRAY_CPU_PATTERNS_H
#define PP_ARRAY_CPU_PATTERNS_H

#include "array/cpu_convert.h"

static inline int64_t pp_pattern_count(pp_dtype dtype) {
  return pp_width(dtype) == 1 ? 256 : 65536;
}

static inline bool pp_repeats_patterns(const pp_array *a) {
  return pp_width(a->dtype) <= 2 && a->length >= 4 * pp_pattern_count(a->dtype);
}

// Up to a batch of them, from the one with the bits of `first` on.
static inline pp_array pp_list_patterns(pp_dtype dtype, int64_t first, uint16_t room[PP_BATCH]) {
  const int64_t count = pp_min(PP_BATCH, pp_pattern_count(dtype) - first);
  if (pp_width(dtype) == 1)
    for (int at = 0; at < 256; at++)
      ((uint8_t *)room)[at] = (uint8_t)at;
  else
    for (int at = 0; at < PP_BATCH; at++)
      room[at] = (uint16_t)(first + at);
  return pp_borrow(room, count, dtype, PP_CPU);
}

#endif
