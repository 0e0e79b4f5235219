// Running folds. Their operators and partial results are those of reductions.
#ifndef PP_SCAN_SCAN_H
#define PP_SCAN_SCAN_H

#include "reduce/reduce.h"

// A sum of floats in which each result is the one before it times a decay, plus the element.
typedef struct {
  const pp_array *each; // a decay for each position, or null
  double constant;
} pp_scan_decay;

typedef struct {
  pp_fold op;
  bool is_exclusive, is_reversed;
  bool is_across; // the segments have a width and are rows, and each column is scanned
  pp_partial init;
  const pp_scan_decay *decay; // may be null
} pp_scanning;

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_scan(X)                                                                         \
  /* `out` has the dtype of `a`, or one of its kind that is at least as wide; but not for min, max \
     or a decay. It may be `a`. Decays are float32 or float64. Without them, a float sum or        \
     product never moves against its elements, nor at an identity. */                              \
  X(scan, const pp_scanning *scanning, const pp_array *a, pp_segments segments,                    \
    const pp_array *out)
// clang-format on

#endif
