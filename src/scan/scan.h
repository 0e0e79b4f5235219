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
  /* `out` has the folded dtype or that of `a`, and may be `a`. */                                 \
  X(scan, const pp_scanning *scanning, const pp_array *a, pp_segments segments,                    \
    const pp_array *out)
// clang-format on

#endif
