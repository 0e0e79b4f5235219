#ifndef PP_HISTOGRAM_CPU_H
#define PP_HISTOGRAM_CPU_H

#include "histogram/histogram.h"

// Each takes at most a batch of values.
typedef struct {
  // Widens `extremes` to take in the finite values.
  void (*widen)(const double *values, int64_t count, pp_interval *extremes);
  // `tally` has a slot for each bin, and then one for all that is left out. Each value counts as
  // its weight, or once if those are null.
  void (*count)(const double *values, const uint32_t *weights, int64_t count, const pp_bins *bins,
                int64_t *tally);
} pp_histogram_kernels;

enum { PP_PAIR_COUNTERS = 65536 };

typedef struct {
  // Counts fewer than 2^32 elements of 1 or 2 bytes into `totals`, by their bits. `pair_counters`
  // is null, or PP_PAIR_COUNTERS zeros in which bytes are counted two at a time.
  void (*count)(const pp_array *a, uint32_t *totals, uint32_t *pair_counters);
} pp_pattern_kernels;

#endif
