// How an array is cut into segments, and where each one lies.
#ifndef PP_CORE_SEGMENTS_H
#define PP_CORE_SEGMENTS_H

#include "core/array.h"

// By offsets, or by a width that stands for the offsets 0, width, 2 width and so on. With neither,
// the whole array is one segment. Backends get only those that pp_check_segments has passed.
typedef struct {
  const pp_array *offsets;
  int64_t width;
} pp_segments;

static inline bool pp_is_whole_array(pp_segments segments) {
  return !segments.offsets && segments.width == 0;
}

// Checked segments as a loop or a kernel reads them.
typedef struct {
  const int64_t *offsets; // null where every segment has the width
  int64_t width;
  int64_t count;
} pp_bounds;

// `length` is the array's.
static inline pp_bounds pp_bounds_of(pp_segments segments, int64_t length) {
  pp_bounds bounds = {NULL, length, 1};
  if (segments.offsets) {
    bounds.offsets = (const int64_t *)segments.offsets->data;
    bounds.count = segments.offsets->length - 1;
  } else if (segments.width) {
    bounds.width = segments.width;
    bounds.count = length / segments.width;
  }
  return bounds;
}

// A segment ends where the next one starts, so `segment` may also be the count.
PP_SHARED int64_t pp_segment_start(pp_bounds bounds, int64_t segment) {
  return bounds.offsets ? bounds.offsets[segment] : segment * bounds.width;
}

PP_SHARED int64_t pp_segment_length(pp_bounds bounds, int64_t segment) {
  return bounds.offsets ? bounds.offsets[segment + 1] - bounds.offsets[segment] : bounds.width;
}

// The segment, between `low` and `high`, that holds `index`: offsets[low] <= index < offsets[high].
PP_SHARED int64_t pp_segment_of(const int64_t *offsets, int64_t low, int64_t high, int64_t index) {
  while (high - low > 1) {
    int64_t middle = low + (high - low) / 2;
    if (offsets[middle] <= index)
      low = middle;
    else
      high = middle;
  }
  return low;
}

// Likewise among bounds.
PP_SHARED int64_t pp_segment_holding(pp_bounds bounds, int64_t low, int64_t high, int64_t index) {
  if (bounds.offsets)
    return pp_segment_of(bounds.offsets, low, high, index);
  return high - low > 1 ? index / bounds.width : low;
}

#endif
