// Orders many short segments at once, so that no call or branch is spent on a single one.
#ifndef PP_SORT_CPU_SHORT_SEGMENTS_H
#define PP_SORT_CPU_SHORT_SEGMENTS_H

#include "core/segments.h"
#include "sort/sort.h"

// The most elements in a short segment, and in a batch of them.
enum { PP_SHORT_SEGMENT = 24, PP_SHORT_BATCH = 512 };

// A list with an entry for each element has room for a segment and a vector more.
enum { PP_SHORT_MARGIN = PP_SHORT_SEGMENT + 16, PP_SHORT_ROOM = PP_SHORT_BATCH + PP_SHORT_MARGIN };

typedef struct {
  int64_t first, end;   // segments
  int64_t begin, count; // their elements
  int64_t longest;
  uint8_t before[PP_SHORT_ROOM], after[PP_SHORT_ROOM]; // each element's neighbours in its segment
} pp_short_segments;

// The length up to which a batch is the faster way on this instruction set.
int64_t pp_longest_short_segment(void);

// Takes the segments from `first` on that are no longer than `limit`, which is at most
// PP_SHORT_SEGMENT, as far as `end` and a batch allow. False if the first is longer.
bool pp_take_segments_up_to(pp_bounds bounds, int64_t first, int64_t end, int64_t limit,
                            pp_short_segments *batch);

// Writes the ordinals of the batch's elements in `values`, which is the whole array, and the
// indices within the batch that put each segment in stable order.
void pp_order_short_segments(const pp_short_segments *batch, const pp_ordering *ordering,
                             const void *values, int64_t *ordinals, int64_t *order);

typedef struct {
  int64_t longest;
  // Unless `are_wide`, the ordinals fit in an int32.
  void (*order)(const pp_short_segments *batch, const int64_t *ordinals, bool are_wide,
                int64_t *order);
} pp_short_segments_kernels;

#endif
