#ifndef PP_SEARCHSORTED_CPU_H
#define PP_SEARCHSORTED_CPU_H

#include "array/cpu_convert.h"
#include "searchsorted/searchsorted.h"

// The needles have the dtype of `sorted`.
typedef struct {
  void (*search)(const pp_array *sorted, const void *needles, int64_t count, pp_insertion_rule rule,
                 int64_t *positions);
  // As pp_search_segments says.
  void (*search_segments)(const pp_array *sorted, const int64_t *offsets, const void *needles,
                          const int64_t *codes, int64_t count, pp_insertion_rule rule,
                          int64_t *positions);
} pp_searchsorted_kernels;

typedef struct {
  const pp_array *sorted, *values;
  pp_insertion_rule rule;
  pp_search_segments segments;
} pp_search;

// The positions of `count` values from `first` on, found on this thread.
void pp_search_values(const pp_search *search, int64_t first, int64_t count, int64_t *positions);

#endif
