// A segment is scanned in the chunks of reduce/cpu.h. On threads that takes three phases: the
// upsweep totals each chunk, the spine scans the totals, and the downsweep scans each chunk.
#ifndef PP_SCAN_CPU_H
#define PP_SCAN_CPU_H

#include "reduce/cpu.h"
#include "scan/scan.h"

// An inclusive scan of 1 to PP_CHUNK elements that follow `carry`; `out` may be `in`.
// Returns the next chunk's carry.
typedef pp_partial (*pp_scan_kernel)(const void *in, int64_t count, void *out, pp_partial carry);

typedef struct {
  pp_scan_kernel scan[PP_FOLD_COUNT]; // null where the dtype is never a scan's result
  pp_scan_kernel streaming_sum;       // the sum's very bits, written around the cache; may be null
  // A chunk's total as a running sum adds it up; null where no order of adding could differ.
  pp_fold_kernel running_total;
  // What the sum would return for a chunk with that total; null where that is `carry + total`.
  pp_partial (*carry_past)(pp_partial carry, pp_partial total, const void *in, int64_t count);
} pp_scan_kernels;

#endif
