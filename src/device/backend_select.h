// A backend's selections, moves and searches. The rules at the top of backend.h hold here too.
// Results that hold positions are 4 or 8 bytes wide, and wide enough.
#ifndef PP_DEVICE_BACKEND_SELECT_H
#define PP_DEVICE_BACKEND_SELECT_H

#include "gather/gather.h"
#include "histogram/histogram.h"
#include "scatter/scatter.h"
#include "searchsorted/searchsorted.h"
#include "select/select.h"

typedef struct {
  // Counts the marks of `source`, which is theirs, and may allocate their blank notes.
  pp_status (*mark)(const pp_array *source, pp_marks *marks, pp_error *error);
  // Each of these three writes one element for each mark: the element of `values` that is in its
  // place; its position; or its distance, as int64, to the next mark or the end.
  // Values take the marks of a bool mask or of run starts, and distances those of run starts.
  pp_status (*marked_values)(const pp_marks *marks, const pp_array *values, const pp_array *out,
                             pp_error *error);
  pp_status (*marked_positions)(const pp_marks *marks, int base, const pp_array *out,
                                pp_error *error);
  pp_status (*marked_distances)(const pp_marks *marks, const pp_array *out, pp_error *error);
  // For an `out` with room for all of `values`. Null where counting first costs next to nothing.
  pp_status (*select_uncounted)(const pp_array *values, const pp_array *mask, const pp_array *out,
                                int64_t *count, pp_error *error);

  pp_status (*check_positions)(const pp_array *positions, const pp_addressing *addressing,
                               int64_t *misfit, pp_error *error);
  // Rows have `width` elements, and none gives a row of `fallback`. Checks the positions too.
  pp_status (*gather)(const pp_array *a, const pp_array *positions, const pp_addressing *addressing,
                      int64_t width, pp_element fallback, const pp_array *out, int64_t *misfit,
                      pp_error *error);
  // The positions have been checked. On failure `target` is unchanged.
  pp_status (*scatter)(const pp_array *target, const pp_array *positions,
                       const pp_addressing *addressing, const pp_updates *updates, pp_error *error);
  pp_status (*column)(const pp_array *a, int64_t column, int64_t width, const pp_array *out,
                      pp_error *error);
  pp_status (*expand)(const pp_array *values, const pp_array *offsets, const pp_array *out,
                      pp_error *error);

  // The dtypes may differ, but either both are bool or neither is.
  pp_status (*searchsorted)(const pp_array *sorted, const pp_array *values, pp_insertion_rule rule,
                            const pp_array *out, pp_error *error);

  // As float64; from infinity to -infinity if no element is finite.
  pp_status (*finite_extremes)(const pp_array *a, pp_interval *extremes, pp_error *error);
  pp_status (*histogram)(const pp_array *a, const pp_bins *bins, const pp_array *counts,
                         const pp_array *edges, pp_error *error);
} pp_select_backend;

#endif
