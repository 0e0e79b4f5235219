// Scans down the columns of a matrix. Each column has a running value, so a vector takes several
// columns, and the rows go by in order.
#ifndef PP_SCAN_CPU_ACROSS_H
#define PP_SCAN_CPU_ACROSS_H

#include "scan/scan.h"

// Rows in the result's dtype. `out` may be `in`.
typedef struct {
  const void *in;
  void *out;
  int64_t count, columns;
  int64_t first, step; // where the first row to scan starts, and how far on the next one does
  bool is_exclusive;
  // One for each column: a double for a sum of floats, a pp_partial for their product, and
  // otherwise an element.
  void *running;
  const double *bases;  // for a sum of floats: what each column adds to its running value
  const double *decays; // for a decaying one instead: laid out as `in` is
} pp_rows;

typedef void (*pp_rows_kernel)(const pp_rows *rows);

// Null where the dtype is never such a scan's result. A signed one has only min and max: for the
// rest, the unsigned one of its width serves.
typedef struct {
  pp_rows_kernel scan[PP_FOLD_COUNT], decaying_sum;
  pp_rows_kernel sum_of_bytes; // `in` is uint8, as an image is, and is widened on the way
} pp_across_kernels;

// `a` is not empty.
pp_status pp_scan_columns(const pp_scanning *scanning, const pp_array *a, int64_t width,
                          const pp_array *out, pp_error *error);

#endif
