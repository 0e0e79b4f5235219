// Decaying sums, in float64 whatever the dtype. Some elements in a row act on the result y before
// them as the pair (gain, sum) does in gain * y + sum, and pairs can be scanned.
#ifndef PP_SCAN_CPU_DECAY_H
#define PP_SCAN_CPU_DECAY_H

#include "scan/cpu.h"

// Arrays of float32 where they are narrow, and else of float64.
typedef struct {
  const void *in;
  const void *decays; // null where each element has the constant
  void *out;          // may be `in`, or null
  double constant;
  bool is_narrow, has_narrow_decays, is_reversed;
} pp_decay_operands;

// Scans `count` elements from `first` on, which follow `result`, and returns the latest. `*sum`
// goes through the same steps.
typedef struct {
  double (*scan)(const pp_decay_operands *operands, int64_t first, int64_t count, double result,
                 double *sum);
} pp_decay_kernels;

// Rounding can hold a decaying number among the least subnormals for good, where many CPUs are
// slow. So results pass through this now and then.
static inline double pp_unless_vanished(double result) {
  return fabs(result) < 0x1p-1064 ? 0 : result;
}

void pp_scan_decaying(const pp_scanning *scanning, const pp_array *a, pp_segments segments,
                      const pp_array *out);

#endif
