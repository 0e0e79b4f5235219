// The kernels that find quantiles on the CPU.
#ifndef PP_QUANTILE_CPU_H
#define PP_QUANTILE_CPU_H

#include "quantile/quantile.h"

// The most elements that a sieve takes at once, and how many more than it keeps it may spoil.
enum { PP_SIEVE_BATCH = 1024, PP_SIEVE_SLACK = 8 };

typedef struct {
  int64_t below, kept, skipped;
} pp_sieved;

// A key is a signed integer that orders as its element does, with -0 below +0. It has 8 bytes for
// an element of 8, and otherwise 4.
typedef struct {
  // Both say whether they met a NaN. `keys` may be `from`, where those are as wide.
  bool (*encode)(const void *from, void *keys, int64_t count);
  bool (*widen)(const void *from, double *to, int64_t count);
  // Gives NaNs the highest key, and counts them. Only for floats.
  int64_t (*sink_nans)(void *keys, int64_t count);
  double (*value_of)(const void *keys, int64_t index);
  // Counts the elements below the key `low`, and keeps those from it to `high`, and any NaN that is
  // not skipped. Only for elements as wide as their keys.
  pp_sieved (*sieve)(const void *from, int64_t count, int64_t low, int64_t high, bool skips_nans,
                     void *kept);
} pp_quantile_kernels;

// The longest segment that a network sorts, and the most that it is given at once.
enum { PP_LONGEST_SHORT = 32, PP_SHORT_BATCH = 256 };

// Segments `first` to before `end`.
typedef struct {
  pp_bounds bounds;
  int64_t first, end;
  const double *values; // from the first one's start, and PP_LONGEST_SHORT more after the last
  bool skips_nans;
} pp_short_batch;

typedef struct {
  // Gives the results of the segments from 1 to PP_LONGEST_SHORT long. Those of one with a NaN
  // mean nothing, unless the batch skips NaNs.
  void (*find)(const pp_short_batch *batch, const pp_quantiles *wanted);
} pp_short_quantile_kernels;

#endif
