// The kernels of means and variances. A segment goes to them by the pieces of reduce/cpu.h, whether
// it is stored or computed, so its result depends on nothing but its elements.
#ifndef PP_REDUCE_CPU_MOMENTS_H
#define PP_REDUCE_CPU_MOMENTS_H

#include "reduce/cpu.h"
#include "reduce/moments.h"

// Segments `first` to before `end`, and where their results go.
typedef struct {
  pp_bounds bounds;
  int64_t first, end;
  const void *elements; // from that of index `begin` on
  int64_t begin;
  double *out;
} pp_short_segments;

typedef struct {
  // Of 1 element to a piece.
  pp_total (*total)(const void *data, int64_t count);
  pp_spread (*spread)(const void *data, int64_t count);
  // These stop at the first segment that is longer than a piece, and give it or the end.
  int64_t (*means)(const pp_short_segments *segments);
  int64_t (*variances)(const pp_short_segments *segments, double ddof);
} pp_moments_kernels;

#endif
