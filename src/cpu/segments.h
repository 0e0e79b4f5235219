// Shares segments out among threads: short ones side by side, and each long one on all of them.
#ifndef PP_CPU_SEGMENTS_H
#define PP_CPU_SEGMENTS_H

#include "core/segments.h"
#include "cpu/threading.h"

// Segments `first` to before `end`.
typedef struct {
  pp_bounds bounds;
  int64_t first, end;
  int threads; // above 1 only in a run of one segment, which the task should share out itself
  // In scratch memory with a slot for each element of the array, the run may use as many slots as
  // it has elements, from here. A thread's runs share theirs, which keeps them in the cache.
  int64_t slot;
} pp_segment_run;

typedef void (*pp_segment_task)(void *context, const pp_segment_run *run);

// How a job's segments are weighed and joined into runs, in elements.
typedef struct {
  int64_t grain;        // that are worth one thread
  int64_t segment_cost; // of each, besides its elements; with 0, empty ones may be left out
  int64_t least_long;   // no shorter segment gets several threads
  int64_t longest_run;  // of those with several segments; 0 for no limit
} pp_segment_weights;

// For reductions and scans, where starting a segment costs as much as several elements.
static inline pp_segment_weights pp_folding_weights(int64_t grain) {
  return (pp_segment_weights){grain, 16, INT64_C(2) * PP_CHUNK, 0};
}

// For a run by offsets: the width that stands for them, or 0 if none does or the run is short.
int64_t pp_even_width(const pp_segment_run *run);

// Covers every segment of an array of `length` elements once.
void pp_for_segment_runs(pp_segments segments, int64_t length, pp_segment_weights weights,
                         pp_segment_task task, void *context);

#endif
