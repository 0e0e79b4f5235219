#ifndef PP_TRAPEZOID_CPU_H
#define PP_TRAPEZOID_CPU_H

#include "trapezoid/trapezoid.h"

typedef struct {
  // Writes `count` pairs, from pair `first` of all the groups.
  void (*pairs)(const pp_pair_window *window, int64_t first, int64_t count, void *i, void *j,
                int i_width, int j_width);
} pp_trapezoid_kernels;

#endif
