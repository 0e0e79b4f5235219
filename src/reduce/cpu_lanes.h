// The kernel that folds rows into lanes, each element into the lane that is under it.
#ifndef PP_REDUCE_CPU_LANES_H
#define PP_REDUCE_CPU_LANES_H

#include "reduce/reduce.h"

// The kernel takes this many rows at once, and lanes in blocks of this many.
enum { PP_ROWS_AT_ONCE = 4, PP_LANE_BLOCK = 64 };

// A lane takes at most this many bytes of elements. That keeps a sum of narrow integers within 32
// bits, and means and variances within their bounds.
enum { PP_LANE_BYTES = 4096 };

typedef struct {
  pp_fold op;
  bool wants_index, skips_nans;
  int64_t count; // whole blocks
  double scale;  // of the terms of a float64's mean or variance
  void *values;  // of pp_lane_dtype. A variance adds up the distances from the origin
  // The squares of those as doubles, a float product's exponents as int64, or the row of an
  // extreme in an integer as wide as an element.
  void *extras;
  void *origins; // elements; where NaNs are skipped, a NaN gives way to the lane's first number
  void *counts;  // of what was not skipped, in integers as wide as an element
} pp_lanes;

static inline pp_dtype pp_lane_dtype(pp_fold op, pp_dtype dtype) {
  if (op != PP_FOLD_SUM && op != PP_FOLD_PRODUCT && !pp_fold_is_moment(op))
    return dtype;
  if (pp_is_float(dtype) || pp_fold_is_moment(op))
    return PP_FLOAT64;
  return op == PP_FOLD_SUM && pp_width(dtype) <= 2 ? PP_INT32 : PP_INT64;
}

typedef struct {
  const void *rows[PP_ROWS_AT_ONCE];
  int64_t first; // for an index, the number of the first; the others follow it
  int64_t ahead; // the bytes from each element to one that is worth fetching
} pp_some_rows;

typedef struct {
  // Null for float16. Indices, means and variances need elements of at least 4 bytes.
  void (*fold)(const pp_lanes *lanes, const pp_some_rows *some);
} pp_lanes_kernels;

#endif
