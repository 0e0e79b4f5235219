// Even bins. The roundings are NumPy's, operation for operation, so never fuse or reorder them.
#ifndef PP_HISTOGRAM_HISTOGRAM_H
#define PP_HISTOGRAM_HISTOGRAM_H

#include "core/array.h"

typedef struct {
  double low, high;
} pp_interval;

typedef struct {
  int64_t count;
  double low, high; // the outer edges
  double span;      // high - low
  double step;      // span / count
  // The outer edges as the elements' dtype rounds them, where that changes them; or else NaN.
  double rounded_low, rounded_high;
} pp_bins;

// A float32 that was given 0.8 is a little above 0.8, but counts as an end of 0.8 does.
PP_SHARED double pp_snap_to_ends(const pp_bins *bins, double value) {
  return value == bins->rounded_low ? bins->low : value == bins->rounded_high ? bins->high : value;
}

PP_SHARED double pp_bin_edge(const pp_bins *bins, int64_t index) {
  return index == bins->count ? bins->high : (double)index * bins->step + bins->low;
}

// `value` is between the outer edges. Rounding may put the first guess one bin out.
PP_SHARED int64_t pp_bin_of(const pp_bins *bins, double value) {
  const int64_t last = bins->count - 1;
  int64_t bin = pp_min((int64_t)((value - bins->low) / bins->span * (double)bins->count), last);
  if (value < pp_bin_edge(bins, bin))
    return bin - 1;
  return bin + (bin != last && value >= pp_bin_edge(bins, bin + 1));
}

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_histogram(X)                                                                    \
  /* As float64; from infinity to -infinity if no element is finite. */                            \
  X(finite_extremes, const pp_array *a, pp_interval *extremes)                                     \
  X(histogram, const pp_array *a, const pp_bins *bins, const pp_array *counts,                     \
    const pp_array *edges)
// clang-format on

#endif
