#ifndef PP_HISTOGRAM_CPU_H
#define PP_HISTOGRAM_CPU_H

#include "histogram/histogram.h"

// Each takes at most a batch of values.
typedef struct {
  // Widens `extremes` to take in the finite values.
  void (*widen)(const double *values, int64_t count, pp_interval *extremes);
  // `tally` has a slot for each bin, and then one for all that is left out.
  void (*count)(const double *values, int64_t count, const pp_bins *bins, int64_t *tally);
} pp_histogram_kernels;

#endif
