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

// Segments that lie end to end, each to be scanned from `init`. `out` does not overlap `in`.
typedef struct {
  const void *in;
  void *out;
  int64_t length; // of them all; at most a chunk
  pp_partial init;
  int64_t width;         // or 0
  const int64_t *offset; // null for a width; or else it moves on by `step`, which is 1 or -1
  int64_t step;
} pp_scan_batch;

PP_ALWAYS_INLINE int64_t pp_next_length(pp_scan_batch *batch) {
  if (!batch->offset)
    return batch->width;
  const int64_t before = *batch->offset;
  batch->offset += batch->step;
  return (*batch->offset - before) * batch->step;
}

// One operator's kernels, for one dtype of result.
typedef struct {
  pp_scan_kernel scan;
  void (*scan_batch)(const pp_scan_batch *batch); // gives each segment the bits that `scan` does
  pp_fold_kernel running_total; // as `scan` folds a chunk; null where the order has no say
} pp_scanner;

typedef struct {
  pp_scanner of_float32, of_float64;
} pp_product_kernels;

typedef struct {
  pp_scanner of[PP_FOLD_COUNT]; // blank for products of floats, and where no scan has the dtype
  pp_scan_kernel streaming_sum; // the sum's very bits, written around the cache; may be null
  // What the sum would return for a chunk with that total; null where that is `carry + total`.
  pp_partial (*carry_past)(pp_partial carry, pp_partial total, const void *in, int64_t count);
} pp_scan_kernels;

// Where `count` elements from `first` on lie, once those from `begin` to `end` are mirrored.
static inline int64_t pp_mirrored(int64_t begin, int64_t end, int64_t first, int64_t count) {
  return begin + end - first - count;
}

#endif
