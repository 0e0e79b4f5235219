// Sorts elements of 1 or 2 bytes by counting them.
#ifndef PP_SORT_CPU_COUNTING_SORT_H
#define PP_SORT_CPU_COUNTING_SORT_H

#include "sort/cpu_ordering.h"

// From here on, counting beats sorting keys. A table of tallies takes as much room as so many keys.
static inline int64_t pp_counted_from(int width) {
  return INT64_C(2) << 8 * width;
}

// There is a table for each thread. `to` may be `from`.
void pp_counting_sort(const pp_ordering *ordering, const void *from, void *to, int64_t count,
                      pp_tally *tables, int threads);

#endif
