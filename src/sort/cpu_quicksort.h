// Sorts signed integers of 4 or 8 bytes in place. Every other sort on the CPU is built on this.
#ifndef PP_SORT_CPU_QUICKSORT_H
#define PP_SORT_CPU_QUICKSORT_H

#include "cpu/segments.h"

// Elements that take about 100 microseconds to sort.
enum { PP_SORT_GRAIN = 32768 };

// A limit on every part's guesses, for specs: only keys that are built against the sampling would
// use them up. Setting it gives the limit before.
int pp_set_most_guesses(int guesses);

void pp_quicksort(void *keys, int width, int64_t count, int threads);

// Sorts each segment of a run, whose keys start at `from`, into `to`. If those are the same, very
// short segments each wait for the one before. `next` is memory that will soon be read.
void pp_quicksort_segments(const void *from, void *to, int width, const pp_segment_run *run,
                           const void *next);

// Also hands each range of keys to `use` once it is final, while it is still in the cache. `use`
// may change those keys.
void pp_quicksort_then(void *keys, int width, int64_t count, int threads, pp_range_task use,
                       void *context);

// Whether any of the places from `begin` to before `end` is wanted.
typedef bool (*pp_range_test)(const void *context, int64_t begin, int64_t end);

// Sorts only so far that each place that is wanted has its key.
void pp_quickselect(void *keys, int width, int64_t count, int threads, pp_range_test is_wanted,
                    void *context);

#endif
