#ifndef PP_SCATTER_CPU_H
#define PP_SCATTER_CPU_H

#include "scatter/scatter.h"

// What a scattering has met, as a set.
enum {
  PP_MET_STRAY = 1, // a position outside the target, which it passed over
  PP_MET_WRAP = 2,  // a sum of integers of under 64 bits that wrapped at some step
};

typedef struct {
  void *data;
  int64_t first_position, length;
  bool is_crowded; // each element gets many values
} pp_scatter_target;

typedef struct {
  // `stride` is 1, or 0 where one value serves every position. Floats add up only in float64.
  int (*scatter)(pp_scatter_op op, pp_scatter_target target, const int64_t *positions,
                 const void *values, int64_t stride, int64_t count);
  // Only float32 has this. It adds some of the first values to a float64 target, and gives how
  // many.
  int64_t (*add_to_doubles)(pp_scatter_target target, const int64_t *positions, const float *values,
                            int64_t count);
} pp_scatter_kernels;

typedef struct {
  const pp_array *target, *positions;
  int base;
  pp_scatter_op op;
  pp_array values; // in the target's dtype, or narrower floats for float64
  int64_t stride;  // as the kernel's
} pp_scattering;

// The kernel, over all the positions and on threads. It returns what that does.
int pp_apply_scattering(const pp_scattering *job);

#endif
