// What a quantile is: a place in the ascending order, and the value between the elements beside it.
#ifndef PP_QUANTILE_QUANTILE_H
#define PP_QUANTILE_QUANTILE_H

#include "core/scalar.h"
#include "core/segments.h"

// Ranks count from 0. At an exact place both are the same, so that no neighbour is read.
typedef struct {
  int64_t lower, upper;
  double fraction; // of the way from one to the other
} pp_rank_pair;

// `count` is at least 1.
PP_SHARED pp_rank_pair pp_ranks_of(double q, int64_t count) {
  const double place = q * (double)(count - 1);
  const int64_t lower = (int64_t)place;
  pp_rank_pair ranks = {lower, lower + (place > (double)lower), place - (double)lower};
  return ranks;
}

// For a finite gap. As in NumPy it is measured from the nearer end, so that it passes neither. A
// zero is +0, as which of the zeros has a rank is left to chance.
PP_SHARED double pp_interpolate_finite(double low, double high, double fraction) {
  const double gap = high - low;
  return (fraction < 0.5 ? low + gap * fraction : high - gap * (1 - fraction)) + 0.0;
}

// Beside one infinity lies that infinity, and between the two NaN.
PP_SHARED double pp_interpolate(double low, double high, double fraction) {
  if (high - low < INFINITY)
    return pp_interpolate_finite(low, high, fraction);
  if (low > -INFINITY && high < INFINITY)
    return 2 * pp_interpolate_finite(low / 2, high / 2, fraction);
  return low + high;
}

typedef struct {
  double q;
  double *results; // one for each segment, on the values' device
} pp_quantile_target;

typedef struct {
  pp_segments segments;
  const pp_quantile_target *targets; // on the CPU, and ascending in q
  int target_count;                  // at least 1
  bool may_overwrite;                // the values
  bool skips_nans;
} pp_quantiles;

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_quantile(X)                                                                     \
  /* A segment that is empty, or has a NaN that is not skipped, gets NaN. */                        \
  X(quantile, const pp_array *values, const pp_quantiles *wanted)
// clang-format on

#endif
