#ifndef PP_SEARCHSORTED_CPU_H
#define PP_SEARCHSORTED_CPU_H

#include "core/array.h"

typedef struct {
  // How many of `sorted` come before each needle of the same dtype.
  void (*count_before)(const pp_array *sorted, const void *needles, int64_t count,
                       bool after_equals, int64_t *before);
} pp_searchsorted_kernels;

#endif
