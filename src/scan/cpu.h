// A segment is scanned in the chunks of reduce/cpu.h. On threads that takes three phases: the
// upsweep totals each chunk, the spine scans the totals, and the downsweep scans each chunk.
// In reverse, chunks count from the segment's end, and each is mirrored before and after its scan.
#ifndef PP_SCAN_CPU_H
#define PP_SCAN_CPU_H

#include "array/cpu_convert.h"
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

// Where `count` elements from `first` on lie, once those from `begin` to `end` are mirrored.
static inline int64_t pp_mirrored(int64_t begin, int64_t end, int64_t first, int64_t count) {
  return begin + end - first - count;
}

#endif
