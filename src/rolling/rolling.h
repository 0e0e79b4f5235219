// Reductions of the window at each position.
#ifndef PP_ROLLING_ROLLING_H
#define PP_ROLLING_ROLLING_H

#include "reduce/reduce.h"

// The data are rows of `columns` elements, and a window is a stretch of rows in one column and one
// segment. A series has one column.
typedef struct {
  pp_fold op; // a sum, an extreme or a moment
  bool skips_nans;
  int64_t ddof;
  int64_t columns;
  int64_t before, after; // the rows of a window on each side of its own
  // Or else null. For each row, `base` plus its window's first row; `before` then has no say.
  const int64_t *firsts;
  int base;
} pp_windows;

// Whether `firsts[row]` is a row from the one before it to its own.
PP_SHARED bool pp_is_valid_first(const int64_t *firsts, int64_t row, int base) {
  return firsts[row] >= (row > 0 ? firsts[row - 1] : base) && firsts[row] <= row + base;
}

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_rolling(X)                                                                      \
  /* Segments count rows, and `a` is not empty. A sum's `out` may also be float64 for floats, or   \
     any integer dtype that is no narrower for integers. The element at fault is of `firsts`. */   \
  X(rolling, const pp_windows *windows, const pp_array *a, pp_segments segments,                   \
    const pp_array *out, int64_t *invalid)
// clang-format on

#endif
