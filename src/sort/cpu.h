// What the CPU's sort, argsort and topk share.
#ifndef PP_SORT_CPU_H
#define PP_SORT_CPU_H

#include "device/backend_sort.h"
#include "sort/cpu_ordering.h"

// One segment, or several short ones in a row that hold at most this many elements in all.
enum { PP_SEGMENT_BATCH = 2048 };

typedef struct {
  const int64_t *offsets; // `count` + 1 of them
  int64_t first, count;
  int threads; // that the batch may use
  // In scratch memory with a slot for each element of the array, the batch may use as many slots as
  // it has elements, from here. Batches on one thread share theirs, which keeps them in the cache.
  int64_t slot;
} pp_segment_batch;

typedef void (*pp_batch_task)(void *context, const pp_segment_batch *batch);

// Covers every segment that is not empty, on threads as pp_for_segment_runs does.
void pp_for_segment_batches(const pp_sorting *sorting, int64_t grain, pp_batch_task task,
                            void *context);

// Writes the indices of the values in stable order, each plus `first_position`.
void pp_order_stably(const pp_ordering *ordering, const void *values, int64_t count,
                     int64_t first_position, int64_t *order, int threads);

// Leaves the indices of the first `k` of that order at the start of `words`, which has room for two
// a value. `k` is from 1 to the count.
void pp_order_best(const pp_ordering *ordering, const void *values, int64_t count, int64_t k,
                   int64_t *words, int threads);

#endif
