// Decaying sums, in float64 whatever the dtype. Some elements in a row act on the result y before
// them as the pair (gain, sum) does in gain * y + sum, and pairs can be scanned.
#ifndef PP_SCAN_CPU_DECAY_H
#define PP_SCAN_CPU_DECAY_H

#include "scan/cpu.h"

// The latest result, and what it would be had its chunk started from 0.
typedef struct {
  double result, sum;
} pp_decayed;

// Up to a batch of elements that follow `before`; `out` may be `in`. Without `decays`, each has the
// `constant`.
typedef struct {
  pp_decayed (*scan)(const double *in, const double *decays, double constant, int64_t count,
                     double *out, pp_decayed before);
} pp_decay_kernels;

// Rounding can hold a decaying number among the least subnormals for good, where many CPUs are
// slow. So results pass through this now and then.
static inline double pp_unless_vanished(double result) {
  return fabs(result) < 0x1p-1064 ? 0 : result;
}

// `mirror` is that of float64.
void pp_scan_decaying(const pp_scanning *scanning, const pp_array *a, pp_segments segments,
                      const pp_array *out, pp_mirror_kernel mirror);

#endif
