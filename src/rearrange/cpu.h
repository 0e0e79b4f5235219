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

// By the elements' width. A transpose may read from the gaps between its rows.
typedef struct {
  void (*reverse)(const void *a, int64_t count, void *out);
  void (*transpose)(const pp_rectangle *rectangle);
} pp_rearrange_kernels;

#endif
