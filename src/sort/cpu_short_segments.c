#include "sort/cpu_short_segments.h"

#include <string.h>

#include "cpu/isa.h"
#include "sort/cpu_ordering.h"

PP_KERNELS(pp_short_segments_kernels, short_segments, avx512)

#define UP_FROM(n) n, (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define DOWN_TO(n) (n) + 7, (n) + 6, (n) + 5, (n) + 4, (n) + 3, (n) + 2, (n) + 1, n
static const uint8_t RISING[PP_SHORT_SEGMENT] = {UP_FROM(0), UP_FROM(8), UP_FROM(16)};
static const uint8_t FALLING[2 * PP_SHORT_SEGMENT] = {DOWN_TO(16), DOWN_TO(8), DOWN_TO(0)};

int64_t pp_longest_short_segment(void) {
  return short_segments_kernels()->longest;
}

bool pp_take_segments_up_to(pp_bounds bounds, int64_t first, int64_t end, int64_t limit,
                            pp_short_segments *batch) {
  int64_t segment = first, count = 0, longest = 0;
  for (; segment < end; segment++) {
    const int64_t length = pp_segment_length(bounds, segment);
    if ((uint64_t)length > (uint64_t)limit || count + length > PP_SHORT_BATCH)
      break;
    // The next segment overwrites what is too much.
    memcpy(batch->before + count, RISING, PP_SHORT_SEGMENT);
    memcpy(batch->after + count, FALLING + PP_SHORT_SEGMENT - length, PP_SHORT_SEGMENT);
    longest = pp_max(longest, length);
    count += length;
  }
  memset(batch->before + count, 0, PP_SHORT_SEGMENT);
  memset(batch->after + count, 0, PP_SHORT_SEGMENT);
  batch->first = first, batch->end = segment;
  batch->begin = pp_segment_start(bounds, first), batch->count = count;
  batch->longest = longest;
  return segment > first;
}

void pp_order_short_segments(const pp_short_segments *batch, const pp_ordering *ordering,
                             const void *values, int64_t *ordinals, int64_t *order) {
  if (batch->count == 0)
    return;
  const int width = pp_width(ordering->dtype);
  pp_ordering_kernels_for(ordering)->ordinal(ordering, (const char *)values + batch->begin * width,
                                             batch->count, ordinals);
  // A lone element between long segments is not worth the kernel's setting up.
  if (batch->count == 1)
    order[0] = 0;
  else
    short_segments_kernels()->order(batch, ordinals, width == 8, order);
}
