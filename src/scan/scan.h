// Running folds. Their operators and partial results are those of reductions.
#ifndef PP_SCAN_SCAN_H
#define PP_SCAN_SCAN_H

#include "reduce/reduce.h"

typedef struct {
  pp_fold op;
  pp_partial init;
  bool is_exclusive;
} pp_scanning;

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_scan(X)                                                                         \
  /* `out` has the folded dtype or that of `a`, or is float64 for a sum or product of floats. It   \
     may be `a`. A float sum or product never moves against its elements, nor at an identity. */   \
  X(scan, const pp_scanning *scanning, const pp_array *a, pp_segments segments,                    \
    const pp_array *out)
// clang-format on

#endif
