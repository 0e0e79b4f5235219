// Reductions, scans and element-wise work, under the rules of device/backend.h.
// Bitwise operators never meet floats.
#ifndef PP_DEVICE_BACKEND_REDUCE_H
#define PP_DEVICE_BACKEND_REDUCE_H

#include "core/segments.h"
#include "reduce/reduce.h"
#include "transform/transform.h"

typedef struct {
  // For a whole array `a` is not empty, and `out` is one element on the CPU.
  // The segment at fault is an empty one that the reduction refuses.
  pp_status (*reduce)(const pp_reduction *reduction, const pp_array *a, pp_segments segments,
                      const pp_array *out, int64_t *misfit, pp_error *error);
  // Likewise `base` plus the index of the first minimum or maximum, or `base - 1` for none.
  // `out` is 4 or 8 bytes wide, and wide enough.
  pp_status (*locate)(pp_fold op, const pp_array *a, pp_segments segments, int base,
                      const pp_array *out, pp_error *error);
  // `out` has the folded dtype or that of `a`, and may be `a`.
  pp_status (*scan)(const pp_scanning *scanning, const pp_array *a, pp_segments segments,
                    const pp_array *out, pp_error *error);

  // The sources share a dtype, except that integers may divide or be divided by float64.
  // `out` may be any of the inputs, here and in `where`.
  pp_status (*transform)(pp_operator op, const pp_source *a, const pp_source *b,
                         const pp_array *out, pp_error *error);
  pp_status (*where)(const pp_array *mask, const pp_source *a, const pp_source *b,
                     const pp_array *out, pp_error *error);
} pp_reduce_backend;

#endif
