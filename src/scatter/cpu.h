#ifndef PP_SCATTER_CPU_H
#define PP_SCATTER_CPU_H

#include "scatter/scatter.h"

// The part of the target that one thread changes. Positions outside it are passed over.
typedef struct {
  void *data;
  int64_t first_position, length;
} pp_scatter_window;

typedef struct {
  // `stride` is 1, or 0 where one value serves every position. Returns whether a sum of integers
  // of under 64 bits wrapped at some step. Floats add up only in float64.
  bool (*scatter)(pp_scatter_op op, pp_scatter_window window, const int64_t *positions,
                  const void *values, int64_t stride, int64_t count);
} pp_scatter_kernels;

typedef struct {
  const pp_array *target, *positions;
  int base;
  pp_scatter_op op;
  pp_array values; // in the target's dtype, or narrower floats for float64
  int64_t stride;  // as the kernel's
} pp_scattering;

// The kernel, over all the positions and on threads. It returns what that does.
bool pp_apply_scattering(const pp_scattering *job);

#endif
