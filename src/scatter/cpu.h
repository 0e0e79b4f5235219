#ifndef PP_SCATTER_CPU_H
#define PP_SCATTER_CPU_H

#include "scatter/scatter.h"

// The part of the target that one thread changes. Positions outside it are passed over.
typedef struct {
  void *data;
  int64_t first_position, length;
} pp_scatter_window;

typedef struct {
  // `stride` is 1, or 0 where one value serves every position.
  void (*scatter)(pp_scatter_op op, pp_scatter_window window, const int64_t *positions,
                  const void *values, int64_t stride, int64_t count);
} pp_scatter_kernels;

#endif
