// What the CPU's sort, argsort and topk share.
#ifndef PP_SORT_CPU_H
#define PP_SORT_CPU_H

#include "cpu/segments.h"
#include "sort/cpu_ordering.h"
#include "sort/sort.h"

// Short segments are joined into runs of at most this many elements, which are encoded at once.
enum { PP_SEGMENT_BATCH = 2048 };

// No run is empty.
static inline void pp_for_sorting_runs(const pp_sorting *sorting, int64_t grain,
                                       pp_segment_task task, void *context) {
  pp_segment_weights weights = {
      .grain = grain, .least_long = PP_CHUNK + 1, .longest_run = PP_SEGMENT_BATCH};
  pp_for_segment_runs(sorting->segments, sorting->values->length, weights, task, context);
}

// Writes the indices of the values in stable order, each plus `first_position`.
void pp_order_stably(const pp_ordering *ordering, const void *values, int64_t count,
                     int64_t first_position, int64_t *order, int threads);

// Leaves the indices of the first `k` of that order at the start of `words`, which has room for two
// a value. `k` is from 1 to the count.
void pp_order_best(const pp_ordering *ordering, const void *values, int64_t count, int64_t k,
                   int64_t *words, int threads);

#endif
