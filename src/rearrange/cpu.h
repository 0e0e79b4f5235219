#ifndef PP_REARRANGE_CPU_H
#define PP_REARRANGE_CPU_H

#include "rearrange/rearrange.h"

// A rectangle of a matrix, and where its transpose goes. Strides are in elements.
typedef struct {
  const void *from;
  void *to;
  int64_t rows, columns;
  int64_t from_stride, to_stride;
} pp_rectangle;

// `out` may be `a`.
typedef void (*pp_reverse_kernel)(const void *a, int64_t count, void *out);

pp_reverse_kernel pp_reverser(pp_dtype dtype);

// By the elements' width. A transpose may read from the gaps between its rows.
typedef struct {
  pp_reverse_kernel reverse;
  void (*transpose)(const pp_rectangle *rectangle);
} pp_rearrange_kernels;

#endif
