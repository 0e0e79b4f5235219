// What a device must do for the sorting family; device/backend.h has the common rules.
//
// Positions count from `base` at the
// start of the whole array, and their arrays are 4 or 8 bytes wide, and wide enough.
#ifndef PP_DEVICE_BACKEND_SORT_H
#define PP_DEVICE_BACKEND_SORT_H

#include "core/segments.h"
#include "sort/sort.h"

typedef struct {
  pp_ordering ordering;
  const pp_array *values;
  pp_segments segments;
  int base;
} pp_sorting;

typedef struct {
  // `out` may be the values.
  pp_status (*sort)(const pp_sorting *sorting, const pp_array *out, pp_error *error);
  pp_status (*argsort)(const pp_sorting *sorting, const pp_array *positions, pp_error *error);

  // The offsets of segments that are cut to at most `k` elements each.
  pp_status (*shorten_segments)(pp_bounds bounds, int64_t k, const pp_array *shortened,
                                pp_error *error);
  // The first `k` of each sorted segment. `shortened` is from above, or null for a whole array.
  pp_status (*topk)(const pp_sorting *sorting, int64_t k, const pp_array *shortened,
                    const pp_array *out, const pp_array *positions, pp_error *error);
} pp_sort_backend;

#endif
